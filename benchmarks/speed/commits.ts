/** Times `verify --base` on a repository's last commits, oldest first, so that each base is the last run's change. */
import { commits } from "../history/changes.js"
import { borrow } from "../history/checkout.js"
import { command } from "./callers.js"
import { timed } from "./clock.js"
import { type Place, plainly, units } from "./rounds.js"
import type { Measured, Project, Sample, Work } from "./rows.js"

/** A merged commit may rightly need review. */
const PASS_OR_REVIEW = [0, 4]

export const measureCommits = (
  { commands }: Project,
  count: number,
  works: ReadonlyArray<Work>,
  place: Place
): Promise<ReadonlyArray<Measured>> =>
  borrow(place.cwd, async (checkout) => {
    const found: Array<{ work: Work; sample: Sample; wrong: string | undefined }> = []
    let last: string | undefined
    // The newest is left out: it was there that the caches were filled, so both sides would remember it.
    const [, ...earlier] = commits(checkout, count + 1)
    for (const { id, enter } of earlier.toReversed()) {
      enter()
      const [plain, { exit }] = await timed(() => plainly(commands, place))
      if (exit !== 0) continue
      // What the plain run wrote is no part of the change.
      enter()
      const bare = await units(place)
      const verify = async (work: Work, ...extra: ReadonlyArray<string>): Promise<void> => {
        const args = ["verify", ...commands, "--base", last ?? "HEAD^", ...extra]
        const [coder, said] = await timed(() => command(args, place, PASS_OR_REVIEW))
        found.push({ work, sample: { coder, plain, ...bare }, wrong: said && `${id.slice(0, 8)}, ${said}` })
      }
      if (last !== undefined && works.includes("commits")) await verify("commits")
      if (last === undefined || works.includes("commits-fresh")) await verify("commits-fresh", "--fresh")
      last = id
    }
    return works.map((work) => {
      const own = found.filter((one) => one.work === work)
      const wrong = own.find((one) => one.wrong !== undefined)?.wrong
      return { work, runs: own.length, samples: own.map(({ sample }) => sample), wrong }
    })
  })
