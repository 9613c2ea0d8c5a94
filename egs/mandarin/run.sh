#!/usr/bin/env bash
# Mandarin speech recognition, and the studies of a paper on language models for Call Home Mandarin.
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname "$0")/path.sh"
# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/utils/parse_options.sh"
. steps/functions.sh

if stage 0 "Download the corpus, unless --corpus names it"; then
  download
fi

. steps/acoustic_stages.sh
. steps/system_stages.sh

# The studies use the main system's acoustic model, and add nothing but sections to the report.
studies=()
test_set=${sets[1]:-dev}

if stage 10 "Study: units, smoothing, ranks and interpolation, on text" && ${conf[studies]}; then
  local/study_mandarin_text.py --text "$lm_text/sources" "$lm_text/train/text" \
    "$corpus/$test_set/text" "$exp/studies/text"
  studies+=(--study "$exp/studies/text")
fi

if stage 11 "Study: recognition with each of the paper's LMs" && ${conf[studies]}; then
  local/study_mandarin_recognition.py --cmd "${conf[decode_cmd]}" --text "$lm_text/sources" \
    --dev-transforms "$model/decode_${systems[0]}_dev" \
    --test-transforms "$model/decode_${systems[0]}_$test_set" \
    "$data/local/dict" "$model" "$lm_text/train/text" \
    "$data"/{dev,"$test_set"}"$features_suffix" "$exp/studies/recognition"
  studies+=(--study "$exp/studies/recognition")
fi

if stage 12 "Score"; then
  report "${studies[@]}"
fi
