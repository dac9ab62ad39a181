import * as Effect from "effect/Effect"
import * as FastCheck from "effect/FastCheck"
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { describe, expect } from "vitest"
import * as Patch from "../src/Patch.js"
import * as Workspace from "../src/Workspace.js"
import { edit, fingerprint, folder, git, levels, read, repository, scenario, write } from "./workspace/project.js"

const paths = (snapshot: Workspace.Snapshot) => Effect.map(snapshot.files, (files) => files.map((file) => file.path))
const shell = (copy: Workspace.Copy, script: string) => copy.run(["sh", "-c", script], { timeout: "1 minute" })
const gitApply = (cwd: string, diff: string) => execFileSync("git", ["apply"], { cwd, input: diff, stdio: "pipe" })
const latin1 = (text: string) => Buffer.from(text, "latin1")

describe("a snapshot", () => {
  scenario("holds uncommitted and untracked work, and writes nothing of the user's", {}, () =>
    Effect.gen(function* () {
      const directory = repository({ "a.txt": "old", "gone.txt": "", ".gitignore": "*.log\n" })
      write(directory, { "a.txt": "new", "new dir/é.txt": "é", "x.log": "", "forced.log": "" })
      git(directory, "add", "-f", "forced.log")
      Fs.rmSync(Path.join(directory, "gone.txt"))
      const before = fingerprint(directory)
      const snapshot = yield* Workspace.snapshot(directory)
      expect(yield* paths(snapshot)).toEqual([".gitignore", "a.txt", "forced.log", "new dir/é.txt"])
      const copy = yield* snapshot.copy()
      expect(read(copy.directory, "a.txt")).toBe("new")
      expect((yield* copy.snapshot).tree).toBe(snapshot.tree)
      expect([...(yield* snapshot.read(["a.txt", "x.log", "nothing"])).keys()]).toEqual(["a.txt"])
      expect(fingerprint(directory)).toEqual(before)
      git(directory, "add", "-A")
      git(directory, "commit", "-qm", "More")
      expect((yield* Workspace.snapshot(directory)).tree).toBe(snapshot.tree)
    })
  )

  scenario("gives a copy an ignored template of secrets, but not the secrets", {}, () =>
    Effect.gen(function* () {
      const directory = folder({ ".gitignore": ".env*\n", ".env.example": "KEY=", ".env.local": "KEY=1" })
      const copy = yield* (yield* Workspace.snapshot(directory)).copy()
      expect(Fs.readdirSync(copy.directory).sort()).toEqual([".env.example", ".gitignore"])
    })
  )

  scenario("runs no hook or filter, and converts no bytes", {}, () =>
    Effect.gen(function* () {
      const text = "$Id$\r\nb\r\n"
      const directory = repository({ "a.txt": text })
      const marker = Path.join(directory, "..", "ran")
      write(directory, { ".gitattributes": "* text eol=lf ident filter=x -diff\n" })
      for (const key of ["filter.x.clean", "filter.x.smudge", "core.fsmonitor"]) {
        git(directory, "config", key, `touch '${marker}'`)
      }
      git(directory, "config", "core.autocrlf", "true")
      const snapshot = yield* Workspace.snapshot(directory)
      const copy = yield* snapshot.copy()
      expect(read(copy.directory, "a.txt")).toBe(text)
      write(copy.directory, { "a.txt": "$Id$\r\nc\r\n" })
      expect((yield* snapshot.diff(yield* copy.snapshot)).diff).toContain("-b\r\n+c\r\n")
      expect(Fs.existsSync(marker)).toBe(false)
    })
  )

  scenario("leaves installed dependencies out of a folder that is no repository", {}, () =>
    Effect.gen(function* () {
      const installed = {
        "node_modules/x/index.js": "",
        "env/pyvenv.cfg": "",
        "env/lib/x.py": "",
        "__pycache__/a.pyc": ""
      }
      const directory = folder({ "a.py": "", ".gitignore": "out/\n", "out/a": "", ...installed })
      expect(yield* paths(yield* Workspace.snapshot(directory))).toEqual([".gitignore", "a.py"])
      git(directory, "init", "-q")
      expect(yield* paths(yield* Workspace.snapshot(directory))).toEqual([".gitignore", "a.py"])
    })
  )

  scenario("treats the files of submodules and nested repositories as its own", {}, () =>
    Effect.gen(function* () {
      const directory = repository({ "a.txt": "" })
      const library = repository({ "lib.txt": "1\n", ".gitignore": "junk\n" })
      git(directory, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "sub")
      write(directory, { "sub/lib.txt": "2\n", "sub/junk": "", "nested/n.txt": "" })
      git(Path.join(directory, "nested"), "init", "-q")
      const snapshot = yield* Workspace.snapshot(directory)
      expect(yield* paths(snapshot)).toEqual([".gitmodules", "a.txt", "nested/n.txt", "sub/.gitignore", "sub/lib.txt"])
      gitApply(directory, (yield* snapshot.diff(yield* edit(snapshot, { "sub/lib.txt": "3\n" }))).diff)
      expect(read(directory, "sub/lib.txt")).toBe("3\n")
    })
  )

  scenario("refuses a missing folder, paths that cannot be written and a diff that does not apply", {}, () =>
    Effect.gen(function* () {
      const directory = folder({ "a.txt": "1\n", "dir/b": "", "node_modules/x/index.js": "" })
      Fs.symlinkSync("dir", Path.join(directory, "link"))
      expect((yield* Effect.flip(Workspace.snapshot(Path.join(directory, "no")))).reason).toBe("config")
      const snapshot = yield* Workspace.snapshot(directory)
      for (const path of ["../x", "/x", ".git/config", "a.txt/x", "dir", "link", "link/x", "node_modules/x/index.js"]) {
        expect((yield* Effect.flip(edit(snapshot, { [path]: "" }))).message).toContain(`Cannot write ${path}`)
      }
      const { diff } = yield* snapshot.diff(yield* edit(snapshot, { "a.txt": "2\n" }))
      const other = yield* edit(snapshot, { "a.txt": "3\n" })
      expect((yield* Effect.flip(other.patched(diff))).reason).toBe("conflict")
      expect(yield* snapshot.diff(yield* snapshot.patched(""))).toEqual(Patch.empty)
    })
  )
})

