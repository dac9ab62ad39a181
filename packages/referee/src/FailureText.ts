/** Whether two runs of a test failed in the same way. */
import { escapeRegExp } from "@coder/host/Text"
import type { TestResult } from "@coder/verifier/Check"
import * as Path from "node:path"

/** An address, a temporary path, a time of day, a duration, a worker's or a thread's number, a frame of a stack. */
const INCIDENTAL =
  /0x[\da-f]+|\S*\/(?:tmp|T)\/\S*|\d\d:\d\d:\d\d[.\d]*|\b[\d.]+ ?m?s\b|\[gw\d+\]|goroutine \d+|^\s+at .*\n?/gim

const essence = ({ id, message = "" }: TestResult): string => {
  const parameters = /\[(.+)\]$/s.exec(id)?.[1] ?? id
  return message.replaceAll(parameters, "").replace(INCIDENTAL, "").trim()
}

/** The lines of the test's own file that its failure names. */
export const linesReached = ({ file = "", message = "" }: TestResult): ReadonlyArray<string> => {
  // Some runners give the folder of a test, and not its file.
  const name = Path.extname(file) === "" ? String.raw`test\.\w+` : escapeRegExp(Path.basename(file))
  return Array.from(message.matchAll(new RegExp(`${name}(?::|", line )(\\d+)`, "g")), ([, line = ""]) => line)
}

export const failsAlike = (red: TestResult, again: TestResult | undefined): boolean =>
  again?.status === red.status &&
  essence(again) === essence(red) &&
  linesReached(again).join() === linesReached(red).join()

/**
 * The same across a patch. That may rewrite the code that a traceback quotes, or move the test. So either the test fails on
 * the same lines of its own with the same kinds of error, or it says the same but for the numbers of lines.
 */
export const failsNoWorse = (red: TestResult, again: TestResult): boolean => {
  const place = (test: TestResult): string =>
    [linesReached(test), test.message?.match(/\b\w*(Error|Exception|panic)\b|^E +assert\b/gm)].join()
  const words = (test: TestResult): string => essence(test).replace(/(:|line )\d+|^[>\s]*\d+ ?\|.*/gm, "")
  return again.status === red.status && (place(again) === place(red) || words(again) === words(red))
}

/** Whether two runs fail on the same line with the same kind of error, whatever more one of them prints, such as a backtrace. */
export const failsInSamePlace = (red: TestResult, again: TestResult): boolean => {
  const place = (test: TestResult): string =>
    [linesReached(test)[0], /\b\w*(Error|Exception)(?=: )|^E +assert\b/m.exec(test.message ?? "")?.[0]].join()
  return again.status === red.status && place(again) === place(red)
}
