// Bundles the command from source. Each subcommand is a chunk of its own, so `--help` loads none of them.
import { all } from "@coder/syntax/Languages"
import { build } from "esbuild"
import { cp, rm } from "node:fs/promises"
import { fileURLToPath } from "node:url"

const here = (path) => fileURLToPath(new URL(path, import.meta.url))

const languageNames = {
  name: "language names",
  setup: ({ onLoad }) =>
    onLoad({ filter: /cli[\\/]src[\\/]languages\.ts$/ }, () => ({
      contents: `export const LANGUAGES = ${JSON.stringify(Object.keys(all))}`
    }))
}

await rm(here("dist"), { recursive: true, force: true })

await build({
  entryPoints: [here("src/main.ts"), here("src/action.ts")],
  outdir: here("dist/js"),
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  conditions: ["@coder/source"],
  // Its main file requires its parts in a way that no bundler can follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  loader: { ".md": "text" },
  plugins: [languageNames],
  minifySyntax: true,
  minifyWhitespace: true,
  logLevel: "warning",
  // Bundled CommonJS packages still expect these two.
  define: { __filename: "import.meta.filename" },
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);'
  }
})

for (const name of ["host", "verifier", "temporal"]) {
  const filter = (path) => !path.endsWith("__pycache__")
  await cp(here(`../../packages/${name}/assets`), here("dist/assets"), { recursive: true, filter })
}
