#!/usr/bin/env bash
# What users do with kernelgate outside its tree, with the system's compiler and a moved prefix.
# usage: package_test.sh JOURNEY CMAKE BUILD
set -euo pipefail
journey=$1
cmake=$2
build=$3
source=$(dirname "$(readlink -f "$0")")/..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix="$scratch/moved prefix"
mkdir "$scratch/project"
cd "$scratch/project"

CXX=$(PATH=/usr/bin:$PATH command -v g++)
export CXX CMAKE_GENERATOR=Ninja

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

fail() { echo "$*" >&2 && exit 1; }

# expect CODE TEXT COMMAND... checks the exit code and that the output holds the text.
expect() {
  local code=0
  "${@:3}" >"$scratch/output" 2>&1 || code=$?
  cat "$scratch/output"
  ((code == $1)) || fail "${*:3} exited $code, not $1"
  grep -qF -- "$2" "$scratch/output" || fail "${*:3} did not say: $2"
}

install() {
  "$cmake" --install "$build" --prefix "$scratch/first" >/dev/null
  mv "$scratch/first" "$prefix"
  PATH=$prefix/bin:$PATH:$(dirname "$cmake")
}

# Skips the journey unless these Debian packages are installed.
needs_packages() {
  # Only the system's linker finds what the system's libraries need.
  export COMPILER_PATH=/usr/bin
  local package
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] && continue
    echo "skipped: $package is not installed"
    exit 77
  done
}

# Copies an example, and builds it with any further CMake options.
example() {
  install
  cp -r "$source/examples/$1/." .
  "$cmake" -S . -B build -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_TYPE=Release "${@:2}"
  "$cmake" --build build
}

tests() { "${cmake%cmake}ctest" --test-dir build --no-tests=error --output-on-failure "$@"; }

commit_all() {
  git -C "$1" init --quiet --initial-branch=main
  git -C "$1" add --all
  git -C "$1" -c user.name=test -c user.email=test@example.invalid commit --quiet --message=test
}

own_kernels() {
  example own_kernels
  tests -R 'softmax/f32_own.edges'
  local gate=(kernelgate gate --workload edges --out run.json)
  expect 3 'has no baseline' "${gate[@]}"
  expect 0 '5 added' kernelgate accept run.json
  expect 0 PASS "${gate[@]}" --op softmax
  sed -i 's/value - highest/value + 0 * highest/' kernels.cc
  expect 1 'failed softmax/f32_own/edges' "${gate[@]}" --op softmax
}

new_op() {
  example new_op -DGTest_DIR="$(cached GTest_DIR)"
  tests -R Rotary
  expect 0 'PASS: 3 ok' kernelgate run
  sed -i 's/const float sine = std::sin(angles\[turn\])/& * 1.0001F/' rotary.cc
  "$cmake" --build build --target rotary_suite
  expect 1 'smallest failing shape: 1x1x1' kernelgate explain rotary/f32_plain/1x32x64
}

operands() {
  example operands
  expect 0 'PASS: 8 ok' kernelgate run --out run.json
  grep -q '"variant":"narrow_weights","problem":"edges","precision":"bf16"' run.json
  grep -q '"variant":"block_weights","problem":"3x32:32x5,tb","precision":"bytes32","status":"ok"' run.json
  expect 0 '8 added' kernelgate accept run.json
  cp build/operands_suite saved
  expect 0 PASS kernelgate gate --workload decoder --against-suite saved --max-slowdown 100
  sed -i 's/= sum\[c\] \* scale/= (x.x[first + c] + x.residual[first + c]) * scale/' add_rms_norm.cc
  expect 1 'smallest failing shape: 1x1,inplace' kernelgate explain add_rms_norm/f32_plain/16x1024,inplace
}

new_device() {
  example new_device
  expect 0 'PASS: 2 ok' kernelgate run --out run.json
  grep -q '"architecture":"queue_1"' run.json
}

openblas() {
  needs_packages libopenblas-dev
  example openblas
  expect 0 'PASS: 2 ok' kernelgate run --workload edges --no-timing
}

xnnpack() {
  needs_packages libxnnpack-dev libpthreadpool-dev
  example xnnpack
  local run=(kernelgate run --workload edges --no-timing)
  expect 0 '2 known_failure' "${run[@]}"

  sed -i '/^\[\[known_failure/,$d' kernelgate.toml
  expect 1 'deconv/f32_xnnpack/edges' "${run[@]}" --op deconv
  grep -qE '^ +(out_of_bounds|crash) on ' "$scratch/output" || fail "the deconvolution stayed in bounds"
}

