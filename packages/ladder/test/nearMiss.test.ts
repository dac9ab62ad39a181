import { expect, it } from "@effect/vitest"
import type { Failure } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import * as Budget from "../src/Budget.js"
import * as Ladder from "../src/Ladder.js"
import type { Request } from "../src/Proposer.js"
import * as Rung from "../src/Rung.js"

const red = (id: string, line = 5, kind = "assertion", got = 0): Failure => ({
  id,
  kind,
  message: `tests/test_a.py:${line}: got ${got}`
})
const baseline = [red("a"), red("b")]

/** Generation `n` fails as `outcomes[n - 1]` says, or else as the baseline did. */
const requestsFor = (...outcomes: ReadonlyArray<ReadonlyArray<Failure>>) => {
  const requests: Array<Request<number>> = []
  return Ladder.solve({
    task: "",
    proposer: { name: "p", propose: (request: Request<number>) => Effect.sync(() => requests.push(request)) },
    verifier: {
      verify: (n: number) => {
        const failures = outcomes[n - 1] ?? baseline
        const tests = { passed: 100 - failures.length, failed: failures.length, skipped: 0 }
        return Effect.succeed({ passed: false, tests, failures })
      }
    },
    rungs: [Rung.greedy, Rung.bestOfK({ k: 3, baseline }), Rung.treeSearch({ depth: 2, baseline })]
  }).pipe(Effect.provide(Budget.layer({ generations: 9 })), Effect.as(requests))
}

it.effect.each<[string, ReadonlyArray<Failure>, string]>([
  ["mends one red test", [red("b")], "tree-search"],
  ["mends both and breaks another", [red("c")], "tree-search"],
  ["does not compile", [red("src/a.py", 1, "load")], "tree-search"],
  ["crashes", [red("a", 5, "error"), red("b")], "tree-search"],
  ["gets to a later line", [red("a", 9), red("b")], "tree-search"],
  ["gives another wrong value", [red("a", 5, "assertion", 7), red("b")], "best-of-k"],
  ["only breaks another test", [...baseline, red("c")], "best-of-k"],
  ["hangs", [red("a", 5, "timeout")], "best-of-k"],
  ["breaks a rule", [red("policy", 1, "guard")], "best-of-k"]
])("what follows a change that %s", ([, failures, rung]) =>
  Effect.map(requestsFor(failures), (requests) => expect(requests[1]?.rung).toBe(rung))
)

it.effect("a repair that gets nowhere is followed by a draft, which hears of both", () =>
  Effect.map(requestsFor([red("b")], [red("b")]), (requests) => {
    expect(requests.map(({ parent }) => parent?.id).slice(0, 3)).toEqual([undefined, 1, undefined])
    expect(requests.map(({ tried = [] }) => tried.map(({ id }) => id).join(""))).toEqual(["", "1", "12", "123", "1234"])
  })
)
