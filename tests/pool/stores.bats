#!/usr/bin/env bats
# Stores that cannot be written, are damaged, or have much to delete.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/latch

# limit_files BYTES: with 0, every write by a0 and its wardens fails as on a full disk.
limit_files() {
  local pid
  for pid in "$(<a0.pid)" $(pgrep -P "$(<a0.pid)"); do prlimit --pid "$pid" --fsize="$1:"; done
}

refuse_a_job_while_the_store_cannot_be_written() {
  pool_start 1 --slots 1
  latch_close
  FREE=5 shoal submit --array 1-10 ./task
  latch_await 1
  limit_files 0
  refuses 'cannot write' shoal submit touch refused
  limit_files unlimited
}

expect_nothing_lost() {
  while prints 'cannot write' shoal peers; do keep_waiting; done
  latch_finish 0 10
  shoal run true
  [[ ! -e refused ]]
}

@test "a store that cannot be written refuses jobs, and loses nothing" {
  refuse_a_job_while_the_store_cannot_be_written
  expect_nothing_lost
}

@test "a store that could not be written loses nothing when its agent is killed" {
  refuse_a_job_while_the_store_cannot_be_written
  pool_restart 0 --slots 1
  expect_nothing_lost
}

@test "the others go on without a home that cannot write" {
  pool_start 3 --slots 1
  latch_close
  shoal submit --array 1-20 ./task
  latch_await 3
  limit_files 0
  latch_finish 1 20
  limit_files unlimited
  pool_await 3
  until shoal run --on a0 true; do keep_waiting; done
}

@test "short output needs no disk at its runner" {
  pool_start 1 --slots 1
  shoal run true
  prlimit --pid "$(pgrep -P "$(<a0.pid)")" --fsize=0:
  shoal run 'echo one; sleep 0.5; echo two' | equals one two
  says "cannot be written to the agent's disk" shoal run seq 9000
}

# fill_stores TASKS: the job `kept` has 10 KB of output a task, which is short enough for the stores.
fill_stores() {
  pool_start 3 --slots 1
  shoal run -k --name kept --array "1-$1" 'seq {} $(({} + 2200))' >out
}

# zero_8_kilobytes FILE END
zero_8_kilobytes() {
  dd if=/dev/zero of="$1" bs=8192 count=1 conv=notrunc oflag=seek_bytes seek=$(($2 - 8192))
}

expect_recovery() {
  until grep 'the store is damaged, and has been set aside' a0.log; do keep_waiting; done
  ls a0/store.db.damaged-*
  until shoal logs kept | cmp - out; do keep_waiting; done
  until shoal status kept --json | satisfies '.would_not_survive | test("machine")'; do keep_waiting; done
  shoal run --dir a1 --on a0 true
}

@test "a store with a zeroed end is set aside and filled again" {
  fill_stores 30
  shoal down --now
  end=$(stat -c %s a0/store.db)
  pool_kill 0
  zero_8_kilobytes a0/store.db "$end"
  pool_start_agent 0 --slots 1
  expect_recovery
}

# The very end may hold only what was never synced, and no one misses that.
@test "a store whose write-ahead log is zeroed before its last job is set aside and filled again" {
  fill_stores 10
  end=$(stat -c %s a0/store.db-wal)
  shoal run true
  pool_kill 0
  zero_8_kilobytes a0/store.db-wal "$end"
  pool_start_agent 0 --slots 1
  expect_recovery
}

# There is more than SQLite caches, so reading the job meets the damage.
@test "a store that is damaged under a running agent is set aside and filled again" {
  fill_stores 400
  pool_signal 0 STOP
  shred -n 0 -zx a0/store.db a0/store.db-wal
  pool_signal 0 CONT
  shoal logs kept | cmp - out
  expect_recovery
}

@test "deleting a million results while busy gets no agent thought dead" {
  pool_start 1 --slots 1
  shoal run --name old true
  shoal down
  pool_kill 0
  sqlite3 a0/store.db 'INSERT INTO items SELECT shelf, log, job, value, version, checksum, body
    FROM items, generate_series(2, 1000000) WHERE shelf = 7'
  (($(stat -c %s a0/store.db) > 50000000))
  pool_start 2 --slots 1
  latch_close
  shoal submit --array 1-4 ./task
  latch_await 2
  shoal rm old
  until (($(stat -c %s a0/store.db) < 1000000)); do PATIENCE_S=90 keep_waiting; done
  latch_finish 1 4
  has_lines 4 <starts
  cat a?.log | lacks dead
}
