#!/usr/bin/env bash
# Train a recogniser on your own corpus, in any language. Fill in conf/recipe.conf first.
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname "$0")/path.sh"
# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/utils/parse_options.sh"
. steps/functions.sh

if [[ -z ${conf[corpus]} ]]; then
  echo "run.sh: error: name your corpus with --corpus, or in conf/recipe.conf" >&2
  exit 2
fi

. steps/acoustic_stages.sh
. steps/system_stages.sh

if stage 10 "Score, and pack the best system"; then
  # shellcheck disable=SC2119
  report
fi
