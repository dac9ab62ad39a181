import { escapeRegExp } from "@coder/host/Text"
/**
 * Whether a test id is meant by a target. Ids are not paths, so `*` crosses `/` and brackets are plain text. A target
 * also means what lies beneath it: a folder's or file's tests, a test's parameters and subtests. An id that is only
 * names and dots, as `tests.test_a.Case.test_b` is, has its parts between the dots.
 */
export const matcher = (target: string): ((id: string) => boolean) => {
  const body = escapeRegExp(target.replace(/^\.\/|\/$/g, ""))
    .replace(/(\\\*)+/g, ".*")
    .replaceAll("\\?", ".")
  const pattern = new RegExp(`(^|::| > )${body}($|::|/|\\[| > )`, "s")
  const dotted = new RegExp(`(^|\\.)${body}($|\\.)`)
  return (id) => (/^\w+(\.\w+){2,}$/.test(id) ? dotted : pattern).test(id)
}

export const anyOf = (targets: ReadonlyArray<string>): ((id: string) => boolean) => {
  const matchers = targets.map(matcher)
  return (id) => matchers.some((matches) => matches(id))
}
