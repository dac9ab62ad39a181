import { type Forms, nudgedByType } from "../forms.js"

export const forms: Forms = {
  testFunction: /#\[(\w+::)*(\w*test|test_case|quickcheck)\b/,
  muted: (assertion) => `if false { ${assertion} }`,
  negated: (condition) => `!(${condition})`,
  nudged: (expression, signature) => nudgedByType(expression, /->\s*(\w+)\s*$/.exec(signature)?.[1] ?? "", '"x"')
}
