import { decode } from "@coder/host/Decode"
import { spawnSync } from "node:child_process"
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { parse } from "yaml"
import { Config } from "../apps/cli/src/config/schema.js"
import { filesIn, read, ROOT } from "./repository.js"

const PAGES = ["README.md", "CONTRIBUTING.md", ...filesIn("docs", ".md")]

const samples = (tag: string) =>
  PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(new RegExp(`^\`\`\`${tag}\\n([^]*?)^\`\`\`$`, "gm")), (match, index) => ({
      name: `${basename(page, ".md")}-${index + 1}`,
      code: match[1] ?? ""
    }))
  )

it("every TypeScript sample type-checks against the built packages", () => {
  // Inside the checkout, so that the packages resolve.
  const folder = mkdtempSync(join(ROOT, ".samples-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const { name, code } of samples("ts")) writeFileSync(join(folder, `${name}.ts`), code)
  writeFileSync(
    join(folder, "tsconfig.json"),
    JSON.stringify({ extends: "../tsconfig.base.json", compilerOptions: { noEmit: true } })
  )
  expect(spawnSync("npx", ["tsc", "-p", folder], { cwd: ROOT, encoding: "utf8" })).toMatchObject({
    status: 0,
    stdout: ""
  })
})

it.each(samples("yaml"))("the config sample $name is valid", ({ code }) => {
  expect(decode(Config, parse(code))).toMatchObject({ _tag: "Right" })
})

it.each(PAGES)("the links of %s lead somewhere", (page) => {
  const targets = Array.from(read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g), (match) => match[1] ?? "")
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([])
})
