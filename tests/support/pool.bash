# shellcheck shell=bash
# Real agents on loopback, in a test's scratch folder.
#
# Agent N is called aN. Its state is in aN/, what it says in aN.log, and its process id in aN.pid.
# SHOAL_DIR names a0; `--dir aN` reaches another. The key is in pool.key.

# shellcheck source=tests/support/shell.bash
source "${BASH_SOURCE[0]%/*}/shell.bash"

setup() { pool_enter; }
teardown() { pool_leave; }

pool_enter() {
  shell_enter
  agent_pids=()
  agent_addresses=()
  export SHOAL_DIR=$scratch/a0
  shoal keygen pool.key
}

# Agents are thawed first: LeakSanitizer stops an exiting process, and hangs if SIGCONT cancels that.
pool_leave() {
  [[ ${scratch:-} ]] || return 0
  local agent
  for agent in "${!agent_pids[@]}"; do
    if pool_signal "$agent" CONT; then pool_signal "$agent" TERM || true; fi
  done
  for agent in "${!agent_pids[@]}"; do wait "${agent_pids[agent]}" || true; done
  inside "$scratch" shoal down --now >>"$BATS_TEST_TMPDIR/transcript" 2>&1 || true
  shell_leave
}

# pool_start COUNT OPTION...: starts a0 onwards, and waits until all know all.
pool_start() {
  local agent
  for ((agent = 0; agent < $1; agent++)); do pool_start_agent "$agent" "${@:2}"; done
  pool_await "$1"
}

# pool_start_agent N OPTION...: starts one, new or again, and waits until it answers. The agent joins
# through any that is up, and comes back at the address that it had.
pool_start_agent() {
  pool_start_agent_under env -- "$@"
}

# pool_start_agent_under WRAPPER... -- N OPTION...: the same, as the arguments of a command that ends
# by becoming them.
pool_start_agent_under() {
  local wrapper=() join=() other
  while [[ $1 != -- ]]; do
    wrapper+=("$1")
    shift
  done
  local agent=$2 name=a$2
  for other in "${!agent_pids[@]}"; do
    join=(--join "${agent_addresses[other]}")
    break
  done
  setpriv --pdeathsig KILL env --default-signal "${wrapper[@]}" shoal agent --dir "$name" \
    --name "$name" --key pool.key --listen "${agent_addresses[agent]:-127.0.0.1:0}" "${join[@]}" \
    "${@:3}" >>"$name.log" 2>&1 3>&- 4>&- &
  agent_pids[agent]=$!
  echo $! >"$name.pid"
  until shoal peers --dir "$name" >/dev/null; do keep_waiting; done
  agent_addresses[agent]=$(sed -n 's/.* is up at \(.*\), with.*/\1/p' "$name.log" | tail -n 1)
}

# pool_start_blinkered_agent N OPTION...: to this agent the folder `hidden` is empty. Skips the test
# if that cannot be arranged.
pool_start_blinkered_agent() {
  # shellcheck disable=SC2016 # for sh to expand
  local hide=(unshare -cm --keep-caps sh -c 'mount -t tmpfs none hidden && exec "$0" "$@"')
  mkdir -p hidden
  "${hide[@]}" true || skip 'this user may not make mount namespaces'
  pool_start_agent_under "${hide[@]}" -- "$@"
}

# pool_start_agent_with_false_clock N OFFSET: the agent's wall clock is off by what the file `offset`
# says, in faketime's notation.
pool_start_agent_with_false_clock() {
  local library
  library=$(faketime -m now printenv LD_PRELOAD)
  echo "$2" >offset
  pool_start_agent_under env LD_PRELOAD="$library" FAKETIME_TIMESTAMP_FILE="$PWD/offset" \
    FAKETIME_NO_CACHE=1 DONT_FAKE_MONOTONIC=1 \
    ASAN_OPTIONS=verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1 -- "$1" --slots 1
}

# pool_await COUNT: until every agent that is up has that many alive in its view.
pool_await() {
  local agent
  for agent in "${!agent_pids[@]}"; do
    until [[ $(shoal peers --dir "a$agent" --json | grep -c '"alive": true') == "$1" ]]; do
      keep_waiting
    done
  done
}

# pool_signal N SIGNAL: fails if the agent has ended, since another process may have its id by now.
pool_signal() {
  local pid=${agent_pids[$1]} parent
  read -r _ _ _ parent _ 2>/dev/null <"/proc/$pid/stat" && ((parent == $$)) && kill "-$2" "$pid"
}

# pool_kill N...: kill -9, unless the agent has ended already, and waits for it.
pool_kill() {
  local agent
  for agent; do
    [[ ${agent_pids[agent]} ]]
    pool_signal "$agent" KILL || true
    wait "${agent_pids[agent]}" || true
    unset 'agent_pids[agent]'
  done
}

# pool_restart N OPTION...
pool_restart() {
  pool_kill "$1"
  pool_start_agent "$@"
}

# Prints a line for each process of the tasks that this test has submitted.
pool_task_processes() {
  environments_of_test_processes | xargs -r grep -lsz ^SHOAL_TASK= || true
}

# living PID...: prints the state of each that is neither gone nor a zombie.
living() {
  (($# > 0))
  ps -o stat= -p "$*" | grep -v Z || true
}
