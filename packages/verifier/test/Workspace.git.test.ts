import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { describe, expect } from "vitest"
import * as Workspace from "../src/Workspace.js"
import { edit, fingerprint, folder, git, levels, repository, scenario, write } from "./workspace/project.js"

const inCopy = (copy: Workspace.Copy, script: string) =>
  Effect.map(copy.run(["sh", "-ec", script], { timeout: "1 minute" }), ({ exitCode, output }) => {
    expect(exitCode, output).toBe(0)
    return output
  })

const sh = (snapshot: Workspace.Snapshot, script: string) =>
  Effect.scoped(Effect.flatMap(snapshot.copy(), (copy) => inCopy(copy, script)))

const QUESTIONS = [
  "describe --tags --always --dirty",
  "log --all --format=%H%d",
  "ls-files",
  "status --porcelain --branch",
  "diff-index HEAD",
  "rev-parse --show-toplevel --show-prefix --is-shallow-repository",
  "submodule status"
]

const expectSameAnswers = (directory: string, questions = QUESTIONS) =>
  Effect.gen(function* () {
    const expected = questions.map((question) => git(directory, ...question.split(" "))).join("")
    const script = questions.map((question) => `git ${question}`).join("\n")
    const base = yield* Workspace.snapshot(directory)
    expect(yield* sh(base, script)).toBe(expected)
    expect(yield* sh(base, script)).toBe(expected)
  })

const withHistory = (): string => {
  const directory = repository({ "a.txt": "one\n", "lib/b.txt": "b\n", "gone.txt": "gone\n" })
  git(directory, "tag", "-am", "First", "v1.0")
  git(directory, "branch", "older")
  write(directory, { "a.txt": "two\n" })
  git(directory, "commit", "-qam", "Second")
  return directory
}

const cloned = (...options: Array<string>): string => {
  const [source, directory] = [withHistory(), folder({})]
  git(source, "config", "uploadpack.allowFilter", "true")
  git(directory, "clone", "-q", ...options, options.includes("--shared") ? source : `file://${source}`, ".")
  return directory
}

const after = (directory: string, ...commands: Array<string>): string => {
  for (const command of commands) git(directory, ...command.split(" "))
  return directory
}

const shapes: Record<string, () => string> = {
  "packed refs and a split index": () => after(withHistory(), "gc -q", "update-index --split-index"),
  "a detached head": () => after(withHistory(), "checkout -q v1.0"),
  "a subfolder": () => Path.join(withHistory(), "lib"),
  "a shallow clone": () => cloned("--depth=1"),
  "a partial clone": () => cloned("--filter=blob:none"),
  "a clone that borrows": () => cloned("--shared"),
  "a sparse index": () => after(withHistory(), "sparse-checkout set --sparse-index other"),
  "a linked worktree": () => {
    const directory = folder({})
    git(withHistory(), "worktree", "add", "-q", directory, "older")
    return directory
  },
  "SHA-256": () => after(folder({ "a.txt": "a\n" }), "init -q --object-format=sha256", "add -A", "commit -qm Start"),
  autocrlf: () => after(cloned("-c", "core.autocrlf=true"), "status"),
  "a filter": () => {
    const directory = after(folder({ "a.txt": "a\n", ".gitattributes": "a.txt filter=up\n" }), "init -q")
    git(directory, "config", "filter.up.clean", "tr a-z A-Z")
    return after(directory, "add -A", "commit -qm Start")
  },
  "a submodule": () => {
    const directory = withHistory()
    git(directory, "-c", "protocol.file.allow=always", "submodule", "add", "-q", withHistory(), "sub")
    return after(directory, "commit -qm Submodule")
  }
}

