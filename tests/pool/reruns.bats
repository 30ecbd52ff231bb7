#!/usr/bin/env bats
# What runs again, what does not, and what the user is told of it.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/latch

enter_work() {
  pool_start 1 --slots 2
  mkdir -p work/sub
  cd work || return
  echo a >a
  echo b >b
}

# resume_prints TEXT ARGUMENT...: runs the rows a and b as a resume would. Those that really run
# print the text between them, newlines aside, and nothing is said.
resume_prints() {
  exits 0 shoal run -k --name fit --skip-done fit "${@:2}" ::: a b
  stderr | is_empty
  stdout | paste -sd '\0' | equals "$1"
}

@test "the same command in another directory is other work" {
  enter_work
  resume_prints ab echo
  resume_prints '' echo
  (
    cd sub
    resume_prints ab echo
  )
  resume_prints '' echo
}

@test "another command, or another --wd, is other work" {
  enter_work
  resume_prints ab echo
  resume_prints ab printf
  resume_prints ab --wd sub echo
}

@test "a row runs again if its input is edited, but not if it is only touched" {
  enter_work
  resume_prints ab --in {} cat
  touch a
  echo B >b
  resume_prints B --in {} cat
  resume_prints '' --in {} cat
}

@test "a row whose input has been removed stays done" {
  enter_work
  resume_prints ab --in {} cat
  rm a
  resume_prints '' --in {} cat
}

@test "a row runs again if its input changes and keeps its time" {
  enter_work
  cp -p b old
  resume_prints ab --in {} cat
  echo B >b
  touch -r old b
  resume_prints B --in {} cat
  mv old b
  resume_prints b --in {} cat
}

@test "a new file in a shipped folder makes other work" {
  enter_work
  resume_prints ab --in sub echo
  resume_prints '' --in sub echo
  echo >sub/new
  resume_prints ab --in sub echo
}

@test "a change in a large input makes other work" {
  enter_work
  head -c 5M /dev/zero | tee big >sub/big
  resume_prints ab --in big --in sub echo
  resume_prints '' --in big --in sub echo
  echo >>sub/big
  resume_prints ab --in big --in sub echo
  echo >>big
  resume_prints ab --in big --in sub echo
}

@test "a job's own outputs and joblog do not make other work" {
  enter_work
  for ran in ab '' ''; do resume_prints "$ran" --in . --joblog +log 'tee {}.out <{}'; done
}

@test "another --env is other work" {
  enter_work
  resume_prints ab --env S=1 echo
  resume_prints '' --env S=1 echo
  resume_prints ab --env S=2 echo
}

@test "a variable makes other work only if the command names it" {
  enter_work
  S=1 resume_prints 1a1b 'echo $S{}'
  S=1 OTHER=2 resume_prints '' 'echo $S{}'
  S=2 resume_prints 2a2b 'echo $S{}'
}

# shellcheck disable=SC2317 # the tasks call the functions
@test "a change in a function that the command calls makes other work" {
  enter_work
  f() { g; }
  g() { echo 1; }
  export -f f g
  resume_prints 11 f
  resume_prints '' f
  g() { echo 2; }
  resume_prints 22 f
}

@test "a change in a script that the command names makes other work" {
  enter_work
  echo 'echo 1' >s.sh
  resume_prints 11 sh s.sh
  resume_prints '' sh s.sh
  echo 'echo 2' >s.sh
  resume_prints 22 sh s.sh
}

run_sheet() {
  shoal run "$@" --csv s.csv 'echo {n} | tee {n}.out' >>../ran
}

start_sheet() {
  pool_start 1 --slots 2
  mkdir work
  cd work || return
  printf '%s\n' n 0 >s.csv
  run_sheet --name fit "$@"
}

each_added_row_runs_once() {
  for n in 1 2 3; do
    echo "$n" >>s.csv
    run_sheet "$@"
    run_sheet "$@"
  done
  equals 0 1 2 3 <../ran
  says 'no job "fti"' shoal run --name fit --skip-done fti true
}

