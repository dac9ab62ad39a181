import { defineConfig } from "vitest/config"

const conditions = ["@coder/source"]

export default defineConfig({
  esbuild: { include: /\.c?ts$/ },
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  test: {
    include: ["{packages,apps}/*/test/**/*.test.ts", "test/**/*.test.ts"],
    exclude: ["**/node_modules/**", "**/fixtures/**"],
    maxWorkers: "100%",
    globalSetup: "test/setup.ts",
    // Tests start real compilers and interpreters, so this only catches a hang.
    testTimeout: 300_000,
    hookTimeout: 300_000
  }
})
