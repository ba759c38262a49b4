#!/bin/sh
# Usage: install-packages.sh LIST...
# Installs what is missing of the Debian packages in packages/LIST.txt, as root or through sudo.
set -eu

packages=$(for list; do cat "$(dirname "$0")/packages/$list.txt" || exit; done)
packages=$(echo "$packages" | sed 's/#.*//' | sort -u | xargs)

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. The equivalents of these are needed: $packages" >&2
  exit 0
fi

set --
for package in $packages; do
  dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
    set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

as_root() {
  if [ "$(id -u)" -eq 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "That needs root, and sudo is not installed. Install them as root, then run this again." >&2
    exit 1
  fi
}

echo "Installing the Debian packages that are missing, with apt-get: $*" >&2
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@"