@test "a resume by name that ships its folder runs each row once as rows are added" {
  start_sheet --in .
  each_added_row_runs_once --name fit --skip-done fit --in .
}

@test "a resume of the last job runs each row once as rows are added" {
  start_sheet
  each_added_row_runs_once --skip-done last
}

@test "rows that are under way are waited for, and not doubled" {
  resume=(--name fit --skip-done fit
    'echo {} >>starts; until [ {} = 3 -o -e go ]; do sleep .05; done; [ {} != 2 -o -e mended ]')
  pool_start 1 --slots 4
  first=$(shoal submit "${resume[@]}" ::: 1 2)
  shoal submit "${resume[@]}" ::: 1 2 | equals "$first"
  shoal submit "${resume[@]}" ::: 1 2 3
  shoal submit --name next --after fit true
  until shoal status fit --json | satisfies '.state == "succeeded"'; do keep_waiting; done
  exits 1 shoal wait fit 3>&- &
  touch go
  await_exit $!
  says 'which did not succeed' shoal wait next

  rm go
  touch mended
  shoal submit "${resume[@]}" ::: 1 2 3
  shoal run "${resume[@]}" ::: 1 2 3 4 3>&- &
  until grep -q 4 starts; do keep_waiting; done
  touch go
  await_exit $!
  shoal status --json | satisfies 'all(.running + .waiting == 0)'
  sort starts | equals 1 2 2 3 4
}

@test "a row whose file was not delivered is not done" {
  pool_start 1 --slots 1
  resume=(shoal run --name fit --skip-done fit --out {} touch ::: a)
  mkdir a
  exits 255 "${resume[@]}"
  rmdir a
  says 'was not delivered; take its files with' "${resume[@]}"
  shoal fetch fit
  "${resume[@]}"
  [[ -f a ]]
}

versions_are_told_apart() {
  pool_start 1 --slots 1
  echo '[ $1 != 2 ] || sed -i s/old/new/ fit.sh # old' >fit.sh
  chmod +x fit.sh
  touch log
  shoal run "$@" ::: 1 3 2>&1 | is_empty
  job=$(shoal submit "$@" ::: 1 2 3)
  exits 0 shoal wait "$job"
  stderr | contains 'different versions of' 'fit.sh: 2 ran v'
  shoal results --json last | satisfies 'map(.script_version) | .[0] == .[1] and .[1] != .[2]'
}

@test "tasks that ran different versions of their program are told apart" {
  versions_are_told_apart ./fit.sh
}

@test "tasks that gave an interpreter different versions of a script are told apart" {
  versions_are_told_apart sh fit.sh
}

@test "tasks whose shell command ran different versions of a script are told apart" {
  versions_are_told_apart 'cat /dev/null; sh fit.sh {} >>log'
}

@test "retry says that a shipped file has changed" {
  pool_start 1 --slots 1
  mkdir -p work/lib
  echo 'touch lib/made$1; [ $1 = 1 ]' >work/lib/fit
  touch work/{1,2}
  fails inside work shoal run --in lib --in {} sh lib/fit ::: 1 2
  echo >work/1
  shoal retry last 2>&1 | lacks changed
  fails shoal wait last
  stderr | lacks changed
  echo true >work/lib/fit
  echo >work/2
  capture shoal retry last
  stderr | contains 'lib/fit, 2 have changed' 'submit the job again'
}

@test "run and wait name the tasks that were started again" {
  pool_start 3 --slots 1
  latch_close
  shoal run --on a2 --array 1-1 ./task 2>said.log 3>&- &
  runner=$!
  latch_await 1
  pool_restart 2 --slots 1
  latch_finish 0 1
  await_exit "$runner"
  job=$(shoal status last --json | jq -r .id)
  contains '1 task was started again after a fault' "$job.1" <said.log
  says '1 task was started again after a fault' shoal wait last
  shoal run --retries 2 '[ $SHOAL_ATTEMPT = 2 ]' 2>&1 | is_empty
}
