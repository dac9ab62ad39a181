/** What a solve is asked to do. */
import * as Schema from "effect/Schema"
import * as Inputs from "../Inputs.js"
import { SolveInput } from "./solve.js"

/** The shape of the input. */
export const Input = Schema.Struct({ ...SolveInput.fields, ...Inputs.drafts, ...Inputs.acceptance })

/** What to write, as plain data. Only `task` is required. */
export type Input = typeof Input.Encoded
