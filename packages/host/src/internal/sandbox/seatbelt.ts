/** The `seatbelt` level: the sandbox of macOS. On Linux the same library uses bubblewrap, which is how this is tested. */
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Net from "node:net"
import * as Os from "node:os"
import * as Path from "node:path"
import { attempt, entriesIfAny, orUndefined, temporaryFolder, within } from "../../Disk.js"
import * as Policy from "../../JailPolicy.js"
import { configError, type VerifierError } from "../../VerifierError.js"
import * as Portable from "./portable.js"
import * as Runtime from "./seatbeltRuntime.js"
import type { Options, Outcome, Serving } from "./terms.js"

const isMac = process.platform === "darwin"

/** Reads are open unless denied, so every folder at the top is denied but these. */
const SYSTEM = isMac
  ? /^(System|Library|Applications|usr|s?bin|dev|opt|nix|private)$/
  : /^(usr|s?bin|lib(32|64|x32)?|etc|dev|proc|sys|nix|snap)$/

/** The parts of those that hold users' files or keys. */
const PRIVATE = isMac
  ? "/private/tmp /private/var/folders /private/var/root /private/etc/ssh /Library/Keychains /opt/homebrew/var /usr/local/var"
  : "/usr/src /usr/local/src /usr/local/etc /etc/ssh /etc/ssl/private /etc/shadow /etc/gshadow"

const DEVICES = isMac ? ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd", "/dev/dtracehelper"] : []

/** On Linux, the library's helper leaves root every capability within its namespace. */
const withoutPowers = (): string =>
  !isMac && process.getuid?.() === 0 ? "setpriv --bounding-set=-all --inh-caps=-all " : ""

const real = (paths: ReadonlyArray<string>): Array<string> => [
  ...new Set(paths.flatMap((path) => orUndefined(() => Fs.realpathSync(path)) ?? []))
]

/** A link in a denied folder cannot be followed, even to what is granted. */
const unlinked = (folder: string): string => (Path.isAbsolute(folder) ? (real([folder])[0] ?? folder) : folder)

const denied = (): ReadonlyArray<string> => {
  const tops = entriesIfAny("/").filter((entry) => entry.isDirectory() && !SYSTEM.test(entry.name))
  const all = real([...tops.map(({ name }) => `/${name}`), ...PRIVATE.split(" "), Os.homedir(), Os.tmpdir()])
  return all.filter(
    (path) => path !== "/" && !all.some((other) => other !== path && other !== "/" && within(other, path))
  )
}

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`

const confine =
  (options: Options, command: Serving): Portable.Confine =>
  (argv, env, home) =>
    Effect.gen(function* () {
      const runtime = yield* Runtime.load
      const policy = Policy.at("seatbelt", options, command)
      const ports = policy.network ? [] : policy.ports
      if (ports.length > (isMac ? 2 : 0)) {
        const most = isMac ? "at most two ports" : "no port on Linux"
        return yield* configError(
          `The seatbelt sandbox opens ${most}, for services and ports together. Set sandbox.network.`
        )
      }
      const writable = real([...policy.writable, home])
      // A file keeps the variables off the command line, where other users could read them.
      const script = Path.join(yield* temporaryFolder("command"), "start")
      const PATH = (env["PATH"] ?? "").split(":").map(unlinked).join(":")
      const exports = Object.entries({ ...env, PATH }).map(([name, value]) => `export ${quoted(`${name}=${value}`)}\n`)
      const merge = command.onLine === undefined || command.merged ? "exec 2>&1\n" : ""
      const text = `${merge}${exports.join("")}cd ${quoted(unlinked(command.cwd))} && exec ${argv.map(quoted).join(" ")}\n`
      yield* attempt("prepare a command", () => Fs.writeFileSync(script, text))
      const readable = real([...policy.toolchains, ...policy.readable, runtime.folder, script, ...writable])
      const pattern = isMac ? readable.find((path) => /[*?[\]]/.test(path)) : undefined
      if (pattern !== undefined) {
        return yield* configError(
          `The seatbelt sandbox would take ${pattern} for a pattern. Rename it without * ? [ ].`
        )
      }
      const request: Runtime.Request = {
        command: `exec ${withoutPowers()}/usr/bin/env -i /bin/sh ${quoted(script)}`,
        binShell: "/bin/sh",
        needsNetworkRestriction: !policy.network,
        readConfig: { denyOnly: denied(), allowWithinDeny: readable },
        writeConfig: { allowOnly: [...writable, ...DEVICES], denyWithinAllow: [] },
        allowGitConfig: true,
        allowUnixSockets: real([home]),
        httpProxyPort: ports[0],
        socksProxyPort: ports[1]
      }
      const line = yield* Effect.acquireRelease(runtime.wrap(request), () => runtime.release)
      // The line starts unconfined, so it must not find its programs by the command's own PATH.
      return { argv: ["/bin/sh", "-c", `exec ${line}`], env: { PATH: "/usr/bin:/bin:/usr/local/bin" } }
    })

export const run = (options: Options, command: Serving): Effect.Effect<Outcome, VerifierError> => {
  const argv = command.argv.map((word, index) =>
    index === 0 && Path.isAbsolute(word) ? Path.join(unlinked(Path.dirname(word)), Path.basename(word)) : word
  )
  return Portable.run(options, { ...command, argv }, confine(options, command))
}

const listener = Effect.acquireRelease(
  Effect.async<Net.Server>((resume) => {
    const server = Net.createServer((client) => client.destroy())
    server
      .on("error", () => resume(Effect.succeed(server)))
      .listen(0, "127.0.0.1", () => resume(Effect.succeed(server)))
  }),
  (server) => Effect.sync(() => server.close())
)

const TRIAL = `echo started > own && cat own
(: > "$1/written") 2>/dev/null; cat "$1/canary" 2>/dev/null
(: <> "/dev/tcp/127.0.0.1/$2") 2>/dev/null && echo connected
echo ended`

/** Why the level cannot be claimed here, or undefined if a command works and each way out of it fails. */
export const obstacle: Effect.Effect<string | undefined> = Effect.gen(function* () {
  if (process.platform === "win32") return "it needs macOS"
  const [cwd, outside] = [yield* temporaryFolder("trial"), yield* temporaryFolder("trial")]
  yield* attempt("write a file", () => Fs.writeFileSync(Path.join(outside, "canary"), "canary was read\n"))
  const address = (yield* listener).address()
  if (address === null || typeof address === "string") return "no port could be opened to try it"
  const argv = ["/bin/bash", "-c", TRIAL, "trial", outside, String(address.port)]
  const { exitCode, output } = yield* run({}, { argv, cwd, writable: [cwd], timeout: "60 seconds" })
  if (Fs.existsSync(Path.join(outside, "written"))) return "a trial wrote outside its folder"
  if (output.includes("canary was read")) return "a trial read a file outside its folder"
  if (output.includes("connected")) return "a trial reached a port of this machine"
  return /^started\nended$/m.test(output) ? undefined : `a trial ended with ${exitCode}. ${output.trim()}`
}).pipe(
  Effect.scoped,
  Effect.catchAll(({ message }) => Effect.succeed(message))
)
