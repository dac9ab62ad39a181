/** Reads a reply from a response, streamed or whole. */
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type { Reply } from "../../Model.js"
import type { Draft } from "./api.js"
import { BadAnswer, events, MOST_BYTES, parseJson, ReportedError, textOf } from "./wire.js"

const finished = (draft: Draft): Reply => {
  if (draft.finish === "content_filter") throw new BadAnswer("filtered", "stopped the reply with its content filter")
  return { ...draft.reply(), truncated: draft.finish === "length" }
}

const readStream = async (response: Response, draft: Draft, mostGenerated: number): Promise<Reply> => {
  try {
    for await (const data of events(response)) {
      if (data.startsWith("[DONE]")) return finished(draft)
      if (data.trim() === "") continue
      if (!Option.exists(parseJson(data), (json) => draft.add(json))) {
        throw new BadAnswer("incomplete", "sent a malformed event")
      }
      const overLimit = draft.finish === undefined && draft.generated > mostGenerated
      if (overLimit || draft.generated + draft.overhead > MOST_BYTES) {
        return { ...draft.reply(), usage: undefined, truncated: true }
      }
    }
  } catch (error) {
    // After the finish reason only the token counts can be lost, and they are not worth a second reply.
    if (draft.finish === undefined || error instanceof ReportedError) throw error
  }
  if (draft.finish === undefined) throw new BadAnswer("incomplete", "ended the stream before the reply was complete")
  return finished(draft)
}

/** Fills `draft`, which so holds what was served even if this fails. A stream is left after `mostGenerated` bytes. */
export const read = async (response: Response, draft: Draft, mostGenerated: number): Promise<Reply> => {
  const type = response.headers.get("content-type") ?? ""
  if (type.includes("text/event-stream")) return readStream(response, draft, mostGenerated)
  const text = await textOf(response)
  if (/^\s*(data|event)?:/.test(text)) return readStream(new Response(text), draft, Infinity)
  const whole = Option.getOrUndefined(parseJson(text))
  const isAnswer = ["choices", "output", "stop_reason", "error"].some((key) => Predicate.hasProperty(whole, key))
  if (isAnswer && draft.add(whole)) return finished(draft)
  const broken = isAnswer || (whole === undefined && (type.includes("json") || text === ""))
  throw broken ? new BadAnswer("incomplete", "sent an empty or malformed answer") : new BadAnswer("foreign", text)
}
