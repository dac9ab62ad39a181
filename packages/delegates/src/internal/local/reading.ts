/** Gets a prompt into one of a context's sequences, reading no token that another has read. */
import { mkdtemp, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type { Chat } from "./llama.js"
import { gpu } from "./runtime.js"
import type { Activity } from "./setup.js"

/** A batch cannot be stopped, and a CPU reads only tens of tokens a second. */
const TOKENS_AT_ONCE = gpu === false ? 64 : 512
/** Fewer are read again sooner than they are copied. */
const WORTH_COPYING = 64

/** One of a context's sequences, and its place among them. */
export interface Slot {
  readonly chat: Chat
  readonly place: number
  readonly all: ReadonlyArray<Slot>
  /** The prompt that it is reading, until it has. */
  reading?: { readonly prompt: ReadonlyArray<number>; readonly done: Promise<unknown> } | undefined
}

const shared = (a: ReadonlyArray<number>, b: ReadonlyArray<number>): number => {
  const differs = a.findIndex((token, at) => token !== b[at])
  return differs < 0 ? a.length : differs
}

/** How much of the prompt a slot holds, or is about to. */
export const heldBy = ({ chat, reading }: Slot, prompt: ReadonlyArray<number>): number =>
  reading === undefined
    ? chat.sequence.compareContextTokens(prompt).firstDifferentIndex
    : shared(reading.prompt, prompt)

/** node-llama-cpp copies a sequence only through a file. */
const copy = async (from: Slot, to: Slot): Promise<void> => {
  const folder = await mkdtemp(join(tmpdir(), "coder-sequence-"))
  try {
    await from.chat.sequence.saveStateToFile(join(folder, "state"))
    await to.chat.sequence.loadStateFromFile(join(folder, "state"), { acceptRisk: true })
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}

export const readPrompt = (
  slot: Slot,
  prompt: ReadonlyArray<number>,
  signal: AbortSignal,
  report: (activity: Activity) => void
): Promise<void> => {
  const { sequence } = slot.chat
  // Generation starts by evaluating the last token.
  const known = prompt.slice(0, -1)
  const [best = slot] = slot.all.toSorted((a, b) => heldBy(b, known) - heldBy(a, known))
  const donor = heldBy(best, known) >= heldBy(slot, known) + WORTH_COPYING ? best : undefined
  const read = async () => {
    await donor?.reading?.done
    if (donor !== undefined) await copy(donor, slot)
    await sequence.adaptStateToTokens(known, false)
    for (let next = sequence.nextTokenIndex; next < known.length; next += TOKENS_AT_ONCE) {
      signal.throwIfAborted()
      report({ stage: "reading", done: next, total: prompt.length })
      const batch = known.slice(next, next + TOKENS_AT_ONCE)
      await sequence.evaluateWithoutGeneratingNewTokens(batch, { evaluationPriority: slot.place })
    }
  }
  const done = read().finally(() => (slot.reading = undefined))
  slot.reading = { prompt: known, done: Promise.allSettled([done]) }
  return done
}
