/**
 * The one mask for secrets, on all text that goes to a model or is kept.
 *
 * A secret that the code itself holds, such as a fixture's key, becomes `REDACTED_` and a short hash, and turns back into
 * its real bytes when a model quotes that. Any other becomes `***` and never comes back, so that no model can have a
 * value of `.env` written into the source.
 */
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import { createHash } from "node:crypto"
import { unescape } from "node:querystring"
import { keysIn, URL_PASSWORD, urlPasswordsIn } from "./internal/secrets/shapes.js"
import { inVariables, type Known } from "./internal/secrets/values.js"
import { once } from "./Once.js"
import { digest, escapeRegExp } from "./Text.js"

export { inFile, inPairs, inVariables, type Known } from "./internal/secrets/values.js"

/** Each works on every string inside plain data. */
export interface Service {
  /** For a model: what the code holds, or a model has said, can be revealed again. */
  readonly hide: <A>(data: A) => Effect.Effect<A>
  /** For a record: only what the code holds can be revealed again, since a later process knows nothing else. */
  readonly store: <A>(data: A) => Effect.Effect<A>
  /** For what a model said. What it wrote is no secret from it, so it can quote that later too. */
  readonly reveal: <A>(data: A) => Effect.Effect<A>
  /** For a report: every secret becomes `***`, except in the fields that hold the code that was asked for. */
  readonly redact: <A>(data: A) => Effect.Effect<A>
}

export class Mask extends Context.Tag("@coder/Mask")<Mask, Service>() {}

export interface Options extends Partial<Known> {
  /** All that a model may be shown of the project. It is read only once a secret turns up. */
  readonly code: Effect.Effect<ReadonlyArray<string>>
}

export const GONE = "***"

const PLACEHOLDER = /REDACTED_[\da-f]{8}/g

/** A shorter value is a stand-in, such as `none`, and is masked only as a URL's password. */
const SHORTEST = 8

/** coder's own labels, which a resumed run needs, and `opaque`, which a provider refuses back if it has changed. */
const OWN_FIELDS = new Set(["kind", "rung", "status", "delegate", "directory", "setup", "opaque"])

/** With other bytes these would be wrong code. */
const CODE_FIELDS = new Set([...OWN_FIELDS, "patch", "reverse_patch", "solution", "drafted_tests", "candidate"])

