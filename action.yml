name: coder
description: Referee a pull request by its base's own tests, or propose a verified fix for a red build. It never pushes.
branding: { icon: check-circle, color: green }

inputs:
  mode:
    description: referee judges the change with no model. fix searches for a patch, and uploads it if it passed.
    default: referee
  verify:
    description: The checks, one command a line. By default they come from coder.yaml, or the project's files.
  directory:
    description: The project's folder in the checkout.
    default: .
  config:
    description: A coder.yaml to trust. The referee reads it as the base has it.
  strict:
    description: true makes a concern or a review item a failure.
    default: "false"
  base:
    description: For referee, the commit to judge against. By default it is where the pull request left its target, or a merge group's parent.
  allow:
    description: One glob a line. For referee, files whose change is deliberate. For fix, the only files to change.
  github-token:
    description: For referee, reads who accepted which review items on the pull request. The checks never see it.
    default: ${{ github.token }}
  task:
    description: For fix, what to change. By default, make the checks pass.
  url:
    description: For fix, an OpenAI-compatible endpoint.
  model:
    description: For fix, the endpoint's model.
  api-key:
    description: For fix, the endpoint's key. The checks never see it.
  budget:
    description: For fix, the most generations to spend.
  max-tokens:
    description: For fix, the most tokens to spend.
  artifact:
    description: For fix, the name of the artifact that holds the patch and its proof.
    default: coder-fix

outputs:
  passed:
    description: true or false.
    value: ${{ steps.coder.outputs.passed }}
  patch:
    description: The path of a patch that passed, or empty.
    value: ${{ steps.coder.outputs.patch }}
  report:
    description: The folder of the proof or the report.
    value: ${{ steps.coder.outputs.report }}

runs:
  using: composite
  steps:
    - name: Build coder
      shell: bash
      working-directory: ${{ github.action_path }}
      run: test -f apps/cli/dist/js/action.js || npm ci --include=dev --no-audit --no-fund

    # Inputs may hold a pull request's text, so they travel as data and are never part of a script.
    - name: Run coder
      id: coder
      shell: bash
      env:
        CODER_MODE: ${{ inputs.mode }}
        CODER_VERIFY: ${{ inputs.verify }}
        CODER_DIRECTORY: ${{ inputs.directory }}
        CODER_CONFIG: ${{ inputs.config }}
        CODER_STRICT: ${{ inputs.strict }}
        CODER_BASE: ${{ inputs.base }}
        CODER_ALLOW: ${{ inputs.allow }}
        CODER_GITHUB_TOKEN: ${{ inputs.github-token }}
        CODER_TASK: ${{ inputs.task }}
        CODER_URL: ${{ inputs.url }}
        CODER_MODEL: ${{ inputs.model }}
        CODER_API_KEY: ${{ inputs.api-key }}
        CODER_BUDGET: ${{ inputs.budget }}
        CODER_MAX_TOKENS: ${{ inputs.max-tokens }}
      run: node "$GITHUB_ACTION_PATH/apps/cli/dist/js/action.js"

    - name: Upload the patch
      if: steps.coder.outputs.patch != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.coder.outputs.report }}
