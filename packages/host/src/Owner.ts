/** A mark for file names that says which process made them, so that what a killed process left can be told apart. */
import { existsSync, readlinkSync } from "node:fs"
import * as Os from "node:os"
import { digest } from "./Text.js"

const PID_NAMESPACE = "/proc/self/ns/pid"

/** A process id means nothing on another machine or in another container, which may share the folder. */
const place = digest(`${Os.hostname()} ${existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : ""}`, 6)

/** This process's mark. It goes between two dashes. */
export const mark = `${place}p${process.pid}`

/** Whether the process with this mark is known to be running. */
export const isAlive = (owner: string): boolean => owner.startsWith(`${place}p`) && !isOrphan(`-${owner}-`)

/** Whether a name holds the mark of a process that has certainly ended. */
export const isOrphan = (name: string): boolean => {
  const pid = new RegExp(`-${place}p([1-9]\\d*)-`).exec(name)?.[1]
  try {
    if (pid !== undefined) process.kill(Number(pid), 0)
    return false
  } catch (error) {
    return error instanceof Error && "code" in error && error.code === "ESRCH"
  }
}
