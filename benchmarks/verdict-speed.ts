/**
 * The time to judge one new candidate in JavaScript, Go, Rust and Java, beside the language's plain runner with warm
 * caches. The two take turns, and each round's source is new, so both compile it.
 *
 * npm run bench -- benchmarks/verdict-speed.ts [ROUNDS]
 */
import * as Host from "@coder/host/Host"
import * as Language from "@coder/verifier/Language"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Console from "effect/Console"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { main, scratch } from "./evaluation.js"
import { median } from "./median.js"

interface Subject {
  readonly argv: ReadonlyArray<string>
  readonly tests: readonly [path: string, text: string]
  /** `ZERO` stands for an expression that differs in each round. */
  readonly solution: readonly [path: string, text: string]
  readonly manifest: readonly [path: string, text: string]
}

const SUBJECTS: ReadonlyArray<Subject> = [
  {
    argv: [process.execPath, "--test"],
    tests: [
      "add.test.js",
      'import { equal } from "node:assert"\nimport { test } from "node:test"\nimport { add } from "./add.js"\ntest("adds", () => equal(add(2, 3), 5))\n'
    ],
    solution: ["add.js", "export const add = (a, b) => a + b + ZERO\n"],
    manifest: ["package.json", '{ "type": "module" }']
  },
  {
    argv: ["go", "test", "-vet=off"],
    tests: [
      "add_test.go",
      'package add\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n'
    ],
    solution: ["add.go", "package add\nfunc Add(a, b int) int { return a + b + ZERO }\n"],
    manifest: ["go.mod", "module add\ngo 1.20\n"]
  },
  {
    argv: ["cargo", "test", "--offline", "--test", "sums"],
    tests: ["tests/sums.rs", "use add::add;\n#[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n"],
    solution: ["src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { a + b + ZERO }\n"],
    manifest: ["Cargo.toml", '[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n']
  },
  {
    argv: ["mvn", "-q", "-B", "test"],
    tests: [
      "src/test/java/SumTest.java",
      "import org.junit.*;\npublic class SumTest { @Test public void adds() { Assert.assertEquals(5, Sum.of(2, 3)); } }\n"
    ],
    solution: ["src/main/java/Sum.java", "public class Sum { static int of(int a, int b) { return a + b + ZERO; } }\n"],
    manifest: [
      "pom.xml",
      `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>sum</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`
    ]
  }
]

const rounds = Number(process.argv[2] ?? 7)

const timed = <E, R>(passes: Effect.Effect<boolean, E, R>): Effect.Effect<number, E, R> =>
  Effect.flatMap(Effect.timed(passes), ([time, passed]) =>
    passed ? Effect.succeed(Duration.toMillis(time)) : Effect.dieMessage("A right solution failed.")
  )

const measure = ({ argv, tests, solution, manifest }: Subject) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const cwd = yield* scratch
    const write = ([path, text]: readonly [string, string]) =>
      Effect.zipRight(
        fs.makeDirectory(Path.dirname(Path.join(cwd, path)), { recursive: true }),
        fs.writeFileString(Path.join(cwd, path), text)
      )
    yield* Effect.forEach([tests, manifest], write)
    const suite = { tests: tests[1], testsFile: Path.join(cwd, tests[0]) }
    const verifier = Language.verifier(suite)
    yield* verifier.preflight ?? Effect.void
    const round = (number: number) => {
      const source = solution[1].replace("ZERO", `(a - a) * ${Date.now() % 1e6}${number}`)
      const plain = Effect.zipRight(write([solution[0], source]), Host.run({ argv, cwd }))
      return Effect.all({
        plain: timed(Effect.map(plain, ({ exitCode }) => exitCode === 0)),
        coder: timed(Effect.map(verifier.verify(source), ({ passed }) => passed))
      })
    }
    // The first round fills the caches.
    const [, ...times] = yield* Effect.forEach(Array(rounds + 1).keys(), round)
    const [plain, coder] = [median(times.map((one) => one.plain)), median(times.map((one) => one.coder))]
    yield* Console.log(
      `${Language.detect(suite)}: coder ${coder.toFixed(0)} ms, ${argv.join(" ")} ${plain.toFixed(0)} ms, ratio ${(coder / plain).toFixed(2)}`
    )
  })

main(Effect.forEach(SUBJECTS, measure, { discard: true }))
