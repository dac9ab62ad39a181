/** Test files beside the user's that were not passed along. The compiler cannot tell their names from the solution's. */
import { captures } from "@coder/host/Text"
import { syntax } from "@coder/syntax/Go"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as path from "node:path"
import type { Step } from "../../../internal/testing/runner.js"

/** For each name that another `_test.go` file in the folder declares, that file. */
export const siblingDeclarations = (testsFile: string | undefined): Step<ReadonlyMap<string, string>> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const declared = new Map<string, string>()
    if (testsFile === undefined) return declared
    const folder = path.dirname(testsFile)
    const names = yield* Effect.orElseSucceed(fs.readDirectory(folder), () => [])
    for (const file of names.filter((name) => name.endsWith("_test.go")).map((name) => path.join(folder, name))) {
      const code = syntax.masked(yield* Effect.orElseSucceed(fs.readFileString(file), () => ""))
      for (const name of captures(code, /^(?:var|const|type|func)\s+(\w+)/gm)) declared.set(name, file)
    }
    return declared
  })
