/** Buggy programs from public sets, each as the files of a small repository. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import { readLines } from "../evaluation.js"

export interface Repository {
  readonly id: string
  readonly files: Readonly<Record<string, string>>
  readonly check: string
}

const Program = Schema.Struct({
  id: Schema.String,
  entry_point: Schema.String,
  buggy: Schema.String,
  tests: Schema.String
})

/** The buggy module and its tests. The test set has the even positions, and the tuning set every second odd one. */
export const quixBugs = (data: string, isTuning: boolean) =>
  Effect.map(readLines(Path.join(data, "tasks-quixbugs.jsonl"), Program), (programs) =>
    programs
      .filter((_, index) => (isTuning ? index % 4 === 1 : index % 2 === 0))
      .map(({ id, entry_point: name, buggy, tests }): Repository => ({
        id,
        files: {
          [`${name}.py`]: buggy,
          [`test_${name}.py`]: tests.replace(/^from solution import/gm, `from ${name} import`)
        },
        check: "pytest -q"
      }))
  )

const Bug = Schema.Struct({
  task_id: Schema.String,
  prompt: Schema.String,
  canonical_solution: Schema.String,
  buggy_solution: Schema.String,
  entry_point: Schema.String,
  test: Schema.String
})
type Bug = typeof Bug.Type

const NEIGHBOURS = 5

/** The buggy function among sound ones from later rows, at a place that its row decides. */
const amongOthers = (bugs: ReadonlyArray<Bug>, at: number, bug: Bug): ReadonlyArray<string> => {
  const texts = [bug.prompt + bug.buggy_solution]
  const names = (text: string): ReadonlyArray<string> => text.match(/(?<=^(?:def|func) )\w+/gm) ?? []
  for (const other of [...bugs.slice(at + 1), ...bugs]) {
    const text = other.prompt + other.canonical_solution
    const taken = [...texts, bug.test].flatMap(names)
    if (texts.length <= NEIGHBOURS && !names(text).some((name) => taken.includes(name))) texts.push(text)
  }
  const [own = "", ...others] = texts
  return others.toSpliced(at % (NEIGHBOURS + 1), 0, own).map((text) => text.trim())
}

const inPython = (bug: Bug, texts: ReadonlyArray<string>): Omit<Repository, "id"> => {
  const IMPORT = /^(?:from \S+ )?import .*\n*/gm
  const imports = [...new Set(texts.flatMap((text) => text.match(IMPORT) ?? []).map((line) => line.trim()))]
  const tests = bug.test.trim().replace(/^check\(\w+\)$/m, (call) => `\ndef test_${bug.entry_point}():\n    ${call}`)
  const source = [imports.join("\n"), ...texts.map((text) => text.replace(IMPORT, ""))].join("\n\n\n")
  return {
    files: { "tools.py": `${source.trim()}\n`, "test_tools.py": `from tools import *\n\n\n${tests}\n` },
    check: "pytest -q"
  }
}

/** In the place of testify, whose build would take most of the run. */
const EQUAL = `type asserter struct{ t *testing.T }

func (a asserter) Equal(want, got any) {
	a.t.Helper()
	if !reflect.DeepEqual(want, got) {
		a.t.Errorf("got %v, want %v", got, want)
	}
}
`

const inGo = (bug: Bug, texts: ReadonlyArray<string>): Omit<Repository, "id"> => {
  const IMPORT = /^import \([^)]*\)\n*/gm
  const file = (code: string, paths: ReadonlyArray<string>): string => {
    const uses = (path: string) => new RegExp(`^(?!\\s*//).*\\b${Path.basename(path)}\\.[A-Z]`, "m").test(code)
    const imports = [...new Set(paths)].filter(uses).map((path) => `\t"${path}"\n`)
    return `package tools\n\n${imports.length === 0 ? "" : `import (\n${imports.join("")})\n\n`}${code.trim()}\n`
  }
  const paths = texts.flatMap(
    (text) =>
      text
        .match(IMPORT)
        ?.join("")
        .match(/(?<=")[\w/]+(?=")/g) ?? []
  )
  const usual = ["fmt", "math", "math/rand", "sort", "strconv", "strings", "time", "reflect", "testing"]
  return {
    files: {
      "go.mod": "module tools\n\ngo 1.21\n",
      "tools.go": file(texts.map((text) => text.replace(IMPORT, "")).join("\n\n"), [...paths, ...usual]),
      "tools_test.go": file(`${bug.test.replace("assert.New(t)", "asserter{t}")}\n${EQUAL}`, usual)
    },
    check: "go test -vet=off ./..."
  }
}

/** Fifteen bugs in Python and fifteen in Go, each in a file of six functions. The sets share no task. */
export const humanEvalFix = (octopack: string, isTuning: boolean) =>
  Effect.forEach(
    [
      { language: "python", first: isTuning ? 3 : 0, filesOf: inPython },
      { language: "go", first: isTuning ? 8 : 5, filesOf: inGo }
    ],
    ({ language, first, filesOf }) =>
      Effect.map(
        readLines(Path.join(octopack, "evaluation/create/humaneval-x/data", language, "data/humanevalpack.jsonl"), Bug),
        (bugs) =>
          bugs.flatMap((bug, at) =>
            at % 11 === first ? [{ id: bug.task_id, ...filesOf(bug, amongOthers(bugs, at, bug)) }] : []
          )
      )
  ).pipe(Effect.map((sets) => sets.flat()))
