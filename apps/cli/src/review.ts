/** Asks the person at the terminal about drafted tests. */
import { LIMITS } from "@coder/jobs/Files"
import { type Answer, type Draft, Reviewer } from "@coder/jobs/Review"
import { variable } from "@coder/jobs/Values"
import * as Check from "@coder/verifier/Check"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { spawnSync } from "node:child_process"
import * as Path from "node:path"
import { readLines } from "./commands/inputs.js"
import { Screen } from "./render/screen.js"
import { errorLine, paint, plain } from "./render/style.js"
import { type Terminal, terminal } from "./terminal.js"

const edit = (files: Draft["files"], keyboard: number) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const folder = yield* fs.makeTempDirectoryScoped({ prefix: "coder-draft-" })
    const copyOf = (path: string) => Path.join(folder, path)
    for (const [path, text] of files) {
      yield* fs.makeDirectory(Path.dirname(copyOf(path)), { recursive: true })
      yield* fs.writeFileString(copyOf(path), text)
    }
    const [editor = "", ...args] = yield* Check.words(
      (yield* variable("EDITOR")) ?? (yield* variable("VISUAL")) ?? "vi"
    )
    // While this blocks, nothing here can read the keys that are meant for the editor.
    const { status, error } = spawnSync(editor, [...args, ...[...files.keys()].map(copyOf)], {
      stdio: [keyboard, 2, 2]
    })
    if (status !== 0) {
      return yield* Effect.fail({
        message: `${editor} failed (${error?.message ?? `exit ${status}`}), so nothing changed. Check $EDITOR.`
      })
    }
    const read = (path: string) =>
      Effect.map(readLines("tests", copyOf(path), LIMITS.tests), (text) => [path, text] as const)
    return new Map(yield* Effect.forEach(files.keys(), read))
  }).pipe(Effect.scoped)

const ask = (draft: Draft, { ask: question, keyboard }: Terminal): Effect.Effect<Answer, never, FileSystem> =>
  Effect.gen(function* () {
    const screen = yield* Screen
    const isUsable = draft.problem === undefined
    screen.show("search", undefined)
    screen.say(`\n${paint("bold", "The drafted tests:")}\n${plain(draft.text.trimEnd())}\n`)
    if (draft.problem !== undefined) screen.say(errorLine(`they cannot be used as edited. ${draft.problem}`))
    const choices = `${isUsable ? "Accept these tests? [y] accept, " : ""}[e] edit, [r] ask again, [n] go on unverified: `
    for (;;) {
      const key = (yield* question(choices))?.toLowerCase()
      if (key === undefined || /^no?$/.test(key)) return { kind: "unanswered" }
      if (isUsable && /^(y|yes|accept)$/.test(key)) return { kind: "accept" }
      if (/^(r|again)$/.test(key))
        return { kind: "again", hint: (yield* question("What should change? (optional) ")) ?? "" }
      if (!/^e(dit)?$/.test(key)) continue
      const files = yield* edit(draft.files, keyboard).pipe(
        Effect.tapError(({ message }) => Effect.sync(() => screen.say(errorLine(message)))),
        Effect.option
      )
      if (Option.isSome(files)) return { kind: "edit", files: files.value }
    }
  })

/** On a terminal, puts the drafts inside `effect` to the user. */
export const reviewing =
  (taskFile: string | undefined) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Option.match(terminal(taskFile), {
      onNone: () => effect,
      onSome: (user) => Effect.provideService(effect, Reviewer, (draft) => ask(draft, user))
    })
