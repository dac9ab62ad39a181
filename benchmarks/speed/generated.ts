/** Projects that the benchmark writes itself. Each has a function that adds, and tests of it. */
import * as Arr from "effect/Array"
import type { Language, Project } from "./rows.js"

export interface Generated extends Project {
  readonly testsFile: string
  readonly files: Readonly<Record<string, string>>
  /** Installs its dependencies. */
  readonly install?: string
}

interface Size {
  readonly tests: number
  /** Whether it uses a library that is dear to compile, where the language has one. */
  readonly hasDependency?: boolean
}

const each = (count: number, line: (n: number) => string): string => Arr.makeBy(count, (n) => `${line(n)}\n`).join("")

const bugIn = (right: string) => ({ right, wrong: right.replace("+", "-") })

const python = ({ tests }: Size): Generated => ({
  language: "python",
  commands: ["python3 -m pytest -q"],
  source: "solution.py",
  testsFile: "test_solution.py",
  bug: bugIn("    return a + b"),
  files: {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "solution.py": "def add(a: int, b: int) -> int:\n    return a + b\n",
    "test_solution.py": `from solution import add\n${each(tests, (n) => `\ndef test_${n}() -> None:\n    assert add(${n}, 2) == ${n + 2}`)}`
  }
})

const javascript = ({ tests }: Size): Generated => ({
  language: "javascript",
  commands: ["node --test"],
  source: "add.js",
  testsFile: "add.test.js",
  bug: bugIn("  return a + b"),
  files: {
    "package.json": '{ "type": "module" }\n',
    "add.js": "export function add(a, b) {\n  return a + b\n}\n",
    "add.test.js": `import { equal } from "node:assert"
import { test } from "node:test"
import { add } from "./add.js"
${each(tests, (n) => `test("adds to ${n}", () => equal(add(${n}, 2), ${n + 2}))`)}`
  }
})

const go = ({ tests, hasDependency }: Size): Generated => ({
  language: "go",
  commands: ["go test ./..."],
  source: "add.go",
  testsFile: "add_test.go",
  bug: bugIn("\treturn a + b"),
  files: {
    "go.mod": "module add\n\ngo 1.20\n",
    "add.go": "package add\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n",
    ...(hasDependency && { "serve.go": 'package add\n\nimport "net/http"\n\nvar Handler = http.NotFoundHandler()\n' }),
    "add_test.go": `package add\n\nimport "testing"\n
${each(tests, (n) => `func TestAdd${n}(t *testing.T) { if Add(${n}, 2) != ${n + 2} { t.Fatal("wrong sum") } }`)}`
  }
})

const rust = ({ tests, hasDependency }: Size): Generated => ({
  language: "rust",
  commands: ["cargo test"],
  install: "cargo fetch",
  source: "src/lib.rs",
  testsFile: "tests/sums.rs",
  bug: bugIn("    a + b"),
  files: {
    ".gitignore": "target\n",
    "Cargo.toml": `[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n${hasDependency ? '\n[dependencies]\nserde_json = "1"\n' : ""}`,
    "src/lib.rs": `pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n${hasDependency ? "\npub fn json(n: i32) -> String {\n    serde_json::json!(n).to_string()\n}\n" : ""}`,
    "tests/sums.rs": `use add::add;\n${each(tests, (n) => `#[test]\nfn adds_to_${n}() { assert_eq!(add(${n}, 2), ${n + 2}); }`)}`
  }
})

const java = ({ tests }: Size): Generated => ({
  language: "java",
  commands: ["mvn -q -B test"],
  source: "src/main/java/Sum.java",
  testsFile: "src/test/java/SumTest.java",
  bug: bugIn("    return a + b;"),
  files: {
    ".gitignore": "target\n",
    "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>sum</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>\n`,
    "src/main/java/Sum.java": "public class Sum {\n  static int of(int a, int b) {\n    return a + b;\n  }\n}\n",
    "src/test/java/SumTest.java": `import org.junit.*;\npublic class SumTest {
${each(tests, (n) => `  @Test public void addsTo${n}() { Assert.assertEquals(${n + 2}, Sum.of(${n}, 2)); }`)}}\n`
  }
})

export const GENERATORS: Readonly<Record<Language, (size: Size) => Generated>> = { python, javascript, go, rust, java }

const adding = (project: Generated, files: Generated["files"]): Generated => ({
  ...project,
  files: { ...project.files, ...files }
})

/** The files are modules that no test loads, twenty to a folder. */
export const manyFiles = (count: number): Generated => ({
  ...adding(
    python({ tests: 100 }),
    Object.fromEntries(Arr.makeBy(count, (n) => [`lib/d${Math.floor(n / 20)}/m${n}.py`, `VALUE = ${n}\n`]))
  ),
  commands: ["python3 -m pytest -q test_solution.py"]
})

/** The bug turns every test red. */
export const manyFailures = (count: number): Generated => ({
  ...adding(python({ tests: 1 }), {
    "test_solution.py": `import unittest\nfrom solution import add\n\nclass Sums(unittest.TestCase):
${each(count, (n) => `    def test_${n}(self) -> None:\n        self.assertEqual(add(${n}, 2), ${n + 2})`)}`
  }),
  commands: ["python3 -m unittest"]
})

/** Each test takes a second, and the bug turns two red. */
export const slowSuite = (seconds: number): Generated =>
  adding(python({ tests: 1 }), {
    "test_solution.py": `import time\nfrom solution import add
${each(seconds, (n) => `\ndef test_${n}() -> None:\n    time.sleep(1)\n    assert add(${n}, ${n < 2 ? 2 : 0}) == ${n < 2 ? n + 2 : n}`)}`
  })
