/** Tells a test that crashed from one whose assertion did not hold, by what its failure says. */
import * as Languages from "./Languages.js"

export interface Ending {
  readonly isCrash: boolean
  /** What was thrown last, and its message. */
  readonly type: string | undefined
  readonly text: string
}

export const ending = ({ rules: { failures } }: Languages.Definition, message: string): Ending => {
  const { type, text = "" } = [...message.matchAll(failures.thrown)].at(-1)?.groups ?? {}
  return { isCrash: !(failures.assertion?.test(message) ?? type === undefined), type, text }
}

/** The `kind` of a failed test. Where its runner names no file, the places in its message tell the language. */
export const kindOf = (test: { readonly file?: string | undefined; readonly message?: string | undefined }) => {
  const { file = "", message = "" } = test
  const places = message.match(/\.\w+(?=(:|", line )\d)/g) ?? []
  const language = [file, ...places.map((extension) => `a${extension}`)].map(Languages.ofPath).find(Boolean)
  const { isCrash, type } = language === undefined ? { isCrash: false, type: undefined } : ending(language, message)
  return isCrash && type !== undefined ? "error" : "assertion"
}