# The installed headers and libraries are the public API, and nothing else.
public_api() {
  install
  "$cmake" --install "$build" --prefix "$prefix" >/dev/null # As for an upgrade.
  [[ $(ls "$prefix/include") == kernelgate ]] || fail "more than the public headers is installed"
  diff -r "$source/include/kernelgate" "$prefix/include/kernelgate"

  # With a user's own headers of the names that ours have, in both compilers.
  mkdir kernels
  echo '#error' | tee kernels/tensor.h tensor.h >op.h
  (cd "$prefix/include" && find kernelgate -name '*.h' ! -name cuda.h -printf '#include <%p>\n') >all.cc
  cat "$source/examples/operands/"{gather,block_weights}.cc >>all.cc
  local tools compiler
  tools=$(dirname "$(cached CMAKE_CXX_COMPILER)")
  for compiler in "$CXX" "$(PATH=$tools:$PATH command -v clang++-22 clang++ | head -n 1)"; do
    [[ -n $compiler ]] || continue
    "$compiler" -std=c++20 -fsyntax-only -Wall -Wextra -Wpedantic -Werror -I . -I "$prefix/include" \
      -idirafter "$(cached GTest_DIR)/../../../include" all.cc
  done

  local library=$prefix/lib/kernelgate/libkernelgate name
  expect 0 'libkernelgate_check.so.0.' objdump -p "$library.so"
  [[ $(nm -D --defined-only --format=just-symbols "$library.so") == main ]] || fail "it exports more than main"
  nm -DC --defined-only --format=just-symbols "${library}_check.so" >exported
  grep -q '^kg::parse_problem' exported
  sed -E 's/^(typeinfo|typeinfo name|vtable) for //; s/^kg:://; s/[^A-Za-z0-9_].*//' exported | sort -u | while read -r name; do
    grep -rqw -- "$name" "$prefix/include" || fail "$name is exported, and no public header has it"
  done
  nm -C "$library.so" >linked
  grep -q 'kg::Worker::' linked
  if grep -E 'kg::(Git|bisect|Worktree)' linked; then fail "a suite links git or bisection"; fi

  expect 0 ', protocol ' kernelgate --version
  expect 0 ', protocol ' kernelgate-cpu --version
  expect 0 'Mozilla Public License' cat "$prefix"/share/kernelgate/notices/*eigen*
}

network() {
  install
  cp "$source/examples/own_kernels/"{kernels.cc,kernels.h,register.cc} .
  cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 4.4)
project(network LANGUAGES CXX)
find_package(kernelgate REQUIRED)
find_package(GTest REQUIRED CONFIG)
add_executable(network_test test.cc kernels.cc register.cc)
target_link_libraries(network_test PRIVATE kernelgate::model GTest::gtest_main)
EOF
  cat >test.cc <<'EOF'
#include <kernelgate/testing.h>
TEST(Network, Runs) {
EXPECT_TRUE(kg::NetworkCase(R"(<ir_version: 10, opset_import: ["" : 21]>
    g (float[1, 2] x) => (uint8[1, 2] y) <float step = {0.125}, uint8 zero = {10}> {
      shares = Softmax(x)
      y = QuantizeLinear(shares, step, zero) })")
                .input("x", {3, 3})
                .expect("y", kg::Values(kg::u8, {1, 2}, {14, 14}).quantized(0.125, 10))
                .run());
}
EOF
  "$cmake" -S . -B build -DCMAKE_PREFIX_PATH="$prefix" -DGTest_DIR="$(cached GTest_DIR)"
  "$cmake" --build build
  expect 0 '1 test' build/network_test
}

cuda_kernel() {
  example cuda_kernel -DCMAKE_CUDA_COMPILER="$(cached CMAKE_CUDA_COMPILER)"
  tests -R 'matmul/f16_own.edges'
  expect 0 matmul/f16_own/edges kernelgate list --suite build/cuda_suite
}

# The commands that `init` prints, as it prints them.
first_gate() {
  install
  kernelgate init | sed '1,/then:/d' >"$scratch/steps"
  sed -i 's/^# workloads.*/workloads = ["ours"]\n[workload.ours]\nmatmul = ["9x70:70x33"]/' kernelgate.toml
  expect 0 'PASS: 1 ok' bash -e "$scratch/steps"
  expect 2 'exists already' kernelgate init
}

