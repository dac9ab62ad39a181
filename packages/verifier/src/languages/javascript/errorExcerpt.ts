import { stripVTControlCharacters } from "node:util"
import { excerpt } from "../../internal/reports/excerpt.js"

/** An error's bounded text, without the stack frames of Node and of installed packages. */
export const errorExcerpt = (text: string): string =>
  excerpt(
    stripVTControlCharacters(text)
      .split("\n")
      .filter((line) => !/^\s+at .*(node_modules[\\/]|\bnode:|<anonymous>\)?$|\(index \d+\))/.test(line))
      .join("\n")
  )
