/** The commands with which a project may fill an empty database. */
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import type { Argv } from "../../Inputs.js"

const BY_FILE: ReadonlyArray<readonly [file: RegExp, command: Argv]> = [
  [/^alembic\.ini$/, ["alembic", "upgrade", "head"]],
  [/^manage\.py$/, ["python", "manage.py", "migrate", "--noinput"]],
  [/^prisma\/migrations\//, ["prisma", "migrate", "deploy"]],
  [/^prisma\/schema\.prisma$/, ["prisma", "db", "push"]]
]

export const migrations = (snapshot: Snapshot): Effect.Effect<ReadonlyArray<Argv>, VerifierError> =>
  Effect.map(snapshot.files, (files) =>
    BY_FILE.filter(([file]) => files.some(({ path }) => file.test(path))).map(([, command]) => command)
  )
