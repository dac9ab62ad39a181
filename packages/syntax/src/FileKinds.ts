/** What a path's name says about it: a secret, a test, or something that configures a runner. */
import { posix } from "node:path"
import picomatch from "picomatch"
import * as Every from "./EveryLanguage.js"

/** Files and folders that hold keys in any project. */
const KEY_GLOBS = [
  ".env",
  ".env[._-]!(*example|*sample|*template|dist)",
  "*.env",
  ".envrc",
  ".dev.vars",
  "*.{pem,key,p8,p12,pfx,jks,keystore,ppk,kdbx,tfvars,tfstate,tfstate.backup,secret,secrets}",
  "id_{rsa,dsa,ecdsa,ed25519}*",
  "{.netrc,.npmrc,.pypirc,.pgpass,.htpasswd,.git-credentials,.ssh,.aws,.gnupg}",
  // It may hold an `api_key`.
  "coder.yaml"
]

/** Whether a file or folder of this name holds keys, wherever it lies. */
export const holdsKeys: (name: string) => boolean = picomatch(KEY_GLOBS, { dot: true, nocase: true })

/**
 * Forbidden by default, and never read. Source code that only handles secrets, such as `secrets.go`, is not one, nor is
 * `.env.example`. These judge a project's own files, so they are narrower than a workspace's rules for ignored ones.
 */
export const SECRET_GLOBS: ReadonlyArray<string> = [
  ...KEY_GLOBS,
  ...Every.paths.flatMap(({ secretGlobs = [] }) => secretGlobs),
  "*{secret,credential,password,api_key,apikey,service-account}*.{json,yaml,yml,toml,ini,cfg,conf,txt,xml,properties,csv}"
]

const hasSecretName = picomatch([...SECRET_GLOBS], { dot: true, nocase: true })

export const isSource = (path: string): boolean => Every.extensions.has(posix.extname(path))

export const isSecret = (path: string): boolean => {
  const segments = path.split("/")
  // A folder named `.env` or `.ssh` is as secret as a file of that name.
  if (segments.some((segment) => segment !== "" && hasSecretName(segment))) return true
  return segments.some((segment) => /^\.?(secrets?|credentials?)$/i.test(segment)) && !isSource(path)
}

const TEST_NAMES = Every.paths.flatMap(({ tests }) => tests)

const TEST_SUPPORT = [
  /(^|\/)(tests?|(unit|integration|e2e|functional)[_-]?tests|test[_-]?(data|suite|cases|files|fixtures))\//i,
  /(^|\/)(__(tests?|snapshots|mocks|fixtures)__|fixtures|goldens?)\//i,
  /(^|\/)([_.]+tests?|tests?[_-]?(resources|assets|inputs|vectors))\//i,
  /^(testing|specs?|e2e)\//i,
  /(^|\/)test(ing)?[_-]?(utils?|helpers?|support)(\/|\.[^/]+$)/i,
  /\.(snap|snapshot|ambr|golden|approved\.\w+)$/i
]

/** A file that a runner collects tests from. */
export const isTestFile = (path: string): boolean => TEST_NAMES.some((pattern) => pattern.test(path))

/** A test, or its data, snapshots or helpers. */
export const belongsToTests = (path: string): boolean =>
  isTestFile(path) || TEST_SUPPORT.some((pattern) => pattern.test(path))

/** A file that tests depend on, such as a snapshot. */
export const isFixture = (path: string): boolean => Every.paths.some(({ fixtures }) => fixtures?.test(path) === true)

const CONFIG_NAMES = Every.paths.flatMap(({ config }) => config)
const CONFIG_FOLDERS = new RegExp(
  `(^|/)(${Every.paths.flatMap(({ configFolders }) => configFolders?.source ?? []).join("|")})(/|$)`,
  "i"
)

export const isRunnerConfig = (path: string): boolean => {
  const name = path.slice(path.lastIndexOf("/") + 1).toLowerCase()
  return CONFIG_FOLDERS.test(path) || CONFIG_NAMES.some((pattern) => pattern.test(name))
}

/** Whether a new file at this path would be imported in place of the runner or of a module that the runner needs. */
export const shadowsRunner = (path: string): boolean =>
  Every.paths.some((rules) => rules.shadowsRunner?.(path) === true)

/** Prose, or a file of a folder of documentation that is no source. */
export const isDocument = (path: string): boolean =>
  /\.(mdx?|rst|adoc)$/i.test(path) || (/(^|\/)(docs?\/|readme[^/]*$)/i.test(path) && !isSource(path))
