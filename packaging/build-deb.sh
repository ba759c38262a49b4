#!/bin/sh
# Builds dbsync, and packs it as build/dbsync_VERSION_ARCH.deb or into the folder given.
set -eu
folder=$(realpath "${1:-$(dirname "$0")/../build}")
cd "$(dirname "$0")/.."

packaging/install-packages.sh build deb
./dbsync.sh build
cpack --config build/CPackConfig.cmake -B "$folder"
