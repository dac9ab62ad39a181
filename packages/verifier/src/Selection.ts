/** Asks the runners of a command for only some of its tests. */
import * as Path from "node:path"
import { type Result, type Selected, unnumbered } from "./internal/reports/result.js"
import type { Wanted } from "./languages/commands.js"
import { projects } from "./Runners.js"

/** What the hooks are told, where the command's folder is seen at `seenAt`. */
export const wanted = (only: ReadonlyArray<Selected>, seenAt: string): ReadonlyArray<Wanted> =>
  only.map(({ id, file, status }) => ({
    id: id === undefined || id === file || status === "load-error" ? undefined : unnumbered(id),
    file: file === undefined ? undefined : Path.resolve(seenAt, file)
  }))

/** Whether `only` would narrow the command that gave this result. If not, it runs whole. */
export const canSelect = ({ runner }: Pick<Result, "runner">, only: ReadonlyArray<Selected>): boolean =>
  only.length > 0 &&
  only.every((test) =>
    (runner?.split("+") ?? []).some((name) => projects.some(({ commands }) => commands.selects?.(name, test) === true))
  )
