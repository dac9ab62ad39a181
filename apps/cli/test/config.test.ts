import { describe, expect, it } from "vitest"
import { RIGHT } from "./add.js"
import { endpoint, fenced, project } from "./harness.js"

const DRAFT = ["solve", "add", "--json"]
const UNVERIFIED = 4

const model = () => endpoint(() => fenced(RIGHT))
const config = (url: string, more = "") =>
  `delegates:\n  - name: smart\n    type: openai\n    url: ${url}\n    model: from-file\n${more}coder:\n  delegate: smart\n`

describe("keys", () => {
  it("OPENAI_API_KEY goes to OPENAI_BASE_URL, and stderr says so", async () => {
    const { url, requests } = await model()
    const run = await project().coder(DRAFT, {
      env: { OPENAI_BASE_URL: url, OPENAI_MODEL: "m", OPENAI_API_KEY: "sk-env" }
    })
    expect(requests[0]?.authorization).toBe("Bearer sk-env")
    expect(run.stderr).toContain(`Using m at ${url}`)
  })

  it("it goes to a URL from a flag or a file only when named", async () => {
    const { url, flags, requests } = await model()
    const home = project({ "c.yaml": config(url) })
    const env = { OPENAI_API_KEY: "sk-env" }
    await home.coder([...DRAFT, ...flags], { env })
    await home.coder([...DRAFT, "--config", "c.yaml"], { env })
    await home.coder([...DRAFT, ...flags, "--api-key-env", "OPENAI_API_KEY"], { env })
    expect(requests.map((request) => request.authorization)).toEqual([undefined, undefined, "Bearer sk-env"])
  })
})

it("flags beat the file", async () => {
  const { url, requests } = await model()
  await project({ "c.yaml": config(url) }).coder([...DRAFT, "--config", "c.yaml", "--model", "from-flag"])
  expect(requests[0]?.model).toBe("from-flag")
})

it("a protoAgent config works as it is, saved on Windows too", async () => {
  const { url } = await model()
  const others = "  - name: helm\n    type: a2a\n    auth: { scheme: bearer }\n"
  const text = `plugins:\n  enabled: [coder]\nmodel:\n  name: x\n${config(url, others)}  fusion_delegate: ""\n  test_timeout: 60.0\n`
  const run = await project({ "c.yaml": `\uFEFF${text.replaceAll("\n", "\r\n")}` }).coder([
    ...DRAFT,
    "--config",
    "c.yaml"
  ])
  expect(run.code).toBe(UNVERIFIED)
  expect(run.stderr).not.toContain("warning")
})

it.each([
  { text: "coder:\n  budjet: 3\n", says: "unknown key coder.budjet. Did you mean budget?" },
  { text: "coder:\n  budget: lots\n", says: "coder.budget must be a whole number, 1 or more" },
  { text: "sandbox:\n  require: docker\n", says: "must be one of namespaces, landlock, seatbelt, process" },
  { text: "coder: [\n", says: "not valid YAML" },
  { text: "coder:\n  delegate: smart\n", says: "no delegate named smart" },
  { text: config("http://127.0.0.1:9", "    api_ky: sk-secret\n"), says: "Did you mean api_key?" },
  { text: config("http://127.0.0.1:9", "    api_key_env: NOT_SET\n"), says: "NOT_SET is not set" },
  { text: config("127.0.0.1:9"), says: "not a web address" },
  { text: `${config("http://127.0.0.1:9")}  max_cost_usd: 1\n`, says: "needs the price of smart" }
])("refuses a bad config with: $says", async ({ text, says }) => {
  const run = await project({ "c.yaml": text }).coder([...DRAFT, "--config", "c.yaml"])
  expect(run.json.error).toEqual({ kind: "config", message: expect.stringContaining(says) })
  expect(run.code).toBe(2)
  expect(run.stderr).not.toContain("sk-secret")
})

describe("trust", () => {
  it("a config found by walking up is accepted once for its content", async () => {
    const { url, requests } = await model()
    const home = project({ "coder.yaml": config(url), "deep/er/.keep": "" })
    const draft = () => home.coder(DRAFT, { cwd: "deep/er" })
    const refused = await draft()
    expect([refused.code, requests]).toEqual([2, []])
    expect(refused.stderr).toContain("coder trust")

    expect((await home.coder(["trust"], { cwd: "deep" })).stdout).toContain(url)
    expect((await draft()).code).toBe(UNVERIFIED)

    home.write("coder.yaml", config(url, "    api_key_env: HOME\n"))
    expect((await draft()).code).toBe(2)
  })

  it("is needed for type: anthropic, whose key doctor then checks", async () => {
    const { url } = await model()
    const entry = `{ name: c, type: anthropic, url: "${url}", model: m, api_key_env: MY_KEY }`
    const home = project({ "coder.yaml": `delegates:\n  - ${entry}\n` })
    const env = { MY_KEY: "sk-env" }
    expect((await home.coder(DRAFT, { env })).stderr).toContain("coder trust")
    expect((await home.coder(["trust"])).stdout).toContain("MY_KEY")
    expect((await home.coder(["doctor"], { env })).stdout).toContain(`${url} serves m`)
  })

  it.each([
    "sandbox:\n  network: true\n",
    "sandbox:\n  writable: [..]\n",
    "sandbox:\n  env: [HOME]\n",
    "sandbox:\n  isolation: process\n",
    "delegates:\n  - { name: a, type: acp, command: no-such-agent }\ncoder:\n  delegate: a\n"
  ])("is needed for %j", async (text) => {
    const run = await project({ "coder.yaml": text }).coder(DRAFT)
    expect(run.json.error).toEqual({ kind: "config", message: expect.stringContaining("coder trust") })
  })

  it("is not needed for a harmless config, or for the user's own", async () => {
    const { url, flags } = await model()
    const harmless = await project({ "coder.yaml": "coder:\n  budget: 2\nsandbox:\n  network: false\n" }).coder([
      ...DRAFT,
      ...flags
    ])
    const own = await project({ "../config/coder/coder.yaml": config(url) }).coder(DRAFT)
    expect([harmless.code, own.code]).toEqual([UNVERIFIED, UNVERIFIED])
  })
})
