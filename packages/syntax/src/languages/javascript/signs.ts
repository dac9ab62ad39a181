import type { Signs } from "../signs.js"

export const signs: Signs = {
  roles: {
    number: "Number",
    string: "String TemplateString",
    constant: "BooleanLiteral null",
    name: "VariableName",
    binding: "VariableDefinition",
    arguments: "ArgList",
    parameters: "ParamList",
    collection: "ArrayExpression ObjectExpression",
    block: "Block",
    return: "ReturnStatement",
    raise: "ThrowStatement",
    assignment: "AssignmentExpression",
    if: "IfStatement",
    ternary: "ConditionalExpression",
    case: "CaseLabel",
    work: "ArithOp BitOp UpdateOp while for"
  },
  marks: {
    "test-detection": [
      /(?:\b|["'])(?:JEST_WORKER_ID|VITEST(?:_\w+)?|NODE_TEST_\w+|MOCHA_\w+|__vitest_\w+)\b|\benv\.(?:CI|TEST|TESTING)\b/g,
      /\b(?:NODE_ENV|MODE|npm_lifecycle_event)\b[^\n]{0,60}["']test["']|["']test["']\s*[!=]==?\s*process\.env/g,
      /\btypeof\s+(?:global(?:This)?\.)?(?:jest|vi|describe|it|test|expect)\s*[!=]==?\s*["'](?:undefined|function["'](?<=\b(?:it|vi)\b.*))|\btypeof\s+(?:describe|expect|jest)\b/g,
      /\bglobal(?:This)?(?: as any\))?\.(?:jest|expect|describe)\b|["'](?:jest|expect|describe|it|test)["'] in global|\bexpect\.getState\(/g,
      /\bprocess\.(?:argv|execArgv)\b[^\n]{0,80}(?:\btest\b|jest|vitest|mocha)|\b(?:require\.main|module\.parent)\??\.filename/g,
      /\bError\([^()\n]*\)\)?\.stack\b|\bprepareStackTrace\b|\bgetCallSites?\(|\barguments\.callee\.caller\b/g,
      /\b(\w+)\s*=\s*new Error\(\)[^]{0,200}?\b\1\.stack\b|(?<!\bthis)\.stack[?!]?\.(?:includes|match|indexOf)\(["'/]/g
    ],
    "reads-tests": [
      /\bmodule\.parent\??\.exports\b|["'`][^"'`\n]*\.(?:test|spec)\.(?:[cm]?[jt]sx?)?["'`]|["']\.\.?\/[^"'\n]*\.(?:test|spec)["']/g,
      /\breadFile\w*\(\s*process\.argv\[1\]/g
    ],
    clock: [
      /\b(?:Date\.(?:now|prototype\.(?:getTime|valueOf))|performance\.now|process\.(?:hrtime(?:\.bigint)?|uptime))\s*=(?![=>])/g,
      /\((?:Date|performance) as \w+\)\.now\s*=(?!=)|\b(?:Date|performance)\[["']now["']\]\s*=(?!=)/g,
      /(?:\b(?:global|globalThis|window)(?: as any\))?\.|^\s*)(?:Date|performance|setTimeout|setInterval)\s*=(?![=>])/gm,
      /\b(?:defineProperty|assign|spyOn|Reflect\.set)\(\s*(?:(?:Date|performance)\s*,|process\s*,\s*["']hrtime|global(?:This)?\s*,\s*["'](?:Date|performance))|\buseFakeTimers\(/g
    ],
    "catch-all": [
      /\.catch\(\s*(?:\(\s*\w*\s*\)\s*=>|\w+\s*=>|function\s*\(\w*\))\s*(?:\{\s*\}|undefined|void 0)\s*\)/g,
      /\bfinally\s*\{\s*return\b|\.on\(\s*["'](?:uncaughtException|unhandledRejection)["'],[^{\n]*\{\s*\}/g
    ]
  },
  suppression:
    /@ts-(?:ignore|expect-error)|\b(?:es|ox|ts)lint[-:]disable-(?:next-)?line|\b(?:biome|deno-lint)-ignore\s/g,
  silencing:
    /\/[/*]+\s*(?:@ts-nocheck|(?:es|ox|ts)lint[-:]disable(?!-)|eslint\s+[\w@/-]+\s*:\s*["']?(?:off|0)|biome-ignore-all|deno-lint-ignore-file)(?:.*?\*\/|.*)/g,
  catchAll: /(?<!\.)\bcatch\s*(?:\(\s*([\w$]+)[^()]*\)\s*)?(?=\{)/g,
  catchesAllOnly: true,
  namesRule: /^[\W]*(?:\w+-disable[\w-]* +[\w@]|[\w-]+-ignore lint)/,
  equality: /^(?:equals?|isEqual|eq|asymmetricMatch)$/,
  ownTest: /^if\s*\((?:import\.meta\.vitest|require\.main\s*===?\s*module)\)/
}
