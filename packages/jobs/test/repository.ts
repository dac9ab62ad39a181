/** Throwaway git repositories, and the rows of a file of cases. */
import { Verify } from "../src/index.js"
import * as NodeContext from "@effect/platform-node/NodeContext"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"

export type Files = Readonly<Record<string, string | null>>

export const run = <A, E>(job: Effect.Effect<A, E, FileSystem>): Promise<A> =>
  job.pipe(Effect.provide(NodeContext.layer), Logger.withMinimumLogLevel(LogLevel.Error), Effect.runPromise)

export const rows = <Row>(name: string): ReadonlyArray<Row> =>
  readFileSync(new URL(`fixtures/${name}.jsonl`, import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))

export const committed = (files: Files) => {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "coder-test-")))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
  const write = (edits: Files) => {
    for (const [path, text] of Object.entries(edits)) {
      mkdirSync(dirname(join(directory, path)), { recursive: true })
      if (text === null) rmSync(join(directory, path))
      else writeFileSync(join(directory, path), text)
    }
  }
  const git = (...args: ReadonlyArray<string>) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t", ...args], { cwd: directory, stdio: "pipe" })
  write(files)
  git("init")
  git("add", "-A")
  git("commit", "-m", "base")
  const verify = (input: Omit<Verify.Input, "directory">) => run(Verify.run({ directory, base: "HEAD", ...input }))
  return { directory, write, verify }
}

/** A model's reply that gives these files whole. */
export const reply = (files: Files): string =>
  Object.entries(files)
    .map(([path, text]) => `${path}\n\`\`\`\n${text}\`\`\`\n`)
    .join("\n")
