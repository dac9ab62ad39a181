import * as Effect from "effect/Effect"

/** Remembers an effect's first success. `Effect.cached` would also hand one caller's interruption to all the others. */
export const once = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> => {
  const lock = Effect.unsafeMakeSemaphore(1)
  let known: Effect.Effect<A> | undefined
  const find = Effect.tap(effect, (value) => {
    known = Effect.succeed(value)
  })
  return Effect.suspend(() => known ?? lock.withPermits(1)(Effect.suspend(() => known ?? find)))
}
