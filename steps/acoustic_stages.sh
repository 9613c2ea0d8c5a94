# shellcheck shell=bash disable=SC2154
# Stages 1 to 7 of every recipe: from a corpus to an acoustic model. Sourced after steps/functions.sh.

if stage 1 "Check the input; import the corpus and the text"; then
  steps/check_inputs.py --text "${conf[text]}" "${conf[corpus]}" "$data/checked"
  import_corpus
  save_run_state
  [[ -z ${conf[encoder]} ]] || steps/prepare_encoder.py "$exp/encoder"
  [[ -z $text ]] || steps/prepare_text.py "${conf[text]}" "$text"
fi

if stage 2 "Make the lexicon for training"; then
  steps/prepare_dict.py "$data/corpus/train/text" "$data/local/dict"
  utils/prepare_lang.py "$data/local/dict" "$data/lang"
fi

if stage 3 "Compute features"; then
  train_dir=$data/corpus/train
  if [[ -n ${conf[augment_snrs]}${conf[augment_speeds]} ]]; then
    steps/augment_data.py --domains "" "$train_dir" "$data/augmented"
    train_dir=$data/augmented
  fi
  feature_options=()
  if ! ${conf[_has_sample_rate]} && [[ -f $data/checked/sample_rate ]]; then
    feature_options=(--sample-rate "$(<"$data/checked/sample_rate")")
  fi
  steps/make_features.py "${feature_options[@]}" "$train_dir" "$data/train"
  for name in "${sets[@]}"; do
    steps/make_features.py "${feature_options[@]}" "$data/corpus/$name" "$data/$name"
  done
fi

if stage 4 "Train monophones"; then
  steps/train_mono.py "$data/train" "$data/lang" "$exp/mono"
fi

if stage 5 "Train triphones"; then
  steps/train_deltas.py "$data/train" "$data/lang" "$exp/mono" "$exp/tri1"
fi

if stage 6 "Train triphones with LDA and MLLT"; then
  steps/train_lda_mllt.py "$data/train" "$data/lang" "$exp/tri1" "$exp/tri2"
fi

if stage 7 "Train triphones with speaker adaptation (SAT), and any neural model"; then
  steps/train_sat.py "$data/train" "$data/lang" "$exp/tri2" "$exp/tri3"
  if [[ -n ${conf[encoder]} ]]; then
    steps/make_encoder_features.py --for-training "$exp/encoder" "$data"/train{,_encoder}
    for name in "${sets[@]}"; do
      steps/make_encoder_features.py "$exp/encoder" "$data/$name"{,_encoder}
    done
    steps/train_encoder_model.py "$exp/encoder" "$data/train_encoder" "$exp/tri3" "$model"
  elif ((conf[network_epochs])); then
    steps/train_network.py "$data/train" "$data/lang" "$exp/tri3" "$model"
  fi
fi