mistakes() {
  install
  kernelgate init
  "$cmake" -S . -B build
  cp kernel_suite.cc "$scratch/good.cc"
  sed 's/Registration matmul/Registration twin/' "$scratch/good.cc" >>kernel_suite.cc
  "$cmake" --build build
  expect 2 'kernel_suite.cc:12 and at' kernelgate list
  echo >kernel_suite.cc
  "$cmake" --build build
  expect 2 'registers no variant' kernelgate list
  sed '/\.run/,$c .run = [](float*) {}};' "$scratch/good.cc" >kernel_suite.cc
  expect 1 'wrong signature' "$CXX" -std=c++20 -fsyntax-only -I "$prefix/include" kernel_suite.cc
  (($(wc -l <"$scratch/output") <= 10)) || fail "the compile error is long"
}

# Flags and libraries of the user's own.
own_build() {
  install
  kernelgate init
  echo 'int zlibVersion() { return 0; }' >z.cc
  mkdir own
  "$CXX" -shared -fPIC -Wl,-soname,libz.so.1 z.cc -o own/libz.so.1
  cat >>CMakeLists.txt <<'EOF'
target_link_libraries(kernel_suite PRIVATE -Wl,--no-as-needed ${PROJECT_SOURCE_DIR}/own/libz.so.1)
EOF
  sed -i 's/x.a\[i \/ n \* k + p\]/flushed(&)/' kernel_suite.cc
  sed -i '1a float flushed(float a) { return std::bit_cast<unsigned>(a) & 0x7f800000 ? a : 0; }' kernel_suite.cc
  CXXFLAGS=-ffast-math expect 1 'match flushed subnormals' kernelgate run --op matmul --shape 9x70:70x33
  expect 0 "$PWD/own/libz.so.1" ldd build/kernel_suite
  if compgen -G "$prefix/lib/kernelgate/lib[dhz]*"; then fail "a bundled library is on the user's search path"; fi

  tests -N >/dev/null
  printf '[workload.smoke]\nmatmul = ["8x9:9x8"]\n' >>kernelgate.toml
  expect 0 8x9_9x8 tests -N

  local compile=("$CXX" -std=c++20 -fsyntax-only -I "$prefix/include")
  expect 1 'cannot take _GLIBCXX_DEBUG' "${compile[@]}" -D_GLIBCXX_DEBUG kernel_suite.cc
  expect 1 'cannot take -ffast-math' "${compile[@]}" -Ofast "$source/examples/new_op/rotary.cc"
}

# The kernel is in a shared library, of which the base must not load the head's.
own_library() {
  install
  kernelgate init
  echo 'float add(float a, float b) { return a + b; }' >add.cc
  sed -i '1a float add(float, float);' kernel_suite.cc
  sed -i 's/x.c\[i\] += \(.*\);/x.c[i] = add(x.c[i], \1);/' kernel_suite.cc
  printf 'add_library(add SHARED add.cc)\ntarget_link_libraries(kernel_suite PRIVATE add)\n' >>CMakeLists.txt
  commit_all .
  kernelgate build
  cp build/kernel_suite "$scratch/saved"
  sed -i 's/a + b/b + a + 0/' add.cc
  local gate=(kernelgate gate --no-timing --op matmul --shape 9x70:70x33)
  LD_LIBRARY_PATH=$PWD/build expect 0 PASS "${gate[@]}" --against main
  expect 3 'both run' "${gate[@]}" --against-suite "$scratch/saved"
  cp build/libadd.so "$scratch/"
  LD_PRELOAD=$scratch/libadd.so expect 3 'both run' "${gate[@]}" --against main --no-build
  sed -i '1i shared_libraries = ["libadd.so"]' kernelgate.toml
  expect 0 PASS "${gate[@]}" --against-suite "$scratch/saved"
  sed -i 's/=Release/=MinSizeRel/' kernelgate.toml
  expect 0 'the compiler or flags differ' "${gate[@]}" --against main

  echo 'option(WIDE "wide sums" OFF)' >>CMakeLists.txt
  echo build >.gitignore
  commit_all .
  kernelgate build
  sed -i 's/sums" OFF/sums" ON/' CMakeLists.txt
  expect 3 'changes the default of WIDE' "${gate[@]}" --against main
  rm build/CMakeCache.txt
  expect 0 PASS "${gate[@]}" --against main
}

