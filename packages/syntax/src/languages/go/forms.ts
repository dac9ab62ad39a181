import { type Forms, nudgedByType } from "../forms.js"

export const forms: Forms = {
  testFunction: /^func (\([^)]*\) )?(Test(?!Main$)|Example|Fuzz)\w*$/,
  muted: (assertion) => `if false { ${assertion} }`,
  negated: (condition) => `!(${condition})`,
  // The first result, as in `func f() (n int, err error)`.
  nudged: (expression, signature) =>
    nudgedByType(expression, /\)\s*\(?(?:\w+ )?(\w+)(?:,[^()]*)?\)?\s*$/.exec(signature)?.[1] ?? "", '"x"')
}
