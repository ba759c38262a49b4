#!/bin/sh
# Fails if two headers define a type of one name in one namespace. The linker would merge their inline members
# without a word, and the program would crash wherever those are not inlined.
set -eu
cd "$(dirname "$0")/.."

find src -name '*.h' -exec cat {} + | awk '
  /^namespace / { scope = $2 }
  /^(class|struct|enum class) [A-Za-z0-9]+ .*\{/ {
    name = scope "::" ($1 == "enum" ? $3 : $2)
    if (seen[name]++) { print "error: two headers define " name; failed = 1 }
  }
  END { exit failed }'
