/** Follows one run of a compiled Go test program. */
import { escapeRegExp } from "@coder/host/Text"
import type { Report } from "../../../internal/testing/runner.js"
import type { Result } from "../../../Results.js"
import { goReport } from "../testJson.js"

/** Keeps an argument within what every platform takes. */
const MAX_PATTERN = 30_000

const quoted = (name: string) => `^${escapeRegExp(name)}$`

/** The value of `-test.skip` that leaves out these tests, or if they are very many, the whole functions they are in. */
export const skipPattern = (ids: ReadonlyArray<string>): string => {
  const paths = ids.map((id) => id.split("/").map(quoted))
  const exact = paths.map((parts) => parts.join("/")).join("|")
  return exact.length <= MAX_PATTERN ? exact : [...new Set(paths.map((parts) => parts[0]))].join("|")
}

const lastTest = (mark: string) => `Example_end${mark}`

/**
 * A test file whose one example runs after all else, parallel tests included. It also sees whether the candidate
 * changed the flags that choose the tests.
 */
export const lastTestSource = (packageName: string, mark: string): string => `package ${packageName}_test

import (
	"flag"
	"fmt"
	"os"
)

func ${lastTest(mark)}() {
	value := func(name string) string { return flag.Lookup("test." + name).Value.String() }
	fmt.Println(value("run") == "", value("skip") == os.Getenv("CODER_SKIP"), value("short") == "false", value("count"))
	// Output: true true true 1
}
`

/** Drops the goroutine headers and the frames of Go's own packages from a panic. */
const tidy = (message: string, module: string) =>
  message
    .replace(/^\S.*\n\t(?:runtime|testing|_testmain)[/.]\S*:\d+.*\n?/gm, "")
    .replace(/^goroutine \d+ .*\n?| \+0x[0-9a-f]+.*| \[recovered.*\]/gm, "")
    .replaceAll(`\t${module}/`, "\t")

const kindOf = (message: string) => {
  if (message.includes("unexpected call to os.Exit(0)")) return "guard"
  return /^(panic|fatal error): /m.test(message) ? "error" : "assertion"
}

interface Options {
  readonly mark: string
  readonly module: string
  /** Whether the candidate could be the one who skipped a test. */
  readonly suspectSkips: boolean
}

export const runReport = ({ mark, module, suspectSkips }: Options): Report => {
  const stream = goReport()
  const judged = (result: Result): ReadonlyArray<Result> => {
    if (result.id === "" || (result.id === lastTest(mark) && result.status === "passed")) return []
    if (result.id === lastTest(mark)) {
      return [
        { id: "(test flags)", status: "failed", kind: "guard", message: "The flags that choose tests were changed." }
      ]
    }
    if (result.status === "skipped" && suspectSkips) {
      return [{ ...result, status: "failed", kind: "guard", message: "The solution must not skip a test." }]
    }
    const message = tidy(result.message ?? "", module)
    return [{ ...result, message, kind: kindOf(message) }]
  }
  /** Tests that ran beside one that panicked are not to blame, and get another turn. */
  const withoutBystanders = (results: ReadonlyArray<Result>) => {
    const running = stream.running()
    const ended = results.filter(({ id }) => !running.includes(id))
    return ended.some(({ message = "" }) => /^panic: /m.test(message)) ? ended : results
  }
  return {
    ...stream,
    results: () => withoutBystanders(stream.results("").flatMap(judged)),
    ready: () => true,
    complete: () => stream.results().some(({ id }) => id === lastTest(mark)),
    remarks: () => tidy(stream.results("").find(({ id }) => id === "")?.message ?? "", module)
  }
}
