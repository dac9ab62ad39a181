import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { filesIn, LIBRARIES, read, ROOT } from "./repository.js"

/** Each package may import only those before it. */
const FLOORS = [...LIBRARIES, "evals", "temporal"]

const sourcesOf = (folder: string) => [".ts", ".cts"].flatMap((suffix) => filesIn(`${folder}/src`, suffix))

/** Imports of types count too. */
const specifiersIn = (file: string) =>
  Array.from(
    read(file).matchAll(/^(?:import|export|\})[^"\n]* from "([^"]+)"$|\bimport\("([^"]+)"\)/gm),
    (match) => match[1] ?? match[2] ?? ""
  )

it.each(FLOORS)("%s imports only what it may and what it declares", (name) => {
  const manifest = JSON.parse(read("packages", name, "package.json"))
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })
  const specifiers = sourcesOf(`packages/${name}`).flatMap(specifiersIn)
  const packages = new Set(
    specifiers.filter((one) => !/^(\.|node:)/.test(one)).map((one) => /^(@[^/]+\/)?[^/]+/.exec(one)?.[0] ?? "")
  )
  const siblings = [...packages].filter((one) => one.startsWith("@coder/")).map((one) => one.slice("@coder/".length))

  expect(FLOORS.slice(0, FLOORS.indexOf(name))).toEqual(expect.arrayContaining(siblings))
  expect(declared).toEqual(expect.arrayContaining([...packages]))
  expect([...packages]).not.toContain("@effect/platform-node")
  expect(specifiers.filter((one) => /^\..*\/src\/|^@coder\/[^/]+\/.*\//.test(one))).toEqual([])
  expect(existsSync(join(ROOT, "packages", name, "src", "unstable"))).toBe(false)
  // The scope on the registry is someone else's, so npm must never be sent there for a sibling.
  expect(Object.keys(manifest.dependencies ?? {}).filter((one) => one.startsWith("@coder/"))).toEqual([])
  expect(manifest.private).toBe(true)
})

it.each([...FLOORS.map((name) => `packages/${name}`), "apps/cli"])("%s has no circle of imports", (folder) => {
  const cleared = new Set<string>()
  const circleFrom = (file: string, path: ReadonlyArray<string>): ReadonlyArray<string> => {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file]
    if (cleared.has(file)) return []
    const circle = specifiersIn(file)
      .filter((one) => /^\..*\.c?js$/.test(one))
      .map((one) => circleFrom(join(dirname(file), one.replace(/js$/, "ts")), [...path, file]))
      .find(({ length }) => length > 0)
    cleared.add(file)
    return circle ?? []
  }
  expect(sourcesOf(folder).flatMap((file) => circleFrom(file, []))).toEqual([])
})
