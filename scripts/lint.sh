#!/usr/bin/env bash
# Checks layers, formatting, static analysis and types. Every check runs; any finding gives exit status 1.
#
# Usage: scripts/lint.sh [OPTION...] [PATH...]
#   PATH         files or directories to check; the default is the whole project
#   --fix        first format the files, and apply ruff's safe fixes
#   --no-tidy    leave out clang-tidy, which takes nearly all of the time
#   --build DIR  the configured build that gives clang-tidy its compiler flags (default: build/)
#   --no-install install nothing
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

paths=()
fix=false
tidy=true
build=$(build_directory release)
while (($# > 0)); do
  case $1 in
    --fix) fix=true ;;
    --no-tidy) tidy=false ;;
    --build) need_value "$@"; build=$(realpath -m "$2"); shift ;;
    --no-install) may_install=false ;;
    -h | --help) usage; exit ;;
    -*) fail "unknown argument '$1' (see --help)" ;;
    *) [[ -e $1 ]] || fail "there is no $1"; paths+=("$(realpath "$1")") ;;
  esac
  shift
done
((${#paths[@]} > 0)) || paths=("$ROOT")

install_packages "${LINT_PACKAGES[@]}"
install_python_environment
python=$(python_interpreter)
cd "$ROOT"

# files_matching REGEX: the project's files among the chosen paths, largest first so that parallel jobs end together.
files_matching() {
  find "${paths[@]}" \( -path "$ROOT/build" -o -path "$ROOT/build-*" -o -path "$VENV" -o -name .git \) -prune -o \
    -type f -regextype posix-extended -regex "$1" -printf '%s %p\n' | sort -rn | cut -d' ' -f2-
}
mapfile -t cxx_files < <(files_matching '.*\.(h|cpp|inc|cu|cuh)')
# test/release compiles only against an installed copy.
mapfile -t host_sources < <(files_matching '.*\.cpp' | grep -vF "$ROOT/test/release/")
mapfile -t python_files < <(files_matching '.*\.py')
mapfile -t shell_files < <(files_matching '.*(\.sh|/\.ci/run)')

# Headers are checked through the sources that include them, and the sources of a unity build through its files.
run_clang_tidy() {
  if [[ ! -f $build/compile_commands.json ]]; then
    echo "There is no $build/compile_commands.json; run scripts/build.sh first"
    return 1
  fi
  local source unit built=() status=0
  for source in "$@"; do
    if grep -qF "\"$source\"" "$build/compile_commands.json"; then
      built+=("$source")
    elif unit=$(grep -rlF --include='unity_*.cxx' "\"$source\"" "$build"); then
      built+=("${unit%%$'\n'*}")
    elif [[ $source == */cuda/* ]]; then
      echo "Not checked, because $build has no CUDA backend: $source"
    else
      echo "$source is not part of the build in $build"
      status=1
    fi
  done
  # Each job prints in one piece, and only if it found something.
  # shellcheck disable=SC2016
  printf '%s\n' "${built[@]}" | awk 'NF && !seen[$0]++' | xargs -r -d '\n' -n 1 -P "$(job_count)" \
    bash -c 'found=$("$@" 2>&1) || { echo "$found"; exit 1; }' - \
    "clang-tidy-$TIDY_VERSION" -p "$build" --quiet --extra-arg=-Wno-error || status=1
  return $status
}

failed=()
# check NAME COMMAND...
check() {
  echo "-- $1"
  "${@:2}" || failed+=("$1")
}

check layers "$python" scripts/check_layers.py
if ((${#cxx_files[@]} > 0)); then
  if $fix; then "clang-format-$CLANG_VERSION" -i "${cxx_files[@]}"; fi
  check clang-format "clang-format-$CLANG_VERSION" --dry-run --Werror "${cxx_files[@]}"
fi
if ((${#python_files[@]} > 0)); then
  if $fix; then
    "$python" -m ruff check --quiet --fix-only "${python_files[@]}"
    "$python" -m ruff format --quiet "${python_files[@]}"
  fi
  check ruff "$python" -m ruff check --quiet "${python_files[@]}"
  check ruff-format "$python" -m ruff format --quiet --diff "${python_files[@]}"
  check mypy "$python" -m mypy
fi
if ((${#shell_files[@]} > 0)); then
  check shellcheck shellcheck --external-sources --source-path=scripts "${shell_files[@]}"
fi
if $tidy && ((${#host_sources[@]} > 0)); then
  check clang-tidy run_clang_tidy "${host_sources[@]}"
fi

((${#failed[@]} == 0)) || fail "lint findings from: ${failed[*]}"
echo "Lint passed in $SECONDS s"
