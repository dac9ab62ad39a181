/** The guide's blocks, pasted as they stand, with real PostgreSQL and Redis. Every server here is the test's own. */
import { execFileSync, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { parse } from "yaml"
import { endpoint, PATIENCE } from "./harness.js"
import { repository } from "./repository.js"

const GUIDE = readFileSync(new URL("../../../docs/guide/project.md", import.meta.url), "utf8")
const block = (heading: string) => new RegExp(`## ${heading}\n[^]*?\`\`\`yaml\n([^]*?)\`\`\``).exec(GUIDE)?.[1] ?? ""
const lacks = (command: string) => !process.env["CI"] && spawnSync("sh", ["-c", command]).status !== 0

const freePort = async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await once(server.close(), "close")
  return port
}

/** The database that a user has running. */
const usersDatabase = async () => {
  const port = await freePort()
  const folder = mkdtempSync(join(tmpdir(), "coder-test-"))
  chmodSync(folder, 0o777)
  const config = block("PostgreSQL").replaceAll("5432", String(port))
  const [program, ...args] = parse(config).verify.services[0].command
  const asNobody = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {}
  const server = spawn(program, args, {
    env: { ...process.env, TMPDIR: folder },
    cwd: folder,
    stdio: "ignore",
    ...asNobody
  })
  onTestFinished(async () => {
    server.kill("SIGINT")
    if (server.exitCode === null) await once(server, "exit")
    rmSync(folder, { recursive: true })
  })
  const psql = `psql -h localhost -p ${port} -U postgres -d app -Atq -v ON_ERROR_STOP=1`
  const ask = (sql: string) => execFileSync("sh", ["-c", psql], { input: sql, stdio: "pipe" }).toString().trim()
  await vi.waitFor(() => ask("create table items (name text)"), { timeout: 60_000, interval: 200 })
  const columns = () =>
    ask("select string_agg(column_name, ',') from information_schema.columns where table_name = 'items'")
  return { port, config, psql, columns }
}

const SCHEMA = "create table if not exists items (name text);\n"
const MIGRATED = `${SCHEMA}alter table items add column if not exists price int;\n`

const priced = (price: number) => `SCHEMA = "schema.sql"\nPRICE = ${price}\n`

const shop = (psql: string, config: string) =>
  repository({
    "coder.yaml": config,
    "schema.sql": SCHEMA,
    "shop.py": priced(0),
    "scripts/reset-db.sh": `${psql} -c 'drop table items' -f schema.sql\n`,
    "test_shop.py": `import subprocess\nfrom shop import PRICE, SCHEMA\n\ndef test_price():\n    subprocess.run(f"${psql} -f {SCHEMA} -c 'select price from items'", shell=True, check=True)\n    assert PRICE == 5\n`
  })

const whole = (files: Record<string, string>) =>
  Object.entries(files)
    .map(([path, text]) => `${path}\n\`\`\`\n${text}\`\`\`\n`)
    .join("\n")

/** The first migrates and is wrong. The second would pass on what the first left behind. */
const REPLIES = [
  whole({ "schema.sql": MIGRATED, "shop.py": priced(4) }),
  whole({ "schema.sql": SCHEMA, "shop.py": priced(5) }),
  whole({ "schema.sql": MIGRATED, "shop.py": priced(5) })
]

const FIX = ["fix", "--verify", "python3 -m pytest -q", "--concurrency", "1", "--json"]

describe.skipIf(lacks('test -x "$(pg_config --bindir)/initdb"')).each(["namespaces", "landlock"])(
  "PostgreSQL at %s",
  PATIENCE,
  (level) => {
    const env = { CODER_ISOLATION: level }

    it("is fresh for each candidate, and the user's is never touched", async () => {
      const database = await usersDatabase()
      const home = shop(database.psql, "")
      const model = await endpoint(REPLIES)
      const unlent = await home.coder([...FIX, ...model.flags], { env })
      expect([unlent.code, unlent.stderr]).toEqual([2, expect.stringContaining(`port ${database.port}`)])

      home.write("coder.yaml", database.config)
      expect((await home.coder([...FIX, ...model.flags], { env })).stderr).toContain("coder trust")
      await home.coder(["trust"])
      expect((await home.coder([...FIX, ...model.flags], { env })).json).toMatchObject({ passed: true, gens_spent: 3 })
      expect(database.columns()).toBe("name")
    })

    it.each(level === "namespaces" ? ["ports", "network"] : ["ports"])(
      "that is lent by %s needs a reset, which runs in the user's form and at the end",
      async (key) => {
        const database = await usersDatabase()
        const lent = `sandbox:\n  ${key}: ${key === "ports" ? `[${database.port}]` : true}\n`
        const home = shop(database.psql, lent)
        const model = await endpoint(REPLIES)
        await home.coder(["trust"])
        const refused = await home.coder([...FIX, ...model.flags], { env })
        expect([refused.code, model.requests, refused.stderr]).toEqual([2, [], expect.stringContaining("verify.reset")])

        home.write("coder.yaml", `${lent}verify:\n  reset: [sh scripts/reset-db.sh]\n`)
        await home.coder(["trust"])
        expect((await home.coder([...FIX, ...model.flags], { env })).json).toMatchObject({
          passed: true,
          gens_spent: 3
        })
        expect(database.columns()).toBe("name")
      }
    )
  }
)

describe.skipIf(lacks("command -v redis-server"))("Redis", PATIENCE, () => {
  it("is one server for a run's set-up and checks, and another for the next run", async () => {
    const home = repository({ "coder.yaml": `${block("Redis")}  setup: [redis-cli incr runs]\n` })
    await home.coder(["trust"])
    for (const _ of [1, 2]) {
      const { code, stdout } = await home.coder(["verify", "redis-cli incrby runs 40"])
      expect([code, stdout]).toEqual([0, expect.stringMatching(/^41$/m)])
    }
  })

  it("that never starts is exit 2, with what it said", async () => {
    const home = repository({ "coder.yaml": block("Redis").replace("--save", "--no-such-flag") })
    await home.coder(["trust"])
    const { code, stderr } = await home.coder(["verify", "true"])
    expect([code, stderr]).toEqual([2, expect.stringMatching(/port 6379[^]*no-such-flag/)])
  })
})
