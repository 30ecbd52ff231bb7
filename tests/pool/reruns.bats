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

# edit_is_seen FILE WORD...: the command runs the file, which is a script for sh.
edit_is_seen() {
  printf '#!/bin/sh\necho 1\n' >"$1"
  chmod +x "$1"
  resume_prints 11 "${@:2}"
  resume_prints '' "${@:2}"
  sed -i s/1/2/ "$1"
  resume_prints 22 "${@:2}"
}

# shellcheck disable=SC2317,SC2088 # the tasks call the function, and expand the tilde
@test "a script is seen behind a variable, a cd, a module's name or a function" {
  export HOME=$PWD/work/sub
  enter_work
  edit_is_seen j.sh 'bash $PWD/j.sh {}'
  edit_is_seen sub/j.sh 'bash "${HOME}"/j.sh {}'
  edit_is_seen sub/j.sh 'bash ~/j.sh {}'
  edit_is_seen sub/j.sh 'cd sub && bash j.sh {}'
  f() { ./p; }
  export -f f
  edit_is_seen p f
  printf '#!/bin/sh\nsh sub/mod.py\n' >python3
  chmod +x python3
  edit_is_seen sub/mod.py ./python3 -u -m sub.mod
}

# only_the_edited_row_runs_again ARGUMENT...: the rows run the scripts a and b.
only_the_edited_row_runs_again() {
  resume=(shoal run -k --name fit --skip-done fit "$@")
  echo 'echo a' >a
  echo 'echo b' >b
  "${resume[@]}" 2>&1 | equals a b
  "${resume[@]}" 2>&1 | is_empty
  echo 'echo B' >b
  "${resume[@]}" 2>&1 | equals B
  rm a
  "${resume[@]}" 2>&1 | is_empty
}

@test "a change in a script that a row names makes other work of that row alone" {
  enter_work
  only_the_edited_row_runs_again ::: 'bash a' 'cd sub; sh -e ../b'
  only_the_edited_row_runs_again bash {} ::: a b
}

@test "a script that is only a row's data does not make other work" {
  enter_work
  touch a.sh b.sh
  for _ in 1 2; do resume_prints '' 'test -f {}.sh; echo x | tee -a {}.sh >/dev/null'; done
  cat a.sh b.sh | equals x x
}

# shellcheck disable=SC2317 # the tasks would call the function
@test "--skip-done refuses tasks that use their number" {
  enter_work
  resume=(shoal run --name h --skip-done h)
  echo 'echo $1 >r$SHOAL_TASK' >j.sh
  f() { touch "r$SHOAL_TASK"; }
  export -f f
  refuses 'with {#} they' "${resume[@]}" 'echo {} >r{#}' ::: a
  refuses 'with SHOAL_TASK they' "${resume[@]}" 'echo {} >r$SHOAL_TASK' ::: a
  refuses 'with SHOAL_TASK they' "${resume[@]}" ::: 'touch r$SHOAL_TASK'
  refuses 'SHOAL_TASK in j.sh' "${resume[@]}" sh j.sh ::: a
  refuses 'SHOAL_TASK in j.sh' "${resume[@]}" ::: 'sh j.sh a'
  refuses 'SHOAL_TASK in an exported function' "${resume[@]}" f ::: a
  [[ ! -e r1 ]]
}

@test "a row whose output has been deleted runs again" {
  enter_work
  resume_prints ab --out o{} 'echo {} | tee o{}'
  rm ob
  resume_prints b --out o{} 'echo {} | tee o{}'
  resume_prints '' --out o{} 'echo {} | tee o{}'
  equals b <ob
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

@test "rows that ran different versions of one script are told apart" {
  pool_start 1 --slots 1
  echo '[ $1 != 2 ] || sed -i s/old/new/ fit.sh # old' >fit.sh
  echo true >other.sh
  shoal run ::: 'sh fit.sh 1' 'sh other.sh' 'sh fit.sh 3' 2>&1 | is_empty
  exits 0 shoal wait "$(shoal submit ::: 'sh fit.sh 2' 'sh other.sh' 'sh fit.sh 3')"
  stderr | contains 'different versions of fit.sh'
  shoal results --json last | satisfies 'map(.script_version) | .[0] != .[2]'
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
