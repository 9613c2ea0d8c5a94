#!/usr/bin/env bash
# Train and score a small recogniser on synthetic speech. It needs no data.
# The language is Korean, unless --config names conf/th.conf or conf/zh.conf.
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname "$0")/path.sh"
# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/utils/parse_options.sh"
. steps/functions.sh

if [[ -n ${conf[corpus]}${conf[text]} ]]; then
  echo "run.sh: error: the demo takes no --corpus or --text; use the recipe generic" >&2
  exit 2
fi
conf[corpus]=$data/synthetic/speech
conf[text]=$data/synthetic/text
text=$data/text

if stage 0 "Synthesise a corpus"; then
  local/synthesise_corpus.py "sentences/${conf[lang]}.txt" "$data/synthetic"
fi

. steps/acoustic_stages.sh
. steps/system_stages.sh

if stage 10 "Score"; then
  # shellcheck disable=SC2119
  report
fi
