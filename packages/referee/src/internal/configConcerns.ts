/** A change to how the checks run is worth a reviewer's glance, although they pass without it. */
import { differing } from "@coder/syntax/Differences"
import { readText } from "@coder/verifier/Texts"
import type { Concern } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Hearing, Running } from "./hearing.js"

/** A neighbour's configuration does not steer this folder's checks, but that of a folder above may. */
const isInReach = (path: string): boolean => !path.startsWith("../") || posix.dirname(path).endsWith("..")

export const configConcerns = ({ baseline, changed, sides }: Hearing): Running<ReadonlyArray<Concern>> =>
  Effect.gen(function* () {
    const paths = [...sides.steering, ...sides.config.filter(isInReach)]
    const [before, after] = [yield* readText(baseline.snapshot, paths), yield* readText(changed.snapshot, paths)]
    return paths.map((file) => ({
      kind: "runner-config",
      file,
      line: differing(before.get(file) ?? "", after.get(file) ?? "").offset + 1,
      message: "The change alters how the checks are built or run."
    }))
  })
