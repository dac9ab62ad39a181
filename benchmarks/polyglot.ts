/**
 * Exercises of Aider's polyglot benchmark as task lines: each with its reference, and with its stub. N exercises of each
 * language are taken, evenly spaced by name.
 *
 * npm run bench -- benchmarks/polyglot.ts CHECKOUT N [LANGUAGE...]
 */
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { argument, evaluate, main, scratch, writeLines } from "./evaluation.js"

const LANGUAGES = process.argv.length > 4 ? process.argv.slice(4) : ["python", "javascript", "go", "rust", "java"]

const Paths = Schema.optionalWith(Schema.Array(Schema.String), { default: () => [] })
const Config = Schema.parseJson(
  Schema.Struct({ files: Schema.Struct({ solution: Paths, test: Paths, example: Paths, editor: Paths }) })
)

/** Exercism switches off all tests but the first. */
const switchedOn = (tests: string): string =>
  tests.replace(/\bx(test|it|describe)\(/g, "$1(").replace(/^\s*(#\[ignore\]|@(Disabled|Ignore)\b.*)$/gm, "")

const linesOf = (root: string, language: string, exercise: string) => {
  const read = (path: string) => Fs.readFileSync(Path.join(root, exercise, path), "utf8")
  const { files } = Schema.decodeUnknownSync(Config)(read(".meta/config.json"))
  const [[stub = ""], [tests = "", ...moreTests]] = [files.solution, files.test]
  const example = files.example.find((path) => Path.basename(path) === Path.basename(stub)) ?? files.example[0] ?? ""
  const beside = (file: string) =>
    Fs.readdirSync(Path.join(root, exercise, Path.dirname(file)))
      .map((name) => Path.join(Path.dirname(file), name))
      .filter((path) => path !== file)
  const siblings = beside(example).filter((path) => path.endsWith(".java"))
  // An exercise's config leaves out the generated cases of Go and the given modules of Rust.
  const unlisted = beside(stub).filter((path) => /\.(go|rs)$/.test(path) && path !== tests)
  // A reference may use more crates than its stub.
  const ownManifest = Path.join(root, exercise, ".meta/Cargo-example.toml")
  if (Fs.existsSync(ownManifest)) Fs.copyFileSync(ownManifest, Path.join(root, exercise, "Cargo.toml"))
  const manifest = language === "rust" ? ["Cargo.toml"] : []
  const support = new Set([...moreTests, ...files.editor, ...siblings, ...unlisted, ...manifest])
  const imported = new RegExp(`^from ${Path.parse(stub).name} import`, "gm")
  const task = {
    task: read(".docs/instructions.md"),
    language,
    tests_file: Path.join(exercise, tests),
    tests: switchedOn(read(tests)).replace(imported, "from solution import"),
    with: [...support].map((path) => Path.join(exercise, path))
  }
  return [
    { id: exercise, ...task, reference: read(example) },
    { id: `${exercise} stub`, ...task, reference: read(stub) }
  ]
}

main(
  Effect.gen(function* () {
    const checkout = yield* argument(0, "a checkout of the benchmark")
    const size = Number(yield* argument(1, "how many exercises of each language to take"))
    const root = yield* scratch
    const lines = LANGUAGES.flatMap((language) => {
      const practice = Path.join(checkout, language, "exercises/practice")
      const names = Fs.readdirSync(practice).sort()
      const sample = new Set(
        Array.from({ length: size }, (_, at) => names[Math.floor(((at + 0.5) * names.length) / size)])
      )
      return [...sample].flatMap((name = "") => {
        Fs.cpSync(Path.join(practice, name), Path.join(root, language, name), { recursive: true })
        return linesOf(root, language, `${language}/${name}`)
      })
    })
    yield* writeLines(Path.join(root, "tasks.jsonl"), lines)
    const flags = ["--references", "--jobs", "2", "--test-timeout", "300"]
    const rows = yield* evaluate(Path.join(root, "tasks.jsonl"), Path.join(root, "out.jsonl"), flags)
    const isStub = ({ id }: { id: string }) => id.endsWith(" stub")
    const right = rows.filter((row) => row.error === undefined && row.passed !== isStub(row))
    for (const row of rows)
      if (!right.includes(row)) yield* Console.log(row.id, row.note, row.attempts[0]?.failures?.[0] ?? "")
    for (const language of LANGUAGES) {
      const [own, all] = [right, lines].map((some) => some.filter(({ id }) => id.startsWith(`${language}/`)))
      const stubs = own?.filter(isStub).length ?? 0
      yield* Console.log(
        `${language}: of ${(all?.length ?? 0) / 2}, ${(own?.length ?? 0) - stubs} references pass and ${stubs} stubs fail`
      )
    }
  })
)
