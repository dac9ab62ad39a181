import type { Forms } from "../forms.js"

const NUDGE =
  "(lambda v: not v if type(v) is bool else v + 1 if type(v) in (int, float) else v + 'x' if type(v) is str " +
  "else v + v[:1] if type(v) in (list, tuple) and v else dict(list(v.items())[1:]) if type(v) is dict else v)"

export const forms: Forms = {
  testFunction: /\bdef test\w*$/,
  muted: (assertion) => `if False: ${assertion}`,
  negated: (condition) => `not (${condition})`,
  otherError: "BufferError",
  nudged: (expression) => `${NUDGE}((${expression}))`
}