const mapStrings = <A>(data: A, skip: ReadonlySet<string>, change: (text: string) => string): A => {
  const visit = (value: unknown): unknown => {
    if (typeof value === "string") return change(value)
    if (Array.isArray(value)) return value.map(visit)
    if (value instanceof Map) return new Map(Array.from(value, ([key, member]) => [key, visit(member)]))
    if (!Predicate.isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value
    return Record.map(value, (member, key) => (skip.has(key) ? member : visit(member)))
  }
  // Only strings have changed, each for a string.
  return visit(data) as A
}

const allText = (data: unknown, skip: ReadonlySet<string>): string => {
  const texts: Array<string> = []
  mapStrings(data, skip, (text) => (texts.push(text), text))
  return texts.join("\n")
}

/** Whether stored data holds a placeholder. `***` is also Markdown, so it counts only where a secret is known to be gone. */
export const isMasked = (data: unknown, anyGone: boolean): boolean => {
  const text = allText(data, OWN_FIELDS)
  return text.search(PLACEHOLDER) >= 0 || (anyGone && text.includes(GONE))
}

/** How pytest and others cut a long value short: `'sk_live_4eC3...zdp7dc'`, or `'sk_li[24 chars]7dc'`. */
const CUT = /\.\.\.|…|\[\d+ chars\]/g
const SHORTEST_PART = 6
const LONGEST_PART = 120

/** The starts and ends of secrets that stand beside such a cut. */
const partsIn = (text: string, secrets: ReadonlyArray<string>): ReadonlyArray<string> => {
  const longest = (secret: string, part: (length: number) => string, fits: (part: string) => boolean) => {
    const lengths = Arr.range(SHORTEST_PART, Math.min(secret.length - 1, LONGEST_PART)).reverse()
    return lengths.map(part).find(fits) ?? []
  }
  const cuts = Array.from(text.matchAll(CUT), ({ 0: cut, index }) => ({
    before: text.slice(Math.max(0, index - LONGEST_PART), index),
    after: text.slice(index + cut.length, index + cut.length + LONGEST_PART)
  }))
  return secrets.flatMap((secret) =>
    cuts
      .filter(
        ({ before, after }) =>
          before.includes(secret.slice(0, SHORTEST_PART)) || after.includes(secret.slice(-SHORTEST_PART))
      )
      .flatMap(({ before, after }) => [
        longest(
          secret,
          (length) => secret.slice(0, length),
          (start) => before.endsWith(start)
        ),
        longest(
          secret,
          (length) => secret.slice(-length),
          (end) => after.startsWith(end)
        )
      ])
      .flat()
  )
}

/** A password such as `postgres` or `password`, which may be an ordinary word of the project too. */
const isWord = (value: string): boolean => /^[A-Za-z]{1,12}$/.test(value)

export const make = (options: Options): Service => {
  const isLong = ({ length }: string) => length >= SHORTEST
  const secrets = new Set([...(options.sure ?? []), ...inVariables(process.env)].filter(isLong))
  const possible = new Set(options.possible?.filter((value) => !secrets.has(value)))
  const revealed = new Map<string, string>()
  const replies = new Set<string>()

  /** Such a value is no secret if the code uses it anyway, as a test of a URL parser does its example's password. */
  const isDoubtful = (value: string) => !secrets.has(value) || isWord(value)

  const project = once(
    Effect.map(options.code, (texts) => {
      // The provider never has all of the code, so it cannot try guesses against a placeholder.
      const salt = texts.reduce((sum, text) => sum.update(text), createHash("sha256")).digest("hex")
      const uses = (value: string) =>
        texts.some((text) => text.includes(value) && text.replace(URL_PASSWORD, "").includes(value))
      const isOrdinary = (value: string) => isDoubtful(value) && (uses(value) || uses(unescape(value)))
      const placeholder = (value: string) => {
        const name = `REDACTED_${digest(salt + value, 8)}`
        revealed.set(name, value)
        return name
      }
      return { texts, isOrdinary, placeholder }
    })
  )

  const cover = <A>(data: A, purpose: "hide" | "store" | "redact"): Effect.Effect<A> =>
    Effect.gen(function* () {
      const skip = purpose === "redact" ? CODE_FIELDS : OWN_FIELDS
      const text = allText(data, skip)
      for (const key of keysIn(text)) secrets.add(key)
      const known = [...secrets, ...possible]
      const whole = known.filter((value) => text.includes(value))
      const passwords = urlPasswordsIn(text)
      const parts = partsIn(
        text,
        known.filter((value) => !isWord(value))
      )
      if (whole.length + passwords.length + parts.length === 0) return data

      const needsCode = purpose !== "redact" || [...whole, ...passwords].some(isDoubtful)
      const code = needsCode ? yield* project : undefined
      const sources = { hide: [...(code?.texts ?? []), ...replies], store: code?.texts ?? [], redact: [] }[purpose]
      const standIns = new Map<string, string>(parts.map((part) => [part, GONE]))
      for (const value of new Set([...whole, ...passwords])) {
        if (code?.isOrdinary(value)) continue
        standIns.set(
          value,
          code && sources.some((source: string) => source.includes(value)) ? code.placeholder(value) : GONE
        )
      }
      const patterns = [
        ...whole.toSorted((a, b) => b.length - a.length).map(escapeRegExp),
        ...parts.map((part) => `${escapeRegExp(part)}(?=[.…[])|(?<=[.…\\]])${escapeRegExp(part)}`),
        URL_PASSWORD.source
      ]
      const pattern = new RegExp(patterns.join("|"), "g")
      return mapStrings(data, skip, (one) => one.replace(pattern, (value) => standIns.get(value) ?? value))
    })

  const hide = <A>(data: A) => cover(data, "hide")
  /** A placeholder from an earlier process is found again where that process found its value. */
  const findAll = once(Effect.flatMap(project, ({ texts }) => Effect.asVoid(hide(texts))))

  return {
    hide,
    store: (data) => cover(data, "store"),
    redact: (data) => cover(data, "redact"),
    reveal: (data) =>
      Effect.gen(function* () {
        const text = allText(data, OWN_FIELDS)
        replies.add(text)
        const names = text.match(PLACEHOLDER) ?? []
        if (names.length === 0) return data
        if (!names.every((name) => revealed.has(name))) yield* findAll
        return mapStrings(data, OWN_FIELDS, (one) => one.replace(PLACEHOLDER, (name) => revealed.get(name) ?? name))
      })
  }
}

/** The job's mask. Outside a job there is no project to read, so what is about to be sent stands for the code. */
export const forSending = (data: unknown): Effect.Effect<Service> =>
  Effect.map(
    Effect.serviceOption(Mask),
    Option.getOrElse(() => make({ code: Effect.sync(() => [allText(data, OWN_FIELDS)]) }))
  )
