#!/usr/bin/env bash
# Writes one synthetic input into the current folder. Usage: inputs.sh RETRIAL NAME
set -euo pipefail
retrial=$1 name=$2
scripts=$(dirname "$0")
[ -e "$name" ] && exit
echo "writing $name" >&2

needs() { "$0" "$retrial" "$1"; }
artifact() { python3 "$scripts/make_artifact.py" "$1" 1 "$draft/input" "${@:2}"; }
synth() { "$retrial" corpus synth --formats "$1" --cases "$2" --output "$draft/synth"; }
pack() { "$retrial" corpus pack "$1" --output "$draft/input" >/dev/null; }

# The table of findings, with this cell as the title of each.
with_title() { needs "findings-$count.csv" && sed "1s/$/,title/; 2,\$s/$/,$1/" "findings-$count.csv" >"$draft/input"; }

# Copies of one recording of 0.1.0, each of its own pull request. As in the original, a line is a zstd frame.
recordings() (
  fixture=$scripts/../../cli/tests/fixtures/0.1.0/recordings/blocker-and-nit.jsonl.zst
  zstd -dc "$fixture" >"$draft/lines"
  tail -n +2 "$draft/lines" | while IFS= read -r line; do frame "$line"; done >"$draft/events"
  header=$(head -n 1 "$draft/lines")
  mkdir "$draft/input"
  for number in $(seq "$count"); do
    names="\"case\":\"pr-$number\",\"pull_request\":\"acme/shop#$number\""
    frame "${header%%\"case\"*}$names,\"base\"${header#*,\"base\"}" |
      cat - "$draft/events" >"$draft/input/pr-$number.jsonl.zst"
  done
)
frame() { zstd --no-check --stream-size="$(wc -c <<<"$1" | tr -d ' ')" <<<"$1"; }

# A repository whose branch has a loop with one blocking round, or with an attestation.
repository() (
  git init -q -b main "$draft/input" && cd "$draft/input"
  git config user.name Benchmark && git config user.email benchmark@example.com
  git config commit.gpgSign false
  commit() { git add --all && git commit -qm Change; }
  review() {
    printf '{"findings": [%s], "overall_correctness": "patch is %s",
      "overall_explanation": "Synthetic.", "overall_confidence_score": 0.9}' "$1" "$2" >.git/review.json
    "$retrial" loop submit --actor benchmark --findings .git/review.json
  }
  "$retrial" loop init
  for file in {1..20}; do seq 100 >"$file.txt"; done
  commit && git update-ref refs/remotes/origin/main HEAD && git checkout -qb change
  seq 101 >1.txt && commit
  review '{"title": "Synthetic", "body": "Synthetic.", "confidence_score": 0.8, "priority": 1, "code_location":
    {"absolute_file_path": "1.txt", "side": "RIGHT", "line_range": {"start": 101, "end": 101}}}' incorrect
  seq 102 >1.txt && commit
  if [ "$1" = sealed ]; then
    review '' correct && "$retrial" loop seal && commit
  fi
  cp -R .git/boatstack-review .git/saved-store
  # Git reads a file again on every run if it is as new as the index.
  sleep 1.1 && git status
)

draft=$(mktemp -d "$PWD/draft.XXXXXX")
trap 'rm -rf "$draft"' EXIT
count=${name//[^0-9]/}
case $name in
  artifact-*.json) artifact "$count" ;;
  compact-*.json) artifact "$count" --compact ;;
  artifact-*.pack) needs "artifact-$count.json" && pack "artifact-$count.json" ;;
  tenfold-*.pack)
    needs "artifact-$count.pack"
    for copy in {0..9}; do
      "$retrial" corpus unpack "artifact-$count.pack" | sed "s/service-pr-/copy$copy-pr-/"
    done >"$draft/cases.jsonl"
    pack "$draft/cases.jsonl"
    ;;
  transcripts-*.json) synth transcripts "$count" && mv "$draft"/synth/* "$draft/input" ;;
  loops-*.json) synth rounds "$count" && mv "$draft"/synth/* "$draft/input" ;;
  verdicts-*.json)
    needs "loops-$count.json"
    sed -E 's/"priorities":\[0,0,[0-9,]*\]/"verdict":"patch is correct"/g
      s/"priorities":\[[0-9,]*\]/"verdict":"patch is incorrect"/g' "loops-$count.json" >"$draft/input"
    ;;
  recordings-*) recordings ;;
  titled-*.csv) with_title 'The total is wrong; so is the tax' ;;
  quoted-*.csv) with_title '"The total is wrong, so is the tax"' ;;
  codex-*) synth codex "$count" && mv "$draft"/synth/* "$draft/input" ;;
  findings-*.csv) synth findings-csv $((count / 2)) && head -n $((count + 1)) "$draft"/synth/* >"$draft/input" ;;
  open-loop | sealed-loop) repository "${name%-loop}" >/dev/null ;;
  git-*.sh) needs open-loop && seq "$count" | sed 's/.*/git -C open-loop rev-parse HEAD/' >"$draft/input" ;;
  *) echo "there is no input named $name" >&2 && exit 2 ;;
esac
mv "$draft/input" "$name"
