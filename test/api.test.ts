/** What is released is kept. After adding to it, update the reports with `npx vitest run test/api -u`. */
import * as JSONSchema from "effect/JSONSchema"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import { dirname, join } from "node:path"
import { describe, expect, it } from "vitest"
import { Config } from "../apps/cli/src/config/schema.js"
import * as usage from "../apps/cli/src/usage.js"
import { connect, endpoint } from "../apps/cli/test/harness.js"
import { Reply } from "../packages/evals/src/Recording.js"
import { Row } from "../packages/evals/src/Row.js"
import { TYPES } from "../packages/jobs/src/DelegateTypes.js"
import { VerdictReport } from "../packages/jobs/src/Reports.js"
import { LIBRARIES, read } from "./repository.js"

/** A declaration file and all that it names, since an internal type in a public signature is public too. */
const reachable = (file: string, seen = new Set<string>()): Set<string> => {
  if (seen.has(file)) return seen
  seen.add(file)
  for (const [, path = ""] of read(file).matchAll(/"(\.[^"]+)\.js"/g))
    reachable(join(dirname(file), `${path}.d.ts`), seen)
  return seen
}

describe.each(LIBRARIES)("@coder/%s", (name) => {
  const modules = Array.from(read(`packages/${name}/src/index.ts`).matchAll(/"\.\/(\w+)\.js"/g), (match) => match[1])

  it("matches its API report", async () => {
    const files = [...reachable(`packages/${name}/dist/index.d.ts`)].sort()
    const declarations = (file: string) =>
      read(file).replaceAll(/^ *\/\*\*[^]*?\*\/\n|^import .*\n|^export \{\};\n/gm, "")
    const report = files.map((file) => `// ${file.replace(/.*\/dist\//, "")}\n${declarations(file)}`).join("\n")
    await expect(report).toMatchFileSnapshot(`api/${name}.txt`)
  })

  it("exports its index and each module of it, and nothing else", () => {
    const { exports } = JSON.parse(read(`packages/${name}/package.json`))
    const promised = Object.keys(exports).filter((path) => path !== "./unstable/*")
    expect(promised).toEqual([".", ...modules.map((module) => `./${module}`)])
  })

  it("documents each export", () => {
    const bare = modules.flatMap((module) =>
      Array.from(
        read(`packages/${name}/src/${module}.ts`).matchAll(/(?<!\*\/\n)^export .*/gm),
        (match) => `${module}: ${match[0]}`
      )
    )
    expect(bare).toEqual([])
  })
})

it("the flags match their snapshot", async () => {
  const lines = Object.values(usage).flatMap((command) => [
    `${command.name()} ${command.usage()}`,
    ...command.options.map(({ flags, argChoices }) => `  ${[flags, ...(argChoices ?? [])].join(" ")}`)
  ])
  await expect(`${lines.join("\n")}\n`).toMatchFileSnapshot("api/flags.txt")
})

const json = (value: unknown) =>
  `${JSON.stringify(value, (key, member) => (["description", "title"].includes(key) && typeof member === "string" ? undefined : member), 1)}\n`

it("the config, the result of check and the eval files match their schemas", async () => {
  const schemas: Record<string, Schema.Schema.Any> = {
    config: Config,
    ...Record.map(TYPES, ({ schema }) => schema),
    check: VerdictReport,
    row: Row,
    reply: Reply
  }
  await expect(json(Record.map(schemas, (schema) => JSONSchema.make(schema)))).toMatchFileSnapshot("api/schemas.json")
})

it("the MCP tools, whose results are those of solve, fix, plan and verify, match their schemas", async () => {
  const { tools } = await connect((await endpoint([])).flags)
  await expect(json(tools)).toMatchFileSnapshot("api/mcp.json")
})
