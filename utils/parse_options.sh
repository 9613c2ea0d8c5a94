# shellcheck shell=bash
# A run.sh sources this after path.sh. It reads the conf files and the command line into the array
# `conf`, exports them to every step, changes to the recipe's directory, and defines `stage`.

recipe=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=/dev/null
[[ ! -f $recipe/cmd.sh ]] || . "$recipe/cmd.sh"

declare -A conf=()
while IFS= read -r -d '' key && IFS= read -r -d '' value; do
  conf[$key]=$value
done < <(python3 -P -m syllaba.recipe "$recipe/$(basename "$0")" "$@")
if [[ -v conf[_help] ]]; then
  printf '%s\n' "${conf[_help]}"
  exit 0
fi
[[ -v conf[_json] ]] || exit 2
export SYLLABA_CONF=${conf[_json]}
unset SYLLABA_SYSTEM SYLLABA_SKIPPED_STAGE SYLLABA_DRY_RUN
cd "$recipe" || exit

# Remember the corpus, text and split. This is called once they have been imported, and at a
# successful exit, so that a refused run leaves the file as it was.
save_run_state() {
  local path=${conf[workdir]}/.recipe.json
  ${conf[dry_run]} || { printf '%s\n' "${conf[_run_state]}" >"$path.new" && mv "$path"{.new,}; }
}

finish_run() {
  (($?)) || save_run_state
  [[ ! -d ${conf[workdir]}/.workers.$$ ]] || python3 -P -m syllaba.parallel.cluster
}

if ${conf[dry_run]}; then
  SYLLABA_DRY_RUN=$(mktemp)
  export SYLLABA_DRY_RUN
  trap 'rm -f "$SYLLABA_DRY_RUN"' EXIT
else
  mkdir -p "${conf[workdir]}"
  # The lock lasts as long as this shell or any of its steps has the file open.
  exec 9>>"${conf[workdir]}/.recipe.lock"
  python3 -S -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)' 2>/dev/null || {
    echo "run.sh: error: another run is using ${conf[workdir]}" >&2
    exit 1
  }
  # Steps end with this shell. A cluster's workers serve all of them, and are released at the end.
  export SYLLABA_RUN=$$
  trap finish_run EXIT
fi

# stage NUMBER TITLE: succeeds if the stage's steps are to be called. Below --stage, they only check
# that they are up to date.
stage() {
  unset SYLLABA_SKIPPED_STAGE
  (($1 <= conf[stop_stage])) || return 1
  export SYLLABA_STAGE="$1 $2"
  if (($1 < conf[stage])); then
    export SYLLABA_SKIPPED_STAGE=$1
  else
    echo "== Stage $1: $2" >&2
  fi
}
