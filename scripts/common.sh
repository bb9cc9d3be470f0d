# What the other scripts share: the packages that Hitstream needs, and how they are installed. Source it.
# shellcheck shell=bash disable=SC2034

readonly CLANG_VERSION=19
# From this version on it does not search the system's headers, which took two thirds of its time.
readonly TIDY_VERSION=22
# The names are the same on Debian 12 and Ubuntu 24.04.
readonly BUILD_PACKAGES=(
  g++ cmake ninja-build catch2 dpkg-dev file
  libboost-dev libcli11-dev libfmt-dev libhdf5-dev libhwy-dev libicu-dev libtbb-dev libtomlplusplus-dev
  libzstd-dev nlohmann-json3-dev zlib1g-dev
  libopenmpi-dev openmpi-bin
)
readonly PYTHON_PACKAGES=(ca-certificates python3 python3-dev python3-venv)
readonly LINT_PACKAGES=("clang-format-$CLANG_VERSION" "clang-tidy-$TIDY_VERSION" shellcheck)
readonly FUZZ_PACKAGES=("clang-$CLANG_VERSION" "libclang-rt-$CLANG_VERSION-dev")
readonly DOWNLOAD_PACKAGES=(ca-certificates curl)

# The most that one compiler or clang-tidy process is expected to need.
readonly MEBIBYTES_PER_JOB=1536

ROOT=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
readonly ROOT
readonly VENV=$ROOT/.venv

# The scripts' --no-install sets this to false.
may_install=true

# Whether the environment of environment.yml is active. It then stands in for apt.
in_conda_environment() {
  [[ -x ${CONDA_PREFIX:-/nowhere}/bin/h5cc && -d $CONDA_PREFIX/include/hwy ]]
}

fail() {
  echo "Error: $*"
  exit 1
}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# need_value "$@": fails unless a value follows the flag in $1.
need_value() {
  [[ -n ${2:-} ]] || fail "$1 needs a value"
}

# build_directory PRESET: where CMakePresets.json puts that build.
build_directory() {
  if [[ $1 == release ]]; then echo "$ROOT/build"; else echo "$ROOT/build-$1"; fi
}

check_preset() {
  [[ $1 =~ ^(release|asan|tsan)$ ]] || fail "there is no preset '$1'; choose release, asan or tsan"
}

# The cores that may be used, or fewer if the container's CPU quota pays for no more.
core_count() {
  local cores quota period
  cores=$(nproc)
  read -r quota period 2>/dev/null </sys/fs/cgroup/cpu.max || quota=max
  if [[ $quota != max ]] && ((quota < cores * period)); then cores=$(((quota + period - 1) / period)); fi
  echo "$cores"
}

# One job for each core, unless the free memory of the machine or the container's limit allows fewer.
job_count() {
  if [[ -n ${CMAKE_BUILD_PARALLEL_LEVEL:-} ]]; then
    echo "$CMAKE_BUILD_PARALLEL_LEVEL"
    return
  fi
  local jobs bytes kibibytes limits
  jobs=$(core_count)
  kibibytes=$(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo 2>/dev/null || true)
  limits=$(cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes 2>/dev/null || true)
  for bytes in ${kibibytes:+$((kibibytes * 1024))} $limits; do
    [[ $bytes =~ ^[0-9]+$ ]] || continue
    local fitting=$((bytes / 1024 / 1024 / MEBIBYTES_PER_JOB))
    jobs=$((fitting < jobs ? fitting : jobs))
  done
  echo $((jobs > 1 ? jobs : 1))
}

# install_packages NAME...: installs those that are missing.
install_packages() {
  if ! $may_install || in_conda_environment; then return 0; fi
  local advice="activate the conda environment of environment.yml, or install them another way and pass --no-install (see docs/building.md)"
  command -v apt-get >/dev/null || fail "this machine has no apt-get for the packages $*; $advice"

  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  if [[ $(id -u) != 0 ]]; then
    command -v sudo >/dev/null || fail "without root or sudo these packages stay missing: ${missing[*]}; $advice"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}"
  # One broken third-party source fails the update, yet leaves the distribution's packages usable.
  "${apt[@]}" update || echo "Warning: apt-get update failed; trying the package lists as they are"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" || fail "could not install ${missing[*]}; $advice"
}

# Makes .venv hold what scripts/requirements.txt pins.
install_python_environment() {
  $may_install || return 0
  local requirements=$ROOT/scripts/requirements.txt installed=$VENV/installed-requirements.txt
  if cmp -s "$requirements" "$installed" && "$VENV/bin/python" -c '' 2>/dev/null; then return 0; fi
  install_packages "${PYTHON_PACKAGES[@]}"
  echo "Installing the Python packages of scripts/requirements.txt into $VENV"
  # The distribution's interpreter, because the first on PATH may be too old for the pinned versions.
  local python=/usr/bin/python3
  if in_conda_environment; then python=$CONDA_PREFIX/bin/python; fi
  "$python" -m venv --clear "$VENV"
  "$VENV/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$requirements" ||
    fail "could not install the Python packages of $requirements"
  cp "$requirements" "$installed"
}

# The interpreter of .venv, or else the one on PATH.
python_interpreter() {
  if [[ -x $VENV/bin/python ]]; then echo "$VENV/bin/python"; else echo python3; fi
}
