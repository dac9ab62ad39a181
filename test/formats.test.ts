/** Files that a release wrote must open in every later one. The samples are never edited. */
import { decode } from "@coder/host/Decode"
import * as Delegate from "@coder/jobs/Delegate"
import * as Plan from "@coder/patch-units/Plan"
import * as Proof from "@coder/patch-units/Proof"
import * as Either from "effect/Either"
import { cpSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { parse } from "yaml"
import { Config } from "../apps/cli/src/config/schema.js"
import { endpoint, project } from "../apps/cli/test/harness.js"
import { read, ROOT } from "./repository.js"

describe("version 1", () => {
  const sample = (name: string) => read("test/formats/1", name)
  const copy = () => {
    const home = project()
    cpSync(join(ROOT, "test/formats/1"), home.dir, { recursive: true })
    home.write("empty.yaml", "")
    return home
  }

  it("a config opens whole", () => {
    const config = parse(sample("coder.yaml"))
    expect(Either.getOrThrow(decode(Config, config))).toEqual(config)
    for (const delegate of config.delegates) {
      expect(Either.getOrThrow(decode(Delegate.Config, delegate))).toEqual(delegate)
    }
  })

  it("a plan opens whole", () => {
    const plan = JSON.parse(sample("plan.json"))
    expect(Either.getOrThrow(Plan.decode(plan))).toMatchObject(plan)
  })

  it("a proof opens whole, and still proves its patch", async () => {
    const proof = JSON.parse(sample("proof.json"))
    expect(Either.getOrThrow(Proof.decode(proof))).toMatchObject(proof)
    const run = await copy().coder(["verify", "--proof", "proof.json", "--dir", "repository", "--config", "empty.yaml"])
    expect(run.code, run.stderr).toBe(0)
  })

  it("eval results resume untouched, and their replies replay to the same summary", async () => {
    const home = copy()
    const evaluate = (out: string) =>
      home.coder(["eval", "tasks.jsonl", "--replay", "replies.jsonl", "--out", out, "--config", "empty.yaml", "--json"])
    for (const out of ["results.jsonl", "again.jsonl"]) {
      const { json } = await evaluate(out)
      expect(json).toMatchObject({ solved: { count: 1, of: 2 }, total: { generations: 3, tokens: 330 } })
    }
    expect(home.read("results.jsonl")).toBe(sample("results.jsonl"))
  })
})

describe("the second release", () => {
  it("a record shows, and resumes with nothing paid again", async () => {
    const home = project()
    cpSync(join(ROOT, "test/formats/2/record.jsonl"), join(home.env.XDG_STATE_HOME, "coder/runs/23c4ed65.jsonl"))
    const { attempts } = (await home.coder(["show", "--json"])).json
    expect(attempts).toMatchObject([{ status: "failed", usage: { input_tokens: 1830 } }])
    const model = await endpoint(["def add(a, b):\n    return a + b\n"])
    const { json } = await home.coder(["solve", "--resume", "23c4ed65", "--budget", "2", "--json", ...model.flags])
    expect(json).toMatchObject({ passed: true, gens_spent: 2, usage: { input_tokens: 2830 } })
  })
})
