/** The ways to name a model. */
import { homedir } from "node:os"
import { resolve } from "node:path"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Either from "effect/Either"
import { rejected } from "../errors.js"
import type { Quantization } from "./gguf.js"

/** A model on the hub: a GGUF file, or with no `file`, safetensors to convert. */
export interface Hosted {
  readonly repository: string
  readonly file?: string | undefined
  /** Of a conversion. */
  readonly quantization?: Quantization | undefined
}

export const quantizationOf = (model: Hosted): Quantization => model.quantization ?? "Q8_0"

/** Models on the hub, of which the first that it gives is used. */
export interface Offer {
  readonly choices: readonly [Hosted, ...Array<Hosted>]
}

export type Reference = { readonly path: string } | Offer

/** One model in two forms. Its publisher's GGUF is by far the smaller download. */
export const DEFAULT: Offer = {
  choices: [
    { repository: "ibm-granite/granite-3.3-2b-instruct-GGUF", file: "granite-3.3-2b-instruct-Q4_K_M.gguf" },
    { repository: "ibm-granite/granite-3.3-2b-instruct", quantization: "Q4_0" }
  ]
}

const HOSTED = /^hf:(\w[\w.-]*\/\w[\w.-]*)(?:\/((?:\w[^/\\]*\/)*\w[^/\\]*\.gguf)|:(Q4_0))?$/i

export const parse = (model: string | undefined): Either.Either<Reference, ProposerError> => {
  if (model === undefined) return Either.right(DEFAULT)
  if (!/^(hf|https?):/i.test(model)) return Either.right({ path: resolve(model.replace(/^~(?=[/\\])/, homedir)) })
  const [, repository, file, small] = HOSTED.exec(model) ?? []
  return repository === undefined
    ? Either.left(rejected(`"${model}" does not name a model. Write a path, hf:owner/repo/file.gguf or hf:owner/repo`))
    : Either.right({ choices: [{ repository, file, quantization: small === undefined ? undefined : "Q4_0" }] })
}

export const display = ({ repository, file, quantization }: Hosted): string =>
  `hf:${repository}${file ? `/${file}` : ""}${quantization ? `:${quantization}` : ""}`
