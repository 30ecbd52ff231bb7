#!/usr/bin/env bats
# From inputs to commands: values stay data, and placeholders mean what they do in GNU parallel.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/pool

odd_values=("it's" 'a b' '$(touch pwned)' '`touch pwned`' -n $'\t' '' $'\xff\xfe' '*' '"' "\\" $'a\nb' '{}')

brackets_each_value() {
  shoal run -k "$@" ::: "${odd_values[@]}" | cmp - <(printf '[%s]' "${odd_values[@]}")
}

@test "odd values arrive exactly in every form of command" {
  pool_start 1 --slots 2
  brackets_each_value printf '[%s]' {}
  brackets_each_value printf '[%s]'
  brackets_each_value 'printf "[%s]" {}'
  brackets_each_value 'printf "[%s]" "{}"'
  brackets_each_value "printf '[%s]' '{}'"
  brackets_each_value 'printf "[%s]"'
  brackets_each_value 'f() { printf "[%s]" {}; }; f other'
  brackets_each_value 'printf %s "$(printf "[%s]" {})"'
  brackets_each_value $'printf %s $\'[{}]\''
  brackets_each_value $'# it\'s a comment\nhead -c -1 <<EOF\n[{}]\nEOF'
  brackets_each_value sh -c 'printf "[%s]" {}'
  brackets_each_value env A=1 bash -ec "printf '[%s]' '{}'"
  brackets_each_value "sh -c 'printf [%s] {}'"
  brackets_each_value 'bash -c "printf [%s] \"{}\""'
  brackets_each_value 'eval printf [%s] {}'
  printf '%s\0' "${odd_values[@]}" | shoal run -k0 printf '[%s]' {} | cmp - <(printf '[%s]' "${odd_values[@]}")
  [[ ! -e pwned ]]
}

# shellcheck disable=SC2317 # a task calls the function
@test "placeholders make the commands that they should, and other braces stay" {
  pool_start 1 --slots 2
  echo aa >f
  shoal run grep -E 'a{2}' {} ::: f | equals aa
  echo x y >f
  shoal run awk '{print $1}' {} ::: f | equals x
  X=1 shoal run 'echo ${X} {} ${#X}' ::: v | equals '1 v 1'
  shoal run echo 'a{{2}}' '{{}}' '{2}' ::: p ::: q | equals 'a{2} {} q'
  shoal run 'echo "let x[{}] be"' ::: b | equals 'let x[b] be'
  shoal run -k --tag 'echo 1; echo 2; : {}' ::: a ::: b | equals $'a b\t1' $'a b\t2'
  shoal run -- echo -k --help | equals '-k --help'
  shoal run --timeout 9 --timeout=9 --on a0 echo once | equals once
  shoal run --dry-run 'gzip <{} >"{.}.gz"' ::: "it's.txt" | equals "gzip <'it'\"'\"'s.txt' >\"it's.gz\""
  f() { echo "f $1"; }
  export -f f
  shoal run f ::: a | equals 'f a'
}

@test "lists, ranges and files of values make the tasks that they should" {
  pool_start 1 --slots 2
  shoal run -k echo ::: a b ::: 1 2 | equals 'a 1' 'a 2' 'b 1' 'b 2'
  shoal run -k echo '{2}{1}{-1}' ::: a b :::+ 1 2 ::: x | equals 1ax 2bx
  shoal run -k --array 1-6:2,10 echo | equals 1 3 5 10
  shoal run -k --array 008-010,7,00-10:10 echo | equals 008 009 010 7 00 10
  printf 'a\nb\n' >f
  echo c | shoal run -k echo :::: f - | equals 'a c' 'b c'
  printf '\xef\xbb\xbfa\r\n\r\nb c' | shoal run -k echo '[{}]' | equals '[a]' '[b c]'
  printf 'echo a | tr a b\necho $SHOAL_TASK\n' | shoal run -k | equals b 2
  shoal run echo {} </dev/null | is_empty
  printf '#a\nb\n' >f
  shoal run -k echo :::: f | equals '#a' b
  shoal run --skip-comments echo :::: f | equals b
  printf 'a \n' | shoal run --as-is echo '[{}]' | equals '[a ]'
}

@test "numbers in arithmetic are decimal, whatever zeros lead them" {
  pool_start 1 --slots 2
  shoal run 'echo $(( {} * 2 ))' ::: 21 | equals 42
  shoal run -k --array 008-010 'echo {} $(( {} + 1 ))' | equals '008 9' '009 10' '010 11'
  shoal run '[[ {} -eq -10 ]] && echo $(( 2 * {} ))' ::: -010 | equals -20
  shoal run 'declare -A m=([08]=x); echo ${m[{}]} $(( 1{} ))' ::: 08 | equals 'x 108'
}

