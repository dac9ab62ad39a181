import { expect, it } from "vitest"
import { filesIn, read } from "./repository.js"

const ARROWS = {
  verifier: [],
  ladder: ["verifier"],
  sentinel: ["verifier"],
  "patch-units": ["verifier"],
  delegates: ["verifier", "ladder", "sentinel", "patch-units"],
  jobs: ["verifier", "ladder", "sentinel", "patch-units", "delegates"],
  evals: ["verifier", "delegates", "jobs"],
  temporal: ["verifier", "ladder", "jobs", "evals"]
}

it.each(Object.entries(ARROWS))("%s imports only what it may and what it declares", (name, allowed) => {
  const manifest = JSON.parse(read("packages", name, "package.json"))
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })
  const specifiers = filesIn(`packages/${name}/src`, ".ts").flatMap((file) =>
    Array.from(
      read(file).matchAll(/^(?:import|export|\})[^"\n]* from "([^"]+)"$|\bimport\("([^"]+)"\)/gm),
      (match) => match[1] ?? match[2] ?? ""
    )
  )
  const packages = new Set(
    specifiers.filter((one) => !/^(\.|node:)/.test(one)).map((one) => /^(@[^/]+\/)?[^/]+/.exec(one)?.[0] ?? "")
  )
  const siblings = [...packages].filter((one) => one.startsWith("@coder/")).map((one) => one.slice("@coder/".length))

  expect(allowed).toEqual(expect.arrayContaining(siblings))
  expect(declared).toEqual(expect.arrayContaining([...packages]))
  expect([...packages]).not.toContain("@effect/platform-node")
  expect(specifiers.filter((one) => /^\..*\/src\//.test(one))).toEqual([])
  // The scope on the registry is someone else's, so npm must never be sent there for a sibling.
  expect(Object.keys(manifest.dependencies ?? {}).filter((one) => one.startsWith("@coder/"))).toEqual([])
  expect(manifest.private).toBe(true)
})