describe("a patch", () => {
  const before = { "crlf.txt": "a\r\nb\r\n", "old é.txt": latin1("café\n"), "x.bin": Buffer.of(0, 1), gone: "x\n" }
  const after = {
    "crlf.txt": "a\r\nc\r\n",
    "old é.txt": latin1("thé\n"),
    "x.bin": Buffer.of(0, 255),
    "gone/in": "no end"
  }
  const places: Record<string, () => string> = {
    "a repository": () => repository(before),
    "a plain folder": () => folder(before),
    "a subfolder": () => {
      const directory = Path.join(repository({ top: "" }), "deep", "er")
      write(directory, before)
      return directory
    },
    "a folder that its repository ignores": () => {
      const directory = Path.join(repository({ ".gitignore": "scratch/\n" }), "scratch", "it")
      write(directory, before)
      return directory
    }
  }
  for (const [name, make] of Object.entries(places)) {
    scenario(`is taken by git apply and by writeBack in ${name}`, {}, () =>
      Effect.gen(function* () {
        for (const how of ["git", "writeBack"]) {
          const directory = make()
          const snapshot = yield* Workspace.snapshot(directory)
          const changed = yield* edit(snapshot, { ...after, gone: null })
          const patch = yield* snapshot.diff(changed)
          expect(patch.changes.map((each) => [each.path, each.status, each.linesAdded, each.binary])).toEqual([
            ["crlf.txt", "modified", 1, false],
            ["gone", "deleted", 0, false],
            ["gone/in", "added", 1, false],
            ["old é.txt", "modified", 1, false],
            ["x.bin", "modified", 0, true]
          ])
          if (how === "git") gitApply(directory, patch.diff)
          else yield* snapshot.writeBack(patch)
          expect((yield* Workspace.snapshot(directory)).tree).toBe(changed.tree)
        }
      })
    )
  }

  scenario("is written back with the file's permissions, or not at all", {}, () =>
    Effect.gen(function* () {
      const directory = repository({ "a.sh": "1\n", "b.txt": "1\n", "dir/old": "1\n" })
      Fs.chmodSync(Path.join(directory, "a.sh"), 0o750)
      const snapshot = yield* Workspace.snapshot(directory)
      const patch = yield* snapshot.diff(yield* edit(snapshot, { "a.sh": "2\n", "b.txt": "2\n", new: "2\n" }))
      write(directory, { "b.txt": "1\nthe user's\n", new: "theirs" })
      const error = yield* Effect.flip(snapshot.writeBack(patch))
      expect([error.reason, error.message]).toEqual(["conflict", expect.stringContaining("b.txt, new")])
      expect(read(directory, "a.sh")).toBe("1\n")

      write(directory, { "b.txt": "1\n" })
      Fs.rmSync(Path.join(directory, "new"))
      const unwritable = yield* edit(snapshot, { "a.sh": "2\n", "dir/old": null, ["z".repeat(300)]: "" })
      yield* Effect.flip(snapshot.writeBack(yield* snapshot.diff(unwritable)))
      expect((yield* Workspace.snapshot(directory)).tree).toBe(snapshot.tree)

      yield* snapshot.writeBack(patch)
      expect(Fs.statSync(Path.join(directory, "a.sh")).mode & 0o777).toBe(0o750)
      expect(Fs.readdirSync(directory)).toEqual([".git", "a.sh", "b.txt", "dir", "new"])
    })
  )
})

