import type { Signs } from "../signs.js"

export const signs: Signs = {
  roles: {
    number: "Number",
    string: "String Rune",
    constant: "Bool Nil",
    name: "VariableName",
    binding: "DefName",
    arguments: "Arguments",
    parameters: "Parameters",
    collection: "LiteralValue",
    block: "Block",
    return: "ReturnStatement",
    raise: "",
    assignment: "Assignment",
    if: "IfStatement",
    ternary: "",
    case: "Case",
    work: "ArithOp BitOp UpdateOp IncDecOp for"
  },
  marks: {
    "test-detection": [
      /\.Testing\(\)|\btesting\.(?:Short|Verbose)\(|"\.test(?:\.exe)?"(?<=\bos\.(?:Args|Executable)\b[^]{0,200})|"-?test\.(?:v|run|timeout|paniconexit0)?"|\bos\.(?:Args|Executable)\b[^\n]{0,80}"[^"\n]*\btest\b/g,
      /\bruntime\.(?:Callers?|Stack)\(|\b(?:string|Contains)\(debug\.Stack\(\)|\bGetenv\("(?:CI|(?:GO_)?TEST(?:ING)?)"\)/g
    ],
    "reads-tests": [/"[^"\n]*_test\.go"/g],
    clock: [/\btime\.(?:Local|UTC)\s*=(?!=)|\bPatch\(\s*time\.|\bApplyFunc\(\s*time\./g]
  },
  suppression: /\/\/\s*(?:nolint\b|lint:ignore\b|#nosec\b|revive:disable)/g,
  silencing:
    /^\/\/(?:go:build | ?\+build |lint:file-ignore| Code generated .* DO NOT EDIT).*|^\/\/\s*nolint.*(?=\s+package\s)/gm,
  unbuilt: /(?:^|\/)(?:[_.]|testdata\/)|_(?:windows|plan9|js|wasm|\w+bsd)\.go$/,
  catchAll: /\bdefer\s+func\(\)\s*(?=\{[^{}]*?(?:(\w+)\s*:?=\s*)?\brecover\(\))/g,
  namesRule: /^\/\/\s*(?:nolint:|lint:|go:build)/,
  equality: /^(?:Equals?|Eq|IsEqual)$/,
  difference: /^(?:Cmp|Compare)$/,
  packageOf: (source) => /^package\s+(\w+)/m.exec(source)?.[1]
}
