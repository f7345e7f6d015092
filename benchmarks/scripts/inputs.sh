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
  codex-*) synth codex "$count" && mv "$draft"/synth/* "$draft/input" ;;
  findings-*.csv) synth findings-csv $((count / 2)) && head -n $((count + 1)) "$draft"/synth/* >"$draft/input" ;;
  open-loop | sealed-loop) repository "${name%-loop}" >/dev/null ;;
  git-*.sh) needs open-loop && seq "$count" | sed 's/.*/git -C open-loop rev-parse HEAD/' >"$draft/input" ;;
  *) echo "there is no input named $name" >&2 && exit 2 ;;
esac
mv "$draft/input" "$name"
