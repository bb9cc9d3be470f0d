#!/usr/bin/env bash
# Runs pytest for CTest. Without pytest it exits with the status that CTest reports as skipped.
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$0")/../../scripts/common.sh"

python=$(python_interpreter)
if ! "$python" -c 'import pytest' 2>/dev/null; then
  echo "skipped: there is no pytest; scripts/test.sh installs it"
  exit 77
fi
exec "$python" -m pytest "$@"
