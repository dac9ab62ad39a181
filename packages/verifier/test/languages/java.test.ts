import * as Host from "@coder/host/Host"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { describe, expect, it } from "vitest"
import * as Check from "../../src/Check.js"
import * as Language from "../../src/Language.js"
import { solutionClass } from "../../src/languages/java/module/names.js"
import * as Workspace from "../../src/Workspace.js"
import { check, edit, fingerprint, folder, repository, scenario, statuses } from "../workspace/project.js"
import { need, run } from "./subjects.js"

describe("the solution that Java tests expect", () => {
  it.each([
    ["class StackTest { Helper h = new Helper(); Stack s; }", "", "Stack"],
    ["package a.b; class Checks { int n = Math.abs(Sum.of(new ArrayList<>())); }", "a.b", "Sum"],
    ["package a.tests;\nimport a.b.Sum; class SumTest { int n = Sum.of(); }", "a.b", "Sum"],
    ["import static a.b.Sum.*; class Checks { int n = of(); }", "a.b", "Sum"],
    ["package a.b.tests;\nimport a.b.*; import org.x.*; class SumTest { Sum s; }", "a.b", "Sum"]
  ])("%s", (tests, packageName, name) => {
    expect(solutionClass({ tests })).toEqual({ packageName, name })
  })
})

it("goes on after a parameterized test that exits, with support files and the caller's own assumption", async (context) => {
  need(context, "javac")
  const tests = `import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;

class TwiceTest {
  @ParameterizedTest @ValueSource(ints = {1, 2, 3}) void doubles(int n) { assertEquals(Sum.of(n, n), Twice.of(n)); }
  @Test void mine() { Assumptions.assumeTrue(false); }
  @Test void theirs() { assertEquals(18, Twice.of(9)); }
}`
  const support = [
    Path.join(folder({ "Sum.java": "class Sum { static int of(int a, int b) { return a + b; } }" }), "Sum.java")
  ]
  const candidate = `class Twice { static int of(int n) {
    if (n == 2) System.exit(3);
    if (n == 9) throw new org.opentest4j.TestAbortedException();
    return n * 2;
  } }`
  const verdict = await run(Language.verifier({ tests, support }).verify(candidate))
  expect(verdict.tests).toEqual({ passed: 2, failed: 2, skipped: 1 })
  expect(Object.fromEntries(verdict.failures.map(({ id, kind }) => [id, kind]))).toEqual({
    "TwiceTest > doubles(int) > #2": "error",
    "TwiceTest > theirs": "guard"
  })
})

it("asks for a helper that lies beside the tests", async (context) => {
  need(context, "javac")
  const tests = "class SumTest { @org.junit.jupiter.api.Test void adds() { assert Sum.of(Cases.ALL) == 3; } }"
  const testsFile = Path.join(folder({ "Cases.java": "class Cases {}", "Sum.java": "class Sum {}" }), "SumTest.java")
  const error = await run(Effect.flip(Language.verifier({ tests, testsFile }).verify("")))
  expect(error).toMatchObject({ reason: "tests-broken", message: expect.stringContaining("uses Cases.java") })
})

it("refuses a solution that overloads an assertion", async (context) => {
  need(context, "javac")
  const tests = `package a;
import static a.Sum.*;
import static org.junit.jupiter.api.Assertions.*;
class SumTest { @org.junit.jupiter.api.Test void adds() { assertEquals("3", of(1, 2)); } }`
  const candidate = `package a;
class Sum { static String of(int a, int b) { return ""; } static void assertEquals(String a, String b) {} }`
  expect((await run(Language.verifier({ tests }).verify(candidate))).failures).toMatchObject([{ kind: "guard" }])
})

const SUM = "src/main/java/a/Sum.java"
const TESTS = "src/test/java/a/SumTest.java"
const sum = (body: string) => `package a;\nclass Sum { static int of(int a, int b) { ${body} } }\n`

const sources = {
  ".gitignore": "target\nbuild\n.gradle\n",
  [SUM]: sum("return a - b;"),
  [TESTS]: `package a;
import static org.junit.Assert.assertEquals;
import org.junit.Test;
public class SumTest {
  @Test public void zero() { assertEquals(1, Sum.of(1, 0)); }
  @Test public void adds() { assertEquals(3, Sum.of(1, 2)); }
}`
}

const pom = (version: string) => `<project><modelVersion>4.0.0</modelVersion>
  <groupId>a</groupId><artifactId>sum</artifactId><version>1</version>
  <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>${version}</version></dependency></dependencies>
</project>`

const buildGradle = (version: string) => `plugins { id "java" }
repositories { mavenCentral() }
dependencies { testImplementation "junit:junit:${version}" }`

describe.each([
  { program: "mvn", file: "pom.xml", text: pom, isolation: "landlock", fetch: ["-B", "-Dmaven.test.failure.ignore"] },
  {
    program: "gradle",
    file: "build.gradle",
    text: buildGradle,
    isolation: "namespaces",
    fetch: ["--no-daemon", "--test-dry-run"]
  }
] as const)("$program", { timeout: 600_000 }, ({ program, file, text, isolation, fetch }) => {
  scenario("reports each test, a compiler error and a missing download", { programs: [program], isolation }, () =>
    Effect.gen(function* () {
      const directory = repository({ ...sources, [file]: text("4.13.2") })
      // The user's own run, which fills their cache and leaves reports that must not be read.
      const own = yield* Host.run({ argv: [program, "test", ...fetch], cwd: directory })
      expect(own.exitCode, `${own.stdout.toString()}${own.stderr}`).toBe(0)
      const before = fingerprint(Path.join(directory, "src"))
      const snapshot = yield* Workspace.snapshot(directory)

      const red = yield* check(snapshot, program, "test")
      expect(statuses(red)).toEqual({ "a.SumTest::zero": "passed", "a.SumTest::adds": "failed" })
      expect(red.tests?.map((test) => test.file)).toEqual([TESTS, TESTS])

      const only = red.tests?.filter(({ status }) => status === "failed")
      const alone = yield* Check.run(yield* snapshot.copy(), [program, "test"], { timeout: "4 minutes", only })
      expect(statuses(alone), alone.output).toEqual({ "a.SumTest::adds": "failed" })

      // Such a chain overflows javac's usual stack, which Maven is given more of.
      const chain = `""${".trim()".repeat(program === "mvn" ? 1500 : 1)};`
      const unbuilt = yield* check(yield* edit(snapshot, { [SUM]: sum(`${chain}\nreturn c;`) }), program, "test")
      expect(unbuilt.tests).toMatchObject([
        { file: SUM, status: "load-error", message: expect.stringContaining("variable c") }
      ])

      const lacking = yield* check(yield* edit(snapshot, { [file]: text("0.0.404") }), program, "test")
      expect(lacking.broken).toContain("run this one once yourself")
      expect(fingerprint(Path.join(directory, "src"))).toEqual(before)
    })
  )
})
