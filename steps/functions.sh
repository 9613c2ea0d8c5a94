# shellcheck shell=bash disable=SC2154
# The functions that recipes share; see docs/recipes.md. Sourced after utils/parse_options.sh,
# which sets `conf`. src/syllaba/recipe/workdir.py describes the same layout for Python.

data=${conf[workdir]}/data
exp=${conf[workdir]}/exp
read -ra systems <<<"${conf[systems]}"
read -ra sets <<<"${conf[_sets]}"

# The functions' inputs. Override one for a single call as in `model=DIR recognise NAME`.
model=${conf[_model_dir]}
# $data/SET$features_suffix holds the features that $model reads.
features_suffix=${conf[encoder]:+_encoder}
corpus=$data/corpus
text=${conf[text]:+$data/text}
lm_text=$data/lm_text

# Write the data dirs $corpus/SET. A recipe may redefine this.
import_corpus() {
  local/import_corpus.py "${conf[corpus]}" "$data/corpus"
}

# Write $lm_text/train and $lm_text/sources: the LMs' training text, less the held-out sentences.
prepare_lm_text() {
  SYLLABA_SYSTEM='' steps/prepare_lm_text.py --text "$text" "$corpus" "$lm_text"
}

# make_units SYSTEM [OPTION...]
make_units() {
  prepare_lm_text
  SYLLABA_SYSTEM=$1 steps/prepare_units.py "${@:2}" --text "$lm_text/sources" \
    "$lm_text/train/text" "$corpus/dev/text" "$data/local/dict" "$data/local/$1/units"
}

# make_graph SYSTEM [UNITS_SYSTEM [LM_OPTION...]]: build the LMs and HCLG from a system's units.
make_graph() {
  local -x SYLLABA_SYSTEM=$1
  local units_dir=$data/local/${2:-$1}
  steps/build_lms.py "${@:3}" "$units_dir/units" "$data/local/$1/lm"
  utils/prepare_lang.py "$units_dir/units/dict" "$units_dir/lang"
  utils/format_lm.py "$units_dir/lang" "$data/local/$1/lm" "$data/lang_$1"
  utils/make_graph.py "$data/lang_$1" "$model" "$model/graph_$1"
}

# decode_sets SYSTEM: generate each set's lattices, and rescore them with the large LM.
decode_sets() {
  local -x SYLLABA_SYSTEM=$1
  local name decode_dir
  for name in "${sets[@]}"; do
    decode_dir=$model/decode_$1_$name
    steps/decode.py --cmd "${conf[decode_cmd]}" "$model" "$model/graph_$1" \
      "$data/$name$features_suffix" "$decode_dir"
    steps/rescore.py --cmd "${conf[decode_cmd]}" "$data/lang_$1" "$decode_dir" \
      "${decode_dir}_rescored"
  done
}

# on_lattices COMMAND LATTICE_SYSTEM SYSTEM [OPTION...]: tune on dev, and write the hypotheses.
on_lattices() {
  local -x SYLLABA_SYSTEM=$3
  local name decode_dirs=()
  for name in "${sets[@]}"; do decode_dirs+=("$model/decode_$2_${name}_rescored"); done
  "$1" "${@:4}" --cmd "${conf[decode_cmd]}" --sets "${sets[*]}" "$data/lang_$2" \
    "$data/corpus/dev/text" "${decode_dirs[@]}" "$exp/systems/$3"
}

# recognise SYSTEM [TUNING_OPTION...]: decode, rescore, and tune LMWT and WIP.
recognise() {
  decode_sets "$1"
  on_lattices steps/tune.py "$1" "$1" "${@:2}"
}

# report [--study DIR]...: score `systems`, pack the best, and print the error rates.
report() {
  local lm_text_dir=
  [[ ! -d $lm_text ]] || lm_text_dir=$lm_text
  steps/report.py "$@" --text "$text" --lm-text "$lm_text_dir" \
    --systems "${systems[@]/#/"$exp/systems/"}" \
    --sets "$data/train" "${sets[@]/#/"$data/"}" --models "$exp"/{mono,tri1,tri2,tri3} \
    --timed "$data" "$exp" --corpus "$data/corpus" "$exp"
  steps/pack_model.py --if-packable --system "${conf[pack_system]}" "${conf[workdir]}" \
    "${conf[workdir]}/model"
  if ! ${conf[dry_run]}; then
    awk '/^## / { ++section } section == 1' "$exp/RESULTS.md"
    echo "The whole report: $exp/report.html"
  fi
}

# Without --corpus, download the corpus from its publisher.
download() {
  if [[ -z ${conf[corpus]} ]]; then
    conf[corpus]=${conf[workdir]}/download
    local/download_corpus.py "${conf[corpus]}"
  fi
}
