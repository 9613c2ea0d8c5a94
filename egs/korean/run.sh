#!/usr/bin/env bash
# Korean speech recognition: sub-word units, written syllables (eumjeol), and phonemic syllables
# that a noisy channel converts to orthography, after Sakti et al. (Interspeech 2010).
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname "$0")/path.sh"
# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/utils/parse_options.sh"
. steps/functions.sh

# `channel` decodes the best path of the system `phonemic`, and any `channel_NAME` its lattices.
graph_systems=() channel_systems=() studies=()
for system in "${systems[@]}"; do
  if [[ $system == channel || $system == channel_* ]]; then
    channel_systems+=("$system")
    system=phonemic
  fi
  [[ " ${graph_systems[*]} " == *" $system "* ]] || graph_systems+=("$system")
done
pairs=$data/local/sound_pairs
channel=$exp/channel

if stage 0 "Download the corpus, unless --corpus names it"; then
  download
fi

. steps/acoustic_stages.sh

if stage 8 "Build language models and graphs"; then
  for system in "${graph_systems[@]}"; do
    if [[ $system == phonemic ]]; then
      # An ARPA model that was given for all systems is orthographic, not phonemic.
      lm_options=(--arpa "${conf[phonemic.lm_arpa]:-}")
      prepare_lm_text
      local/make_sound_pairs.py --text "$lm_text/sources" "$lm_text/train/text" \
        "$corpus/dev/text" "$pairs"
      SYLLABA_SYSTEM=phonemic steps/prepare_units.py "${lm_options[@]}" --text "$pairs/sound" \
        "$pairs"/{train,dev}.txt "$data/local/dict" "$data/local/phonemic/units"
      make_graph phonemic phonemic "${lm_options[@]}"
    else
      make_units "$system"
      make_graph "$system"
    fi
  done
fi

if stage 9 "Decode, and tune on dev"; then
  for system in "${graph_systems[@]}"; do recognise "$system"; done
fi

if stage 10 "Train the noisy channel, and decode the phonemic syllables with it"; then
  if ((${#channel_systems[@]})); then
    steps/train_channel.py --encoding utf-8 --dev "$pairs"/dev_{sound,spelling}.txt \
      "$pairs"/{sound,spelling} "$channel"
  fi
  for system in "${channel_systems[@]}"; do
    channel_options=(--channel "$channel")
    [[ $system != channel ]] || channel_options+=(--best-path "$exp/systems/phonemic")
    on_lattices steps/tune_channel.py phonemic "$system" "${channel_options[@]}"
  done
fi

if stage 11 "Studies: coverage, and the channel on correct input" && ${conf[studies]}; then
  local/study_coverage.py --text "$text" "$corpus/train" "${sets[@]/#/"$corpus/"}" \
    "$exp/studies/coverage"
  studies+=(--study "$exp/studies/coverage")
  if ((${#channel_systems[@]})); then
    local/study_channel.py "$channel" "${sets[@]/#/"$corpus/"}" "$exp/studies/channel"
    studies+=(--study "$exp/studies/channel")
  fi
fi

if stage 12 "Study: a tree of minimum description length, at four sizes" && ${conf[studies]}; then
  system=${graph_systems[0]} model_dirs=()
  for size in 5 10 15 20; do
    model_dirs+=("$exp/mdl_$size")
    steps/train_sat.py --leaves 0 --gaussians-per-state "$size" \
      "$data/train" "$data/lang" "$exp/tri3" "${model_dirs[-1]}"
  done
  graph=${model_dirs[0]}/graph_$system
  SYLLABA_SYSTEM=$system utils/make_graph.py "$data/lang_$system" "${model_dirs[0]}" "$graph"
  SYLLABA_SYSTEM=$system local/study_sizes.py --cmd "${conf[decode_cmd]}" "$model" \
    "$model/decode_${system}_dev" "$exp/systems/$system" "$data/lang_$system" "$graph" \
    "$data/dev" "${model_dirs[@]}" "$exp/studies/sizes"
  studies+=(--study "$exp/studies/sizes")
fi

if stage 13 "Score"; then
  report "${studies[@]}"
fi
