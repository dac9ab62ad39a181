import * as Page from "@coder/evals/Page"
import * as RunPage from "@coder/evals/RunPage"
import * as Outputs from "@coder/jobs/Outputs"
import * as Records from "@coder/jobs/Records"
import * as Effect from "effect/Effect"
import { Exit } from "../exit.js"
import { checkOutput } from "../files.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { runLines, runTable } from "../render/run.js"
import { plain } from "../render/style.js"
import type * as usage from "../usage.js"

const text = (lines: ReadonlyArray<string>): string => lines.map((line) => `${line}\n`).join("")

export const runs: Handler = Effect.map(Records.list, (found) => ({
  json: found,
  text: text(runTable(found)),
  summary: found.length === 0 ? ["There is no record yet. Each `coder solve` and `coder fix` keeps one."] : [],
  exitCode: Exit.verified
}))

export const show = (id: string | undefined, { html }: FlagsOf<typeof usage.show>): Handler =>
  Effect.gen(function* () {
    const run = yield* Records.read(id)
    if (html === undefined) {
      const more = `Prompts, replies and every failure: coder show ${run.run_id} --html FILE`
      return { json: run, text: text(runLines(run)), summary: [more], exitCode: Exit.verified }
    }
    yield* checkOutput("--html", html, [], Page.KIND)
    yield* Outputs.write([{ path: html, kind: Page.KIND, text: RunPage.render(run) }])
    return { json: run, text: "", summary: [plain(`Wrote ${html}.`)], exitCode: Exit.verified }
  })
