# shellcheck shell=bash
# Tasks that wait until the test lets them end, so that a fault finds them running.
#
# `./task` adds "TASK AGENT ATTEMPT" to the file `starts`, waits in a child with a session of its
# own, and prints its number. Tasks up to $FREE do not wait.

# shellcheck source=tests/support/pool.bash
source "${BASH_SOURCE[0]%/*}/pool.bash"

# Makes ./task. The lock has a process of its own, since agents would inherit the test's descriptor.
latch_close() {
  cp "$SOURCE_DIR/tests/support/latched-task" task
  mkdir locks
  touch starts waiting overlaps latch
  flock --no-fork latch sleep infinity 3>&- &
  latch_holder=$!
  while flock -ns latch true; do keep_waiting; done
}

latch_open() {
  [[ -e latch ]] || return 0
  rm latch
  kill "$latch_holder"
}

# latch_await COUNT: until that many attempts have begun to wait.
latch_await() {
  until (($(wc -l <waiting) >= $1)); do keep_waiting; done
}

# latch_await_end N: until no process is left of the attempts that have waited at that agent.
latch_await_end() {
  until [[ -e locks/a$1 ]] && flock -n "locks/a$1" true; do keep_waiting; done
}

# latch_finish N TASKS: opens the latch, and asks that agent about the last job, which must succeed
# with one result a task. No attempts may have overlapped, and no process may be left.
latch_finish() {
  latch_open
  timeout 90 shoal wait last --dir "a$1"
  shoal logs -k last --dir "a$1" | cmp - <(seq "$2")
  is_empty <overlaps
  pool_task_processes | is_empty
}
