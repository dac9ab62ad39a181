/** Runners let two tests share a name. Numbering the later ones keeps one from hiding another. */
export const distinct = <A extends { readonly id: string }>(results: ReadonlyArray<A>): ReadonlyArray<A> => {
  const seen = new Map<string, number>()
  return results.map((result) => {
    const count = (seen.get(result.id) ?? 0) + 1
    seen.set(result.id, count)
    return count === 1 ? result : { ...result, id: `${result.id} #${count}` }
  })
}

/** An id as its runner gave it. */
export const unnumbered = (id: string): string => id.replace(/ #\d+$/, "")
