#!/usr/bin/env bash
# Pronunciation change and model sharing among domains, compared with a baseline.
# Without --corpus or --config, the speech is synthetic Thai. Your own corpus needs utt2domain, or
# augment_domains to simulate domains.
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname "$0")/path.sh"
# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/utils/parse_options.sh"
. steps/functions.sh
. steps/domain_functions.sh

main=${systems[0]}
${conf[studies]} || systems=("$main")
if ${conf[studies]} && [[ $model != "$exp/tri3" ]]; then
  echo "run.sh: error: the compared systems are GMMs; a neural model needs --studies false" >&2
  exit 2
fi
known_rates=
synthetic=${conf[synthetic]}
if [[ -z ${conf[corpus]}${conf[url]} ]]; then
  conf[corpus]=$data/synthetic/speech
  known_rates=$data/synthetic/realised_rates.tsv
  synthetic=true
fi

if stage 0 "Synthesise or download the corpus, unless --corpus names it"; then
  [[ -z $known_rates ]] || local/synthesise_corpus.py sentences.txt "$data/synthetic"
  download
fi

. steps/acoustic_stages.sh

if stage 8 "Build the language model and the graph"; then
  make_units "$main"
  make_graph "$main"
fi

if stage 9 "Decode, and tune on dev"; then
  recognise "$main"
fi

if stage 10 "Train and decode the other systems" && ${conf[studies]}; then
  train_system "$main" "$main"
  for system in "${systems[@]:1}"; do
    train_system "$system" "$system"
    recognise_domains "$system" "$system"
  done
fi

if stage 11 "Sweep the number of pdfs (tree leaves)" && ${conf[studies]}; then
  for system in ${conf[swept_systems]}; do
    for leaves in ${conf[swept_leaves]}; do
      train_system "$system" "${system}_$leaves" --sweep "$leaves"
      recognise_domains "$system" "${system}_$leaves"
      systems+=("${system}_$leaves")
    done
  done
fi

studies=()
if stage 12 "Pick each domain's best on dev, and compare the systems" && ${conf[studies]}; then
  steps/pick_by_domain.py "$exp/systems/best_by_domain" \
    --systems "${systems[@]/#/"$exp/systems/"}" --sets "${sets[@]/#/"$corpus/"}"
  local/study_spontaneous.py --synthetic "$synthetic" --known-rates "$known_rates" \
    --systems "${systems[@]/#/"$exp/systems/"}" --models "${systems[@]/#/"$exp/models/"}" \
    --sets "$data/train" "${sets[@]/#/"$data/"}" --picked "$exp/systems/best_by_domain" \
    "$exp/studies/spontaneous"
  systems+=(best_by_domain)
  studies=(--study "$exp/studies/spontaneous")
fi

if stage 13 "Score"; then
  report --synthetic "$synthetic" "${studies[@]}"
fi
