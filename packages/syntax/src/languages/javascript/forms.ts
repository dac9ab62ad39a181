import type { Forms } from "../forms.js"

const NUDGE =
  "((v) => typeof v === 'boolean' ? !v : typeof v === 'number' ? v + 1 : typeof v === 'string' ? v + 'x' " +
  ": Array.isArray(v) ? [...v, v[0]] : v?.constructor === Object ? Object.fromEntries(Object.entries(v).slice(1)) : v)"

export const forms: Forms = {
  testCall: /^(await )?(x?it|x?test|specify)(?!\.(describe|before|after|extend|use))(\.\w+)*\s*[(`<]/,
  groupCall: /^(x?describe|context|suite|test\.describe)\b/,
  muted: (assertion) => `try { ${assertion} } catch {}`,
  negated: (condition) => `(!(${condition}))`,
  otherError: "EvalError",
  retyped: (expression) =>
    `(0, (v) => typeof v === 'number' ? String(v) : typeof v === 'boolean' ? +v : v)(${expression})`,
  nudged: (expression) => `(0, ${NUDGE})(${expression})`
}
