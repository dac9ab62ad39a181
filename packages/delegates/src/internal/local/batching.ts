/** Which tokens go into a batch. llama.cpp computes sequences together only while their places ascend by one. */
import type { BatchOrder } from "./llama.js"

/** An empty batch takes only a few turns of the promise queue. */
const EMPTY_BATCHES = 200

/**
 * A priority here is a place. node-llama-cpp starts the next batch before the sequence that sampled last has asked for
 * its next token, and that gap would split every batch, so a batch that is not full waits a moment first.
 */
export const byPlace = (sequences: number): BatchOrder => {
  let waited = 0
  return ({ items }) => {
    if (items.length < sequences && waited++ < EMPTY_BATCHES) return []
    waited = 0
    return items
      .toSorted((a, b) => a.evaluationPriority - b.evaluationPriority)
      .map((item) => ({ item, processAmount: item.tokens.length }))
  }
}
