#!/usr/bin/env bats
# Reads of a sound store that the system fails.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/pool

EIO=5
ENOMEM=12

faulty=(env "LD_PRELOAD=$BIN_DIR/../tests/libfailing-reads.so" ASAN_OPTIONS=verify_asan_link_order=0)

start_faulty_agent() {
  pool_start_agent_under "${faulty[@]}" FAILING_READS="$PWD/plan" -- 0 --slots 1
}

# fail_reads ERRNO PASSED FAILED: that many reads pass, and then that many fail.
fail_reads() {
  echo "$@" >plan.new
  mv plan.new plan
}

expect_sound_store() {
  local left
  read -r _ _ left <plan
  ((left == 0))
  fails ls a0/*damaged*
  lacks over <a0.log
}

# The job `kept` has more output in the store than SQLite caches. Its last task fails.
fill_store() {
  start_faulty_agent
  fails into out shoal run -k --name kept --array 1-400 \
    'seq {} $(({} + 2200)); [ {} != 400 ] || [ -e mended ]'
}

# same_answer ERRNO COMMAND...
same_answer() {
  "${@:2}" >right
  for passed in 0 100; do
    fail_reads "$1" "$passed" 1
    "${@:2}" >seen
    cmp seen right
    expect_sound_store
  done
}

no_answer_changes() {
  fill_store
  same_answer "$1" shoal logs kept
  same_answer "$1" shoal logs -f kept
  same_answer "$1" shoal results kept
  same_answer "$1" shoal export kept
  fail_reads "$1" 20 1
  touch mended
  says ' 1 task will run again' shoal retry kept
  expect_sound_store
  shoal wait kept
  shoal logs kept | cmp - out
}

@test "one read that fails with ENOMEM changes no answer" { no_answer_changes "$ENOMEM"; }
@test "one read that fails with EIO changes no answer" { no_answer_changes "$EIO"; }

snapshot_is_whole() {
  fill_store
  fail_reads "$1" 100 1
  pool_start_agent 1 --slots 1
  pool_start_agent 2 --slots 1
  until shoal status kept --json | satisfies '.would_not_survive | test("machine")'; do keep_waiting; done
  expect_sound_store
  pool_kill 0
  shoal logs kept --dir a1 | cmp - out
}

@test "one read that fails with ENOMEM cuts no snapshot short" { snapshot_is_whole "$ENOMEM"; }
@test "one read that fails with EIO cuts no snapshot short" { snapshot_is_whole "$EIO"; }

# SQLite rolls back what is written and not yet committed, which includes the latest results.
latest_results_stay() {
  fill_store
  shoal run --name new echo fresh
  fail_reads "$1" 20 1
  shoal logs kept | cmp - out
  expect_sound_store
  shoal logs new | equals fresh
}

@test "one read that fails with ENOMEM loses nothing that was just written" { latest_results_stay "$ENOMEM"; }
@test "one read that fails with EIO loses nothing that was just written" { latest_results_stay "$EIO"; }

store_opens() {
  fill_store
  for passed in 0 1 7 43 259 1555; do
    pool_kill 0
    fail_reads "$1" "$passed" 1
    start_faulty_agent
    expect_sound_store
  done
  shoal logs kept | cmp - out
}

@test "one read that fails with ENOMEM at a start does not set the store aside" { store_opens "$ENOMEM"; }
@test "one read that fails with EIO at a start does not set the store aside" { store_opens "$EIO"; }

@test "reads that go on failing are an error with its cause" {
  fill_store
  fail_reads "$EIO" 0 1000000
  shoal logs kept >seen 2>said.log 3>&- &
  reader=$!
  until grep 'a0 cannot .*store.db: Input/output error' said.log; do keep_waiting; done
  fail_reads "$EIO" 0 0
  await_exit "$reader"
  cmp seen out

  pool_kill 0
  fail_reads "$EIO" 0 1000000
  refuses 'check that disk' "${faulty[@]}" FAILING_READS="$PWD/plan" shoal agent --key pool.key
  fail_reads "$EIO" 0 0
  start_faulty_agent
  expect_sound_store
  shoal logs kept | cmp - out
}
