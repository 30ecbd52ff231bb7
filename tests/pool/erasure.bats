#!/usr/bin/env bats
# A job's environment leaves the disks once nothing of the job can run again.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/pool

with_secret() {
  TOKEN=a-secret "$@"
}

# await_erasure TEXT FOLDER...
await_erasure() {
  while grep -rq "$@"; do keep_waiting; done
}

await_holders() {
  until grep -rl a-secret a? | cut -c2 | sort -u | has_lines "$1"; do keep_waiting; done
}

@test "the environment stays for a retry, and goes once the retry has succeeded" {
  pool_start 3 --slots 1
  fails with_secret shoal run --name old '[ -e mended ] && rev <<<$TOKEN'
  OTHER=another shoal run true
  await_erasure another a?
  await_holders 3
  touch mended
  shoal retry old
  shoal wait old
  await_erasure a-secret a?
  shoal logs old | equals terces-a
  shoal results old | contains succeeded
  shoal report old -o - | contains mended
}

finish_a_job_while_a2_is_away() {
  pool_start 3 --slots 1
  fails with_secret shoal run --name old '[ -e mended ]'
  await_holders 3
  pool_kill 2
  pool_await 2
  touch mended
  shoal retry old
  shoal wait old
}

expect_erasure_at_a2_and_at_a_new_keeper() {
  pool_start_agent 2 --slots 1
  await_erasure a-secret a?
  pool_kill 1
  pool_start_agent 3 --slots 1
  until shoal status old --json | satisfies '.keepers | sort == ["a0", "a2", "a3"]'; do keep_waiting; done
  await_erasure a-secret a[023]
}

@test "the environment goes at a keeper that was away, and at a new one" {
  finish_a_job_while_a2_is_away
  expect_erasure_at_a2_and_at_a_new_keeper
}

@test "the environment goes at a keeper that was away so long that it needs a snapshot" {
  finish_a_job_while_a2_is_away
  shoal run --max-running 1 --array 1-400 true
  expect_erasure_at_a2_and_at_a_new_keeper
}

@test "the environment goes although the agent is killed at once" {
  pool_start 1 --slots 1
  with_secret shoal run true
  pool_restart 0 --slots 1
  await_erasure a-secret a?
}

@test "the environment goes although the agent stops at once" {
  pool_start 1 --slots 1
  with_secret shoal run true
  shoal down
  exits 1 grep -rl a-secret a0
}

# With short environments of many sizes, SQLite moves items about within its pages.
@test "no stale copy of an environment is left among many jobs" {
  pool_start 1 --slots 4
  awk 'BEGIN { for (i = 1; i <= 500; i++) {
    pad = sprintf("%" (i * 37 % 7 * i + 1) "s", ""); gsub(/ /, "x", pad)
    print "A_TOKEN=a-secret PAD=" pad, "\"" ARGV[1] "\" run --dir a0 sleep 0.00" i % 5 } }' "$BIN_DIR/shoal" |
    xargs -P 12 -L 1 env -i
  await_erasure a-secret a?
}

@test "a report still masks a secret that a command shows" {
  pool_start 1 --slots 1
  A_KEY=in-a-command B_KEY=in-a-row with_secret shoal run true in-a-command ::: in-a-row
  await_erasure a-secret a?
  shoal report last -o - >page
  contains '$A_KEY $B_KEY' <page
  lacks in-a- <page
}

@test "the environment goes from a store that Shoal 0.2 made" {
  mkdir -m 700 a0
  sqlite3 a0/store.db <"$BATS_TEST_DIRNAME/store-0.2.sql"
  grep -rq an-old-secret a0
  pool_start 1 --slots 1
  await_erasure an-old-secret a0
  shoal results old | contains succeeded
}
