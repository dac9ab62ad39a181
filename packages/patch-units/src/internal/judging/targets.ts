import { escapeRegExp } from "@coder/verifier/unstable/Text"
/**
 * Whether a test id is meant by a target. Ids are not paths, so `*` crosses `/` and brackets are plain text. A target
 * also means what lies beneath it: a folder's or file's tests, a test's parameters and subtests.
 */
export const matcher = (target: string): ((id: string) => boolean) => {
  const body = escapeRegExp(target.replace(/^\.\/|\/$/g, ""))
    .replace(/(\\\*)+/g, ".*")
    .replaceAll("\\?", ".")
  const pattern = new RegExp(`(^|::| > )${body}($|::|/|\\[| > )`, "s")
  return (id) => pattern.test(id)
}

export const anyOf = (targets: ReadonlyArray<string>): ((id: string) => boolean) => {
  const matchers = targets.map(matcher)
  return (id) => matchers.some((matches) => matches(id))
}
