/** A remote agent that speaks A2A 1.0 over JSON-RPC. It cannot see our files, so it is prompted as a model is. */
import { fenced } from "@coder/host/Text"
import { ProposerError } from "@coder/ladder/Proposer"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { randomUUID } from "node:crypto"
import { rejected, unavailable, unusable } from "./internal/errors.js"
import { patientFetch, rootCause } from "./internal/network.js"
import { BadAnswer, maybe, MOST_BYTES, textOf } from "./internal/endpoint/wire.js"
import { CAP_OTHERWISE, forfeit } from "./internal/uncounted.js"
import type { Message, Model, Status } from "./Model.js"

/** Options of {@link model} and {@link status}. */
export interface Options {
  readonly name: string
  readonly url: string
  readonly token?: string | undefined
  /** How the token is sent. Default: `bearer`. */
  readonly scheme?: "bearer" | "apiKey" | undefined
  /** For one task, from sending it to its end. Default: 300. */
  readonly timeoutSeconds?: number | undefined
}

const Part = Schema.Struct({
  text: maybe(Schema.String),
  raw: maybe(Schema.String),
  data: maybe(Schema.Unknown),
  filename: maybe(Schema.String)
})
const Content = Schema.Struct({ parts: maybe(Schema.Array(Part)) })
const Task = Schema.Struct({
  id: Schema.String,
  status: Schema.Struct({ state: maybe(Schema.String), message: maybe(Content) }),
  artifacts: maybe(Schema.Array(Content))
})
type Task = typeof Task.Type
const Sent = Schema.Union(Schema.Struct({ task: Task }), Schema.Struct({ message: Content }))
const Refusal = Schema.parseJson(
  Schema.Struct({ error: Schema.Struct({ code: Schema.Number, message: Schema.String }) })
)

const QUOTED_CHARS = 300
const USUAL_TIMEOUT_S = 300
const GRACE = "3 seconds"
const POLL_MS = 1000
const TASK_NOT_FOUND = -32001
/** An unknown method, a demand for an extension, and another version of the protocol. */
const LASTING_CODES = [-32601, -32008, -32009]

const stateOf = (task: Task): string => task.status.state?.replace("TASK_STATE_", "") ?? "UNSPECIFIED"
const hasEnded = (task: Task): boolean => ["COMPLETED", "FAILED", "CANCELED", "REJECTED"].includes(stateOf(task))
const isAtWork = (task: Task): boolean => !hasEnded(task) && !stateOf(task).endsWith("_REQUIRED")

