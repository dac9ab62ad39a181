import { modulesIn } from "@coder/syntax/Python"
import * as Path from "node:path"
import type { Suite } from "../../../Suite.js"

const USUAL = "solution"

/** The name that was given, unless the tests import only the usual one and nothing beside them provides it. */
export const solutionName = ({ solutionName: given = USUAL, tests, support = [] }: Suite): string => {
  if (given === USUAL || support.some((file) => Path.parse(file).name === USUAL)) return given
  const imported = modulesIn(tests)
  return imported.includes(USUAL) && !imported.includes(given) ? USUAL : given
}
