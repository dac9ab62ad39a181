/**
 * Each copy gets a home folder of its own for Maven and Gradle, with links to the user's downloads, which it can only
 * read. The user's settings stay out, because they hold passwords.
 */
import { entriesIfAny, textIfAny } from "@coder/host/Disk"
import { setting } from "@coder/host/Setting"
import { captures } from "@coder/host/Text"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { asset } from "../../../assets.js"
import { folder, type Node, place } from "../../../internal/workspace/layout.js"
import type { Project, Repository, Tools } from "../../project.js"

const HOME = "java"

const MAVEN_OPTIONS = [
  // Maven would refuse what came from a mirror that these settings do not name.
  "-Daether.enhancedLocalRepository.trackingFilename=untracked",
  "-Daether.syncContext.named.factory=noop",
  "-Dstyle.color=never",
  // Maven ends too soon to gain from the optimising compiler. Tests get a JVM of their own.
  "-XX:TieredStopAtLevel=1",
  // Without it frames are larger, and javac, which runs inside Maven, recurses once for each call of a chain.
  "-Xss8m"
]

const text = (content: string): Node => ({ kind: "text", text: content, mode: 0o644 })
const link = (target: string): Node => ({ kind: "link", target })

type Entries = ReadonlyArray<readonly [path: string, node: Node]>

const maven = Effect.gen(function* () {
  const usual = Path.join(Os.homedir(), ".m2")
  const settings = textIfAny(usual, "settings.xml")
  const named =
    /-Dmaven\.repo\.local=(\S+)/.exec((yield* setting("MAVEN_OPTS")) ?? "")?.[1] ??
    /<localRepository>\s*([^<]+?)\s*</.exec(settings.replace(/<!--.*?-->/gs, ""))?.[1]
  const repository = named?.replace(/\$\{(user\.home|env\.HOME)\}/g, () => Os.homedir())
  return [
    [".m2/settings.xml", text("<settings><offline>true</offline></settings>\n")],
    [".m2/repository", link(Path.resolve(repository ?? Path.join(usual, "repository")))],
    [".m2/wrapper", link(Path.resolve((yield* setting("MAVEN_USER_HOME")) || usual, "wrapper"))]
  ] satisfies Entries
})

const gradle = Effect.gen(function* () {
  const home = Path.resolve((yield* setting("GRADLE_USER_HOME")) || Path.join(Os.homedir(), ".gradle"))
  const inside = (path: string) => entriesIfAny(Path.join(home, path)).map(({ name }) => `${path}/${name}`)
  // The wrapper takes a lock beside each distribution, so the folders round it must be the copy's own.
  const distributions = inside("wrapper/dists")
    .flatMap(inside)
    .flatMap(inside)
    .filter((path) => !/\.(lck|zip|part)$/.test(path))
  return [
    [
      ".gradle/gradle.properties",
      text("org.gradle.caching=true\norg.gradle.daemon=false\norg.gradle.vfs.watch=false\norg.gradle.welcome=never\n")
    ],
    [".gradle/init.d/coder.gradle", { kind: "copy", source: asset("java/coder.gradle") }],
    ["downloads/modules-2", link(Path.join(home, "caches", "modules-2"))],
    ...distributions.map((path) => [`.gradle/${path}`, link(Path.join(home, path))] as const)
  ] satisfies Entries
})

/** A snapshot version is replaced by `mvn install`. These are the folders of the groups that a build with one names. */
const replaceable = ({ root, files }: Repository, repository: string): ReadonlyArray<string> => {
  const poms = files.filter((path) => /(^|\/)pom\.xml$/.test(path)).map((path) => textIfAny(root, path))
  const groups = poms.some((pom) => pom.includes("-SNAPSHOT")) ? captures(poms.join(), /<groupId>\s*(\w[\w.-]*)/g) : []
  const inside = (folder: string) => entriesIfAny(folder).map(({ name }) => Path.join(folder, name))
  return [...new Set(groups)]
    .flatMap((group) => inside(Path.join(repository, ...group.split("."))))
    .flatMap(inside)
    .filter((folder) => folder.endsWith("-SNAPSHOT"))
}

export const open: Project["open"] = (project) =>
  Effect.gen(function* () {
    const { files, prefix } = project
    const has = (name: RegExp) => files.some((path) => name.test(path))
    const wanted = [...(has(/(^|\/)pom\.xml$/) ? yield* maven : []), ...(has(/\.gradle(\.kts)?$/) ? yield* gradle : [])]
    if (wanted.length === 0 && !has(/\.java$/)) return {}

    const isJavaProject = files.some(
      (path) => path.startsWith(prefix) && /^\/?(pom\.xml|\w+\.gradle(\.kts)?)$/.test(path.slice(prefix.length))
    )
    const present = wanted.filter(([, node]) => node.kind !== "link" || Fs.existsSync(node.target))
    const cache = folder()
    for (const [path, node] of [["tmp", folder()] as const, ...present]) place(cache, `${HOME}/${path}`, node)
    return {
      cache: Effect.succeed(cache),
      inputs: present.flatMap(([path, node]) =>
        path === ".m2/repository" && node.kind === "link" ? replaceable(project, node.target) : []
      ),
      readable: present.flatMap(([, node]) => (node.kind === "link" ? [node.target] : [])),
      env: (site) => {
        const home = Path.join(site.cache, HOME)
        return {
          // A JVM heeds neither HOME nor TMPDIR.
          JAVA_TOOL_OPTIONS: `"-Duser.home=${home}" "-Djava.io.tmpdir=${Path.join(home, "tmp")}" -XX:-UsePerfData`,
          // Tests take the two for one folder. Other languages keep the usual home unless the checks start in a Java project.
          ...(isJavaProject && { HOME: home }),
          MAVEN_USER_HOME: Path.join(home, ".m2"),
          MAVEN_OPTS: MAVEN_OPTIONS.join(" "),
          GRADLE_USER_HOME: Path.join(home, ".gradle"),
          ...(present.some(([path]) => path === "downloads/modules-2") && {
            GRADLE_RO_DEP_CACHE: Path.join(home, "downloads")
          })
        }
      }
    } satisfies Tools
  })
