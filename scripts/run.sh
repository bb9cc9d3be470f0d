#!/usr/bin/env bash
# Installs what is missing, builds Hitstream, and reconstructs the built-in sample: on the GPU if there is one, else on
# the CPU. It validates the results, writes them and a report to build/run, and measures the throughput.
#
# Usage: scripts/run.sh [--no-install] [ARGUMENT_OF_CUDA...]
#   --no-install   install nothing
#
# build/bin/cuda runs twice: once over the input for the results, and then for longer, without writing, for the
# throughput. Flags for the length of a job go to the second run, those for results to the first, and others to both.
# With --config, --set or --hits the expected counts need not hold, so only --validation makes it check them.
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

# Enough for the timed run to take about a second or more.
readonly GPU_EVENTS=20000 CPU_EVENTS_PER_CORE=100
# More threads do not make one GPU faster.
readonly MOST_GPU_THREADS=8

build=$(build_directory release)
cuda=$build/bin/cuda
results=$build/run/results.h5
report=$build/run/report.html

no_install=()
both=()
first=()
second=()
declare -A given
while (($# > 0)); do
  flag=${1%%=*}
  words=("$1")
  if [[ $1 =~ ^--(maxEvents|runForMinutes|warmupEvents|output|keep|csv|writeExpected|data|backend)$ ]]; then
    need_value "$@"
    words+=("$2")
    given[$flag]=$2
  elif [[ $flag == --* ]]; then
    given[$flag]=${1#*=}
  fi
  shift ${#words[@]}
  case $flag in
    -h | --help) usage; exit ;;
    --no-install) may_install=false; no_install=(--no-install) ;;
    --maxEvents | --runForMinutes | --warmupEvents) second+=("${words[@]}") ;;
    --output | --overwrite | --csv | --writeExpected | --histogram | --validation) first+=("${words[@]}") ;;
    --keep) given[kept]=${given[kept]:-}${given[--keep]}, ;;
    *) both+=("${words[@]}") ;;
  esac
done

# absent FLAG...: whether the user gave none of them.
absent() {
  local flag
  for flag in "$@"; do [[ -z ${given[$flag]+set} ]] || return 1; done
}

# Sets on_gpu. cuda itself falls back to the CPU only if there is no driver at all.
choose_backend() {
  local probe
  on_gpu=false
  [[ ${given[--backend]:-} != cpu ]] || return 0
  probe=$("$cuda" --empty --maxEvents 1 2>&1) || true
  if [[ $probe =~ Found\ [1-9] ]]; then
    on_gpu=true
  elif [[ $probe == *"no usable GPU"* ]] && absent --backend --devices; then
    grep "no usable GPU" <<<"$probe" | sed 's/^Error: /Using the CPU, since there is /; s/; --backend.*//'
    both+=(--backend cpu)
  fi
}

add_defaults() {
  local threads events
  threads=$(core_count)
  events=$((CPU_EVENTS_PER_CORE * threads))
  if $on_gpu; then
    threads=$((threads < MOST_GPU_THREADS ? threads : MOST_GPU_THREADS))
    events=$GPU_EVENTS
  fi
  if absent --numberOfThreads --numberOfStreams --config; then
    both+=(--numberOfThreads "$threads" --numberOfStreams $((2 * threads)))
  fi

  if absent --output; then
    first+=(--output "$results")
    if absent --overwrite; then first+=(--overwrite); fi
  else
    results=${given[--output]}
  fi
  first+=(--keep "${given[kept]:-}hits")
  if absent --config --set --hits --validation; then
    if absent --data || [[ -e ${given[--data]}/tracks.bin ]]; then first+=(--validation); fi
  fi

  if absent --transfer; then second+=(--transfer); fi
  if absent --maxEvents --runForMinutes; then
    second+=(--maxEvents "$events")
    if absent --warmupEvents; then second+=(--warmupEvents $((events / 10))); fi
  fi
}

# A whole build that is there stays whole.
scope=(--this-machine)
if grep -qs '^HITSTREAM_THIS_MACHINE:.*=OFF$' "$build/CMakeCache.txt"; then scope=(); fi
"$ROOT/scripts/build.sh" "${scope[@]}" "${no_install[@]}"
choose_backend
add_defaults
mkdir -p "$build/run"
rm -f "$report"

echo "== Reconstructing, for the results"
[[ " ${first[*]} " == *" --validation "* ]] || echo "No expected counts are known for this job, so it is not validated."
"$cuda" "${both[@]}" "${first[@]}" || fail "the reconstruction failed"
echo "== Reconstructing, for the throughput"
"$cuda" "${both[@]}" "${second[@]}" | tee "$build/run/throughput.txt" || fail "the timed run failed"

echo
echo "Throughput: $(sed -n 's/.*, throughput \([^ ]*\) events.*/\1/p' "$build/run/throughput.txt") events/s on the" \
  "$($on_gpu && echo GPU || echo CPU)"
echo "Results:    $results"

# Only the report needs Python, so a failure to install its packages costs nothing else.
echo
echo "== Making the report"
install_python_environment
"$(python_interpreter)" "$ROOT/scripts/report.py" "$(readlink -f -- "$results")" --output "$report" || fail "there is no report"
echo "Report:     $report"
