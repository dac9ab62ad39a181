/** Has the baselines and coder take turns, so that load on the machine falls on all of them alike. */
import { run } from "../history/trial.js"
import { medianCost, timed } from "./clock.js"
import type { Cost, Measured, Sample, Work } from "./rows.js"

export interface Place {
  /** A folder of the subject's own. */
  readonly cwd: string
  readonly rounds: number | undefined
  readonly signal: AbortSignal
}

export interface Trial {
  /** Not timed. It comes before each run. */
  readonly prepare: () => unknown
  /** Gives what coder said, if that was wrong. */
  readonly perform: () => Promise<string | undefined>
}

export const SECONDS = 600
const ROUNDS = 3
/** Unless the user chose a number of rounds, what takes longer than this is timed once. */
const DEAR_MILLIS = 1500

export const shell = async (script: string, place: Place, ...args: ReadonlyArray<string>) =>
  (await run("sh", ["-c", script, "sh", ...args], { ...place, seconds: SECONDS }))[0]

export const plainly = (commands: ReadonlyArray<string>, place: Place) =>
  shell(commands.map((command) => `(${command})`).join(" && "), place)

export const green = async (commands: ReadonlyArray<string>, place: Place): Promise<Cost> => {
  const [cost, { exit, output }] = await timed(() => plainly(commands, place))
  if (exit !== 0) throw new Error(`The plain command is red.\n${output}`)
  return cost
}

/** A shell starts them several times over: this large process is slow to fork, and CPU time comes in coarse ticks. */
export const units = async (place: Place): Promise<Pick<Sample, "start" | "status">> => {
  const mean = async (times: number, ...argv: ReadonlyArray<string>): Promise<Cost> => {
    const [{ wall, cpu }] = await timed(() => shell('"$@"\n'.repeat(times), place, ...argv))
    return { wall: wall / times, cpu: cpu / times }
  }
  return { start: await mean(8, process.execPath, "-e", "0"), status: await mean(3, "git", "status") }
}

export const takeTurns = async (
  plain: () => Promise<Cost>,
  trials: ReadonlyArray<readonly [Work, Trial]>,
  place: Place
): Promise<ReadonlyArray<Measured>> => {
  const isDue = (costs: ReadonlyArray<Cost>): boolean =>
    place.rounds !== undefined || (costs[0]?.wall ?? 0) <= DEAR_MILLIS
  const plains: Array<Cost> = []
  const bare: Array<Pick<Sample, "start" | "status">> = []
  const all = trials.map(([work, trial]) => ({ work, trial, costs: [] as Array<Cost>, said: [] as Array<string> }))
  for (let round = 0; round < (place.rounds ?? ROUNDS); round++) {
    bare.push(await units(place))
    if (isDue(plains)) plains.push(await plain())
    for (const { trial, costs, said } of all.filter((one) => isDue(one.costs))) {
      await trial.prepare()
      const [cost, wrong] = await timed(trial.perform)
      costs.push(cost)
      if (wrong !== undefined) said.push(wrong)
    }
  }
  const baselines = {
    plain: medianCost(plains),
    start: medianCost(bare.map(({ start }) => start)),
    status: medianCost(bare.map(({ status }) => status))
  }
  return all.map(({ work, costs, said }) => ({
    work,
    runs: costs.length,
    samples: [{ coder: medianCost(costs), ...baselines }],
    wrong: said[0]
  }))
}
