#!/usr/bin/env bats
# State directories under the real systemd-tmpfiles, which many systems let loose on /var/tmp.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/pool

setup() {
  command -v systemd-tmpfiles || skip 'there is no systemd-tmpfiles; scripts/test gets one'
  pool_enter
  export SHOAL_DIR=$PWD/tmp/state
  echo input >in
}

# Cleans the folder until a file that is younger than all that is in it has gone.
clean() {
  echo "d $PWD/$1 - - - 10ms" >aging.conf
  touch "$1/bait"
  until systemd-tmpfiles --clean "$PWD/aging.conf" && [[ ! -e $1/bait ]]; do keep_waiting; done
}

list_state() {
  find tmp/state -path '*/spool/*/*' -prune -o -print | sort
}

state_survives_cleaning() {
  list_state >before
  clean "$1"
  list_state | diff before -
}

nothing_is_removed_from() {
  shoal up -n 2
  shoal away 1s
  shoal back
  shoal run --name kept --in in 'seq 9000; seq 9000 >made' >out
  until find tmp -path '*/output/*' -type f | has_lines 4 &&
    [[ ! $(find tmp -path '*/spool/*' -type f ! -path '*/work-*') ]]; do keep_waiting; done
  state_survives_cleaning "$1"
  shoal down
  state_survives_cleaning "$1"
  shoal up
  shoal peers --json | jq '.[].pid' | xargs kill -KILL
  state_survives_cleaning "$1"
  until shoal up; do keep_waiting; done
  shoal logs kept | cmp - out
  shoal fetch kept --to again
  cmp made again/made
}

@test "cleaning above the state removes nothing, with the agents up, stopped or killed" {
  nothing_is_removed_from tmp
}

@test "cleaning the state itself removes nothing, with the agents up, stopped or killed" {
  nothing_is_removed_from tmp/state
}

running_task_survives_cleaning() {
  shoal up
  shoal submit --in in "seq 9000; touch $PWD/started; until [ -e $PWD/go ]; do sleep 0.05; done; cat in"
  until [[ -e started ]]; do keep_waiting; done
  clean "$1"
  touch go
  shoal wait last
  shoal logs last | cmp - <(seq 9000 && echo input)
}

@test "cleaning above the state leaves a running task its directory and output" {
  running_task_survives_cleaning tmp
}

@test "cleaning the state itself leaves a running task its directory and output" {
  running_task_survives_cleaning tmp/state
}

@test "files from before there were marks get them at the next start" {
  shoal up
  shoal run --in in seq 9000 >out
  shoal down
  find tmp -type f -exec chmod -t {} +
  shoal up
  shoal down
  state_survives_cleaning tmp
}

@test "an agent whose store is deleted takes no job, and stops" {
  pool_start_agent 0 --slots 1
  rm a0/store.db*
  shoal submit --dir a0 true &>submit.log 3>&- &
  until grep 'has been deleted, so this agent stops' a0.log; do keep_waiting; done
  exits 1 grep -x '[0-9a-z]*' submit.log
}
