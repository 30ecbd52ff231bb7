#!/usr/bin/env bats
# `shoal report` and `shoal export`, on real pools.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/latch
load ../support/page

timeline=$(section 'Tasks by agent')
troubles=$(section 'Failed and lost attempts')

@test "any agent reports each attempt, and who gave it" {
  pool_start 2 --slots 2
  fails shoal run --name fit --retries 2 --array 1-12 \
    '[ {} != 5 ] || { echo no fit >&2; exit 3; }; [ {} != 7 ] || sleep 0.3'
  exits 0 shoal report fit --dir a1
  stderr | contains 'wrote '
  mv ./*.html p
  page_text p "$(count_of_bars)" | equals 13
  page_text p "$(tile 'Tasks ended')[2]" | equals '1 failed; 13 attempts'
  page_text p "$troubles//tr[2]" | contains 'failed, retried'
  page_text p "$troubles//tr[3]" | contains 'exit 3: no fit'
  page_text p "$(section 'The slowest tasks')" | contains '[ 7 != 7 ]'
  page_text p "$(section 'Who sent work to whom')" | contains ' from a0'
  page_text p "$(section 'Load over time')" | contains 'VQL (s'
  page_number p "$(tile Makespan)[2]" | satisfies '. >= 1'
  shoal report fit -o t.svg
  xmllint --noout t.svg
  contains 'Task 7' <t.svg

  echo "$(date +%s) - a1 was unplugged" >f
  shoal report fit --faults f -o - >p
  page_text p "$(section Faults)" | contains 'a1was unplugged'
  echo 5 4 a1 x >f
  says 'f, line 1' shoal report fit --faults f
  echo 4 5 b x >f
  says 'no such agent' shoal report fit --faults f
  says 'cannot write /dev/full' shoal report fit -o /dev/full
}

@test "a job is reported before any result, and once cancelled" {
  pool_start 1 --slots 2
  latch_close
  shoal submit --array 1-5 ./task
  latch_await 2
  shoal report last -o p
  page_text p //body | contains '2 running, 3 waiting. It is still running' 'No attempt at a task has ended'
  says 'nothing to export' shoal export
  shoal cancel last
  shoal report last -o p
  page_text p //header | contains 'Its tasks: 5 cancelled.'
  page_text p "$(count_of_bars)" | equals 2
}

@test "a false clock and a lost agent leave the timeline whole" {
  pool_start 2 --slots 1
  pool_start_agent_with_false_clock 2 +86400
  pool_await 3
  latch_close
  first=$(shoal submit --array 1-3 ./task)
  latch_await 3
  latch_open
  shoal wait last
  shoal report last -o p
  page_text p "$timeline" | contains 'a2 is 24 h 00 min fast'
  page_text p "$(tile Makespan)" | lacks ' h '
  page_text p "$(section 'Load over time')" | lacks missing

  rm -r locks waiting
  latch_close
  shoal submit --array 1-3 ./task
  latch_await 3
  pool_kill 2
  latch_open
  shoal wait last
  shoal report last -o p
  shoal report "$first" -o q
  page_text p "$troubles//tr[2]" | contains a2unknown
  page_text p "$(section 'Load over time')" | contains 'missing for a2'
  page_text q "$timeline" | contains 'a2 was about 24 h'
  page_text q "$(tile Makespan)" | lacks ' h '
}

@test "a job of several pages is exported whole, and replayed" {
  pool_start 2 --slots 3
  fails shoal run --retries 2 --array 1-1100 false
  shoal run --dir a1 true
  shoal export -o t
  awk '/^; Agent/ { print $3, $4, $6 }' t | equals '1 3 a0' '2 3 a1'
  awk '!/^;/ { print NF, $11, $12, $13 }' t | uniq -c | xargs | equals '2200 18 0 1 1 1 18 1 2 2'
  shoal export last last | grep -v '^;' | has_lines 1
  says 'nothing to export' shoal export --since 1ms
  shoal-sim what-if --trace t --add 2 --seeds 1 --json | satisfies '.[2].slots == 12'
}

# browse PAGE: prints the document as the browser has built it, once it has loaded.
browse() {
  local as_root=()
  ((EUID)) || as_root=(--no-sandbox)
  HOME=$PWD timeout 50 chromium --headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync \
    --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --user-data-dir=profile \
    "${as_root[@]}" --timeout=20000 --dump-dom "file://$PWD/$1" 3>&- 4>&-
}

# The page's policy is taken out, since it would hide a lapse from the server here.
@test "in a browser, markup stays text and secrets stay out" {
  command -v chromium || skip 'there is no chromium'
  "$BIN_DIR/../tests/watch_port" >port 3>&- &
  server=$!
  until [[ -s port ]]; do keep_waiting; done
  markup="</title></text></svg><img src=http://127.0.0.1:$(<port)/><script>1</script>"
  pool_start 1 --slots 1
  fails env API_TOKEN=hunter2 DATABASE=pg://me:opensesame@db \
    shoal run --name '<i>n</i>' 'echo {} $DATABASE >&2; exit 1 #' ::: "$markup" hunter2
  echo "1 - - $markup" >f
  shoal report last --faults f -o - | grep -v Content-Security-Policy >p.html
  lacks hunter2 opensesame <p.html
  page_text p.html "$troubles" | contains 'exit 1: $API_TOKEN $DATABASE'

  browse p.html >built
  escaped=$(sed 's/</\&lt;/g; s/>/\&gt;/g' <<<"$markup")
  grep -F 'exit 1:' built | contains "$escaped"
  grep '<path.*<title>' built | contains "$escaped"
  exits 1 grep -E '<(img|script|link|b|i)\b|<[^>]* (src|href)=|url\(|@import' built
  kill "$server"
  await_exit "$server"
}