@test "--env takes placeholders" {
  pool_start 1 --slots 2
  SEED=0 shoal run -k --env 'SEED={}' printenv SEED ::: 1 '$(x) y' | equals 1 '$(x) y'
  echo a.b | shoal run --env 'S={.}' --env 'N={#}' --env 'J={{}}' 'echo $S $N $J' | equals 'a 1 {}'
  shoal run --dry-run --env 'S={}' fit x ::: 'a b' | equals "S='a b' fit x"
}

@test "a pipe on stdin that brings no data holds nothing up" {
  pool_start 1 --slots 2
  mkfifo idle
  shoal run echo heard <>idle | equals heard
  # shellcheck disable=SC2216 # the pipe is meant to stay empty
  sleep .2 | shoal run echo heard | equals heard
  exec < <(sleep 99 3>&-)
  timeout 60 shoal run echo heard | equals heard
}

@test "an idle pipe into a longer script holds up none of its commands" {
  pool_start 1 --slots 2
  echo 'shoal run echo wrapped' >wrapper
  printf '%s\n' 'shoal run echo plain' '(shoal run echo subshell; true)' 'sh wrapper' 'touch over' >script
  until [[ -e over ]]; do keep_waiting; done | timeout 20 bash script | equals plain subshell wrapped
}

# sheet_is_read TEXT: with printf's escapes.
sheet_is_read() {
  printf %b "$1" >s.csv
  shoal run --dry-run --csv s.csv fit '{rate}' '{file name/.}' | equals "fit 0.1 'a, b'" 'fit 2 e'
}

@test "a CSV as people save it gives the same tasks" {
  sheet_is_read 'rate,file name\n0.1,"a, b.txt"\n2,d/e.c\n'
  sheet_is_read '\xef\xbb\xbfrate,file name\r\n0.1,"a, b.txt"\r\n\r\n,\r\n2,d/e.c'
  sheet_is_read 'Rate;File Name;\n0.1;a, b.txt;\n2;d/e.c;\n'
  sheet_is_read 'My sweep, take 2\n\nfile_name\trate\na, b.txt\t0.1\nd/e.c\t2\n'
  sheet_is_read '# "Big"; May; again\n# rate,file name\nrate,file name\n0.1,"a, b.txt"\n2,d/e.c'
  sheet_is_read 'rate,file name\n0.1,"a, b.txt"\n# redo, if need be, with 5" disks\n#\n2,d/e.c\n'
  sheet_is_read '"# one, two",\nrate,file name\n# a note,\n0.1,"a, b.txt"\n2,d/e.c\n'
  sheet_is_read '##format=2\n#rate\tfile name\n0.1\ta, b.txt\n2\td/e.c\n'
}

# given TEXT: becomes the file `s`, with printf's escapes.
given() {
  printf %b "$1" >s
}

# Prints the commands, and anything that is said of them.
dry_run() {
  shoal run --dry-run "$@" 2>&1
}

@test "every row of a clear file is a task" {
  given 'a,x\nb,y\n'
  dry_run --colsep , f '{2}' '{1}' :::: s | equals 'f x a' 'f y b'
  dry_run --colsep , --csv s f '{2}' '{1}' | equals 'f x a' 'f y b'
  given 'a\t\n# note\nb c\ty\n'
  dry_run --colsep '\t' f '{1}' '{2}' <s | equals "f a ''" "f 'b c' y"
  given '  a   5"\nb y\n'
  dry_run -C ' +' f <s | equals "f a '5\"'" 'f b y'
  given 'a|x\n'
  dry_run --colsep '\|' f '{2}' <s | equals 'f x'
  given ''
  dry_run --colsep , f '{1}' '{3}' <s | is_empty
  dry_run --colsep = f '{2}' '{1}' ::: a=1 b=2 | equals 'f 1 a' 'f 2 b'
  given 'n:x\n1:a,b\n'
  dry_run --colsep : --csv s f '{x}' | equals 'f a,b'
  given 'name,n\na,1\n'
  dry_run --header --csv s f '{1}' '{2}' | equals 'f a 1'
  dry_run --header --colsep , f '{1}' '{2}' <s | equals 'f a 1'
  given '# made in May\nname,reads\na,a.fq\n'
  dry_run --header --csv s f | equals 'f a a.fq'
  given 'n,x\n#1,a\n2,b\n'
  dry_run --skip-comments --csv s f '{n}' | equals 'f 2'
  given 'n,x\n#1,a\n# note\n'
  dry_run --as-is --csv s f '{n}' | equals "f '#1'"
  given 'n,x\n"#1",a\n'
  dry_run --csv s f '{n}' | equals "f '#1'"
  given 'n;x\n1;0,5\n'
  dry_run --as-is --csv s f '{x}' | equals 'f 0,5'
  dry_run --csv s f '{n}' | equals 'f 1'
  given 'op,p\nmax,none\nsum,2\n'
  dry_run --csv s f '{op}' | equals 'f max' 'f sum'
  given 'n.reads\n7\n'
  dry_run --csv s awk '{print $1}' '{n.reads}' '{1..3}' | equals "awk '{print \$1}' 7 '{1..3}'"
}

