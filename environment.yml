# Versions are exact because the stored baselines rely on one compiler giving the same bits.
name: kernelgate
channels:
  - conda-forge
dependencies:
  - gxx=16.2.0
  - cmake=4.4.4
  - ninja=1.13.2
  - benchmark=1.9.5
  - gtest=1.18.0
  - eigen=5.0.1
  - libhwy=1.4.0
  - onednn=3.13.4=omp*
  - cutlass=4.3.5
  - cli11=2.7.2
  - fmt=12.2.0
  - rapidjson=1.1.0.post20250205
  - tomlplusplus=3.3.0
  - xxhash=0.8.3
  - libsqlite=3.54.1
  - libzip=1.12.1
  - libonnx=1.22.0
  - onnx=1.22.0  # For its node tests.
  - clang=22.1.5
  - clang-tools=22.1.0
  - shellcheck=0.11.0
  - actionlint=1.7.12
  - ruff=0.16.9
  - mypy=2.3.0
