#!/bin/sh
# Usage: healthcheck.sh [PORT]
# Succeeds if dbsync serve answers on this machine.
exec curl --fail --silent --show-error --max-time 4 --noproxy '*' "http://127.0.0.1:${1:-8081}/status"
