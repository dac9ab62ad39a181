/** Reads the events of `go test -json`. */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import { excerpt, extend } from "../../internal/reports/excerpt.js"
import { type ReportStream, type TestResult, UNFINISHED } from "../../internal/reports/result.js"

const Event = Schema.Struct({
  Action: Schema.String,
  Package: Schema.optional(Schema.String),
  ImportPath: Schema.optional(Schema.String),
  FailedBuild: Schema.optional(Schema.String),
  Test: Schema.optional(Schema.String),
  Output: Schema.optional(Schema.String)
})

const decode = fromJson(Event)

/** A test, or with an empty name the package itself. */
interface Node {
  readonly package: string
  readonly name: string
  readonly children: Array<Node>
  state: "running" | "paused" | TestResult["status"]
  output: string
  /** Whether the test program has printed its outcome. */
  concluded: boolean
}

const STATES: Readonly<Record<string, Node["state"]>> = {
  run: "running",
  cont: "running",
  pause: "paused",
  pass: "passed",
  fail: "failed",
  skip: "skipped"
}

const FRAMING = /^\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|FAIL|SKIP):|(PASS|FAIL)$|FAIL\t|ok {2}\t|exit status \d+$)/m
const CONCLUSION = /^\s*--- (PASS|FAIL): /
/** `panic: boom [recovered]`: Go caught it in a test, printed `--- FAIL` for that test and its parents, and threw it again. */
const TEST_PANIC = /^panic: .* \[recovered/
const BUILD_FAILED = /^FAIL\s+(\S+) \[(?:build|setup) failed\]/

const isBad = (node: Node): boolean => !["passed", "skipped", "paused"].includes(node.state)

const innermost = (node: Node): ReadonlyArray<Node> => {
  const below = node.children.flatMap(innermost)
  return below.length === 0 && node.state === "running" && node.name !== "" ? [node] : below
}

/**
 * Ids are `import/path.TestName/subtest`, or `TestName/subtest` where events name no package. A test with subtests
 * is listed only when it failed and none of them did. Given `module`, the path in `go.mod`, results name their folder.
 */
export const goReport = (options: { readonly module?: string | undefined } = {}): ReportStream => {
  const packages = new Map<string, Map<string, Node>>()
  const builds = new Map<string, string>()
  let building = ""

  const nodeOf = (packageName: string, name: string): Node => {
    const nodes = packages.get(packageName) ?? new Map<string, Node>()
    packages.set(packageName, nodes)
    const known = nodes.get(name)
    if (known) return known
    const node: Node = { package: packageName, name, children: [], state: "running", output: "", concluded: false }
    // A subtest's own name may hold slashes, so its parent is the longest known prefix.
    let parent = name
    do parent = parent.slice(0, Math.max(0, parent.lastIndexOf("/")))
    while (parent !== "" && !nodes.has(parent))
    if (name !== "") nodeOf(packageName, parent).children.push(node)
    nodes.set(name, node)
    return node
  }

  /** By package: the innermost test of the latest `--- FAIL` lines, and the one whose panic is being printed. */
  const lastFailed = new Map<string, Node>()
  const panicking = new Map<string, Node | undefined>()

  /** test2json gives a panic to the test that was named last, which among parallel tests may be a bystander. */
  const addOutput = (node: Node, output: string): void => {
    const failed = lastFailed.get(node.package)
    if (FRAMING.test(output)) {
      panicking.delete(node.package)
      if (/^\s*--- FAIL: /.test(output) && !failed?.name.startsWith(`${node.name}/`)) lastFailed.set(node.package, node)
      return
    }
    if (TEST_PANIC.test(output)) panicking.set(node.package, failed)
    const owner = panicking.get(node.package) ?? node
    owner.output = extend(owner.output, output)
  }

  const addBuildOutput = (name: string, text: string) => builds.set(name, extend(builds.get(name) ?? "", text))

  const failBuild = (packageName: string, culprit = packageName) => {
    const node = nodeOf(packageName, "")
    node.state = "load-error"
    node.output = builds.get(culprit) ?? [...builds.values()].join("")
  }

  // Before Go 1.24 the compiler's errors came as plain text, under a `# package` heading.
  const plainLine = (text: string) => {
    const failed = BUILD_FAILED.exec(text)?.[1]
    if (failed !== undefined) return failBuild(failed)
    building = /^# (\S+)/.exec(text)?.[1] ?? building
    addBuildOutput(building, `${text}\n`)
  }

  const line = (text: string): boolean => {
    const event = text.startsWith("{") ? decode(text) : undefined
    if (event === undefined) plainLine(text)
    else if (event.ImportPath !== undefined) addBuildOutput(event.ImportPath, event.Output ?? "")
    else if (event.FailedBuild !== undefined) failBuild(event.Package ?? "", event.FailedBuild)
    else {
      const node = nodeOf(event.Package ?? "", event.Test ?? "")
      const output = event.Output ?? ""
      if (node.name === "" && BUILD_FAILED.test(output)) failBuild(node.package)
      if (node.state === "load-error") return false
      addOutput(node, output)
      node.concluded ||= CONCLUSION.test(output)
      // When the program dies, test2json gives its exit status as the outcome of the test that was running.
      if (node.name !== "" && !node.concluded && /^(pass|fail)$/.test(event.Action)) return false
      // With `-count`, a later pass must not hide a failure.
      if (node.state !== "failed") node.state = STATES[event.Action] ?? node.state
      if (node.state === "passed" || node.state === "skipped") node.output = ""
      return event.Action in STATES && node.name !== ""
    }
    return false
  }

  const idOf = (node: Node) => [node.package, node.name].filter((part) => part !== "").join(".")

  const folderOf = ({ package: name }: Node) => {
    if (name === options.module) return "."
    return options.module && name.startsWith(`${options.module}/`) ? name.slice(options.module.length + 1) : undefined
  }

  /** A panic is printed after the failing test's parents have been reported, so it is handed back down. */
  const resultsOf = (node: Node, panic: string, unfinished: string): ReadonlyArray<TestResult> => {
    // A parallel test that still waits never ran, and a benchmark that went well reports no outcome.
    if (node.state === "paused" || (node.state === "running" && node.name.startsWith("Benchmark"))) return []
    const output = node.output + panic
    const culprit = node.children.findLast(({ state }) => state === "failed") ?? node.children.findLast(isBad)
    const handed = /^(panic|fatal error): [^]*/m.exec(output)?.[0] ?? ""
    const below = node.children.flatMap((child) => resultsOf(child, child === culprit ? handed : "", unfinished))
    const result = { id: idOf(node), file: folderOf(node) }
    if (node.state === "passed" || node.state === "skipped") {
      return below.length > 0 || node.name === "" ? below : [{ ...result, status: node.state }]
    }
    if (culprit) return below
    const status = node.state === "load-error" ? "load-error" : "failed"
    const fallback = node.state === "failed" ? "It failed without a message." : unfinished
    return [...below, { ...result, status, message: excerpt(output) || fallback }]
  }

  const roots = () => [...packages.keys()].map((name) => nodeOf(name, ""))
  return {
    line,
    results: (unfinished = UNFINISHED) => roots().flatMap((root) => resultsOf(root, "", unfinished)),
    running: () => roots().flatMap(innermost).map(idOf)
  }
}
