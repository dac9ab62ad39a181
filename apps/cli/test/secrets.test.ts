import { execFileSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { endpoint, fenced, project } from "./harness.js"

// Put together here, so that no scanner takes this file for a leak.
const KEY = ["sk", "live", "4eC39HqLyjWDarjtT1zdp7dcAbCd"].join("_")
const [TOKEN, PASSWORD] = ["tok9f8e7d6c5b4a39281706f5e4d3c2b1a0", "Xq7-mountain-Zp2"]
const SECRETS = /4eC39Hq|zdp7dc|tok9f8e|3c2b1a0|mountain/

const PROJECT = {
  ".env": `# ours\r\nexport SHOP_TOKEN="${TOKEN}"\r\nDATABASE_URL=postgres://shop:${PASSWORD}@db/shop\r\nDB_PASSWORD=password\r\n`,
  "pay.py": `def header(password):\n    return "Basic ${KEY}"\n`,
  "test_pay.py": `from pay import header

def test_header():
    settings = open(".env").read()
    assert header(password=1).startswith("Bearer sk_"), settings

def test_token():
    assert open(".env").read().split('"')[1] * 2 == header(1) or "Bearer" in header(1)
`
}
const FIX = ["fix", "--verify", "pytest -q", "--concurrency", "1", "--json"]

const quoting = (prompt: string, scheme: string) => {
  const line = /return "Basic (\w+)"/.exec(prompt)
  return `pay.py\n<<<<<<< SEARCH\n    ${line?.[0]}\n=======\n    return "${scheme} ${line?.[1]}"\n>>>>>>> REPLACE\n`
}

it("no secret reaches the model, the record or a report, and an edit that quotes one keeps its bytes", async () => {
  const model = await endpoint(({ prompt }) => quoting(prompt, "Bearer"))
  const home = project(PROJECT)
  const fixed = await home.coder([...FIX, ...model.flags, "--max-lines", "1", "--budget", "1", "--report", "../proof"])
  const { run_id, patch, ...report } = fixed.json
  expect(patch).toContain(`+    return "Bearer ${KEY}"`)
  const record = readFileSync(join(home.env.XDG_STATE_HOME, "coder", "runs", `${run_id}.jsonl`), "utf8")
  const proof = JSON.stringify(JSON.parse(home.read("../proof/proof.json")), (key, value) =>
    key.endsWith("patch") ? undefined : value
  )
  const [{ prompt } = { prompt: "" }] = model.requests
  for (const text of [prompt, record, JSON.stringify(report), proof, home.read("../proof/proof.md"), fixed.stderr])
    expect(text).not.toMatch(SECRETS)
  expect(prompt).toContain("postgres://shop:***@db/shop")
  expect(prompt).toContain("def header(password)")

  const resumed = await home.coder(["fix", "--resume", run_id, "--max-lines", "2", "--apply", "--report", "../proof"])
  expect([resumed.code, model.requests.length]).toEqual([0, 1])
  expect(home.read("pay.py")).toBe(PROJECT["pay.py"].replace("Basic", "Bearer"))
  expect((await home.coder(["verify", "--proof", "../proof/proof.json"])).code).toBe(0)
})

it("verify and its report hold no secret", async () => {
  const home = project(PROJECT)
  const { code, stdout } = await home.coder(["verify", "pytest -q", "--report", "../report"])
  expect(code).toBe(1)
  expect(stdout).toContain('SHOP_TOKEN="***"')
  expect(stdout + home.read("../report/verify.md") + home.read("../report/verify.json")).not.toMatch(SECRETS)
})

it("an agent's tool results are masked, and its edits are not", async () => {
  const call = (name: string, input: object) => ({
    delta: {
      tool_calls: [{ index: 0, id: name, type: "function", function: { name, arguments: JSON.stringify(input) } }]
    }
  })
  const model = await endpoint(({ prompt }) => {
    const key = /Basic (\w+)/.exec(prompt)?.[1]
    const steps = [
      call("read", { path: "pay.py" }),
      call("write", { path: "pay.py", content: `def header(password):\n    return "Bearer ${key}"\n` })
    ]
    return steps[model.requests.length - 1] ?? "Done."
  })
  const home = project({
    "pay.py": PROJECT["pay.py"],
    "test_pay.py": 'import pay\ndef test(): assert "Bearer" in pay.header(1)\n'
  })
  expect((await home.coder([...FIX, ...model.flags, "--agent", "--apply", "--budget", "1"])).code).toBe(0)
  expect(home.read("pay.py")).toContain(`"Bearer ${KEY}"`)
  expect(JSON.stringify(model.requests)).not.toMatch(SECRETS)
})

it("a module may quote its tests' fake key, and a task that held one must be given again", async () => {
  const model = await endpoint(({ prompt }) => fenced(`KEY = "${/REDACTED_\w+/.exec(prompt)?.[0]}"\n`))
  const home = project({ "test_key.py": `from solution import KEY\nassert KEY == "${KEY}"\n` })
  const { json } = await home.coder(["solve", `KEY is ${KEY}`, "--tests", "test_key.py", "--json", ...model.flags])
  expect(json).toMatchObject({ passed: true, solution: `KEY = "${KEY}"\n` })
  expect(model.requests[0]?.prompt).not.toMatch(SECRETS)
  const resume = ["solve", "--resume", json.run_id]
  expect(await home.coder(resume)).toMatchObject({ code: 2, stderr: expect.stringContaining("in its task") })
  expect(await home.coder([...resume, `KEY is ${KEY}`])).toMatchObject({ code: 0, stdout: json.solution })
  expect(model.requests).toHaveLength(1)
})

it("masks a monorepo's secrets and lent variables, and leaves paths alone", async () => {
  const home = project({
    ".env": `TOKEN=${TOKEN}\nPROJECT=billing-service\n`,
    "lend.yaml": "sandbox:\n  env: [STRIPE_SK]\n",
    "app/billing-service/check.sh": 'cat ../.env; echo "$STRIPE_SK"; false\n'
  })
  execFileSync("git", ["init"], { cwd: home.dir, stdio: "pipe" })
  const verify = ["verify", "sh billing-service/check.sh", "--dir", "app", "--config", "lend.yaml"]
  const { stdout } = await home.coder(verify, { env: { STRIPE_SK: PASSWORD } })
  expect(stdout).toContain("TOKEN=***\nPROJECT=billing-service\n***\n")
})

it("the closing advice does not repeat a secret of the command line", async () => {
  const model = await endpoint(() => "a\n```\nb\n```")
  const check = `env DB=postgres://shop:${PASSWORD}@db false`
  const { stderr } = await project({ a: "" }).coder(["fix", "--verify", check, "--budget", "1", ...model.flags])
  expect(stderr).toContain("Try:")
  expect(stderr).not.toMatch(SECRETS)
})
