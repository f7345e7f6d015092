name: retrial
description: Gate recorded AI code reviews, review a pull request, or say whether its review loop has converged.

inputs:
  mode:
    description: "`gate`, `review` or `status`."
    default: gate
  paths:
    description: For `gate`, the files and folders to replay, one on each line.
    default: ""
  baseline:
    description: The baseline that `retrial gate --update` wrote. Leave it empty to gate on rules alone.
    default: ""
  labels:
    description: Label files or folders, one on each line.
    default: ""
  arguments:
    description: More arguments for the command, one on each line.
    default: ""
  calibrate:
    description: Whether to write the calibration report too.
    default: "true"
  out:
    description: The folder for the reports. It gets `gate` and `calibration` folders.
    default: retrial-report
  comment:
    description: Whether to keep the gate's report as one comment on the pull request.
    default: "false"
  model:
    description: For `review`, the model's name.
    default: ""
  base-url:
    description: For `review`, the provider's address.
    default: ""
  api-key:
    description: For `review`, the provider's key.
    default: ""
  pull-request:
    description: The pull request's number.
    default: ${{ github.event.pull_request.number || github.event.issue.number }}
  github-token:
    description: The token that posts comments and checks.
    default: ${{ github.token }}
  binary:
    description: A retrial binary to use. Without this or `archive-url`, the action builds its own revision.
    default: ""
  archive-url:
    description: The address of a release archive for the runner's platform. Its binary is used instead of a build.
    default: ""
  archive-sha256:
    description: The SHA-256 of that archive. If it differs, the action fails and runs nothing.
    default: ""

outputs:
  passed:
    description: Whether the gate passed, as `true` or `false`.
    value: ${{ steps.gate.outputs.passed }}
  status:
    description: For `status`, one of `continue`, `converged`, `escalate` and `not_reviewed`.
    value: ${{ steps.status.outputs.status }}

runs:
  using: composite
  steps:
    - name: Check the mode
      if: ${{ !contains(fromJSON('["gate", "review", "status"]'), inputs.mode) }}
      shell: bash
      run: |
        echo "::error::mode must be gate, review or status"
        exit 2

    - name: Download retrial
      if: inputs.binary == '' && inputs.archive-url != ''
      shell: bash
      env:
        URL: ${{ inputs.archive-url }}
        SHA256: ${{ inputs.archive-sha256 }}
      # The hash comes from the workflow: whoever could replace the archive could replace a hash beside it.
      run: |
        expected=$(tr A-F a-f <<<"$SHA256")
        if [[ ! $expected =~ ^[0-9a-f]{64}$ ]]; then
          echo "::error::archive-url needs archive-sha256. Copy the 64 characters from the archive's .sha256 file."
          exit 2
        fi
        cd "$RUNNER_TEMP"
        rm -rf retrial
        curl --fail --silent --show-error --location --retry 3 --output retrial.tar.gz --url "$URL"
        if type sha256sum >/dev/null 2>&1; then sha256=(sha256sum); else sha256=(shasum -a 256); fi
        found=$("${sha256[@]}" retrial.tar.gz | cut -c 1-64)
        if [ "$found" != "$expected" ]; then
          echo "::error::The archive's SHA-256 is $found, not $expected, so it was not used. Check that archive-url and archive-sha256 name the same release and platform."
          exit 2
        fi
        mkdir -p retrial/bin
        tar -xzf retrial.tar.gz -C retrial/bin --strip-components=1

    - name: Build retrial
      if: inputs.binary == '' && inputs.archive-url == ''
      shell: bash
      # rustup and Cargo read the files of every folder above, and the action may be a submodule of the
      # caller's branch. So it builds a copy elsewhere, without the caller's variables.
      run: |
        source=$(mktemp -d "$RUNNER_TEMP/retrial-source.XXXXXX")
        tar -C "$GITHUB_ACTION_PATH" --exclude=./target --exclude=./.git -cf - . | tar -C "$source" -xf -
        cd "$source"
        unset RUSTUP_TOOLCHAIN RUSTFLAGS CARGO_ENCODED_RUSTFLAGS "${!RUSTC@}" "${!CARGO_BUILD_@}" "${!CARGO_PROFILE_@}" "${!CARGO_TARGET_@}"
        cargo install --locked --path cli --root "$RUNNER_TEMP/retrial"

    - name: Gate
      id: gate
      if: inputs.mode == 'gate'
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

    - name: Comment
      if: ${{ !cancelled() && inputs.mode == 'gate' && inputs.comment == 'true' && inputs.pull-request != '' }}
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ inputs.pull-request }}
        BINARY: ${{ inputs.binary }}
        OUT: ${{ inputs.out }}
      run: |
        retrial=${BINARY:-$RUNNER_TEMP/retrial/bin/retrial}
        [ ! -f "$OUT/gate/report.md" ] || "$retrial" github comment "$GITHUB_REPOSITORY#$NUMBER" "$OUT/gate/report.md"

    - name: Review
      if: inputs.mode == 'review'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ inputs.pull-request }}
        BINARY: ${{ inputs.binary }}
        MODEL: ${{ inputs.model }}
        BASE_URL: ${{ inputs.base-url }}
        RETRIAL_API_KEY: ${{ inputs.api-key }}
        ARGUMENTS: ${{ inputs.arguments }}
        COMMENT_ID: ${{ github.event.comment.id }}
      run: |
        retrial=${BINARY:-$RUNNER_TEMP/retrial/bin/retrial}
        review=("--model=$MODEL" "--base-url=$BASE_URL")
        while read -r line; do [ -z "$line" ] || review+=("$line"); done <<<"$ARGUMENTS"
        [ -z "$COMMENT_ID" ] || review+=("--comment=$COMMENT_ID")
        # So that git can fetch the head, with no token on the disk. The empty value drops any other.
        credentials=$(printf 'x-access-token:%s' "$GH_TOKEN" | base64 | tr -d '\n')
        export GIT_CONFIG_COUNT=2 GIT_CONFIG_VALUE_0='' GIT_CONFIG_VALUE_1="authorization: basic $credentials"
        export GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraheader" GIT_CONFIG_KEY_1="http.$GITHUB_SERVER_URL/.extraheader"
        "$retrial" github review "$GITHUB_REPOSITORY#$NUMBER" "${review[@]}"

    - name: Status
      id: status
      if: inputs.mode == 'status'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ inputs.pull-request }}
        BINARY: ${{ inputs.binary }}
        ARGUMENTS: ${{ inputs.arguments }}
      # The check carries the answer, so the step fails only on an error.
      run: |
        retrial=${BINARY:-$RUNNER_TEMP/retrial/bin/retrial}
        more=()
        while read -r line; do [ -z "$line" ] || more+=("$line"); done <<<"$ARGUMENTS"
        code=0
        "$retrial" github status "$GITHUB_REPOSITORY#$NUMBER" --check "${more[@]}" || code=$?
        case $code in
          0) status=converged ;;
          1) status='continue' ;;
          3) status=escalate ;;
          4) status=not_reviewed ;;
          *) exit "$code" ;;
        esac
        echo "status=$status" >>"$GITHUB_OUTPUT"
