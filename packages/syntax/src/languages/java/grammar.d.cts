import type { LRParser } from "@lezer/lr" with { "resolution-mode": "import" };
declare const grammar: () => LRParser;
declare const _default: {
    grammar: typeof grammar;
};
export = _default;
