/** For runners that report among their output: a stand-in starts them through a script that writes down each line. */
import { stripVTControlCharacters } from "node:util"
import { quote } from "shlex"
import { asset } from "../../../assets.js"
import type { Report } from "../../../languages/commands.js"
import type { ReportStream, TestResult } from "../../reports/result.js"

/** A stand-in that hands a command with one of these words to `assets/node/checks/PROGRAM.cjs`. */
export const relay = (program: string, words: ReadonlyArray<string> = ["test", "t"]): string =>
  `case " $* " in ${words.map((word) => `*" ${word} "*`).join(" | ")}) exec ${quote(process.execPath)} ${quote(asset(`node/checks/${program}.cjs`))} ${program} "$@" ;; esac`

/** Each line starts with the number of the stream that it came on. */
export const relayed = ({ eachLine }: Report, stream: ReportStream): ReadonlyArray<TestResult> => {
  eachLine((line) =>
    line.startsWith("2")
      ? stream.line(stripVTControlCharacters(line.slice(1)), "stderr")
      : stream.line(line.slice(1), "stdout")
  )
  return stream.results()
}