# The action's steps, as a runner starts them.
github_action() {
  export RUNNER_TEMP=$scratch GITHUB_PATH=$scratch/path GITHUB_OUTPUT=$scratch/outputs
  export GITHUB_STEP_SUMMARY=$scratch/summary KERNELGATE_BUILDS=true
  local steps=$source/ci/github/steps.sh
  "$cmake" --install "$build" --prefix "$scratch/kernelgate" >/dev/null
  "$steps" identify
  grep -q '^key=kernelgate-' "$GITHUB_OUTPUT"
  "$steps" install
  PATH=$(<"$GITHUB_PATH"):$PATH
  kernelgate init
  commit_all .
  sed -i 's/p < k/p < k - 1/' kernel_suite.cc
  export KERNELGATE_COMMAND=$'gate --against main\n --op matmul --shape 3x9:9x5'
  expect 1 'failed matmul/f32_mine/3x9:9x5' "$steps" run
  grep -q '^## kernelgate: FAIL' "$GITHUB_STEP_SUMMARY"
}

archive() {
  "$source/cmake/package.sh" "$cmake" "$build" "$scratch/archive.tar.gz"
  tar -xzf "$scratch/archive.tar.gz"
  if ldd kernelgate/bin/* kernelgate/lib/kernelgate/libkernelgate*.so | grep -F "$(readlink -f "$source")/"; then
    fail "the package still needs the checkout"
  fi
  expect 0 PASS env -i PATH=/usr/bin:/bin kernelgate/run --op matmul --workload smoke
}

bundle() {
  "$source/cmake/bundle.sh" "$cmake" "$build" "$scratch/bundle.tar.gz"
  (($(stat -c %s "$scratch/bundle.tar.gz") < 40 << 20)) || fail "the bundle is 40 MiB or more"
  tar -xzf "$scratch/bundle.tar.gz"
  if ldd kernelgate/bin/* | grep -F -e "$(readlink -f "$source")/" -e 'not found'; then
    fail "the bundle lacks a library"
  fi
  if ldd kernelgate/bin/kernelgate-cuda | grep libcu; then fail "our kernels need NVIDIA's libraries"; fi
  expect 3 'sanitize exited with 3' env -i PATH=/usr/bin:/bin CUDA_VISIBLE_DEVICES= kernelgate/ci/gpu.sh out
  (($(grep -c 'exited with 3' "$scratch/output") == 9)) || fail "with no GPU, each step is incomplete"
  grep -q '"id":"conv/f16_cuda/edges"' out/run.json
}

# It configures the library again, so it uses the packages that this build did.
fetch_content() {
  mkdir "$scratch/upstream"
  git -C "$source" ls-files -z --cached --others --exclude-standard |
    tar -C "$source" --null --ignore-failed-read -T - -c | tar -C "$scratch/upstream" -x
  commit_all "$scratch/upstream"
  cp -r "$source/examples/own_kernels/." .
  sed -i "s|find_package(kernelgate REQUIRED)|include(FetchContent)\n\
FetchContent_Declare(kernelgate GIT_REPOSITORY file://$scratch/upstream GIT_TAG main)\n\
FetchContent_MakeAvailable(kernelgate)|" CMakeLists.txt
  CXX=$(cached CMAKE_CXX_COMPILER) "$cmake" -S . -B build -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG= \
    -DCMAKE_PREFIX_PATH="$(cached CMAKE_PREFIX_PATH)" -G Ninja
  "$cmake" --build build -- -t commands | grep -oE -- ' -o [^ ]+' >"$scratch/steps"
  grep -q 'bin/kernelgate$' "$scratch/steps" || fail "FetchContent would not build the command"
  if grep -E 'kernelgate-(cpu|onednn|cuda)|_test' "$scratch/steps"; then
    fail "FetchContent would build our variants or tests"
  fi
}

fetch_content_and_build() {
  fetch_content
  "$cmake" --build build --parallel 2
  expect 0 'PASS: 1 ok' build/_deps/kernelgate-build/bin/kernelgate run --op softmax --shape 3x9
}

"$journey"
