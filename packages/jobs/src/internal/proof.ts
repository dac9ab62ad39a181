/** The files of a proof: writing them, and running one again. */
import { Mask } from "@coder/host/Mask"
import { plainLines } from "@coder/host/Text"
import * as Proof from "@coder/patch-units/Proof"
import * as Verification from "@coder/sentinel/Verification"
import { describe } from "@coder/syntax/Concerns"
import type { VerifierError } from "@coder/verifier/Verifier"
import { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import * as Errors from "../Errors.js"
import { LIMITS, makeFolder, readJson } from "../Files.js"
import type { JobError } from "../JobError.js"
import * as Outputs from "../Outputs.js"
import { snapshotWithoutReport } from "./reportFolder.js"
import * as Secrets from "./secrets.js"
import { type VerifyReport, verifyReport } from "./verifyReport.js"

const FILES = { json: "proof.json", markdown: "proof.md", patch: "patch.diff" } as const

export const PROOF_FILES: ReadonlyArray<string> = Object.values(FILES)

const storedProof = Schema.decodeUnknownOption(
  Schema.parseJson(Schema.Struct({ base_tree: Schema.String, patch_sha256: Schema.String, patch: Schema.String }))
)

/** A diff bears no mark of coder's, so it is known by the proof beside it. */
const outputsIn = (folder: string) =>
  Effect.map(Outputs.startOf(Path.join(folder, FILES.json), LIMITS.proof), (json) => {
    const earlier = storedProof(json)
    const output = (file: string, name: string, matches: Outputs.Kind["matches"]) => ({
      path: Path.join(folder, file),
      kind: { name, matches, bytes: LIMITS.proof }
    })
    return {
      json: output(FILES.json, "a proof", () => Option.isSome(earlier)),
      markdown: output(FILES.markdown, "a proof", (text) => /^# Proof: [^]*\n- Patch SHA-256: /.test(text)),
      patch: output(FILES.patch, "the patch of a proof", (text) =>
        Option.exists(earlier, ({ patch }) => plainLines(patch) === text)
      )
    }
  })

/** Refuses a folder that cannot take the proof, before anything is spent. */
export const prepareProofFolder = (folder: string): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    yield* makeFolder(folder)
    for (const { path, kind } of Object.values(yield* outputsIn(folder))) yield* Outputs.check(path, kind)
  })

export const writeProof = (folder: string, unmasked: Proof.Proof): Effect.Effect<void, JobError, Mask | FileSystem> =>
  Effect.gen(function* () {
    const { redact } = yield* Mask
    const proof = yield* redact(unmasked)
    const { json, markdown, patch } = yield* outputsIn(folder)
    yield* Outputs.write([
      { ...json, text: `${JSON.stringify(proof, null, 2)}\n` },
      { ...markdown, text: Proof.toMarkdown({ ...proof, patch: yield* redact(proof.patch) }) },
      { ...patch, text: proof.patch }
    ])
    yield* Effect.logInfo(`The proof is in ${folder}.`)
  })

export interface ProofJob {
  readonly file: string
  readonly directory: string
  readonly timeout: Duration.Duration
  readonly strict?: boolean | undefined
}

/** A proof can fail while its commands pass, or pass with tests that `--target` left red. The last block is its own then. */
const rerunReport = (rerun: Proof.Rerun): VerifyReport => {
  const { passed, problems, results, concerns = [], review = [], accepted = [] } = rerun
  const ran = Verification.fromResults(results)
  const plain = verifyReport(ran)
  const report = { ...plain, concerns, review, accepted, warnings: [...plain.warnings, ...concerns.map(describe)] }
  if (passed && ran.passed) return report
  const failures = problems.map((message) => ({ id: "proof", kind: "guard", message }))
  const blocks = [
    ...(passed || results.length === 0 ? [] : [ran.text]),
    Verification.fromVerdict({ passed, tests: report.tests, failures }).text
  ]
  const output = blocks.join("\n\n")
  return rerun.needsReview === true
    ? { ...report, passed: null, failing: [], failures: [], output }
    : { ...report, passed, failing: failures.map(({ id }) => id), failures, output }
}

/** Runs a proof again on the folder, which may hold its base or its result. */
export const rerunProof = (job: ProofJob): Effect.Effect<VerifyReport, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const invalid = ({ message }: { readonly message: string }) => Errors.usage(`${job.file}: ${message}`)
    const proof = yield* Effect.mapError(Proof.decode(yield* readJson("proof", job.file, LIMITS.proof)), invalid)
    const folder = Path.dirname(job.file)
    const patchFile = Path.join(folder, FILES.patch)
    const differs = Effect.gen(function* () {
      const { size } = yield* fs.stat(patchFile)
      return Number(size) !== Buffer.byteLength(proof.patch) || (yield* fs.readFileString(patchFile)) !== proof.patch
    })
    if (Path.basename(job.file) === FILES.json && (yield* Effect.orElseSucceed(differs, () => false))) {
      const problem = `The patch has changed: ${patchFile} is not the one in the proof`
      return rerunReport({ passed: false, problems: [problem], results: [] })
    }
    const snapshot = yield* snapshotWithoutReport(job.directory, folder, [
      ...Object.values(FILES),
      Path.basename(job.file)
    ])
    const report = yield* Proof.rerun(proof, { snapshot, timeout: job.timeout, strict: job.strict }).pipe(
      Effect.catchTag("UnitError", invalid),
      Effect.map(rerunReport),
      Secrets.masked(yield* Secrets.inRepository(snapshot))
    )
    const drafted = proof.drafted === undefined ? [] : ["The tests of this proof were drafted by a model"]
    return { ...report, warnings: [...report.warnings, ...drafted] }
  }).pipe(Effect.scoped)
