name: kernelgate
description: Installs kernelgate, runs one of its commands, and shows the result in the job's summary.

inputs:
  command:
    description: The command with its arguments, separated by white space, such as `gate --against origin/main`.
    required: true
  build:
    description: Whether to run the `build` of kernelgate.toml first.
    default: "true"
  working-directory:
    description: The folder of kernelgate.toml.
    default: .

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/steps.sh" identify'
    - uses: actions/cache/restore@v5
      id: cache
      with:
        path: ${{ runner.temp }}/kernelgate
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/steps.sh" install'
    # Saved here, since a gate that blocks would otherwise leave nothing in the cache.
    - uses: actions/cache/save@v5
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/kernelgate
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Through the environment, so that no input is ever read as a script.
      env:
        KERNELGATE_COMMAND: ${{ inputs.command }}
        KERNELGATE_BUILDS: ${{ inputs.build }}
      run: '"$GITHUB_ACTION_PATH/steps.sh" run'