describe.each(levels)("a copy's .git at %s", (isolation) => {
  for (const [name, make] of Object.entries(isolation === "process" ? {} : shapes)) {
    scenario(`answers as the user's does, with ${name}`, { isolation }, () => expectSameAnswers(make()))
  }

  scenario("tracks what the user tracks and what a candidate adds, as the copy has it", { isolation }, () =>
    Effect.gen(function* () {
      const directory = withHistory()
      write(directory, { "scratch.txt": "mine\n", "lib/b.txt": "unstaged\n" })
      const before = fingerprint(directory)
      const base = yield* Workspace.snapshot(directory)
      const changed = yield* edit(base, { "a.txt": "one\n", "new.txt": "new\n", "gone.txt": null, "scratch.txt": "x" })
      const script = "git diff-files --quiet; git status --porcelain; git show :lib/b.txt :a.txt"
      const expected = "M  a.txt\nD  gone.txt\nM  lib/b.txt\nA  new.txt\n?? scratch.txt\nunstaged\none\n"
      expect(yield* sh(changed, script)).toBe(expected)
      expect(yield* sh(base, script)).toBe("M  lib/b.txt\n?? scratch.txt\nunstaged\ntwo\n")
      expect(yield* sh(changed, script)).toBe(expected)
      expect(yield* sh(changed, "echo old > new.txt; git diff --name-only")).toBe("new.txt\n")
      expect(fingerprint(directory)).toEqual(before)
    })
  )

  scenario("holds no credential, hook or stash, and keeps its writes to itself", { isolation }, () =>
    Effect.gen(function* () {
      const directory = after(
        withHistory(),
        "remote add origin https://me:s3cret@example.com/a.git?token=s3cret",
        "config http.extraheader s3cret",
        "config credential.helper s3cret",
        "config user.name Ada",
        "config user.email ada@example.com"
      )
      write(directory, { "a.txt": "stashed\n", ".git/hooks/pre-commit": "s3cret" })
      git(directory, "stash", "-q")
      const before = fingerprint(directory)
      const base = yield* Workspace.snapshot(directory)
      const look = "! grep -r s3cret .git || exit 1; git stash list; git reflog; git tag; git remote get-url origin"
      const clean = "v1.0\nhttps://example.com/a.git\n"
      expect(yield* sh(base, look)).toBe(clean)
      const commit = "echo 3 > a.txt; git commit -qam Third; git tag v2; git gc -q; git log -1 --format=%an"
      expect(yield* sh(base, `git config gc.writeCommitGraph false; ${commit}`)).toBe("Ada\n")
      expect(yield* sh(base, look)).toBe(clean)
      if (isolation !== "process") expect(fingerprint(directory)).toEqual(before)
    })
  )
})

scenario("coder's own git obeys nothing that a candidate puts in .git", {}, () =>
  Effect.gen(function* () {
    const mark = Path.join(folder({}), "ran")
    const base = yield* Workspace.snapshot(shapes["a submodule"]?.() ?? "")
    const changed = yield* edit(base, { "a.txt": "x\n", "sub/a.txt": "y\n", ".gitattributes": "* filter=own\n" })
    yield* Effect.scoped(
      Effect.gen(function* () {
        const copy = yield* changed.copy()
        for (const top of [copy.directory, Path.join(copy.directory, "sub")]) {
          const program = Path.join(top, ".git/hooks/post-index-change")
          Fs.writeFileSync(program, `#!/bin/sh\ntouch '${mark}'\n`, { mode: 0o755 })
          for (const key of ["core.fsmonitor", "filter.own.clean"]) git(top, "config", key, `'${program}'`)
          write(top, { ".git/info/exclude": "*\n", "added.txt": "added\n" })
        }
        const { changes } = yield* changed.diff(yield* copy.snapshot)
        expect(changes.map(({ path }) => path)).toEqual(["added.txt", "sub/added.txt"])
      })
    )
    expect(yield* sh(changed, "git -C sub status --porcelain")).toBe("M  a.txt\n")
    expect(Fs.existsSync(mark)).toBe(false)
  })
)

scenario("an agent outside the sandbox has the history, and cannot push", {}, () =>
  Effect.gen(function* () {
    const { directory } = yield* (yield* Workspace.snapshot(cloned())).copy()
    expect(git(directory, "describe")).toMatch(/^v1\.0-1-/)
    expect(() => git(directory, "push", "origin", "HEAD:refs/heads/pushed")).toThrow(/no-push-from-a-copy/)
  })
)

scenario("an unborn branch has a .git; a plain folder, and a copy that is kept from keys, have none", {}, () =>
  Effect.gen(function* () {
    yield* expectSameAnswers(after(folder({ "a.txt": "a\n" }), "init -q"), ["status --porcelain --branch"])
    yield* sh(yield* Workspace.snapshot(folder({ "a.txt": "a\n" })), "test ! -e .git")
    const base = yield* Workspace.snapshot(repository({ "a.txt": "a\n", "app/.env": "KEY=1\n" }))
    yield* sh(base, "test -e .git")
    yield* sh(yield* edit(base, { "app/.env": null }), "test ! -e .git")
  })
)
