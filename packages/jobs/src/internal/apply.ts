/** Writes a patch that passed to the user's folder. */
import type * as Executor from "@coder/patch-units/Executor"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { execute } from "./execute.js"
import type { FixReport } from "./fixReport.js"

export const apply = (
  report: FixReport,
  { snapshot }: Parameters<typeof execute>[0],
  { patch }: Executor.Result
): Effect.Effect<FixReport, never, FileSystem> =>
  Effect.match(snapshot.writeBack(patch), {
    onSuccess: () => ({ ...report, applied: true }),
    onFailure: ({ reason, message }) => ({
      ...report,
      error: { kind: reason === "conflict" ? reason : "write", message }
    })
  })
