/** Calls the hook as an agent does, and sees whether it ran a check. */
import { BIN, run } from "../history/trial.js"
import { type Place, SECONDS } from "./rounds.js"

const STARTED = "The hook started "

/** Names each program that the hook starts. */
const PROBE = `data:text/javascript,${encodeURIComponent(`
  import { subscribe } from "node:diagnostics_channel"
  subscribe("child_process", ({ process: child }) => child.once("spawn", () => {
    console.error("${STARTED}" + child.spawnargs.join(" ").slice(0, 120).replaceAll("\\n", " "))
  }))`)}`

/** Git, and the shell that waits to kill whatever coder leaves running. */
const NO_CHECK = new RegExp(`^${STARTED}(\\S*\\bgit |.*kill -s KILL)`)

export const hook = async (name: "SessionStart" | "Stop", commands: ReadonlyArray<string>, place: Place) => {
  const event = JSON.stringify({ hook_event_name: name, session_id: "speed", cwd: place.cwd, stop_hook_active: false })
  const argv = [process.execPath, "--import", PROBE, BIN, "verify", "--hook", ...commands]
  const script = 'event=$1; shift; printf %s "$event" | "$@" 2>&1'
  const [, stdout] = await run("sh", ["-c", script, "sh", event, ...argv], { ...place, seconds: SECONDS })
  const lines = stdout.split("\n")
  const started = lines.find((line) => line.startsWith(STARTED) && !NO_CHECK.test(line))
  return {
    objection: lines.includes("{}") ? undefined : lines.filter((line) => !line.startsWith(STARTED)).join("\n"),
    started
  }
}
