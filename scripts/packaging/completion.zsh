#compdef shoal shoal-sim
# Completes commands and their options from what --help says. The rest is left to file names.
local -a choices
if ((CURRENT == 2)); then
  choices=(${(f)"$($words[1] --help | sed -n '/^Examples/q; s/^  \([a-z-]*\)  */\1:/p')"})
  _describe command choices
elif [[ $PREFIX == -* && $PREFIX != *=* ]]; then
  choices=(${(f)"$($words[1] help $words[2] 2>/dev/null |
    sed -n 's/^  \(-., \)\{0,1\}\(--[a-z0-9-]*\)[^ ]*  */\2:/p')"})
  _describe option choices
else
  _files
fi
