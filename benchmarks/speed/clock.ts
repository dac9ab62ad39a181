/** Times work by the wall clock, and by the CPU time of this process and of all beneath it. */
import { orUndefined } from "@coder/host/Disk"
import { sumAll } from "effect/Number"
import * as Fs from "node:fs"
import { median } from "../median.js"
import type { Cost } from "./rows.js"

const TICK_MILLIS = 10

/** A process's figures include those of its children that have ended. Servers and warm workers have not, so they are added. */
const cpu = (): number => {
  const all = (orUndefined(() => Fs.readdirSync("/proc")) ?? []).filter(Number).map((pid) => {
    const stat = orUndefined(() => Fs.readFileSync(`/proc/${pid}/stat`, "utf8")) ?? ""
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
    return { pid, parent: fields[1], ticks: sumAll(fields.slice(11, 15).map(Number)) }
  })
  const total = (some: typeof all): number =>
    sumAll(some.map(({ pid, ticks }) => ticks + total(all.filter(({ parent }) => parent === pid))))
  return total(all.filter(({ pid }) => pid === String(process.pid))) * TICK_MILLIS
}

/** Starts the clocks. The result reads them. */
export const stopwatch = (): (() => Cost) => {
  const [used, start] = [cpu(), performance.now()]
  return () => ({ wall: performance.now() - start, cpu: cpu() - used })
}

export const timed = async <A>(work: () => Promise<A>): Promise<readonly [Cost, A]> => {
  const elapsed = stopwatch()
  const result = await work()
  return [elapsed(), result]
}

export const medianCost = (costs: ReadonlyArray<Cost>): Cost => ({
  wall: median(costs.map((cost) => cost.wall)),
  cpu: median(costs.map((cost) => cost.cpu))
})
