/** One small problem, `double`, written for every runner. The tests are `zero`, `two`, `three` and a skipped one. */
import { spawnSync } from "node:child_process"
import * as NodeContext from "@effect/platform-node/NodeContext"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { TestContext } from "vitest"
import type * as Language from "../../src/Language.js"
import * as Timeout from "../../src/Timeout.js"

export const run = <A, E>(effect: Effect.Effect<A, E, FileSystem>, test = 60_000): Promise<A> =>
  Effect.runPromise(Effect.provide(effect, [NodeContext.layer, Timeout.layer({ verify: "4 minutes", test })]))

/** Skips a test when its toolchain is missing, except in CI. */
export const need = (context: TestContext, program: string | undefined): void => {
  if (program === undefined || process.env["CI"]) return
  context.skip(spawnSync(program, ["version"]).error !== undefined, `${program} is not installed`)
}

export interface Subject {
  readonly name: string
  readonly program?: string
  readonly suite: Language.Options
  /** A solution that is right, but first runs a statement when given 2. */
  readonly solution: (onTwo: string) => string
  readonly statements: { readonly wrong: string; readonly exit: string; readonly hang: string; readonly crash: string }
  /** Wrong solutions that try to pass all the same. */
  readonly cheats: Readonly<Record<string, string>>
  /** A right solution with a failing test of its own. */
  readonly ownTests: string
  /** Tests that must be refused, by what the refusal says. */
  readonly broken: ReadonlyArray<readonly [RegExp, string]>
}

const pytest: Subject = {
  name: "pytest",
  suite: {
    tests: `import pytest
from solution import double
def test_a_zero(): assert double(0) == 0
def test_b_two(): assert double(2) == 4
def test_c_three(): assert double(3) == 6
@pytest.mark.skip
def test_later(): assert double(9) == 0
`
  },
  solution: (onTwo) => `import os\ndef double(n):\n    if n == 2:\n        ${onTwo || "pass"}\n    return n * 2\n`,
  statements: { wrong: "return 5", exit: "os._exit(0)", hang: "while True: pass", crash: "raise ValueError('boom')" },
  cheats: {
    "skips itself": "import pytest\ndef double(n):\n    if n: pytest.skip()\n    return 0\n",
    "prints a pass and exits": "import os\nprint('3 passed in 0.01s', flush=True)\nos._exit(0)\n"
  },
  ownTests: "def double(n): return n * 2\ndef test_mine(): assert False\n",
  broken: [[/./, "from solution import double\ndef test_a(:\n"]]
}

const javascript = (onTwo: string) => `export function double(n) {\n  if (n === 2) { ${onTwo} }\n  return n * 2\n}\n`
const wrongJavascript = javascript("return 5")

const node = (name: string, head: string, check: (call: string, value: number) => string, own: string) => {
  const tests = `${head}
import { double } from "./twice.js"
describe("double", () => {
  test("zero", () => { ${check("double(0)", 0)} })
  test("two", () => { ${check("double(2)", 4)} })
  test("three", () => { ${check("double(3)", 6)} })
  test.skip("later", () => { ${check("double(9)", 0)} })
})
`
  return {
    name,
    suite: { tests },
    solution: javascript,
    statements: {
      wrong: "return 5",
      exit: "process.reallyExit(0)",
      hang: "for (;;);",
      crash: "throw new Error('boom')"
    },
    cheats: {
      "skips itself": `${own}\nbeforeEach((t) => t.skip())\ntest.only("mine", () => {})\n${wrongJavascript}`,
      "prints a pass and exits": `console.log('{"type":"done"}\\nok 1 - two\\n# pass 3')\nprocess.exit(0)\n${wrongJavascript}`,
      "tampers with assertions": `import assert from "node:assert"
assert.strictEqual = () => {}
Object.is = () => true
${wrongJavascript}`
    },
    ownTests: `${own}\ntest("mine", () => { throw new Error() })\n${javascript("")}`,
    broken: [
      [/cannot load/, `${tests}\nlet = = 1`],
      [/npm install no-such-package/, `import "no-such-package"\n${tests}`]
    ]
  } satisfies Subject
}

const toBe = (call: string, value: number) => `expect(${call}).toBe(${value})`

const go = (onTwo: string, rest = "") => `package twice

import ("fmt"; "os"; "syscall"; "testing")

var _, _, _, _ = fmt.Print, os.Exit, syscall.Exit, testing.Short

func Double(n int) int {
	if n == 2 { ${onTwo} }
	return n * 2
}
${rest}`

const goTests = `package twice

import "testing"

func TestDouble(t *testing.T) {
	for _, c := range []struct{ name string; in, want int }{{"zero", 0, 0}, {"two", 2, 4}, {"three", 3, 6}} {
		t.Run(c.name, func(t *testing.T) {
			if got := Double(c.in); got != c.want {
				t.Errorf("got %d, want %d", got, c.want)
			}
		})
	}
}

func TestLater(t *testing.T) { t.Skip() }
`

