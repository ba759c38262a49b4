#!/bin/sh
# Usage: install.sh DEB
# Turns a bare Debian 12 into the image: the package, the user that runs it, and its folders.
set -eu

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$1" ca-certificates curl
rm -rf /var/lib/apt/lists/*
groupadd --gid 10001 dbsync
useradd --uid 10001 --gid dbsync --home-dir /var/lib/dbsync --shell /usr/sbin/nologin dbsync
install -d -o dbsync -g dbsync -m 700 /var/lib/dbsync
install -d /etc/dbsync/contracts
