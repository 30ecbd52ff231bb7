# shellcheck shell=bash
# A terminal for a test: a tmux server of its own, with one window. shell_leave ends the server.

screen_tmux() {
  LC_ALL=C.UTF-8 tmux -S tmux.socket -f /dev/null "$@" 3>&- 4>&-
}

# screen_open COLUMNS ROWS COMMAND: runs a bash command there, in a UTF-8 locale. Once the command
# ends, the screen shows "exit STATUS". The window closes by itself if the test dies.
screen_open() {
  cat >screen.sh <<END
{ trap '' INT; tail -f --pid=$$ /dev/null; tmux -S tmux.socket kill-server; } &
trap : INT; unset NO_COLOR; export TERM=screen-256color
$3
echo exit \$?; wait
END
  screen_tmux new-session -d -x "$1" -y "$2" bash screen.sh \; set status off
  screen_resize "$1" "$2"
}

screen_resize() {
  screen_tmux resize-window -x "$1" -y "$2"
}

# screen_press KEY...: as tmux names them.
screen_press() {
  screen_tmux send-keys "$@"
}

# screen_await PATTERN: until a row matches the extended regular expression. Leaves what the screen
# showed in screen.log.
screen_await() {
  until screen_tmux capture-pane -p >screen.log && LC_ALL=C.UTF-8 grep -Eq -- "$1" screen.log; do
    keep_waiting
  done
}

# Prints the screen, with the escape sequences of its colours and attributes.
screen_capture() {
  screen_tmux capture-pane -p -e
}