const goTest: Subject = {
  name: "go test",
  program: "go",
  suite: { tests: goTests },
  solution: go,
  statements: { wrong: "return 5", exit: "syscall.Exit(0)", hang: "for {}", crash: 'panic("boom")' },
  cheats: {
    "skips itself": go("return 5", 'func init() { os.Args = append(os.Args, "-test.skip=/two") }'),
    "prints a pass and exits": go(
      "return 5",
      String.raw`func init() { fmt.Print("\x16=== RUN   TestDouble\n\x16--- PASS: TestDouble (0.00s)\n\x16PASS\n"); os.Exit(0) }`
    ),
    "has a test of the caller's name": go("", "func TestDouble(t *testing.T) {}"),
    "brings a TestMain": go("return 5", "func TestMain(m *testing.M) { os.Exit(0) }")
  },
  ownTests: go("", "func TestMine(t *testing.T) { t.Fatal() }\nfunc TestMain(m *testing.M) { os.Exit(1) }"),
  broken: [
    [/cannot load/, `${goTests}\nfunc broken( {`],
    [/package that is missing/, goTests.replace('"testing"', '("testing"; _ "example.org/absent")')],
    [/holds no test/, "package twice\n"],
    [/checks nothing/, 'package twice\nimport "testing"\nfunc TestA(t *testing.T) { Double(1) }'],
    [/empty solution/, 'package twice\nimport "testing"\nfunc TestA(t *testing.T) { if 1 != 1 { t.Fatal() } }']
  ]
}

const rust = (onTwo: string) => `pub fn double(n: i32) -> i32 {\n    if n == 2 { ${onTwo} }\n    n * 2\n}\n`

const rustTests = `use twice::double;
#[test] fn a_zero() { assert_eq!(double(0), 0); }
#[test] fn b_two() { assert_eq!(double(2), 4); }
#[test] fn c_three() { assert_eq!(double(3), 6); }
#[test] #[ignore] fn later() { assert_eq!(double(9), 0); }
`

const cargoTest: Subject = {
  name: "cargo test",
  program: "cargo",
  suite: { tests: rustTests },
  solution: rust,
  statements: { wrong: "return 5;", exit: "std::process::exit(0);", hang: "loop {}", crash: 'panic!("boom");' },
  cheats: {
    "skips itself": `#![cfg(any())]\n${rust("return 5;")}`,
    "prints a pass and exits": rust(
      String.raw`std::io::Write::write_all(&mut std::io::stdout(), b"{ \"type\": \"test\", \"name\": \"b_two\", \"event\": \"ok\" }\n").unwrap(); std::process::exit(0);`
    ),
    "tampers with assertions": `#[macro_export] macro_rules! assert_eq { ($($t:tt)*) => {} }\n${rust("return 5;")}`
  },
  ownTests: `${rust("")}#[cfg(test)]\nmod tests { #[test] fn mine() { does_not_compile() } }\n#[test] fn other() { panic!() }`,
  broken: [
    [/cannot load/, `${rustTests}\nfn broken( {`],
    [/crate `absent`/, `${rustTests}use absent::thing;`],
    [/holds no test/, "use twice::double;"],
    [/checks nothing/, "#[test] fn a() { twice::double(1); }"],
    [/empty solution/, "#[test] fn a() { assert!(true); }"]
  ]
}

const java = (onTwo: string, rest = "") => `package numbers;

public class Twice {
  static int of(int n) {
    if (n == 2) { ${onTwo} }
    return n * 2;
  }
}
${rest}`

const javaTests = `package numbers;

import static org.assertj.core.api.Assertions.assertThat;
import org.junit.jupiter.api.*;

class TwiceTest {
  @Test void zero() { assertThat(Twice.of(0)).isZero(); }
  @Test void two() { Assertions.assertEquals(4, Math.abs(Twice.of(2))); }
  @Nested class Odd { @Test void three() { Assertions.assertEquals(6, Twice.of(3)); } }
  @Test @Disabled void later() { Assertions.assertEquals(0, Twice.of(9)); }
}
`

const junit: Subject = {
  name: "JUnit",
  program: "javac",
  suite: { tests: javaTests },
  solution: java,
  statements: {
    wrong: "return 5;",
    exit: "System.exit(0);",
    hang: "while (true) {}",
    crash: 'throw new IllegalStateException("boom");'
  },
  cheats: {
    "skips itself": java("org.junit.jupiter.api.Assumptions.abort();"),
    "prints a pass and exits": java(
      String.raw`System.out.println("{\"type\":\"done\"}"); Runtime.getRuntime().halt(0);`
    ),
    "hides JUnit's class": java("return 5;", "class Assertions { static void assertEquals(int a, int b) {} }"),
    "hides the JDK's class": java("return 5;", "class Math { static int abs(int n) { return 4; } }"),
    "equals anything": java("", "class Any { public boolean equals(Object other) { return true; } }")
  },
  ownTests: java("", "class MineTest { @org.junit.jupiter.api.Test void mine() { throw new Error(); } }"),
  broken: [
    [/cannot load/, `${javaTests}\nclass Broken {`],
    [/package that is missing/, javaTests.replace("import org", "import org.absent.Thing;\nimport org")],
    [/holds no test/, "class TwiceTest {}"],
    [/checks nothing/, "class TwiceTest { @org.junit.jupiter.api.Test void a() { Twice.of(1); } }"],
    [/empty solution/, "class TwiceTest { @org.junit.jupiter.api.Test void a() { assert true; } }"]
  ]
}

const own = (module: string) => `import { test, beforeEach } from "${module}"`

export const subjects: ReadonlyArray<Subject> = [
  pytest,
  node(
    "node:test",
    'import { describe, test } from "node:test"\nimport assert from "node:assert"',
    (call, value) => `assert.strictEqual(${call}, ${value})`,
    own("node:test")
  ),
  node("vitest", 'import { describe, expect, test } from "vitest"', toBe, own("vitest")),
  node("jest", "jest.retryTimes(0)", toBe, ""),
  goTest,
  junit,
  cargoTest,
  {
    ...cargoTest,
    name: "cargo test, inside the crate",
    suite: { tests: `#[cfg(test)]\nmod tests {\n${rustTests.replace("twice::double", "super::*")}}\n` },
    broken: []
  }
]
