# shellcheck shell=bash
# Runs steps in turn or side by side. The script that sources this has `set -e`.

logs=$(mktemp -d)
declare -A running=()

step() {
  printf '\n==> [%dm%02ds] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*"
  "$@"
}

# Runs a function in the background, and keeps its output for `finish`.
start() {
  # With job control it gets a process group to be stopped by, and does not ignore SIGINT.
  set -m
  "$1" </dev/null >"$logs/$1" 2>&1 &
  set +m
  running[$1]=$!
}

# Waits for a function that was started, shows its output, and fails if it did.
finish() {
  local status=0
  wait "${running[$1]}" || status=$?
  unset "running[$1]"
  cat "$logs/$1"
  [ "$status" = 0 ] || echo "$1 failed with status $status" >&2
  return "$status"
}

stop_the_rest() {
  local status=$?
  for name in "${!running[@]}"; do
    kill -- "-${running[$name]}" 2>/dev/null || true
    echo "$name was not waited for" >&2
    [ "$status" != 0 ] || status=1
  done
  rm -rf "$logs"
  exit "$status"
}
trap stop_the_rest EXIT
