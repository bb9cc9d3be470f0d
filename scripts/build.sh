#!/usr/bin/env bash
# Installs the packages that are missing and builds Hitstream.
#
# Usage: scripts/build.sh [OPTION...] [-- CMAKE_ARGUMENT...]
#   --preset NAME  release (into build/, the default), asan (build-asan/) or tsan (build-tsan/)
#   --this-machine leave out the tests, and the code for GPUs and CPUs that are not here
#   --werror       treat warnings as errors
#   --no-install   install nothing; CMAKE_PREFIX_PATH says where else to look for the libraries
#
# CMAKE_BUILD_PARALLEL_LEVEL sets the number of jobs. The default is one for each core, as far as memory allows.
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

preset=release
werror=OFF
this_machine=OFF
while (($# > 0)); do
  case $1 in
    --preset) need_value "$@"; preset=$2; shift ;;
    --preset=*) preset=${1#*=} ;;
    --this-machine) this_machine=ON ;;
    --werror) werror=ON ;;
    --no-install) may_install=false ;;
    -h | --help) usage; exit ;;
    --) shift; break ;;
    *) fail "unknown argument '$1' (see --help)" ;;
  esac
  shift
done
check_preset "$preset"
build=$(build_directory "$preset")

install_packages "${BUILD_PACKAGES[@]}"
for tool in cmake ninja; do
  command -v $tool >/dev/null || fail "$tool is not on PATH (see docs/building.md)"
done

# Otherwise CMake may take a library of the system, which conda's compiler cannot link.
if in_conda_environment; then export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$CONDA_PREFIX; fi
cmake -S "$ROOT" --preset "$preset" -DHITSTREAM_WERROR=$werror -DHITSTREAM_THIS_MACHINE=$this_machine "$@"
cmake --build "$build" --parallel "$(job_count)"
echo "The programs are in $build/bin"

if grep -q '^HITSTREAM_NVCC:.*NOTFOUND$' "$build/CMakeCache.txt" &&
  grep -q 'HITSTREAM_WITH_CUDA=0' "$build/compile_commands.json"; then
  cat <<'END'
No nvcc was found, so this build has the CPU backend alone. For the GPU backend, install the CUDA Toolkit (12 or
later) from https://developer.nvidia.com/cuda-downloads and run this script again. It looks for nvcc on PATH, under
$CUDA_HOME and in /usr/local/cuda.
END
fi
