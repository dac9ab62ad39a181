import { defineConfig } from "vitest/config"

/** Installs need a registry, a model hub and a commit, so they stay out of `npm test`. */
export default defineConfig({
  test: { include: ["test/installs.check.ts"], testTimeout: 900_000, hookTimeout: 300_000 }
})
