/** What the pages share: no script, nothing to fetch, and one look. */
import { type Markup, markup } from "./markup.js"

export const head = (title: string): Markup => markup`<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>
:root { color-scheme: light dark; --rule: #8884 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
svg { max-width: 48rem; font-size: 13px } svg line { stroke: var(--rule) } svg text { fill: currentColor }
.wide { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { text-align: left; vertical-align: top; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid var(--rule) }
summary { cursor: pointer; padding: .15rem 0; overflow-wrap: anywhere } small { opacity: .75 }
details details, details p { margin-left: 1.3rem } details details { border-left: 2px solid var(--rule); padding-left: .6rem }
pre { background: #8881; padding: .6rem; overflow-x: auto; font-size: 13px }
.good { color: #1a8f4a } .bad { color: #d0452f } .other { color: #a07400 }
</style>
<h1>${title}</h1>`

export const badge = (word: string): Markup => {
  const tone = word === "passed" ? "good" : word === "failed" ? "bad" : "other"
  return markup`<b class="${tone}">${word}</b>`
}
