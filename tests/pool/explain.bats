#!/usr/bin/env bats
# `shoal explain`, on real pools.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/pool

explain() {
  shoal explain "$@" | tr -s ' \n' ' '
}

@test "any agent tells the vectors and the answers" {
  pool_start 3 --slots 1
  job=$(shoal submit --array 1-30 'sleep 99; : {}')
  until shoal explain a0 --dir a1 --json | satisfies '.load.level == "heavy" and
    ([.decision.candidates[] | select(.asked)] | length > 0 and
      all(.answer == "accepted" and .given == 1 and .stands))'; do keep_waiting; done
  shoal explain --json | satisfies '.decision | .job == $job and .in_view == 2 and
    .load.vql_s >= .load.t_up_s and (.fittest | length > 1 and
      map(.cost_s) == (map(.cost_s) | sort) and
      all(.tmpt_s + .tmtt_s + .ttpt_s - .cost_s | fabs < 0.01))' --arg job "$job"
  explain a0 --dir a2 |
    contains 'a0 is heavy: Tno 28 x Ptu' 'VECTOR TMPT/s TMTT/s TTPT/s COST/s' 'given 1 task'
  explain a1 | contains 'It has taken 1 task from a0. It has made no decision' 'shoal explain a0'
  shoal explain a1 --json | satisfies '.decision == null and .decisions == 0'
}

@test "under the paper's policy a full peer refuses" {
  pool_start 2 --slots 1 --policy paper --t-low 0.0001 --t-up 0.0002
  shoal submit --array 1-30 'sleep 99; : {}'
  until explain | grep 'fixed: .* paper.s policy.* a1 [0-9.]* refused'; do keep_waiting; done
}

@test "explain says why there is nothing to tell" {
  pool_start 1 --slots 1
  shoal run sleep ::: 0.1 0 0
  explain | contains 'asked no one: it has no peers'
  pool_start_agent 1 --slots 0
  pool_await 2
  explain a1 | contains 'a1 is a guest'
  shoal down --dir a1
  until prints 'a1 is down' shoal explain a1; do keep_waiting; done
  refuses 'no agent called "b\x1b[2J"' shoal explain $'b\e[2J'
}
