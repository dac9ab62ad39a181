import { defineConfig } from "vitest/config"
import all from "./vitest.config.js"

/** Tests that start a process. Every other file is in the quick tier, where starting one is a failure. */
const SLOW = [
  "apps/cli/test/**",
  "packages/delegates/test/{Acp,CodeAgent,Edits,EffectAi,Local,asking,fitting}.test.ts",
  "packages/host/test/sandbox/**",
  "packages/jobs/test/{cases,jobs,kept,memory,moduleDrafts,partRuns,providers,records,replay,verdicts,world}.test.ts",
  "packages/jobs/test/{init,oneFunction}.test.ts",
  "packages/jobs/test/spending.test.ts",
  "packages/patch-units/test/{ContextPack,Executor,candidates,drafts,judging,stages}.test.ts",
  "packages/sentinel/test/Verification.test.ts",
  "packages/verifier/test/{Check*,Pytest*,Workspace*,findings,platforms}.test.ts",
  "packages/verifier/test/languages/{Language,java,reports,runners,styles}.test.ts",
  "test/{api,docs,formats}.test.ts"
]

export default defineConfig({
  ...all,
  test: {
    ...all.test,
    exclude: [...(all.test?.exclude ?? []), ...SLOW],
    globalSetup: [],
    setupFiles: "test/noProcesses.ts",
    testTimeout: 60_000
  }
})
