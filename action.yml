name: retrial gate
description: Replay recorded AI code reviews against a baseline, and write the result to the job summary.

inputs:
  paths:
    description: The files and folders to replay, one on each line.
    required: true
  baseline:
    description: The baseline that `retrial gate --update` wrote. Leave it empty to gate on rules alone.
    default: ""
  labels:
    description: Label files or folders, one on each line.
    default: ""
  arguments:
    description: More arguments for `retrial gate`, one on each line.
    default: ""
  calibrate:
    description: Whether to write the calibration report too.
    default: "true"
  out:
    description: The folder for the reports. It gets `gate` and `calibration` folders.
    default: retrial-report
  binary:
    description: A retrial binary to use. Without one, the action builds its own revision.
    default: ""

outputs:
  passed:
    description: Whether the gate passed, as `true` or `false`.
    value: ${{ steps.gate.outputs.passed }}

runs:
  using: composite
  steps:
    - name: Build retrial
      if: inputs.binary == ''
      shell: bash
      # From the action's own folder, so that no Cargo setting in the caller's branch applies.
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path cli --root "$RUNNER_TEMP/retrial"

    - name: Gate
      id: gate
      shell: bash
      # Inputs reach the script as variables, never as script text.
      env:
        PATHS: ${{ inputs.paths }}
        BASELINE: ${{ inputs.baseline }}
        LABELS: ${{ inputs.labels }}
        ARGUMENTS: ${{ inputs.arguments }}
        CALIBRATE: ${{ inputs.calibrate }}
        OUT: ${{ inputs.out }}
        BINARY: ${{ inputs.binary }}
      run: |
        retrial=${BINARY:-$RUNNER_TEMP/retrial/bin/retrial}
        paths=() labels=() gate=()
        while read -r line; do [ -z "$line" ] || paths+=("$line"); done <<<"$PATHS"
        while read -r line; do [ -z "$line" ] || labels+=("--labels=$line"); done <<<"$LABELS"
        while read -r line; do [ -z "$line" ] || gate+=("$line"); done <<<"$ARGUMENTS"
        [ -z "$BASELINE" ] || gate+=("--baseline=$BASELINE")

        rm -f "$OUT/gate/report.md" "$OUT/calibration/report.md"
        status=0
        "$retrial" gate "--out=$OUT/gate" "${labels[@]}" "${gate[@]}" -- "${paths[@]}" || status=$?
        if [ -f "$OUT/gate/report.md" ]; then
          cat "$OUT/gate/report.md"
        else
          echo "## Regression gate: it could not run. The log says why."
        fi >>"$GITHUB_STEP_SUMMARY"
        if [ "$status" = 0 ]; then echo passed=true; else echo passed=false; fi >>"$GITHUB_OUTPUT"

        if [ "$CALIBRATE" = true ] && [ "$status" -lt 2 ]; then
          "$retrial" calibrate "--out=$OUT/calibration" "${labels[@]}" -- "${paths[@]}" >/dev/null
          { echo; cat "$OUT/calibration/report.md"; } >>"$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"