describe("a copy", () => {
  scenario("leaves out build output that nobody ignored, going by the user's folder alone", {}, () =>
    Effect.gen(function* () {
      const files = { "a/Cargo.toml": "", "a/target/old.o": "", "b/target/kept.txt": "" }
      const base = yield* Workspace.snapshot(folder(files))
      const copy = yield* base.copy()
      expect(Fs.existsSync(Path.join(copy.directory, "a/target"))).toBe(false)
      write(copy.directory, { "a/target/new.o": "", "c/Cargo.toml": "", "c/target/seen.txt": "" })
      const paths = (yield* (yield* copy.snapshot).files).map(({ path }) => path)
      expect(paths).toEqual(["a/Cargo.toml", "b/target/kept.txt", "c/Cargo.toml", "c/target/seen.txt"])
    })
  )

  scenario("cannot hide a change from its snapshot", {}, () =>
    Effect.gen(function* () {
      const directory = repository({ "a.txt": "1\n", "dir/b.txt": "1\n", "run.sh": "", ".gitignore": "*.log\n" })
      const snapshot = yield* Workspace.snapshot(directory)
      const copy = yield* snapshot.copy()
      const script = [
        "cp -p a.txt a.log; echo 2 > a.txt; touch -r a.log a.txt",
        "echo '*' > .gitignore; echo '* text' > .gitattributes; printf 'x\\r\\n' > hidden.txt",
        "mkdir new; git init -q new; echo > new/inner; mkfifo new/.gitattributes; git init -q",
        "mv dir moved; ln -s moved dir; chmod +x run.sh; mkdir __pycache__; echo > __pycache__/a.pyc"
      ]
      expect((yield* shell(copy, script.join(";"))).exitCode).toBe(0)
      const { changes, diff } = yield* snapshot.diff(yield* copy.snapshot)
      expect(changes.map(({ path, newMode }) => `${path} ${newMode}`)).toEqual([
        ".gitattributes 100644",
        ".gitignore 100644",
        "a.txt 100644",
        "dir 120000",
        "dir/b.txt null",
        "hidden.txt 100644",
        "moved/b.txt 100644",
        "new/inner 100644",
        "run.sh 100755"
      ])
      expect(diff).toContain("+x\r\n")
    })
  )

  scenario("is recycled as good as new, and removed without following links", {}, () =>
    Effect.gen(function* () {
      const outside = folder({ "b.txt": "precious" })
      const directory = repository({ "a.txt": "1\n", "dir/b.txt": "1\n", ".gitignore": "dist\n", "dist/x": "built" })
      const used = yield* Effect.scoped(
        Effect.gen(function* () {
          const snapshot = yield* Workspace.snapshot(directory)
          const dirty = (yield* edit(snapshot, { added: "" })).copy()
          const first = yield* Effect.scoped(
            Effect.tap(dirty, (copy) =>
              shell(copy, `echo 2 > a.txt; echo 2 > dist/x; rm -r dir; ln -s '${outside}' dir; mkdir -p x/y; chmod 0 x`)
            )
          )
          const second = yield* snapshot.copy()
          expect(second.directory).toBe(first.directory)
          expect(Fs.readdirSync(second.directory)).toEqual([".git", ".gitignore", "a.txt", "dir", "dist"])
          expect(["a.txt", "dir/b.txt", "dist/x"].map((path) => read(second.directory, path))).toEqual([
            "1\n",
            "1\n",
            "built"
          ])
          expect((yield* snapshot.copy()).directory).not.toBe(second.directory)
          Fs.symlinkSync(outside, Path.join(second.directory, "out"))
          return second.directory
        })
      )
      expect(Fs.existsSync(used)).toBe(false)
      expect([read(outside, "b.txt"), read(directory, "dist/x")]).toEqual(["precious", "built"])
    })
  )

  scenario("matches its snapshot after any sequence of candidates and commands", {}, () =>
    Effect.gen(function* () {
      const names = ["a", "b", "d/a", "d/e/a", "d/e", "d", "a/x"]
      const step = FastCheck.tuple(FastCheck.constantFrom(...names), FastCheck.constantFrom("1", "2", null))
      const steps = FastCheck.array(step, { maxLength: 3 })
      const base = yield* Workspace.snapshot(folder({ a: "0", b: "0", "d/a": "0", "d/e/a": "0" }))
      for (const [edits, damage] of FastCheck.sample(FastCheck.tuple(steps, steps), { seed: 7, numRuns: 30 })) {
        const candidate = yield* Effect.orElseSucceed(edit(base, Object.fromEntries(edits)), () => base)
        const use = Effect.gen(function* () {
          const { directory, snapshot } = yield* candidate.copy()
          const expected = yield* candidate.read(yield* paths(candidate))
          const found = Fs.readdirSync(directory, { recursive: true, encoding: "utf8" })
            .filter((path) => Fs.statSync(Path.join(directory, path)).isFile())
            .map((path) => [path, new Uint8Array(Fs.readFileSync(Path.join(directory, path)))] as const)
          expect(new Map(found)).toEqual(expected)
          expect((yield* snapshot).tree).toBe(candidate.tree)
          for (const [path, text] of damage) {
            const remove = () => Fs.rmSync(Path.join(directory, path), { recursive: true })
            yield* Effect.ignore(Effect.try(() => (text === null ? remove() : write(directory, { [path]: text }))))
          }
        })
        yield* Effect.scoped(use)
      }
    })
  )

  for (const isolation of levels) {
    scenario(`has dependencies, neighbours and generated files but no secrets (${isolation})`, { isolation }, () =>
      Effect.gen(function* () {
        const root = repository({
          "shared.txt": "shared\n",
          "app/a.txt": "",
          ".gitignore": "node_modules\n.env\n*.gen\nvendor\n"
        })
        write(root, {
          "app/.env": "KEY",
          "app/v.gen": "gen\n",
          "node_modules/x/i.js": "dep\n",
          "app/vendor/v": "lent\n"
        })
        const before = fingerprint(root)
        const snapshot = yield* Workspace.snapshot(Path.join(root, "app"))
        const copy = yield* snapshot.copy()
        const shown = yield* shell(copy, "cat ../shared.txt v.gen ../node_modules/x/i.js vendor/v; pwd; ls -A")
        expect(shown.output).toBe(`shared\ngen\ndep\nlent\n${root}/app\na.txt\nv.gen\nvendor\n`)
        expect(
          (yield* shell(copy, "mkdir ../node_modules/.cache && echo > v.gen && echo > ../shared.txt")).exitCode
        ).toBe(0)
        if (isolation !== "process") {
          const tried = yield* shell(copy, `cat '${root}/app/.env'; echo > vendor/v; echo > ../node_modules/x/i.js`)
          expect(tried.output).not.toContain("KEY")
        }
        yield* shell(copy, "rm -rf ../node_modules")
        expect((yield* snapshot.diff(yield* copy.snapshot)).changes.map(({ path }) => path)).toEqual(["../shared.txt"])
        expect(fingerprint(root)).toEqual(before)
      })
    )
  }
})
