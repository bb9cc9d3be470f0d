#!/usr/bin/env bash
# Builds the libFuzzer programs of test/fuzz and runs each for a fixed number of inputs. A fault gives exit status 1.
#
# Usage: scripts/fuzz.sh [OPTION...] [FUZZER...]
#   FUZZER         the name of a file in test/fuzz, without .cpp; the default is all
#   --seed N       of the mutations, from 1 (the default)
#   --seconds N    run each for this long instead, and keep its corpus for the next time
#   --no-install   install nothing
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

readonly SECONDS_PER_INPUT=60
seed=1
seconds=
names=()
while (($# > 0)); do
  case $1 in
    --seed) need_value "$@"; seed=$2; shift ;;
    --seconds) need_value "$@"; seconds=$2; shift ;;
    --no-install) may_install=false ;;
    -h | --help) usage; exit ;;
    -*) fail "unknown argument '$1' (see --help)" ;;
    *) [[ -f $ROOT/test/fuzz/$1.cpp ]] || fail "there is no fuzzer '$1' in test/fuzz"; names+=("$1") ;;
  esac
  shift
done
for number in "$seed" "${seconds:-1}"; do
  [[ $number =~ ^[1-9][0-9]{0,8}$ ]] || fail "'$number' is not a whole number from 1 to 999999999"
done

install_packages "${BUILD_PACKAGES[@]}" "${FUZZ_PACKAGES[@]}"
cd "$ROOT"
build=$(build_directory release)
cmake --preset release >/dev/null
((${#names[@]} > 0)) || mapfile -t names < <(cut -d' ' -f1 "$build/fuzz/runs.txt")
cmake --build "$build" --parallel "$(job_count)" --target "${names[@]/#/fuzzer_}"

# run_fuzzer NAME: prints its last line, or, after a fault, the report and where the input is.
run_fuzzer() {
  local program=$build/fuzz/$1 folders=("$build/fuzz/$1.corpus") length=("-max_total_time=$seconds")
  if [[ -z $seconds ]]; then
    folders=("$build/fuzz/$1.short")
    length=("-runs=$(sed -n "s/^$1 //p" "$build/fuzz/runs.txt")")
    rm -rf "${folders[0]}"
  fi
  mkdir -p "${folders[0]}"
  if [[ -d test/fuzz/seeds/$1 ]]; then folders+=("test/fuzz/seeds/$1"); fi
  if "$program" "${length[@]}" -seed="$seed" -timeout=$SECONDS_PER_INPUT -len_control=0 -max_len=512 -print_funcs=0 \
    -reload=0 -artifact_prefix="$program." "${folders[@]}" >"$program.log" 2>&1; then
    echo "$1: $(grep -E '^#[0-9]+\s+DONE' "$program.log")"
  else
    grep -vE '^#[0-9]' "$program.log"
    echo "To repeat the fault, give that input to $program"
    return 1
  fi
}

# Each prints in one piece.
export -f run_fuzzer
export build seconds seed SECONDS_PER_INPUT
# shellcheck disable=SC2016
printf '%s\n' "${names[@]}" | xargs -n 1 -P "$(job_count)" \
  bash -c 'said=$(run_fuzzer "$1"); status=$?; echo "$said"; exit $status' - || fail "a fuzzer found a fault"
echo "No fault found, in $SECONDS s"
