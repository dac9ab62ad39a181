import type { Signs } from "../signs.js"

/** The type is compared only with its like, no function gives one to the tests, and whatever holds it holds more. */
const isIgnoredField = (type: string, code: string, tests: string): boolean => {
  const named = String.raw`\b${type.replace(/\W/g, "")}\b`
  const holders = [...code.matchAll(/\b(?:struct|enum)\s+\w+[^;({]*([({][^;}]*)/g)]
    .map(([, fields = ""]) => fields)
    .filter((fields) => new RegExp(named).test(fields))
  if (new RegExp(String.raw`PartialEq<(?!Self>|${named})[^{]*\bfor\s+${named}`).test(code)) return false
  // Values of a struct without fields really are all equal.
  if (new RegExp(String.raw`\bstruct\s+${named}\s*;`).test(code)) return true
  if (holders.length > 0) return holders.some((fields) => /,\s*[^\s)]/.test(fields))
  return !new RegExp(named).test(tests) && !new RegExp(String.raw`->[^{;]*${named}`).test(code)
}

export const signs: Signs = {
  roles: {
    number: "Integer Float",
    string: "String RawString Char",
    constant: "Boolean",
    name: "Identifier",
    binding: "BoundIdentifier",
    arguments: "ArgList ParenthesizedTokens",
    parameters: "ParamList",
    collection: "ArrayExpression TupleExpression BracketedTokens",
    block: "Block",
    return: "ReturnExpression",
    raise: "",
    assignment: "AssignmentExpression",
    if: "IfExpression",
    ternary: "",
    case: "MatchArm",
    work: "ArithOp BitOp UpdateOp while for loop"
  },
  marks: {
    "test-detection": [
      /\bcfg!\s*\([^)"\n]*\btest\b|\bcfg\s*\(\s*not\s*\(\s*test\b|#\[cfg\(test\)\]\s*(?:\{|return\b|if\b|let\b)/g,
      /\bcurrent\(\)\s*\.name\(\)|\b(\w+)\s*=\s*[\w:]*\bcurrent\(\);[^]{0,200}?\b\1\.name\(\)|\bBacktrace::(?:force_capture\(|capture\(\)\s*\.to_string)/g,
      /"(?:RUST_TEST_\w+|NEXTEST\w*|CARGO_TARGET_TMPDIR)"|\b(?:current_exe|args)\(\)[^;]{0,160}"[^"\n]*\b(?:deps|test)\b/g
    ],
    "reads-tests": [
      /\b(?:include_str!|include_bytes!|include!|read_to_string)\s*\(\s*"[^"\n]*\btests[/.]|\btests::\w/g
    ],
    clock: [/\bextern\s+"C"\s+fn\s+(?:clock_gettime|gettimeofday|nanosleep)\b/g],
    "catch-all": [/\bcatch_unwind\s*\((?![^]*\bresume_unwind\b)/g]
  },
  suppression: /#\[(?:cfg_attr\([^\]]*)?(?:allow|expect)\(/g,
  silencing:
    /#!\[(?:allow|expect|cfg|cfg_attr)\([^\]]*\]|#\[cfg\((?:any\(\)|false|FALSE)\)\]|#\[(?:allow|cfg)\((?!test\))[^\]]*\](?=\s*(?:pub\s+)?mod\s+\w+;)/g,
  inclusion: /^(?:pub(?:\(\w+\))?\s+)?mod\s+(\w+);/gm,
  namesRule: /^#!?\[(?:allow|expect)\((?!warnings)/,
  equality: /^eq$/,
  isIgnoredField,
  ownTest: /^#\[(?:(?:\w+::)?test\b|cfg\(test\)\]\s*(?:#\[[^\]]*\]\s*)*(?:pub\s+)?mod\b)/
}
