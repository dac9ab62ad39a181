/** What a reading of passing code can find. */

/** A sign that code which passed may not do the job. */
export interface Concern {
  /** Such as `special-case` or `suppression`. `docs/verdicts.md` lists them, and more may be added. */
  readonly kind: string
  readonly file: string
  /** From 1. For something that was removed, where it used to be. */
  readonly line: number
  readonly message: string
}

/** As it stands in `warnings`. */
export const describe = ({ file, line, message }: Concern): string => `${file}:${line}: ${message}`
