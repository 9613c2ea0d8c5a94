# shellcheck shell=bash
# Source this file to put the toolchain on PATH. The first use builds it.
# SYLLABA_CACHE moves the toolchain, for example to a disk that compute nodes share.

SYLLABA_ROOT=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
syllaba_directories=$(python3 "$SYLLABA_ROOT/tools/toolchain.py") || return 1
export SYLLABA_ROOT SYLLABA_ENV=${syllaba_directories%%$'\n'*}
export PYTHONPATH=${syllaba_directories#*$'\n'}
unset syllaba_directories PYTHONHOME PYTHONDONTWRITEBYTECODE

[[ $PATH == "$SYLLABA_ENV/bin:$SYLLABA_ROOT/tools/bin:"* ]] ||
  export PATH=$SYLLABA_ENV/bin:$SYLLABA_ROOT/tools/bin:$PATH
export PYTHONNOUSERSITE=1 PYTHONUTF8=1
# One thread per job: jobs run in parallel, and floating-point sums depend on the thread count.
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
