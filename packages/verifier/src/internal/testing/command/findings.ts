/** The findings in a command's output that lie in the project's own files, beneath its folder. */
import { lstat, within } from "@coder/host/Disk"
import * as Path from "node:path"
import { projects } from "../../../Runners.js"
import type { FindingsReport } from "../../reports/findings.js"
import type { Copy } from "../../workspace/handles.js"
import { neverSource } from "../../workspace/kinds.js"
import type { Finding } from "./result.js"

/** A copy's output names paths as if the command had run in the user's folder. */
export const findingsIn = (copy: Copy, report: FindingsReport): ReadonlyArray<Finding> => {
  const { directory } = copy.origin
  const locate = (printed: string): string | undefined => {
    const path = Path.resolve(directory, printed)
    const file = Path.relative(directory, path)
    const isOwn = within(directory, path) && !file.split(Path.sep).some((name) => neverSource.includes(name))
    const exists = isOwn && lstat(Path.join(copy.directory, file))?.isFile()
    return exists ? file.replaceAll(Path.sep, "/") : undefined
  }
  return report.results({ locate, fatal: projects.flatMap(({ commands }) => commands.fatal ?? []) })
}
