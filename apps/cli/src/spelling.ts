/** The flag for each field of a job's input that a message may name. */
export const FLAGS = {
  draftTests: "--draft-tests",
  tests: "--tests",
  plan: "--plan",
  refactor: "--refactor",
  accept: "--accept",
  allow: "--allow",
  allowTests: "--allow-tests",
  afterEdit: "--after-edit",
  base: "--base",
  proof: "--proof",
  commands: "--verify",
  resume: "--resume",
  budget: "--budget",
  targets: "--target",
  support: "--with",
  python: "--python",
  solutionName: "--solution-name",
  timeout: "--test-timeout",
  strategy: "--strategy",
  apiKey: "--api-key-env"
}
