#!/usr/bin/env bash
# Runs the tests, building the toolchain first if need be. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
. ./path.sh
exec python3 -m pytest "$@"
