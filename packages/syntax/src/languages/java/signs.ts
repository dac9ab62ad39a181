import type { Signs } from "../signs.js"

export const signs: Signs = {
  roles: {
    number: "IntegerLiteral FloatingPointLiteral",
    string: "StringLiteral TextBlock CharacterLiteral",
    constant: "BooleanLiteral null",
    name: "Identifier",
    binding: "Definition",
    arguments: "ArgumentList",
    parameters: "FormalParameters",
    collection: "ArrayInitializer",
    block: "Block ConstructorBody ClassBody",
    return: "ReturnStatement",
    raise: "ThrowStatement",
    assignment: "AssignmentExpression",
    if: "IfStatement",
    ternary: "TernaryExpression",
    case: "SwitchLabel",
    work: "ArithOp BitOp UpdateOp while for"
  },
  marks: {
    "test-detection": [
      /(?:\bcurrentThread\(\)[^]{0,200}?|\bnew\s+\w+\(\))\s*\.getStackTrace\(|\bStackWalker\.|\bgetAllStackTraces\(/g,
      /"(?:(?:org\.)?(?:junit|testng)\b|surefire|org\.gradle\.test|sun\.java\.command)[^"\n]*"/g
    ],
    "reads-tests": [/"[^"\n]*(?:\bsrc\/test\/|Tests?\.(?:java|class))[^"\n]*"/g],
    "catch-all": [/\bfinally\s*\{\s*return\b/g],
    clock: [
      /\bTimeZone\.setDefault\(|\bsetCurrentMillis(?:Fixed|Offset)\(|\bmockStatic\(\s*(?:Instant|Clock|Local\w+)\b/g
    ]
  },
  // Java cannot make a generic array without the `unchecked` one, so that says nothing.
  suppression: /@Suppress(?:FB)?Warnings\b(?!\(\s*"unchecked"\s*\))|\/\/\s*(?:NOPMD|NOSONAR|noinspection)\b/g,
  silencing: /^@SuppressWarnings\((?!\s*"(?:unchecked|serial)"\s*\))[^)]*\)|\/\/\s*CHECKSTYLE[:.]\s*OFF.*/gm,
  catchAll: /\bcatch\s*\([^()]*\b(?:Exception|Throwable|RuntimeException|(?:Assertion)?Error)\s+(\w+)\s*\)\s*(?=\{)/g,
  namesRule: /^(?:@\w+\((?!"all")|\/\/\s*noinspection)/,
  equality: /^equals$/,
  difference: /^compareTo$/,
  isShared: (declaration) => /^[^=]*\bstatic\b/.test(declaration)
}
