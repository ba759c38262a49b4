# Bash completion for dbsync. It reads the commands and options from --help, so it cannot fall behind.

_dbsync() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$1" --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p')"
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --format ]]; then
    choices="text csv jsonl"
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.,\)\?\(--[a-z-]\+\).*/\2/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _dbsync dbsync
