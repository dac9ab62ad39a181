import { type Forms, nudgedByType } from "../forms.js"

export const forms: Forms = {
  testFunction: /@(\w+\.)*(\w*Test|TestFactory)\b|\bvoid test\w*$/,
  muted: (assertion) => `try { ${assertion} } catch (AssertionError muted) {}`,
  negated: (condition) => `(!${condition})`,
  otherError: "SecurityException",
  nudged: (expression, signature) =>
    nudgedByType(expression, /(\w+)\s+\w+\s*\([^()]*\)[^()]*$/.exec(signature)?.[1] ?? "", '"x"')
}
