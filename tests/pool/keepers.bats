#!/usr/bin/env bats
# A job outlives the agents that hold it.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/latch

lose_for_good() {
  pool_kill "$1"
  until rm -rf "a$1"; do keep_waiting; done
}

# await_keepers [AGENT]: until the last job has a home and three keepers, none of which is that
# agent. Leaves the job's status in `roles`.
await_keepers() {
  until shoal status last --json --dir a1 | tee roles |
    satisfies '.home and (.keepers - [$lost] | length) == 3 and (.keepers | length) == 3' \
      --arg lost "${1:-}"; do keep_waiting; done
}

@test "a job survives the loss of its home as submit returns" {
  pool_start 5 --slots 1
  latch_close
  FREE=1999 shoal submit --array 1-2000 ./task
  kill -KILL "$(<a0.pid)"
  lose_for_good 0
  latch_finish 4 2000
}

@test "a job survives the loss of its home midway, and then of the next" {
  pool_start 5 --slots 1
  latch_close
  FREE=1500 shoal submit --array 1-2000 ./task
  until (($(wc -l <starts) >= 500)); do keep_waiting; done
  lose_for_good 0
  await_keepers a0
  home=$(jq -r '.home | ltrimstr("a")' roles)
  lose_for_good "$home"
  latch_finish $((home == 4 ? 3 : 4)) 2000
}

@test "a job from before any peer gains keepers, and its long output survives" {
  pool_start 1 --slots 1
  shoal run -k 'seq {}; seq {} >&2' ::: 10 9000 400000 >out 2>run.log
  shoal status last | contains 'would not survive the loss of a0'
  pool_start_agent 1 --slots 1
  pool_start_agent 2 --slots 1
  await_keepers
  lose_for_good 0
  shoal logs last --dir a1 2>logs.log | cmp - out
  shoal logs --stderr last --dir a2 | cmp - out
}

lose_the_runner_once_its_output_is_shown() {
  pool_start 4 --slots 1
  shoal run --on "a$1" seq 900000 >out
  kill -KILL "$(<"a$1.pid")"
  lose_for_good "$1"
  seq 900000 | cmp - out
  shoal logs last --dir a2 | cmp - out
}

@test "long output survives the loss of the home that ran it, as soon as it is shown" {
  lose_the_runner_once_its_output_is_shown 0
}

@test "long output survives the loss of another runner, as soon as it is shown" {
  lose_the_runner_once_its_output_is_shown 3
}

@test "any agent answers for any job" {
  pool_start 5 --slots 1
  job=$(shoal submit 'seq 9000; [ {} = 1 ] || [ -e go ] || sleep 99' ::: 1 2)
  until shoal status "$job" --json | satisfies '.succeeded == 1'; do keep_waiting; done
  await_keepers
  for agent in a{0..4}; do
    shoal logs "$job.1" --dir "$agent" | cmp - <(seq 9000)
    shoal status "$job" --json --dir "$agent" | satisfies '.home == "a0"'
  done
  outsider=$(jq -r '["a1", "a2", "a3"] - .keepers | .[0]' roles)
  shoal cancel --dir "$outsider" "$job"
  fails shoal wait --dir "$outsider" "$job"
  touch go
  shoal retry --dir "$outsider" "$job"
  shoal wait --dir "$outsider" "$job"
}

@test "a guest keeps nothing, and may vanish" {
  pool_start 2 --slots 1
  pool_start_agent 2 --slots 0
  pool_await 3
  latch_close
  shoal submit --dir a2 --array 1-6 ./task
  latch_await 2
  shoal status last --json --dir a2 | satisfies '.keepers | all(. != "a2")'
  lose_for_good 2
  latch_finish 0 6
  has_lines 6 <starts
}

@test "status says when it cannot list every job" {
  pool_start 1 --slots 1
  pool_start_agent 1 --slots 0
  until shoal run --dir a1 true; do keep_waiting; done
  capture shoal status --dir a1
  stderr | is_empty
  pool_kill 0
  until prints 'a1 cannot reach a0' shoal status --dir a1; do keep_waiting; done
}

# go_down [OPTION...]: `shoal down` must wait for the running tasks, and then succeed.
go_down() {
  shoal down "$@" &>down.log 3>&- &
  local down=$!
  until grep 'waiting for' down.log; do keep_waiting; done
  latch_open
  await_exit "$down"
  lacks 'could not' <down.log
}

take_the_home_down() {
  pool_start "$1" --slots 1
  latch_close
  shoal submit --array 1-30 ./task
  latch_await "$1"
  go_down
  lose_for_good 0
  latch_finish 1 30
  has_lines 30 <starts
}

@test "down finishes running tasks and hands the job over, in a pool of two" { take_the_home_down 2; }
@test "down finishes running tasks and hands the job over, in a pool of four" { take_the_home_down 4; }

@test "a pool that is stopped whole and started again reruns nothing" {
  pool_start 4 --slots 1
  latch_close
  FREE=10 shoal submit --array 1-40 ./task
  latch_await 4
  go_down --all
  (($(wc -l <starts) < 40))
  pool_kill 0 1 2 3
  pool_start 4 --slots 1
  latch_finish 3 40
  has_lines 40 <starts
}

@test "without a majority a job says for whom it waits, until it is adopted" {
  pool_start 3 --slots 1
  latch_close
  FREE=5 shoal submit --array 1-10 ./task
  latch_await 3
  await_keepers
  says 'needs no adopting' shoal adopt last
  lose_for_good 0
  lose_for_good 1
  pool_await 1
  shoal status last --json --dir a2 | jq .why | contains a0 a1
  shoal adopt last --dir a2
  latch_finish 2 10
}
