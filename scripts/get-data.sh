#!/usr/bin/env bash
# Fetches the standard data set of pixeltrack-standalone, or unpacks a local copy, and checks its MD5 sums.
# The Patatrack team made it from CMS Open Data record 12303.
#
# Usage: scripts/get-data.sh [OPTION...]
#   --archive FILE  unpack this tar archive instead of downloading one
#   --out DIR       where the files go (default: data/standard in the project)
#   --sums FILE     the files to expect, as md5sum prints them (default: scripts/standard-data.md5)
#   --no-install    do not install curl if it is missing
#
# DIR gets no file unless all are right. If it already holds them, nothing is fetched.
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

readonly URL=https://mkortela.web.cern.ch/mkortela/patatrack/standalone/data_v2.tar.gz

archive=
out=$ROOT/data/standard
sums=$ROOT/scripts/standard-data.md5
while (($# > 0)); do
  case $1 in
    --archive) need_value "$@"; archive=$2; shift ;;
    --out) need_value "$@"; out=$2; shift ;;
    --sums) need_value "$@"; sums=$2; shift ;;
    --no-install) may_install=false ;;
    -h | --help) usage; exit ;;
    *) fail "unknown argument '$1' (see --help)" ;;
  esac
  shift
done
[[ -z $archive || -f $archive ]] || fail "there is no archive $archive"
[[ -f $sums ]] || fail "there is no list of sums $sums"
out=$(realpath -m -- "$out")

declare -A expected=()
while read -r sum name || [[ -n $sum ]]; do
  [[ $sum =~ ^[0-9a-f]{32}$ && $name =~ ^[[:alnum:]_][[:alnum:]_.-]*$ ]] ||
    fail "$sums: '$sum $name' is not an MD5 sum and a file name"
  expected[$name]=$sum
done <"$sums"
((${#expected[@]} > 0)) || fail "$sums is empty"

# faults_in DIR: a line for each expected file that is missing or wrong.
faults_in() {
  local name sum
  for name in "${!expected[@]}"; do
    if [[ ! -f $1/$name ]]; then
      echo "  $name is missing"
    elif sum=$(md5sum <"$1/$name" | cut -d' ' -f1); [[ $sum != "${expected[$name]}" ]]; then
      echo "  $name has the MD5 sum $sum, not ${expected[$name]}"
    fi
  done | sort
}

faults=$(faults_in "$out")
if [[ -z $faults ]]; then
  echo "$out already holds the data set"
  exit
fi
for name in "${!expected[@]}"; do
  if [[ -e $out/$name && $faults == *"  $name "* ]]; then
    fail "$out holds other data; remove it or choose another --out:"$'\n'"$faults"
  fi
done

# On the file system of the result, so that the files are moved rather than copied.
mkdir -p "$out" || fail "cannot make the directory $out"
work=$(mktemp -d "$out/.unpacking-XXXXXX") || fail "cannot write in $out"
trap 'rm -rf "$work"; rmdir --ignore-fail-on-non-empty "$out"' EXIT

origin=${archive:-$URL}
if [[ -z $archive ]]; then
  command -v curl >/dev/null || install_packages "${DOWNLOAD_PACKAGES[@]}"
  archive=$work/download
  echo "Downloading $URL"
  curl --fail --location --retry 3 --progress-bar --output "$archive" "$URL" ||
    fail "cannot download $URL; fetch it another way and pass it with --archive"
fi

mkdir "$work/archive" "$work/files"
tar --extract --force-local --no-same-owner --file "$archive" --directory "$work/archive" ||
  fail "cannot unpack $origin: it is damaged or not a tar archive, or the disk is full"
# The files may lie at any depth in the archive.
for name in "${!expected[@]}"; do
  mapfile -d '' found < <(find "$work/archive" -type f -name "$name" -print0)
  ((${#found[@]} <= 1)) || fail "$origin holds more than one $name"
  ((${#found[@]} == 0)) || mv "${found[0]}" "$work/files/"
done
faults=$(faults_in "$work/files")
[[ -z $faults ]] || fail "$origin is not the expected data set:"$'\n'"$faults"

mv "$work"/files/* "$out/"
echo "All ${#expected[@]} MD5 sums are right. Use the data with --data $out"