# refused_sheet TEXT COMPLAINT WORD...: the words follow the command `f`.
refused_sheet() {
  given "$1"
  refuses "$2" shoal run --dry-run --csv s f "${@:3}"
  stdout | is_empty
}

# refused_stdin TEXT COMPLAINT ARGUMENT...
refused_stdin() {
  given "$1"
  refuses "$2" shoal run --dry-run "${@:3}" <s
  stdout | is_empty
}

@test "an ambiguous file is refused with its line" {
  refused_sheet 'n;x\n1;0,5\n' 'line 2: 0,5 has a comma' '{x}'
  refused_sheet 'n,x\nkg,m2\n1,2\n' 'line 2, has no numbers' '{x}'
  refused_sheet 'n,x\n1,2\nTotal,2\n' 'line 3, may be a row of totals' '{x}'
  refused_sheet 'n,x\n1,2\nn,x\n3,4\n' 'line 3, repeats the header' '{x}'
  refused_sheet '1,2\n3,4\n' 'line 1, may be no header' '{2}'
  refused_sheet 'ann,x\nbob,y\n' 'line 1, may be no header' '{1}' '{2}'
  refused_sheet 'wt,wt.fq,NA\nko,ko.fq,2\n' 'line 1, may be no header'
  refused_sheet 's1,low\ns2,5\n' 'line 1, may be no header' '{1}' '{2}'
  refused_sheet 'a,-\nb,5\n' 'line 1, may be no header' '{1}' '{2}'
  refused_sheet 'X,female\n1,both\n2,both\n' 'add --header' '{1}' '{2}'
  refused_sheet 'chrX\n1\n2\n' 'line 1, may be no header' {}
  refused_sheet 'wt,base\nm1,0.1\nm2,0.2\n' 'line 1, may be no header' '{1}' '{2}'
  refused_stdin '#name,file\na,a.fq\n' 'may be line 1 or line 2' --header --csv - f '{1}'
  refused_sheet 'a,b,7\n' 'line 1, may be no header' {}
  refused_sheet '#name,file\na,a.fq\nb,b.fq\n' 'line 2, may be no header' '{1}'
  refused_sheet 'n,x\n1,a\n#2,b\n' 'line 3, starts with # but is a full row' '{x}'
  refused_sheet 'colour\n#ff0000\n' 'line 2, starts with #' '{colour}'
  refused_sheet 'n.reads\n7\n' 'no column "n.read" (it has: n.reads)' '{n.read}'
  refused_sheet 'time (s),n\n7,1\n' 'no column "time(s)"' '{n}' '{time(s)}'
  refused_sheet 'größe,n\n7,1\n' 'no column "gröse"' '{n}' '{gröse/}'
  refused_sheet 'rate\n7\n' 'no column "rate:.2f"' '{rate:.2f}'
  refused_stdin '1,a\n# 2,b\n' 'line 2, starts with # but is a full row' --colsep , f
  refused_stdin 'a,x\nb\n' 'line 2: the row has 1 cells, and others have 2' --colsep , f
  refused_stdin 'a,x\n' 'no header names a column "rate"' --colsep , f '{rate}'
  refused_stdin 'a\nb \n' 'line 2, ends in a space' f {}
}

# Prints that many values made of awkward parts, each ended by a NUL.
random_values() {
  local parts=(a b.c . .. / / ' ' "'" '"' '$x' é '*' - "\\") count left
  for ((count = 0; count < $1; count++)); do
    for ((left = 1 + RANDOM % 5; left > 0; left--)); do printf %s "${parts[RANDOM % ${#parts[@]}]}"; done
    printf '\0'
  done
}

# agrees_with_parallel SEED ARGUMENT...: the two quote differently, so what is compared is what a
# shell makes of their lines.
agrees_with_parallel() {
  RANDOM=$1
  random_values 120 >first
  random_values 2 >second
  shoal run -0 --dry-run "${@:2}" | bash -f >ours
  HOME=$PWD parallel -k -0 --dry-run "${@:2}" | bash -f >theirs
  [[ -s ours ]]
  diff ours theirs
}

@test "placeholders agree with GNU parallel on one generated input" {
  agrees_with_parallel 1 'printf [%s] {} {.} {/} {//} {/.} {#}; echo' :::: first
}

@test "placeholders agree with GNU parallel on two generated inputs" {
  agrees_with_parallel 2 'printf [%s] {1} {2.} {1/} x{1//}y {1/.} {#} {-1} {}; echo' :::: first second
}
