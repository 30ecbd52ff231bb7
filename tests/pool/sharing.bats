#!/usr/bin/env bats
# Several agents share real work.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/pool

@test "a sweep runs on all agents, once a task, and prints in order" {
  pool_start 8 --slots 1
  shoal run -k --array 1-2000 'echo $SHOAL_TASK $SHOAL_AGENT >>starts; printf "%s\0\xff\n" {}' >out
  printf '%s\0\xff\n' {1..2000} | cmp - out
  cut -d' ' -f1 starts | sort -n | cmp - <(seq 2000)
  cut -d' ' -f2 starts | sort -u | equals a{0..7}
  shoal logs -k last --dir a5 | cmp - out
}

@test "jobs at several agents are each spread by that agent's own algorithm" {
  pool_start 5 --slots 1
  for agent in a1 a2 a3; do
    shoal run --dir "$agent" --array 1-40 'sleep .05; echo {}' >"$agent.out" 3>&- &
    runs+=($!)
  done
  for pid in "${runs[@]}"; do wait "$pid"; done
  for agent in a1 a2 a3; do has_lines 40 <"$agent.out"; done
  shoal peers --json | jq -r '.[] | select(.decisions > 0) | .name' | grep '[123]' | equals a1 a2 a3
  shoal peers --moves --json | jq -r '.[] | select(.tasks > 0) | .from' | uniq | equals a1 a2 a3
}

# a2 sticks in its 40th task, until all the others have run.
@test "an agent that took tasks ahead and slows down passes them on" {
  pool_start 3 --slots 1
  shoal submit --array 1-1500 'echo {} >>$SHOAL_AGENT.ran
    if [ $SHOAL_AGENT = a2 ] && [ $(wc -l <a2.ran) = 40 ]; then
      until [ $(cat *.ran | wc -l) = 1500 ]; do sleep .1; done; fi'
  shoal wait last
  sort -n ./*.ran | cmp - <(seq 1500)
  shoal peers --moves --json | satisfies 'any(.from == "a2" and .passed_on > 0)'
}

short_job_overtakes_from() {
  pool_start 2 --slots 2
  shoal submit --array 1-10000 'echo sweep >>order; sleep .2'
  until [[ -e order ]] && (($(wc -l <order) >= 8)); do keep_waiting; done
  shoal submit --dir "$1" 'echo short >>order'
  echo submitted >>order
  shoal wait last
  sed -n '/short/q; /submitted/,$p' order | awk '/sweep/ { n++ } END { print n + 0 }' | satisfies '. <= 4'
}

@test "a one-task job does not wait behind a sweep of the same agent" { short_job_overtakes_from a0; }
@test "a one-task job does not wait behind a sweep of another agent" { short_job_overtakes_from a1; }

@test "unequal agents are measured, and the slowest kept off a short job" {
  pool_start 8 --slots 1
  echo 'case $SHOAL_AGENT in a[01]) t=.25;; a[23]) t=.5;; a[45]) t=1;; *) t=2;; esac
    echo $SHOAL_AGENT; exec sleep $t' >task
  shoal run --array 1-40 sh task
  until shoal peers --json | satisfies '[.[].ptu_s] | ((.[0] + .[1]) / 2) as $fast | to_entries |
    map(.value / $fast / pow(2; .key / 2 | floor)) | debug | all(. > 0.7 and . < 1.3)'; do
    keep_waiting
  done
  shoal run --array 1-12 sh task | lacks a6 a7
}

@test "up and down start and stop a pool that carries on" {
  on_terminal 'shoal run echo hello' | contains 'no agent was up, so one started on loopback'
  shoal up -n 3 --slots 1
  job=$(shoal submit --array 1-30 'echo {} >>starts; sleep .1')
  mapfile -t pids < <(shoal peers --json | jq -r '.[].pid')
  ((${#pids[@]} == 3))
  shoal down
  living "${pids[@]}" | is_empty
  pool_task_processes | is_empty
  says 'no agent is up' shoal status
  shoal up
  shoal wait "$job"
  sort -n starts | cmp - <(seq 30)
}
