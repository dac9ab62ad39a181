/** Set-up for the quick tier: a test file that starts a process fails, even if it catches the refusal. */
import childProcess from "node:child_process"
import { syncBuiltinESMExports } from "node:module"
import { afterAll, beforeEach } from "vitest"

let refusal: Error | undefined

for (const name of ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync", "fork"]) {
  Reflect.set(childProcess, name, (program: string) => {
    refusal = new Error(`The quick tier may not start ${program}. Add this file to SLOW in vitest.quick.config.ts.`)
    throw refusal
  })
}
syncBuiltinESMExports()

beforeEach(({ skip }) => skip(refusal !== undefined))

afterAll(() => {
  if (refusal !== undefined) throw refusal
})
