/** Stderr: lines that stay, and on a terminal a live block beneath them. */
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import { paint, plain } from "./style.js"

export interface Service {
  /** Whether {@link Service.show} does anything. */
  readonly live: boolean
  /** Prints a line that stays. The caller has made it plain. */
  readonly say: (line: string) => void
  /** Sets or removes one part of the live block. `render` is called for every frame. */
  readonly show: (part: string, render: (() => ReadonlyArray<string>) | undefined) => void
  /** Removes the live block for good. */
  readonly close: () => void
}

const FRAME_MS = 120
const NO_WRAP = "\x1b[?7l"
const WRAP = "\x1b[?7h"

export const make = (stream: NodeJS.WriteStream, terminal?: string): Service => {
  const live = stream.isTTY && terminal !== "dumb"
  const parts = new Map<string, () => ReadonlyArray<string>>()
  let height = 0
  let timer: NodeJS.Timeout | undefined

  const draw = (above = "") => {
    const lines = [...parts.values()].flatMap((render) => render()).slice(-Math.max(1, (stream.rows || 24) - 2))
    const erase = height === 0 ? "" : `\x1b[${height}F\x1b[J`
    // Long lines are clipped by the terminal, so that each takes exactly the one row that is erased.
    stream.write(erase + above + (lines.length === 0 ? "" : `${NO_WRAP}${lines.join("\n")}\n${WRAP}`))
    height = lines.length
  }

  const refresh = () => {
    clearInterval(timer)
    timer = parts.size === 0 ? undefined : setInterval(draw, FRAME_MS).unref()
    draw()
  }

  return {
    live,
    say: (line) => draw(`${line}\n`),
    show: (part, render) => {
      if (!live) return
      const before = parts.size
      if (render === undefined) parts.delete(part)
      else parts.set(part, render)
      if (parts.size !== before) refresh()
    },
    close: () => {
      parts.clear()
      refresh()
    }
  }
}

export class Screen extends Context.Reference<Screen>()("coder/Screen", {
  defaultValue: (): Service => make(process.stderr)
}) {}

/** Provides the screen, and prints the libraries' logs on it. */
export const layer = (screen: Service): Layer.Layer<Screen> =>
  Layer.merge(
    Layer.succeed(Screen, screen),
    Logger.replace(
      Logger.defaultLogger,
      Logger.make(({ logLevel, message }) => {
        const text = plain(Arr.ensure(message).map(String).join(" "))
        screen.say(LogLevel.greaterThan(logLevel, LogLevel.Info) ? `${paint("yellow", "warning:")} ${text}` : text)
      })
    )
  )
