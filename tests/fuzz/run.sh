#!/bin/sh
# Usage: tests/fuzz/run.sh NAME [SECONDS]
# Fuzzes with NAME_fuzz.cpp under AddressSanitizer and UndefinedBehaviorSanitizer, starting from the files in
# seeds/NAME. An input that fails is left in build-fuzz/.
set -eu
name=${1:?Name a fuzzer, such as url or contract.}
cd "$(dirname "$0")/../.."

packaging/install-packages.sh build fuzz
CXX=clang++ cmake -GNinja -B build-fuzz -DDBSYNC_WERROR=OFF -DDBSYNC_SANITIZE=address,undefined,fuzzer-no-link
cmake --build build-fuzz --parallel "$(nproc)" --target "${name}_fuzz"

corpus=build-fuzz/corpus/$name
mkdir -p "$corpus"
[ ! -d "tests/fuzz/seeds/$name" ] || cp "tests/fuzz/seeds/$name"/* "$corpus"
"build-fuzz/${name}_fuzz" -max_total_time="${2:-60}" -timeout=5 -verbosity=0 -print_final_stats=1 \
  -artifact_prefix=build-fuzz/ "$corpus"
