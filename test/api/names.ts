/** The library names that the docs show, by package and module. A module with an empty list is named only as a whole. */
export const DOCUMENTED: Record<string, Record<string, ReadonlyArray<string>>> = {
  jobs: {
    Solve: ["run", "Input", "Result"],
    Fix: ["run", "Input", "Result"],
    Verify: ["run", "Input", "Result"],
    Evaluate: ["run", "reference", "Input", "Result"],
    Init: ["run"],
    Delegate: ["open"],
    Records: ["layer", "list", "read"],
    JobError: ["JobError"]
  },
  ladder: {
    Ladder: ["solve"],
    Rung: ["greedy", "bestOfK", "treeSearch", "fusion"],
    Budget: ["layer"],
    Timeout: ["layer"],
    Progress: ["layer", "stream"],
    Proposer: ["ProposerError"],
    Search: [],
    Attempt: []
  },
  verifier: {
    Pytest: ["verifier", "layer"],
    Language: [],
    Sandbox: ["layer"],
    Workspace: ["snapshot"],
    Check: ["run"],
    Host: [],
    World: ["layer"],
    Verifier: ["VerifierError"],
    Verdict: [],
    Suite: [],
    Patch: []
  },
  delegates: {
    Model: [],
    Anthropic: ["model"],
    OpenAi: ["model"],
    Local: ["model"],
    Scripted: ["model"],
    Source: ["proposer"],
    Edits: ["proposer"],
    OneFunction: ["proposer"],
    CodeAgent: ["make", "proposer", "systemPrompt"],
    Acp: ["proposer"],
    Tool: ["make", "defaults"]
  },
  "patch-units": { Executor: ["run"], PatchUnit: [], Plan: [], Proof: [] },
  sentinel: { Sentinel: ["parseLatest"], Gate: ["make"], Verification: ["run"] }
}
