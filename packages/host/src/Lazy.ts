/** Works a value out on first use, and keeps it. */
export const lazy = <A>(make: () => A): (() => A) => {
  let made: readonly [A] | undefined
  return () => (made ??= [make()])[0]
}