const connect = ({ name, url, scheme, token }: Options) => {
  const credentials = scheme === "apiKey" ? { "x-api-key": token } : { authorization: `Bearer ${token}` }
  const headers = { "content-type": "application/json", "a2a-version": "1.0", ...(token && credentials) }
  /** A server may echo the token, so all that it says goes through here. */
  const masked = (text: string) => (token === undefined ? text : text.replaceAll(token, "***"))
  const quoted = (text: string) => masked(text).trim().slice(0, QUOTED_CHARS)

  // The query may hold a secret.
  const shown = url.replace(/[?#].*/s, "")

  const post = (method: string, params: object) =>
    Effect.tryPromise({
      try: async (signal) => {
        const body = JSON.stringify({ jsonrpc: "2.0", id: randomUUID(), method, params })
        // A redirect would take the code and the token to an address that the user never accepted.
        const response = await patientFetch(url, { method: "POST", headers, body, signal, redirect: "manual" })
        return { status: response.status, body: await textOf(response) }
      },
      catch: (cause) =>
        cause instanceof BadAnswer
          ? unusable(`The answer of ${name} is over the limit of ${MOST_BYTES / 2 ** 20} MiB.`, cause)
          : unavailable(`cannot reach ${name} at ${shown}: ${quoted(rootCause(cause).message)}`, cause)
    })

  const call = <A, I>(method: string, params: object, result: Schema.Schema<A, I>): Effect.Effect<A, ProposerError> =>
    Effect.flatMap(post(method, params), ({ status, body }) => {
      if (status === 401 || status === 403) return rejected(`${name} refused the call (${status}). Check its auth.`)
      const answer = Schema.decodeOption(Schema.parseJson(Schema.Struct({ result })))(body)
      if (Option.isSome(answer)) return Effect.succeed(answer.value.result)
      const error = Option.getOrUndefined(Schema.decodeOption(Refusal)(body))?.error
      const said = `${name} answered ${method} with ${error ? `error ${error.code}` : `HTTP ${status}`}: ${quoted(error?.message ?? body)}`
      if (error?.code === TASK_NOT_FOUND)
        return new ProposerError({ reason: "unavailable", message: said, cause: TASK_NOT_FOUND })
      const lasting = error ? LASTING_CODES.includes(error.code) : status < 500 && ![408, 413, 429].includes(status)
      return lasting ? rejected(`${said}\nIts url must be an A2A 1.0 JSON-RPC endpoint.`) : unavailable(said)
    })
  return { call, masked, quoted }
}

/** Data has no agreed shape, so its values are read in order. One of several lines is a file, unless it has fences. */
const dataText = (data: unknown): string => {
  if (Predicate.isObject(data)) return Object.values(data).map(dataText).join("")
  const text = Predicate.isString(data) ? data : JSON.stringify(data)
  return text.includes("\n") && !/^```/m.test(text) ? `${fenced(text)}\n` : `${text}\n`
}

const partText = ({ text, raw, data, filename = "" }: typeof Part.Type): string => {
  if (raw !== undefined) return `\n${filename}\n${fenced(Buffer.from(raw, "base64").toString())}\n`
  return text ?? (data === undefined ? "" : `\n${filename}\n${dataText(data)}`)
}

const messageText = (message: typeof Content.Type | undefined): string =>
  (message?.parts ?? []).map(partText).join("\n")

/** The parts of an artifact are the chunks that it was streamed in, which may end in the middle of a word. */
const taskText = ({ artifacts = [], status }: Task): string => {
  const texts = artifacts.map(({ parts = [] }) => parts.map(partText).join(""))
  // Data alone may only describe an answer that is in the message.
  const answered = artifacts.some(({ parts = [] }) => parts.some(({ text, raw }) => text || raw))
  return (answered ? texts : [...texts, messageText(status.message)]).join("\n\n")
}

const transcript = (messages: ReadonlyArray<Message>): string =>
  [
    ...messages.map(({ role, content }) => (role === "assistant" ? `You replied:\n${content}` : content)),
    "Only the text of your reply reaches us, and nobody can answer questions."
  ].join("\n\n")

const wasTurnedAway = (exit: Exit.Exit<unknown, ProposerError>): boolean =>
  Exit.isFailure(exit) && Option.exists(Cause.failureOption(exit.cause), ({ reason }) => reason === "rejected")

/** Each call is one task, which is cancelled if the call is interrupted. */
export const model = (options: Options): Model => {
  const { name, timeoutSeconds: limit = USUAL_TIMEOUT_S } = options
  const { call, masked, quoted } = connect(options)

  const outcome = (task: Task): Effect.Effect<string, ProposerError> => {
    const state = stateOf(task)
    if (state === "COMPLETED") return Effect.succeed(taskText(task))
    const message = `${name} left its task as ${state}. ${quoted(messageText(task.status.message))}`.trim()
    if (state === "AUTH_REQUIRED") return rejected(message)
    return state === "INPUT_REQUIRED" || state === "REJECTED" ? unusable(message) : unavailable(message)
  }

  const ask = (text: string) =>
    Effect.gen(function* () {
      const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] }
      const configuration = { returnImmediately: true, historyLength: 0 }
      // It is never sent twice, lest the work be paid for twice. It outlives an interruption, to give the id to cancel.
      const sending = yield* Effect.forkScoped(call("SendMessage", { message, configuration }, Sent))
      let latest: Task | undefined
      const cancel = Effect.flatMap(Fiber.join(sending), (sent) =>
        "task" in sent && !hasEnded(latest ?? sent.task) ? call("CancelTask", { id: sent.task.id }, Task) : Effect.void
      ).pipe(Effect.timeout(GRACE), Effect.ignore, Effect.interruptible)
      yield* Effect.addFinalizer(() => Effect.flatMap(Effect.forkDaemon(cancel), Fiber.await))

      const sent = yield* Fiber.join(sending)
      if (!("task" in sent)) return messageText(sent.message)
      const poll = call("GetTask", { id: sent.task.id, historyLength: 0 }, Task).pipe(
        Effect.retry({
          while: ({ reason, cause }) => reason === "unavailable" && cause !== TASK_NOT_FOUND,
          schedule: Schedule.spaced(POLL_MS),
          times: 4
        })
      )
      latest = sent.task
      for (let polls = 0; isAtWork(latest); polls++)
        latest = yield* Effect.delay(poll, Math.min(50 * 2 ** polls, POLL_MS))
      return yield* outcome(latest)
    }).pipe(Effect.scoped)

  const onTimeout = () => unavailable(`${name} did not finish in ${limit} s. Raise its poll_timeout_s.`)
  return {
    name,
    complete: ({ messages }) =>
      ask(transcript(messages)).pipe(
        Effect.timeoutFail({ duration: `${limit} seconds`, onTimeout }),
        Effect.map((text) => ({ text: masked(text) })),
        // A2A reports no usage, and the size of an answer says nothing of the work behind it.
        Effect.onExit((exit) =>
          wasTurnedAway(exit) ? Effect.void : forfeit(name, { tokens: false, cost: false }, CAP_OTHERWISE)
        )
      )
  }
}

/** Asking for a task that does not exist tries the address, the version and the token, and starts no work. */
export const status = (options: Options): Effect.Effect<Status> =>
  connect(options)
    .call("GetTask", { id: randomUUID() }, Task)
    .pipe(
      Effect.catchIf(
        ({ cause }) => cause === TASK_NOT_FOUND,
        () => Effect.void
      ),
      Effect.timeoutFail({ duration: "10 seconds", onTimeout: () => unavailable("it did not answer in 10 s") }),
      Effect.match({
        onSuccess: () => ({ level: "ok", message: "it speaks A2A 1.0" }),
        onFailure: ({ message }) => ({ level: "fault", message })
      })
    )
