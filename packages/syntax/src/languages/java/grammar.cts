import type { LRParser } from "@lezer/lr" with { "resolution-mode": "import" }

const grammar = (): LRParser => require("@lezer/java").parser

export = { grammar }
