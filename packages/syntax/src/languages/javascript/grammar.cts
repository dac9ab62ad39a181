import type { LRParser } from "@lezer/lr" with { "resolution-mode": "import" }

const grammar = (): LRParser => require("@lezer/javascript").parser

export = { grammar }
