name: Skillgrid
description: Tests the skills, prompts and instructions that a change touches.

inputs:
  changed-since:
    description: Run only the assets changed since this ref, which is also their reference if none is stored. Empty runs them all.
    default: ${{ github.event.pull_request.base.sha }}
  config:
    description: The project file.
    default: skillgrid.toml
  server:
    description: A Skillgrid server. Without one, the history is kept in the Actions cache.
    default: ""
  token:
    description: A token for that server, with the run scope.
    default: ""

outputs:
  reports:
    description: The folder with junit.xml, summary.md, summary.json and trials.jsonl.
    value: ${{ runner.temp }}/skillgrid-results

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install Skillgrid
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/skillgrid"
        cd "$GITHUB_ACTION_PATH"
        bin=$RUNNER_TEMP/skillgrid/bin
        "$bin/pip" install --quiet --require-hashes -r requirements/installer.txt
        "$bin/uv" pip install --quiet --python "$bin/python" --require-hashes -r requirements/runtime.txt
        "$bin/uv" pip install --quiet --python "$bin/python" --no-deps --build-constraints requirements/dev.txt .

    - name: Restore the history
      if: inputs.server == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/skillgrid-data
        key: skillgrid-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: skillgrid-

    - name: Run
      shell: bash
      env:
        CHANGED_SINCE: ${{ inputs.changed-since }}
        CONFIG: ${{ inputs.config }}
        SKILLGRID_SERVER: ${{ inputs.server }}
        SKILLGRID_TOKEN: ${{ inputs.token }}
        SKILLGRID_DATA_DIR: ${{ runner.temp }}/skillgrid-data
      run: |
        out=$RUNNER_TEMP/skillgrid-results
        code=0
        "$RUNNER_TEMP/skillgrid/bin/skillgrid" ci --config "$CONFIG" --out "$out" --changed-since "$CHANGED_SINCE" || code=$?
        if [[ -f $out/summary.md ]]; then cat "$out/summary.md" >> "$GITHUB_STEP_SUMMARY"; fi
        exit "$code"

    # A pull request's cache would hide the default branch's newer one from its later runs.
    - name: Keep the history
      if: always() && inputs.server == '' && github.event_name != 'pull_request'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/skillgrid-data
        key: skillgrid-${{ github.run_id }}-${{ github.run_attempt }}
