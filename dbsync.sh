#!/bin/sh
# Installs the Debian packages that are missing, builds dbsync, and then runs the demo or the tests.
set -eu
cd "$(dirname "$0")"

usage() {
  cat <<'TEXT'
Usage: ./dbsync.sh COMMAND

  demo    Build, then sync two SQLite files. Needs no database server.
  test    Build, then run all tests. They start their own PostgreSQL and MariaDB.
  build   Build the optimised program build/dbsync.
TEXT
}

build() {
  [ -f build/CMakeCache.txt ] || cmake -GNinja -B build
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$1"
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
    packaging/install-packages.sh build test
    build all
    ctest --test-dir build --output-on-failure --no-tests=error
    /usr/bin/python3 -m pytest
    ;;
  -h | --help | help)
    usage
    ;;
  *)
    usage >&2
    exit 2
    ;;
esac
