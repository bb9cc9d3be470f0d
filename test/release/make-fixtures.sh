#!/usr/bin/env bash
# Has an installed release write the files that later versions must still read, and the checksums that they must give.
#
# Usage: test/release/make-fixtures.sh PREFIX
set -euo pipefail
bin=$(realpath "$1")/bin
here=$(dirname "$(readlink -f "$0")")
# Result files record the absolute path of their data.
work=/tmp/hitstream-release
mkdir "$work"
trap 'rm -r "$work"' EXIT
cd "$work"

for job in "$bin"/../share/hitstream/configs/*.toml; do
  job=$(basename "$job" .toml)
  # It reconstructs nothing.
  [[ $job != fwtest ]] || continue
  sum=$("$bin/serial" --config "$job" --transfer --set sum.type=Checksum --csv tables | grep -oP '^Checksum \K\w+')
  echo "$job $sum $(cat tables/{events,hits,tracks,vertices}.csv | sha256sum | cut -c-16)"
  rm -r tables
done >"$here/checksums.txt"

# This seed gives two small events.
"$bin/hitstream" generate --out data --events 2 --pileup 0 --seed 5
outputs() { echo --data data --output "$1.h5" --keep hits,errors --csv "$1" --histogram --set "histograms.file=$1.txt"; }
# shellcheck disable=SC2046
{
  "$bin/serial" $(outputs whole)
  "$bin/serial" $(outputs shard0) --shard 0/2
  "$bin/serial" $(outputs shard1) --shard 1/2
  "$bin/serial" $(outputs dumped) --config quadruplets --set vertices.method=dbscan --dumpConfig >job.toml
}
"$bin/serial" --config job.toml
"$bin/serial" --data data --hits whole/hits.csv --output from-hits.h5 --keep hits
"$bin/serial" --data data --events 1 --output stages.h5 --keep clusters,digis

# An index holds its file's time, of which an archive keeps whole seconds.
zstd data/raw.bin -o raw.zst
touch -d @1000000000 data/raw.bin raw.zst
"$bin/hitstream" index data raw.zst
# The built-in sample has the same conditions.
rm data/{beamspot,cablingMap,cpefast,fedIds,gain}.bin
tar --sort=name --owner=0 --group=0 --numeric-owner --mtime=@1000000000 -c ./* | xz -9e >"$here/fixtures.tar.xz"
