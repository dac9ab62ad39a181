/** Reads the candidates for one module, as new files beside their tests. */
import { lazy } from "@coder/host/Lazy"
import { type Review, reviewer } from "@coder/syntax/Concerns"
import { ofPath } from "@coder/syntax/Languages"
import * as path from "node:path"
import type { Module } from "../../languages/module.js"
import type { Suite } from "../../Suite.js"
import type { Concern } from "../../Verdict.js"

export const moduleReviewer = (module: Module, suite: Suite): ((candidate: string) => Omit<Review, "unsilenced">) => {
  const prepared = lazy(() => {
    const { file } = module.solution(suite)
    const given = path.basename(suite.testsFile ?? "")
    const testsName = ofPath(given) === undefined ? `test_${path.basename(file)}` : given
    return { file, review: reviewer(new Map([[testsName, suite.tests]])) }
  })
  return (after) => {
    const { file, review } = prepared()
    const files = [{ path: path.basename(file), before: undefined, after }]
    const { concerns, refusals } = review({ files, task: suite.task, testsOnly: true })
    const named = (concern: Concern): Concern => ({ ...concern, file: suite.solutionFile ?? file })
    return { concerns: concerns.map(named), refusals: refusals.map(named) }
  }
}
