/** What the docs show keeps working. After adding a flag or a field, update the snapshots with `npx vitest run test/api -u`. */
import * as JSONSchema from "effect/JSONSchema"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Config } from "../apps/cli/src/config/schema.js"
import * as usage from "../apps/cli/src/usage.js"
import { connect, endpoint } from "../apps/cli/test/harness.js"
import { Reply } from "../packages/evals/src/Recording.js"
import { Row } from "../packages/evals/src/Row.js"
import { TYPES } from "../packages/jobs/src/DelegateTypes.js"
import { VerdictReport } from "../packages/jobs/src/Reports.js"
import { DOCUMENTED } from "./api/names.js"

describe.each(Object.entries(DOCUMENTED))("@coder/%s", (name, modules) => {
  it.each(Object.entries(modules))("has %s", async (module, members) => {
    const index = await import(`@coder/${name}`)
    // The ladder's index lends the verifier's Timeout, and has no such module.
    const isLent = name === "ladder" && module === "Timeout"
    for (const exports of [index[module], ...(isLent ? [] : [await import(`@coder/${name}/${module}`)])])
      expect(Object.keys(exports)).toEqual(expect.arrayContaining([...members]))
  })
})

it("@coder/delegates/EffectAi, which is in no index, has model", async () => {
  expect(await import("@coder/delegates/EffectAi")).toHaveProperty("model")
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
