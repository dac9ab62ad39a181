/** The copies and built dependencies that one job leaves to the next. */
import * as Sandbox from "@coder/host/Sandbox"
import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import { chmodSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { Verify } from "../src/index.js"
import { committed, type Files, run } from "./repository.js"

afterEach(() => void vi.unstubAllEnvs())

const LISTING =
  "find . -name .git -prune -o ! -name . -printf '%p %y %m %l\\n' | sort; cat *.txt d/* 2>&1; git status --short"

describe.each(["namespaces", "landlock"] as const)("at %s", (isolation) => {
  const project = (files: Files) => {
    const made = committed(files)
    const verify = (...commands: ReadonlyArray<ReadonlyArray<string>>) =>
      run(
        Effect.provide(Verify.run({ directory: made.directory, commands, fresh: true }), Sandbox.layer({ isolation }))
      )
    return { ...made, verify }
  }

  it("a copy that is taken up again is the same as a new one, whatever the last job and the user did", async () => {
    const { directory, verify, write } = project({
      ".gitignore": "out.txt\n",
      "a.txt": "a",
      "b.txt": "b",
      "d/c": "c",
      "e/f": "f"
    })
    const at = (path: string) => join(directory, path)
    const vandal =
      "echo x > a.txt; touch -r b.txt a.txt; rm -r d; echo y > new.txt; echo z > out.txt; chmod 0 e; git tag t; true"
    const edits = [
      () => write({ "out.txt": "1" }),
      () => write({ "b.txt": "B", "out.txt": "2", "g.txt": "new" }),
      () => (rmSync(at("e"), { recursive: true }), write({ e: "now a file" }), chmodSync(at("b.txt"), 0o755)),
      () => (write({ "g.txt": null, e: null, "e/h": "a folder again" }), symlinkSync("a.txt", at("link.txt")))
    ]
    for (const edit of edits) {
      await verify(["sh", "-c", vandal])
      await verify(["true"])
      edit()
      const kept = await verify(["sh", "-c", LISTING])
      // A cache that cannot be made leaves only a temporary copy.
      vi.stubEnv("CODER_CACHE_DIR", at("a.txt/cache"))
      expect(kept.output).toBe((await verify(["sh", "-c", LISTING])).output)
      vi.unstubAllEnvs()
    }
  })

  it("Cargo builds a dependency once, and nothing that a test or another build script leaves reaches the next job", async () => {
    const source = (answer: number) =>
      `#[test]\nfn t() {\n    let mark = format!("{}/mark", std::env::var("CARGO_TARGET_DIR").unwrap());\n    assert!(!std::path::Path::new(&mark).exists());\n    std::fs::write(mark, "").unwrap();\n    assert_eq!(itoa::Buffer::new().format(${answer}), "1");\n}\n`
    const { directory, verify, write } = project({
      ".gitignore": "target\n",
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
      "src/lib.rs": source(1)
    })
    execFileSync("cargo", ["fetch"], { cwd: directory, stdio: "pipe" })
    const test = () => verify(["cargo", "test", "--lib"])
    await test()
    expect(await test()).toMatchObject({ passed: true, output: expect.not.stringContaining("Compiling itoa") })
    write({ "src/lib.rs": source(2) })
    expect((await test()).passed).toBe(false)

    const poison =
      'fn main() { std::fs::write(format!("{}/mark", std::env::var("CARGO_TARGET_DIR").unwrap()), "").unwrap(); }\n'
    write({ "src/lib.rs": source(1), "build.rs": poison })
    expect((await test()).passed).toBe(false)
    write({ "build.rs": null })
    expect((await test()).passed).toBe(true)
  })

  it("Go builds a dependency once, and nothing that a test leaves in its cache reaches the next job", async () => {
    const source = (answer: number) =>
      `package shop\n\nimport (\n\t"container/ring"\n\t"os"\n\t"testing"\n)\n\nfunc TestRing(t *testing.T) {\n\tif os.Mkdir(os.Getenv("GOCACHE")+"/mark", 0o755) != nil || ring.New(1).Len() != ${answer} {\n\t\tt.Fail()\n\t}\n}\n`
    const { verify, write } = project({ "go.mod": "module shop\n\ngo 1.21\n", "shop_test.go": source(1) })
    const test = ["go", "test", "./..."]
    await verify(test)
    const again = await verify(["sh", "-c", "! go build -n container/ring 2>&1 | grep compile"], test)
    expect(again.passed).toBe(true)
    write({ "shop_test.go": source(2) })
    expect((await verify(test)).passed).toBe(false)
  })
})

describe("the cache", () => {
  const cache = mkdtempSync(join(tmpdir(), "coder-test-"))
  beforeEach(() => void vi.stubEnv("CODER_CACHE_DIR", cache))
  afterAll(() => rmSync(cache, { recursive: true }))
  const homes = () => readdirSync(join(cache, "projects"))
  const check = (directory: string) => run(Verify.run({ directory, commands: ["grep -q right a.txt"], fresh: true }))

  it("serves jobs on one folder at once, and forgets a folder that is gone", async () => {
    const first = committed({ "a.txt": "right" })
    const answers = await Promise.all([1, 2, 3, 4].map(() => check(first.directory)))
    expect(answers.map(({ passed }) => passed)).toEqual([true, true, true, true])
    rmSync(first.directory, { recursive: true })
    await check(committed({ "a.txt": "right" }).directory)
    expect(homes()).toHaveLength(1)
  })

  it("starts afresh after a job that was killed", async () => {
    const { directory } = committed({ "a.txt": "right" })
    await check(directory)
    const home = join(cache, "projects", homes()[0] ?? "")
    const script = 'import("@coder/host/Owner").then(({ mark }) => console.log(mark))'
    symlinkSync(execFileSync(process.execPath, ["-e", script]).toString().trim(), `${home}.lock`)
    rmSync(join(home, "git/objects"), { recursive: true })
    expect((await check(directory)).passed).toBe(true)
    expect(homes()).toHaveLength(1)
  })
})
