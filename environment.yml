# The toolchain that path.sh builds. A change to a package here builds a new one.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - kaldi ==5.5.1172 cpu*
  - kalpy=0.9.0
  - pynini=2.1.7
  - numpy=2.4
  - scipy=1.17
  - pandas=3.0
  - sentencepiece=0.2.1
  - pysoundfile=0.14
  - soxr-python=1.0
  - rapidfuzz=3.14
  - tqdm=4.70
  - requests=2.34
  - ffmpeg=9.0
  - scikit-learn=1.9
  - jinja2=3.1
  - praatio=6.2
  - dask-jobqueue=0.9
  - distributed=2026.8
  - cryptography=50
  - psutil=7
  # kenlm is compiled on installation
  - gxx=16
  - cmake=3.31
  - make=4.4
  - pip=26
  # checks, and the references that tests compare with
  - pytest=9.1
  - sctk=2.4.12
  - ngram=1.3.17
  - shellcheck=0.11
  - pip:
      - kenlm==0.3.0
      - espeakng-loader==0.2.4
      - webencodings==0.6.1
      - kiwipiepy==0.24.1
      - pypinyin==0.55.0
      - rjieba==0.2.2
      - opencc==1.4.2
      - cn2an==0.5.24
      - pythainlp==5.4.1
      - av==19.2.0
      - pysubs2==1.8.1
      - pyahocorasick==2.3.1
      - ruff==0.17.8
      - mypy==2.5.0
      - import-linter==2.18

# Optional groups of PyPI packages. The first step that needs one installs it.
neural-cpu:
  - torch==2.13.0+cpu
  - safetensors==0.8.0
  - huggingface-hub==1.33.0
neural-cuda:
  - torch==2.13.0
  - safetensors==0.8.0
  - huggingface-hub==1.33.0
# the reference that tests compare the encoder with
neural-tests:
  - transformers==5.17.0
  - huggingface-hub==1.33.0
