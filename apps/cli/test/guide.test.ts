/** Walks the guide in one shell, and holds each command to the output that its page shows. A line of `...` is any lines. */
import { escapeRegExp } from "@coder/host/Text"
import { spawn } from "node:child_process"
import { cpSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { read, ROOT } from "../../../test/repository.js"
import { BIN, endpoint, fenced, finish, project } from "./harness.js"

const PAGES = ["solve", "fix", "bug-report", "models", "referee", "failed"]

const vowels = (text: string) =>
  fenced(`def count_vowels(text):\n    return sum(char in "aeiou" for char in ${text})\n`)
const edit = (file: string, from: string, to: string) =>
  `${file}\n\`\`\`js\n<<<<<<< SEARCH\n${from}\n=======\n${to}\n>>>>>>> REPLACE\n\`\`\`\n`
const total = (cost: string) => `export const total = (items) => items.reduce((sum, item) => sum + ${cost}, 0)`
const LAST_TEST = read("examples/cart/cart.test.mjs").trimEnd().split("\n").at(-1) ?? ""
const DRAFT = 'await test("the quantity defaults to 1", () => equal(total([{ price: 3 }]), 3))'

/** In the order that the guide asks. */
const REPLIES = [
  [vowels("text.lower()")],
  [edit("cart.mjs", total("item.price"), total("item.price * item.quantity"))],
  [
    edit("cart.test.mjs", LAST_TEST, `${LAST_TEST}\n${DRAFT}`),
    edit("cart.mjs", total("item.price * item.quantity"), total("item.price * (item.quantity ?? 1)"))
  ],
  [vowels("text.lower()")],
  [vowels("text")]
].flat()

/** What differs between machines and runs. */
const steady = (text: string) =>
  text
    .replaceAll(/\d+ \+ \d+ tokens|[\d.]+ s\b|isolation: \w+|127\.0\.0\.1:\d+|\b[0-9a-f]{7,}\b/g, "_")
    .replaceAll(/\(qwen\)|\(local\)/g, "(_)")
    .trimEnd()

it("works as written", async () => {
  const samples = PAGES.flatMap((page) =>
    Array.from(read(`docs/guide/${page}.md`).matchAll(/^```console\n([^]*?)^```$/gm))
  )
  const steps = samples
    .flatMap(([, sample = ""]) => sample.split(/^\$ /m).slice(1))
    .map((step) => ({ command: step.slice(0, step.indexOf("\n")), shown: step.slice(step.indexOf("\n") + 1) }))
  const home = project({ "../config/coder/coder.yaml": "coder: { concurrency: 1 }\n" })
  cpSync(join(ROOT, "examples"), join(home.dir, "examples"), { recursive: true })
  const { url } = await endpoint(REPLIES)
  const model = { OPENAI_BASE_URL: url, OPENAI_MODEL: "qwen", URL: url, MODEL: "qwen" }
  const env = { ...home.env, ...model, NODE: process.execPath, BIN }
  const script = [
    'exec 2>&1; coder() { "$NODE" "$BIN" "$@"; }',
    ...steps.map(({ command }) => `${command}\nprintf '\\0'`)
  ]

  const outputs = (await finish(spawn("bash", ["-c", script.join("\n")], { cwd: home.dir, env }))).stdout.split("\0")

  expect(steps.length).toBeGreaterThan(PAGES.length)
  for (const [at, { command, shown }] of steps.entries()) {
    const parts = steady(shown).split(/\n?^\.\.\.$\n?/m)
    expect.soft(steady(outputs[at] ?? ""), command).toMatch(new RegExp(`^${parts.map(escapeRegExp).join("[^]*")}$`))
  }
})
