# shellcheck shell=bash
# Completes commands and their options from what --help says. The rest is left to file names.
_shoal() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$1" --help | sed -n '/^Examples/q; s/^  \([a-z-]*\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _shoal shoal shoal-sim
