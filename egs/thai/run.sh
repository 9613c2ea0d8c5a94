#!/usr/bin/env bash
# Thai speech recognition with an open vocabulary: frequent words stay whole, and the rest become
# pseudo-morphemes (PMs), after Thangthai et al. (Interspeech 2013).
# With --text and no --corpus, only the stages that need no audio run: 1 and 10.
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname "$0")/path.sh"
# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/utils/parse_options.sh"
. steps/functions.sh

studies=() baseline_systems=()
if ${conf[studies]}; then read -ra baseline_systems <<<"${conf[rivals]}"; fi
for system in "${baseline_systems[@]}"; do
  [[ " ${systems[*]} " == *" $system "* ]] || systems+=("$system")
done

compare_lexicons() {
  local test_text=${conf[test_text]:+$data/test_text}
  [[ -z $test_text ]] || steps/prepare_text.py --resegment false "${conf[test_text]}" \
    "$test_text"
  local/study_thai_text.py --systems "${conf[systems]}" --rivals "${baseline_systems[*]}" \
    --test-text "$test_text" "$text" "$exp/studies/text"
  ${conf[dry_run]} || ln -sf studies/text/lm_results.tsv "$exp/lm_results.tsv"
}

if [[ -z ${conf[corpus]} ]]; then
  if [[ -z $text ]]; then
    echo "run.sh: error: give --corpus, --text or both; see docs/thai-recipe.md" >&2
    exit 2
  fi
  echo "There is no --corpus, so only the text stages run." >&2
  if stage 1 "Import the text"; then steps/prepare_text.py "${conf[text]}" "$text"; fi
  if stage 10 "Compare the lexicons on text"; then
    compare_lexicons
    ${conf[dry_run]} || cut -f 1-7 "$exp/lm_results.tsv"
  fi
  exit
fi

sentences=
if ${conf[synthetic]} && [[ -f ${conf[corpus]} ]]; then
  sentences=${conf[corpus]} conf[corpus]=$data/synthetic/speech
fi

if stage 0 "With conf/synthetic.conf, synthesise the sentences that --corpus names"; then
  [[ -z $sentences ]] || local/synthesise_corpus.py "$sentences" "$data/synthetic"
fi

. steps/acoustic_stages.sh
. steps/system_stages.sh

if stage 10 "Study: OOV and perplexity on text" && ${conf[studies]} && [[ -n $text ]]; then
  compare_lexicons
  studies+=(--study "$exp/studies/text")
fi

if stage 11 "Study: recognition of OOV words and of the others" && ${conf[studies]}; then
  [[ " ${systems[*]} " == *" B3 "* ]] || make_units B3
  local/study_thai_speech.py --systems "${systems[@]/#/"$exp/systems/"}" \
    --sets "${sets[@]/#/"$corpus/"}" --vocabulary "$data/local/B3/units/vocabulary.txt" \
    "$exp/studies/speech"
  studies+=(--study "$exp/studies/speech")
fi

if stage 12 "Score"; then
  report "${studies[@]}"
fi
