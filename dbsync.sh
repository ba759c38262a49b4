#!/bin/sh
# Installs the Debian packages that are missing, builds dbsync, and then runs the demo or the tests.
set -eu
cd "$(dirname "$0")"

usage() {
  cat <<'TEXT'
Usage: ./dbsync.sh COMMAND

  demo           Build, then sync two SQLite files. Needs no database server.
  test           Build, then run all tests. They start their own PostgreSQL and MariaDB.
  test-address   The same under AddressSanitizer and UndefinedBehaviorSanitizer, in build/address.
  test-thread    The same under ThreadSanitizer, in build/thread.
  build          Build the optimised program build/dbsync.
TEXT
}

folder=build
sanitizers=

build() {
  [ -f "$folder/CMakeCache.txt" ] || cmake -GNinja -B "$folder" -DDBSYNC_SANITIZE="$sanitizers"
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$1"
}

# The arguments are a command to start the tests with: GCC 12's sanitizers fail under the address randomisation of
# recent kernels.
run_tests() {
  packaging/install-packages.sh build test
  build all
  "$@" ctest --test-dir "$folder" --output-on-failure --no-tests=error
  DBSYNC_TEST_BINARY="$folder/dbsync" "$@" /usr/bin/python3 -m pytest -n auto
}

case "${1:-}" in
  build)
    packaging/install-packages.sh build
    build dbsync
    ;;
  demo)
    packaging/install-packages.sh build
    build dbsync
    build/dbsync demo
    ;;
  test)
    run_tests
    ;;
  test-address)
    folder=build/address sanitizers=address,undefined
    run_tests setarch --addr-no-randomize
    ;;
  test-thread)
    folder=build/thread sanitizers=thread
    run_tests setarch --addr-no-randomize
    ;;
  -h | --help | help)
    usage
    ;;
  *)
    usage >&2
    exit 2
    ;;
esac
