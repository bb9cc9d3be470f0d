#!/usr/bin/env bash
# Installs what is missing, builds Hitstream and runs its tests.
#
# Usage: scripts/test.sh [OPTION...] [-- CTEST_ARGUMENT...]
#   --preset NAME  release (the default), asan or tsan; repeat it to test several builds in turn
#   --werror       treat warnings as errors
#   --lint         run scripts/lint.sh as well
#   --fuzz         run scripts/fuzz.sh as well
#   --no-install   install nothing; the tests written in Python are skipped if there is no pytest
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

presets=()
werror=()
no_install=()
lint=false
fuzz=false
while (($# > 0)); do
  case $1 in
    --preset) need_value "$@"; presets+=("$2"); shift ;;
    --preset=*) presets+=("${1#*=}") ;;
    --werror) werror=(--werror) ;;
    --lint) lint=true ;;
    --fuzz) fuzz=true ;;
    --no-install) may_install=false; no_install=(--no-install) ;;
    -h | --help) usage; exit ;;
    --) shift; break ;;
    *) fail "unknown argument '$1' (see --help)" ;;
  esac
  shift
done
((${#presets[@]} > 0)) || presets=(release)
for preset in "${presets[@]}"; do check_preset "$preset"; done

# Every step runs, so that one failure does not hide the results of the others.
failed=()
install_python_environment
cd "$ROOT"
logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT
for preset in "${presets[@]}"; do
  echo "== Building and testing $preset (at $SECONDS s)"
  if ! scripts/build.sh --preset "$preset" "${werror[@]}" "${no_install[@]}"; then
    failed+=("build of $preset")
  elif ! ctest --preset "$preset" --parallel "$(job_count)" --no-tests=error "$@" | tee "$logs/$preset"; then
    failed+=("$preset")
  fi
done
if $fuzz; then
  echo "== Fuzzing (at $SECONDS s)"
  scripts/fuzz.sh "${no_install[@]}" || failed+=(fuzz)
fi
if $lint; then
  echo "== Linting (at $SECONDS s)"
  scripts/lint.sh --build "$(build_directory "${presets[0]}")" "${no_install[@]}" || failed+=(lint)
fi
((${#failed[@]} > 0)) || exit 0
# The end of a long log is to name the tests that failed, and why.
cd "$logs"
grep -arE '^E   |: FAILED:' | cut -c 1-250 | tail -n 30 || true
grep -arE '^(FAILED|ERROR) |\*\*\*(Failed|Timeout|Exception)' | cut -c 1-250 || true
fail "these failed: ${failed[*]}"
