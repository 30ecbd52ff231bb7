#!/usr/bin/env bats
# Today's programs open the pool that release 0.2.0 left in format-1/, read all of it, and finish
# its jobs. make_pool shows what the jobs are. If the format changes, migrate: the saved pool stays.

set -o pipefail

agents=(ada babbage curie)
saved=$BATS_TEST_DIRNAME/format-1

at() {
  SHOAL_DIR=$BATS_TEST_TMPDIR/$1 timeout 60 shoal "${@:2}"
}

await() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS >= deadline)); then
      echo "gave up waiting for: $*"
      return 1
    fi
    sleep 0.05
  done
}

# expect TEXT COMMAND...: the command succeeds, and prints these lines.
expect() {
  "${@:2}" | diff -u <(printf '%s\n' "$1") -
}

job_is() { at ada status "$1" --json | jq -e "$2"; }
lists_every_job() { at "$1" status --json | jq -e "length == $(wc -l <"$saved/status.jsonl")"; }
id_of() { jq -r --arg name "$1" 'select(.name == $name) | .id' "$saved/status.jsonl"; }

# Each gets a free port, so the others must learn that its stored address is out of date.
start_agent() {
  : >"$1.log" # or the line from an earlier start could be found first
  env -i PATH="$PATH" HOME="$PWD" G_SLICE=always-malloc shoal agent --dir "$1" --name "$1" \
    --key key --slots 2 "${@:2}" >"$1.log" 2>&1 3>&- &
  pids+=($!)
  await grep -q 'is up at' "$1.log"
}

start_pool() {
  pids=()
  start_agent ada
  local address
  address=$(grep -o '127\.0\.0\.1:[0-9]*' ada.log)
  start_agent babbage --join "$address"
  start_agent curie --join "$address"
  for agent in "${agents[@]}"; do
    await lists_every_job "$agent"
  done
}

stop_pool() {
  kill "${pids[@]}"
  local pid stopped=("${pids[@]}")
  pids=()
  for pid in "${stopped[@]}"; do
    wait "$pid"
  done
}

setup() {
  for tool in jq sqlite3 xz; do
    command -v "$tool" >/dev/null || skip "$tool is not installed"
  done
  cd "$BATS_TEST_TMPDIR" || return
  tar --extract --no-same-owner --file "$saved/files.tar.xz"
  install -m 600 "$saved/test.key" key
  for agent in "${agents[@]}"; do
    sqlite3 -init /dev/null -bail "$agent/store.db" <"$saved/$agent.sql"
  done
  start_pool
}

teardown() {
  tail -n 20 "$BATS_TEST_TMPDIR"/*.log || true # shown only after a failure
  ((${#pids[@]} == 0)) || stop_pool
}

# Reads today's list, and fails unless it has each of the release's objects, in the same order and
# with every field as it was. Fields may be added. Tasks that had not ended may have moved on.
keeps_fields_of() {
  jq --argjson old "$1" '
    def kept: if .status == "running" or .status == "waiting" then {task, value} else . end;
    if length != ($old | length) then error("\(length) objects, not \($old | length)") else . end
    | [$old, .] | transpose[] | (.[0] | kept) as $was
    | if .[1] + $was == .[1] then empty else error("\($was) has become \(.[1])") end'
}

reads_jobs_as_the_release_did() {
  at "$1" status --json | jq 'sort_by(.id)' |
    keeps_fields_of "$(jq -s 'sort_by(.id)' "$saved/status.jsonl")"
  local line
  while read -r line; do
    at "$1" results "$(jq -r .job <<<"$line")" --json | keeps_fields_of "$(jq .results <<<"$line")"
  done <"$saved/results.jsonl"
}

reads_output() {
  expect $'hello one\nhello two words\nhello drüben' at "$1" logs finished
  expect $'note 1\nnote 2\nnote 3' at "$1" logs --stderr finished
  expect broken at "$1" logs --failed --stderr failed
  expect "$(seq 4000)" at "$1" logs long
  expect newest at "$1" logs latest
}

@test "every agent shows the jobs, results and output that the release did" {
  await job_is half-run '.running == 2'
  for agent in "${agents[@]}"; do
    reads_jobs_as_the_release_did "$agent"
    reads_output "$agent"
    expect $'half 1\nhalf 2' at "$agent" logs half-run
  done
}

@test "every agent fetches the undelivered files" {
  job_is undelivered '.state == "delivering" and .files_waiting'
  for agent in "${agents[@]}"; do
    at "$agent" fetch undelivered --to "from-$agent"
    expect "$(seq 3)" cat "from-$agent/out/3"
    expect "$(seq 4000)" cat "from-$agent/out/4000"
    at "$agent" fetch paused --to "from-$agent"
    expect ALPHA cat "from-$agent/alpha.upper"
  done
  at curie wait undelivered
}

finish_jobs() {
  touch go gone mended
  at babbage retry failed
  at curie retry cancelled
  at babbage resume paused
  at curie resume sampled
  at ada wait failed cancelled sampled half-run dependent
  await job_is paused '.succeeded == 3'
}

reads_finished_jobs() {
  expect "$(printf 'ok %s\n' 1 2 3)" at "$1" logs failed
  expect 'late 1' at "$1" logs cancelled
  expect "$(printf 'sampled %s\n' 1 2 3)" at "$1" logs sampled
  expect "$(printf 'half %s\n' 1 2 3 4 5 6)" at "$1" logs half-run
  expect afterwards at "$1" logs dependent
  at "$1" fetch paused --to "$2"
  expect $'ALPHA\nBETA\nGAMMA' cat "$2"/{alpha,beta,gamma}.upper
}

# The tasks that the saved pool still owed.
owed_tasks() {
  printf '%s\n' "$(id_of failed)".2 "$(id_of cancelled)".1 "$(id_of paused)".{2,3} \
    "$(id_of sampled)".{1,2} "$(id_of half-run)".{3,4,5,6} | sort
}

@test "the unfinished jobs finish, no task that had succeeded runs again, and a restart keeps it all" {
  finish_jobs
  expect "$(owed_tasks)" sort -u starts
  at ada results half-run --json | jq -e 'map(.attempt > 1) == [false, false, true, true, false, false]'
  reads_finished_jobs babbage before
  stop_pool
  start_pool
  reads_finished_jobs curie after
}
