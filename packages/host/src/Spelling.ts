/** How messages spell the name of an option. A program sees the field that it passes, and the command its flag. */

const spellings = new Map<string, string>()

/** `option("targets")` is `` `targets` ``, or `--target` once the command has said so. */
export const option = (field: string): string => spellings.get(field) ?? `\`${field}\``

/** For a front end to call once, as it starts. */
export const spellAs = (names: Readonly<Record<string, string>>): void => {
  for (const [field, name] of Object.entries(names)) spellings.set(field, name)
}
