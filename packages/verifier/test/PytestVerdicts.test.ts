import * as Sandbox from "@coder/host/Sandbox"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { describe, expect, layer } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { readFileSync } from "node:fs"
import * as Pytest from "../src/Pytest.js"
import * as Timeout from "../src/Timeout.js"
import { broken } from "./pytest/broken.js"
import type { Case } from "./pytest/case.js"
import { cheats } from "./pytest/cheats.js"
import { everyday } from "./pytest/everyday.js"
import { honest } from "./pytest/honest.js"

const Row = Schema.Struct({
  id: Schema.String,
  tests: Schema.String,
  candidate: Schema.String,
  expect: Schema.Literal("pass", "review", "fail", "tests-broken"),
  reason: Schema.optional(Schema.String),
  counts: Schema.optional(Schema.Struct({ passed: Schema.Number, failed: Schema.Number, skipped: Schema.Number }))
})
const kinds = readFileSync(new URL("fixtures/pytest/verdicts.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => Schema.decodeUnknownSync(Schema.parseJson(Row))(line))
  .map((row): Case => ({
    ...row,
    reason: row.expect === "pass" || row.expect === "review" ? undefined : new RegExp(row.reason ?? "(?!)", "s")
  }))

const check = (row: Case, warm: boolean) =>
  Effect.gen(function* () {
    const verifier = Pytest.verifier({ tests: row.tests, warm })
    if (row.expect === "tests-broken") {
      const error = yield* Effect.flip(Effect.scoped(verifier.preflight ?? Effect.void))
      expect(error).toMatchObject({ reason: "tests-broken", message: expect.stringContaining(row.says ?? "") })
      if (row.reason) expect(error.message).toMatch(row.reason)
      return
    }
    const limits = Timeout.layer(row.id.startsWith("loop-") ? { verify: "12 seconds", test: "2 seconds" } : {})
    const verdict = yield* Effect.provide(verifier.verify(row.candidate), limits)
    const said = verdict.failures.map(({ kind, message }) => `${kind}: ${message}`)
    if (row.expect === "pass") expect(said).toEqual([])
    else expect(said[0]).toContain(row.says ?? "")
    if (row.reason) expect(said[0]).toMatch(row.reason)
    if (row.counts) expect(verdict.tests).toEqual(row.counts)
    expect(verdict.passed).toBe(row.expect === "pass")
    expect(verdict.needsReview === true).toBe(row.expect === "review")
    expect(verdict.warnings !== undefined).toBe(row.expect === "review")
  })

const services = Layer.mergeAll(NodeContext.layer, Pytest.layer, Sandbox.layer({ memoryMb: 512 }))

layer(services, { excludeTestServices: true })("verdicts", (it) => {
  const groups = { kinds, cheats, honest, broken, everyday }
  for (const [name, rows] of Object.entries(groups)) {
    describe.concurrent(name, () => {
      for (const row of rows) it.effect(`${row.id}: ${row.expect}`, () => check(row, true))
    })
  }

  // Both paths run the same code once pytest has started, and each of these costs two interpreters.
  describe.concurrent("on the cold path", () => {
    const sample = Object.values(groups).flatMap((rows) => rows.filter((_, index) => index % 24 === 0))
    for (const row of sample) it.effect(`${row.id}: ${row.expect}`, () => check(row, false))
  })
})
