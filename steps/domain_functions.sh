# shellcheck shell=bash disable=SC2154
# Systems for several domains. Sourced after steps/functions.sh; `main` names the main system,
# whose units, LM and earlier acoustic stages the others share.

# With augment_domains, each training speaker gets one simulated domain. The other sets are copied
# into every domain, so that the domains are scored on the same utterances.
if [[ -n ${conf[augment_domains]} ]]; then
  import_corpus() {
    local name source_dir
    local/import_corpus.py "${conf[corpus]}" "$data/imported"
    steps/augment_data.py "$data/imported/train" "$data/corpus/train"
    for name in "${sets[@]}"; do
      source_dir=$data/imported/$name
      if ((conf[held_out_utterances])); then
        utils/subset_data_dir.py --count "${conf[held_out_utterances]}" "$source_dir" \
          "${source_dir}_part"
        source_dir+=_part
      fi
      steps/augment_data.py --every-domain true --snrs "" --speeds "" "$source_dir" \
        "$data/corpus/$name"
    done
  }
fi

# train_system SYSTEM NAME [OPTION...]: train with SYSTEM's keys, into exp/models/NAME.
train_system() {
  SYLLABA_SYSTEM=$1 steps/train_system.py "${@:3}" "$data/train" "$data/local/dict" "$data/lang" \
    "$exp"/{mono,tri2,tri3} "$exp/models/$2"
}

# recognise_domains SYSTEM NAME: decode each domain with its own model and LM, and tune on dev.
recognise_domains() {
  local units_dir=$data/local/$main lang_dir=$data/lang_$main decode_dir=$exp/decodes/$2
  if ${conf[$1.domain_lms]:-${conf[domain_lms]}}; then
    lang_dir=$data/domain_lms
    SYLLABA_SYSTEM=$main steps/build_domain_lms.py "$lm_text/train" "$corpus/dev" \
      "$units_dir"/{units,lang} "$lang_dir"
  fi
  local -x SYLLABA_SYSTEM=$1
  steps/decode_domains.py --cmd "${conf[decode_cmd]}" "$exp/models/$2" "$units_dir/units/dict" \
    "$lang_dir" "${sets[@]/#/"$data/"}" "$decode_dir"
  steps/tune.py --cmd "${conf[decode_cmd]}" --sets "${sets[*]}" "$decode_dir" "$corpus/dev/text" \
    "${sets[@]/#/"$decode_dir/"}" "$exp/systems/$2"
}
