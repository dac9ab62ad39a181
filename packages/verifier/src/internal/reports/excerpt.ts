/** Keeps a runner's text short enough to hold in memory and to show to a model. */
import { pathToFileURL } from "node:url"
import { stripVTControlCharacters } from "node:util"

const HALF = 1500
const GAP = "\n[...]\n"

/** Adds to a text and keeps its two ends, where runners put the cause and the outcome. */
export const extend = (text: string, more: string): string => {
  const whole = text + more
  if (whole.length <= 2 * HALF + GAP.length) return whole
  // A slice would keep the whole of a long string alive.
  return Buffer.from(whole.slice(0, HALF) + GAP + whole.slice(-HALF)).toString()
}

/** Failure text without colours, bounded. */
export const excerpt = (text: string): string => extend("", stripVTControlCharacters(text).trim())

/** A message without a folder's path, which differs from run to run. */
export const withoutPath = (text: string, folder: string): string =>
  text
    .replaceAll(`${pathToFileURL(folder).href}/`, "")
    .replaceAll(`${folder}/`, "")
    .replaceAll(`${folder}\\`, "")
    .replaceAll(folder, ".")
