#!/usr/bin/env bats
# The planning commands as a user runs them, on cases small enough to work out by hand.

load ../support/shell

@test "the on-arrival methods follow their rules" {
  printf '%s\n' 10,11 9,10 3,4 5,6 1,2 >t.csv
  simulate plan t.csv --method olb | contains '[0, 1, 0, 1, 0]'
  simulate plan t.csv --method met | contains '[0, 0, 0, 0, 0]'
  simulate plan t.csv --method mct | contains '[0, 1, 0, 1, 0]'
  simulate plan t.csv --method kpb --kpb-percent 50 | contains '[0, 0, 0, 0, 0]'
  # Even after two tasks, and uneven again after four.
  simulate plan t.csv --method switching | contains '[0, 1, 0, 0, 1]'
}

@test "a plan is reported, saved and drawn, with names as text" {
  printf '%s\n' 'task,<a>,arrival,b' =x,4,0,9 y,9,3,2 price,2,0,10 >t.csv
  simulate plan t.csv --output p.csv --svg p.svg |
    satisfies '.makespan == 5 and .lower_bound == 5 and .flow_time == 6 and .cost == 28'
  equals task,machine,start,finish "'=x,<a>,0,4" y,b,3,5 <p.csv
  contains '&lt;a&gt;' <p.svg
  simulate plan t.csv --method greedy --batch 10 | satisfies '.makespan == 12'
  simulate plan t.csv --method mct --batch 10 | satisfies '.makespan == 5'
  shoal-sim plan t.csv --method all --seconds 0.01 | contains sufferage
  says 'olb, met' shoal-sim plan t.csv --method x
  says '--seconds must be' shoal-sim plan t.csv --seconds nan
}

@test "output goes through a link, and a failure to write is reported" {
  echo 2,1 >t.csv
  ln -s real link
  shoal-sim plan t.csv --output link
  [[ -L link ]]
  contains 0,1,0,1 <real
  says 'cannot write no/p.svg' shoal-sim plan t.csv --svg no/p.svg
}

@test "input past a limit is refused without reading it all" {
  says 'the limit is' shoal-sim plan - < <(yes 7,7)
  says 'the row is longer' shoal-sim plan - < <(yes | tr -d '\n')
  says 'NUL bytes' shoal-sim plan /dev/zero
}

# save_grid TASKS [MORE]: two data sets of 100 MB lie on the slow machine a, and take 10 s to reach b
# or c. MORE is a further member of the objects of b and c.
save_grid() {
  cat >g.json <<END
{"machines": [{"name": "a", "slowness": 8}, {"name": "b" ${2:+, $2}}, {"name": "c", "slowness": 1.5 ${2:+, $2}}],
 "bandwidth_mb_s": 10, "split_overhead_s": 1,
 "data": [{"name": "d", "mb": 100, "at": ["a"]}, {"name": "e", "mb": 100, "at": ["a"]}],
 "tasks": [$1]}
END
}

# makespans_are BLIND AWARE: by a method that is blind to data, and by one that is aware of it.
makespans_are() {
  simulate plan g.json --method mct | satisfies ".makespan == $1"
  simulate plan g.json --method data-mct | satisfies ".makespan == $2"
}

@test "on a grid, a short task is better left with its data" {
  save_grid '{"data": "d", "seconds": 1}'
  makespans_are 11 8
}

@test "on a grid, a second task finds the replica" {
  save_grid '{"data": "d", "seconds": 4}, {"data": "d", "seconds": 4, "arrival": 20}'
  makespans_are 24 24
}

@test "on a grid, a second task avoids the machine whose link is busy" {
  save_grid '{"data": "d", "seconds": 2}, {"data": "e", "seconds": 6}'
  makespans_are 26 19
}

# 5 s for each half, 150 / 2 + 1 s of work, and 1 s for each half of the result.
@test "on a grid, a task is split across a cluster" {
  save_grid '{"data": "d", "seconds": 100, "result_mb": 20}' '"cluster": "x"'
  makespans_are 112 88
}

@test "on a grid, a sample of the data foretells the time and the result" {
  save_grid '{"data": "d", "sample": {"mb": 10, "seconds": 2, "result_mb": 1}}'
  makespans_are 31 31
}

@test "on a grid, earlier runs are smoothed, and a result that is wanted where it is made is free" {
  save_grid '{"data": "d", "seconds": [10, 20], "result_mb": 50, "to": "b"}'
  makespans_are 25 25
}

@test "a bad grid is refused with its entry" {
  save_grid '{"data": "f", "seconds": 1}'
  says 'tasks[0]: nothing has the name f' shoal-sim plan g.json
  save_grid '{"data": "d", "seconds": -1}'
  says 'tasks[0]: "seconds" must be' shoal-sim plan g.json
  save_grid '{"data": "d", "seconds": 1}' '"speed": 2'
  says speed shoal-sim plan g.json
}

@test "the experiments show their effects" {
  simulate balance-ga --generations 60 --svg b.svg |
    satisfies 'length == 6 and all(.last_deviation / .first_deviation < 0.8)'
  simulate data-mct --svg d.svg | satisfies '.[14].mean_response_s / .[4].mean_response_s < 0.5'
  contains '100 nodes' <b.svg
  contains unsplit <d.svg
}

# Each VM can use all of a host, which draws from 100 to 200 W.
consolidate_on_two_hosts() {
  printf '%s\n' cores,mips,ram_mb,bw_mbit,w0,w100 2,500,8,8,100,200 >h.csv
  printf '%s\n' cores,mips,ram_mb,bw_mbit 1,1000,1,1 >v.csv
  simulate consolidate "$@" --hosts 2 --host-types h.csv --vm-types v.csv
}

@test "energy follows use, and idle hosts are off" {
  mkdir day
  printf '20\n%.0s' {1..288} | tee day/a >day/b
  consolidate_on_two_hosts day --method fifs | satisfies '.energy_kwh | near(2 * 0.120 * 24; 1e-9)'
  consolidate_on_two_hosts day --method greedy |
    satisfies '(.energy_kwh | near(0.140 * 24; 1e-9)) and (.spare_capacity | near(0.6; 1e-9))'
}

@test "a surge is a violation until a migration answers it" {
  printf '%s\n' 5,5,90,90,90 5,5,90,90,90 >t.csv
  consolidate_on_two_hosts t.csv --method greedy |
    satisfies '(.sla_violation | near(0.2; 1e-9)) and .migrations == 1'
  echo 5,101 | says 'column 2, 101 is above 100' shoal-sim consolidate -
  says 'raise --hosts' shoal-sim consolidate week --vms 40 --hosts 2
}

@test "a sweep of k repeats, and reports each day" {
  sweep=(consolidate week --vms 6 --hosts 6 --sweep-k --svg k.svg)
  simulate "${sweep[@]}" >first
  simulate "${sweep[@]}" | cmp - first
  satisfies 'length == 4 and (.[0].days | length) == 7' <first
  contains k=0.3 <k.svg
}
