name: jfrkit performance gate
description: Runs a benchmark on a pull request and on its base, and fails if the change made it worse.
inputs:
  command:
    description: The shell command that runs the benchmark, or starts the server.
    required: true
  build:
    description: A shell command to run once on each side first.
    default: ""
  against:
    description: The revision to compare with. By default it is the pull request's base, or the commit before a push.
    default: ""
  options:
    description: Further options for `jfrkit bench`, quoted as for a shell.
    default: ""
  name:
    description: Tells this gate's comment from those of others in the same workflow.
    default: Performance
  working-directory:
    description: Where the commands run.
    default: .
  token:
    description: A token that may write pull requests. Without one, there is no comment.
    default: ${{ github.token }}
outputs:
  verdict:
    description: pass, regression, inconclusive or error.
    value: ${{ steps.gate.outputs.verdict }}
runs:
  using: composite
  steps:
    - name: Install jfrkit, unless it is there
      shell: bash
      run: |
        command -v jfrkit && exit
        cargo install --locked --path "$GITHUB_ACTION_PATH/inspector" --root "$RUNNER_TEMP/jfrkit"
        echo "$RUNNER_TEMP/jfrkit/bin" >>"$GITHUB_PATH"
    - id: gate
      name: Compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: python3 "$GITHUB_ACTION_PATH/action/compare.py"
      env:
        GATE_COMMAND: ${{ inputs.command }}
        GATE_BUILD: ${{ inputs.build }}
        GATE_AGAINST: ${{ inputs.against }}
        GATE_OPTIONS: ${{ inputs.options }}
        GATE_NAME: ${{ inputs.name }}
        GATE_TOKEN: ${{ inputs.token }}
