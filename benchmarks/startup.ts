/**
 * `coder --help` beside `node -e 0`, taking turns.
 *
 * npm run bench -- benchmarks/startup.ts
 */
import { execFileSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import { median } from "./median.js"

const ROUNDS = 41
const bin = fileURLToPath(new URL("../bin/coder.js", import.meta.url))

const time = (...args: ReadonlyArray<string>): number => {
  const start = performance.now()
  execFileSync(process.execPath, args)
  return performance.now() - start
}

const rounds = Array.from({ length: ROUNDS }, () => ({ bare: time("-e", "0"), help: time(bin, "--help") }))
const typical = (key: "bare" | "help"): number => median(rounds.map((round) => round[key]))

const [bare, help] = [typical("bare"), typical("help")]
console.log(`node -e 0: ${bare.toFixed(0)} ms; coder --help: ${help.toFixed(0)} ms; ${(help / bare).toFixed(2)}x`)
