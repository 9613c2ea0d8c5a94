# shellcheck shell=bash disable=SC2154
# Stages 8 and 9: a recogniser for each of `systems`. Sourced after steps/acoustic_stages.sh.

if stage 8 "Build language models and graphs"; then
  for system in "${systems[@]}"; do
    make_units "$system"
    make_graph "$system"
  done
fi

if stage 9 "Decode, and tune on dev"; then
  for system in "${systems[@]}"; do recognise "$system"; done
fi
