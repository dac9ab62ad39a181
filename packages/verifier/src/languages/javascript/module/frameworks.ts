/** The JavaScript test frameworks: which one the tests use, and what starts it. */
import { specifiers, syntax } from "@coder/syntax/JavaScript"
import * as Effect from "effect/Effect"
import * as path from "node:path"
import { pathToFileURL } from "node:url"
import type { Step } from "../../../internal/testing/runner.js"
import { isEsm, localImports, withoutExtension } from "./names.js"
import { find, install, obtain, type Package } from "./packages.js"

/** A framework, ready to run. */
export interface Framework {
  readonly packages: ReadonlyArray<Package>
  /** Node's arguments, given the folder that holds our harness. */
  readonly args: (harness: string) => ReadonlyArray<string>
  /** Whether the code passes through tsx, which takes its module format from `package.json`. */
  readonly transpiled?: boolean
  /** Whether it turns ES modules into CommonJS with Babel, and so must be set up for what that cannot express. */
  readonly usesBabel?: boolean
  /** Whether it takes a file that declares no test for a script. */
  readonly runsScripts?: boolean
}

interface Subject {
  readonly tests: string
  readonly typescript: boolean
  /** Where the user's packages are sought from. */
  readonly folders: ReadonlyArray<string>
}

/** A call such as `test(`, `it.each(` or `describe(`. */
export const DECLARES_TESTS = /(?<![.\w$])[xf]?(test|it|describe|suite|specify)(\.\w+)*\s*[("]/

/** What mocha has and jest lacks, and the other way round. */
const OF_MOCHA =
  /\bthis\.(timeout|slow|retries|skip)\(|^\s*(context|specify|before|after|suite|suiteSetup)(\.\w+)?\(|\)\.timeout\(/m
const OF_JEST = /\b(beforeAll|afterAll|xtest)\(|\b(test|it|describe)\.(each|todo|concurrent)\b|\)\.(not\.)?to[A-Z]/

const needsTsx = ({ tests, typescript }: Subject): boolean =>
  typescript ||
  (isEsm(tests) && localImports(tests).some((name) => withoutExtension(name) === name && !name.endsWith(".json")))

const mocha = (subject: Subject): Step<Framework> =>
  Effect.gen(function* () {
    const transpiled = needsTsx(subject)
    const tsx = transpiled ? yield* obtain("tsx", subject.folders) : []
    return {
      transpiled,
      packages: [...(yield* obtain("mocha", subject.folders)), ...tsx],
      args: (harness) => [...(transpiled ? ["--import=tsx"] : []), path.join(harness, "run-mocha.cjs")]
    }
  })

const nodeTest = (subject: Subject): Step<Framework> =>
  Effect.gen(function* () {
    const transpiled = needsTsx(subject)
    return {
      transpiled,
      runsScripts: true,
      packages: transpiled ? yield* obtain("tsx", subject.folders) : [],
      args: (harness) => [
        ...(transpiled ? ["--import=tsx"] : []),
        `--test-reporter=${pathToFileURL(path.join(harness, "node-test-events.mjs")).href}`,
        path.join(harness, "run-node-test.mjs")
      ]
    }
  })

const vitest = ({ folders }: Subject): Step<Framework> =>
  Effect.map(obtain("vitest", folders), (packages) => ({
    packages,
    args: (harness) => [path.join(harness, "run-vitest.mjs")]
  }))

const jest = ({ folders }: Subject): Step<Framework> =>
  Effect.gen(function* () {
    const babel = yield* install("babel", [
      "@babel/plugin-transform-modules-commonjs",
      "@babel/plugin-transform-dynamic-import",
      "@babel/preset-typescript"
    ])
    return {
      packages: [...(yield* obtain("jest", folders)), ...babel],
      usesBabel: true,
      args: (harness) => [path.join(harness, "run-jest.cjs")]
    }
  })

/** Tests that import no framework get the one that their globals or the user's installation suggest. */
export const framework = (subject: Subject): Step<Framework> =>
  Effect.gen(function* () {
    const imported = specifiers(subject.tests)
    const code = syntax.masked(subject.tests)
    if (imported.includes("node:test")) return yield* nodeTest(subject)
    if (imported.includes("vitest") || /\bvi\.\w+\(/.test(code)) return yield* vitest(subject)
    if (imported.includes("@jest/globals") || /\bjest\.\w+\(/.test(code)) return yield* jest(subject)
    const definesOwn = /\b(function|const|let|var)\s+(test|it)\b/.test(code)
    if (definesOwn || !DECLARES_TESTS.test(code)) return yield* nodeTest(subject)
    const suggestsMocha = OF_MOCHA.test(code) || imported.includes("chai")
    if (imported.includes("mocha") || (suggestsMocha && !OF_JEST.test(code))) return yield* mocha(subject)
    // Vitest has none of `xtest`, `xit` and `done` callbacks, and its `require` does not transpile.
    const suitsVitest = isEsm(subject.tests) && !/\b(xtest|xit|xdescribe|fit|done)\b/.test(code)
    const hasOnlyVitest = !(yield* find("jest", subject.folders)) && (yield* find("vitest", subject.folders))
    return yield* suitsVitest && hasOnlyVitest ? vitest(subject) : jest(subject)
  })
