/**
 * A manifest has two parts. What the product is and needs, such as its dependencies, goes with the code. How it is checked
 * goes with the tests.
 */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import { posix } from "node:path"

type Join = (now: string, old: string) => string

/** The parts that match are taken from `old`. Where `now` has none, they go before `end`, or else at its end. */
const parts =
  (pattern: RegExp, end?: string): Join =>
  (now, old) => {
    const [own, wanted] = [now.match(pattern) ?? [], old.match(pattern) ?? []]
    if (own.map((part) => part.trim()).join() === wanted.map((part) => part.trim()).join()) return now
    const rest = now.replace(pattern, "")
    const at = end === undefined ? rest.length : Math.max(0, rest.lastIndexOf(end))
    return [rest.slice(0, at), ...wanted, rest.slice(at)].join("\n")
  }

/** The tables of a TOML file whose names start so. */
const tables = (names: string): Join => parts(new RegExp(String.raw`^\[+(?:${names})\b.*(?:\n(?!\[+[\w"]).*)*`, "gm"))

const readObject = fromJson(Schema.Record({ key: Schema.String, value: Schema.Unknown }))

const CHECK_KEYS = /^(scripts|config|jest|vitest|mocha|ava|tap|c8|nyc|xo|prettier|eslint\w*|babel)$/

const packageJson: Join = (now, old) => {
  const [own, wanted] = [readObject(now), readObject(old || "{}")]
  if (own === undefined || wanted === undefined) return old
  const entries = (manifest: typeof own, isCheck: boolean) =>
    Object.entries(manifest).filter(([key]) => CHECK_KEYS.test(key) === isCheck)
  if (JSON.stringify(entries(own, true)) === JSON.stringify(entries(wanted, true))) return now
  return JSON.stringify(Object.fromEntries([...entries(own, false), ...entries(wanted, true)]), null, 2)
}

const whole: Join = (now) => now

const MANIFESTS: ReadonlyArray<readonly [RegExp, Join]> = [
  [/\.lockb?$|-lock\.(json|yaml)$|^(go\.(work\.)?sum|npm-shrinkwrap\.json|libs\.versions\.toml)$/, whole],
  [/^package\.json$/, packageJson],
  [/^pyproject\.toml$/, tables(String.raw`tool(?!\.(?:poetry|setuptools|hatch\.(?:build|version)|flit|pdm|uv))`)],
  [/^cargo\.toml$/, tables(String.raw`lints|workspace\.lints|profile|patch`)],
  // A module that is replaced by a folder could be a stand-in.
  [/^go\.mod$/, parts(/^replace .*=> *\..*/gm)],
  [
    /^pom\.xml$/,
    parts(/<build>[^]*?<\/build>(?![^]*?<\/profile>)|<build>[^]*?<\/build>(?=[^]*<profiles>)/g, "</project>")
  ],
  [/^build\.gradle(\.kts)?$/, parts(/^(?:test|tasks\b.*|jacoco\w*|checkstyle|sourceSets) *\{[^]*?^\}/gm)]
]

const joinOf = (path: string): Join | undefined =>
  MANIFESTS.find(([name]) => name.test(posix.basename(path).toLowerCase()))?.[1]

/** Whether a file lists or locks what the product needs. */
export const isManifest = (path: string): boolean => joinOf(path) !== undefined

/** The new text of a manifest, with the way to check it as in the old. Undefined for any other file. */
export const withChecksOf = (path: string, now: string, old: string): string | undefined => joinOf(path)?.(now, old)
