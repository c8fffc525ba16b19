name: envpin
description: Check a lock, and make a virtual environment that holds exactly it.
inputs:
  lock:
    description: A lock's folder, its envpin.lock, or a profile name.
    required: true
  venv:
    description: The virtual environment to make and put on PATH. Empty makes none.
    default: .venv
  check:
    description: Whether to run `envpin check` first.
    default: "true"
  verify:
    description: Run `envpin verify` too, via venv, conda or docker. Empty skips it.
    default: ""
outputs:
  python:
    description: The environment's interpreter.
    value: ${{ steps.sync.outputs.python }}
runs:
  using: composite
  steps:
    - id: host
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    # envpin comes from the action's own checkout, so the action's ref pins it.
    - name: Install envpin
      shell: bash
      env:
        HOST_PYTHON: ${{ steps.host.outputs.python-path }}
      run: |
        scripts=$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)
        "$HOST_PYTHON" -m venv "$RUNNER_TEMP/envpin-tool"
        "$RUNNER_TEMP/envpin-tool/$scripts/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "ENVPIN=$RUNNER_TEMP/envpin-tool/$scripts/envpin" >> "$GITHUB_ENV"
        echo "ENVPIN_CACHE_DIR=$RUNNER_TEMP/envpin" >> "$GITHUB_ENV"
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/envpin
        key: >-
          envpin-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles(inputs.lock,
          format('locks/{0}/envpin.lock', inputs.lock)) || inputs.lock }}
    - if: inputs.check == 'true'
      name: Check the lock
      shell: bash
      env:
        LOCK: ${{ inputs.lock }}
      run: |
        "$ENVPIN" check "$LOCK"
    - if: inputs.verify != ''
      name: Verify the lock
      shell: bash
      env:
        LOCK: ${{ inputs.lock }}
        VIA: ${{ inputs.verify }}
      run: |
        "$ENVPIN" verify "$LOCK" --via "$VIA"
    - if: inputs.venv != ''
      id: sync
      name: Make the environment
      shell: bash
      env:
        LOCK: ${{ inputs.lock }}
        VENV: ${{ inputs.venv }}
      run: |
        "$ENVPIN" sync "$LOCK" --venv "$VENV"
        scripts=$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)
        python=$("$VENV/$scripts/python" -c 'import sys; sys.stdout.write(sys.executable)')
        echo "python=$python" >> "$GITHUB_OUTPUT"
        dirname "$python" >> "$GITHUB_PATH"
