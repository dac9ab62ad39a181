/** Each grammar is loaded on first use. */
import type { LRParser } from "@lezer/lr" with { "resolution-mode": "import" }

const go = (): LRParser => require("@lezer/go").parser
const java = (): LRParser => require("@lezer/java").parser
const javascript = (): LRParser => require("@lezer/javascript").parser
const python = (): LRParser => require("@lezer/python").parser
const rust = (): LRParser => require("@lezer/rust").parser

export = { go, java, javascript, python, rust }
