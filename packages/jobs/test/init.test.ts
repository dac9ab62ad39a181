import * as Runs from "@coder/referee/Runs"
import * as Workspace from "@coder/verifier/Workspace"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as Effect from "effect/Effect"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { lending } from "../src/internal/init/loans.js"
import { offers } from "../src/internal/init/offers.js"

const SETTINGS = {
  ".gitignore": ".env\n",
  ".env":
    "DATABASE_URL=postgresql+psycopg://shop:k9Qx27mPzt@localhost:5432/shop-test\nREMOTE=postgres://far@db.example/far\n",
  "config.py": "POSTGRES_USER: str\n",
  "compose.yml": "POSTGRES_DB: app\n",
  "settings.py": 'DB = {"ENGINE": "django.db.backends.postgresql", "USER": os.getenv("U", "web")}\n',
  "alembic.ini": ""
}

const NAMES =
  "select 'role ' || rolname from pg_roles where rolcanlogin union select datname from pg_database where not datistemplate order by 1"

it("offers a fresh PostgreSQL as the settings name it, then its migration, and only then the user's", async () => {
  const folder = mkdtempSync(join(tmpdir(), "coder-test-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [name, text] of Object.entries(SETTINGS)) writeFileSync(join(folder, name), text)

  await Effect.gen(function* () {
    const snapshot = yield* Workspace.snapshot(folder)
    const all = yield* offers(snapshot, { kind: "port", name: "5432", tests: [] })
    expect(all.map((offer) => offer.map(({ key }) => key))).toEqual([
      ["verify.services"],
      ["verify.services", "verify.setup"],
      ["sandbox.ports"]
    ])
    expect(JSON.stringify(all)).not.toContain("k9Qx27mPzt")
    const commands = [["psql", "-h", "localhost", "-U", "shop", "-d", "shop-test", "-Atc", NAMES]]
    const { results } = yield* lending(all[0] ?? [])(Runs.run(snapshot, { commands, timeout: "2 minutes" }))
    expect(results[0]?.output).toBe("app\npostgres\nrole postgres\nrole shop\nrole web\nshop-test\n")
  }).pipe(Effect.scoped, Effect.provide(NodeFileSystem.layer), Effect.runPromise)
}, 120_000)
