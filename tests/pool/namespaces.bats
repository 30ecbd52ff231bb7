#!/usr/bin/env bats
# A real partition and a real full disk, in namespaces that the test makes.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/latch

# A sleeping process holds the namespaces, from which no packet can leave. `shoal` becomes a script
# that enters them, or those of the process $HOST if that is set.
setup() {
  pool_enter
  PATH=$PATH:/usr/sbin:/sbin
  unshare -rnm sh -c 'ip link add hub type bridge && ip link add type veth &&
    nft add table inet trial && mount -t tmpfs trial /tmp' ||
    skip 'this user may not make namespaces with a bridge, nftables and a tmpfs'
  hold unshare -rnm
  hub=$!
  mkdir entering
  cat >entering/shoal <<END
#!/bin/sh
exec nsenter -U -n -m --preserve-credentials -t "\${HOST:-$hub}" env -C "\$PWD" '$BIN_DIR/shoal' "\$@"
END
  chmod +x entering/shoal
  PATH=$PWD/entering:$PATH
  within "$hub" ip link set lo up
}

# hold WRAPPER...: starts a process that sleeps under the wrapper. Its id is then in $!.
hold() {
  setpriv --pdeathsig KILL "$@" sleep infinity 3>&- &
  until [[ $(<"/proc/$!/comm") == sleep ]]; do keep_waiting; done
}

# within PID COMMAND...: in the namespaces of that process.
within() {
  nsenter -U -n -m --preserve-credentials -t "$1" env -C "$PWD" "${@:2}"
}

# start_host N: an agent in a network of its own, with a cable to the bridge.
start_host() {
  local address=10.0.0.$(($1 + 1))
  hold nsenter -U -m --preserve-credentials -t "$hub" unshare -n
  local host=$!
  within "$host" ip link add eth0 type veth peer name "port$1" netns "$hub"
  within "$host" ip address add "$address/24" dev eth0
  within "$host" ip link set eth0 up
  within "$host" ip link set lo up
  pool_start_agent_under env HOST="$host" -- "$1" --slots 1 --listen "$address:7700"
  within "$hub" ip link set "port$1" master hub up
}

# small_disk AGENT SIZE
small_disk() {
  mkdir "$1"
  within "$hub" mount -t tmpfs -o "size=$2,mode=700" small "$1"
}

@test "a job goes on while its home is cut off, and the pool heals" {
  within "$hub" ip link add hub type bridge
  within "$hub" ip link set hub up
  for agent in 0 1 2; do start_host "$agent"; done
  pool_await 3
  latch_close
  shoal submit --array 1-12 ./task
  latch_await 3

  within "$(<a0.pid)" nft 'table inet cut {
    chain in { type filter hook input priority 0; policy drop; }
    chain out { type filter hook output priority 0; policy drop; }; }'
  latch_await_end 0
  latch_finish 1 12
  until grep 'a0 is thought dead' a1.log && grep 'a1 is thought dead' a0.log; do keep_waiting; done

  within "$(<a0.pid)" nft delete table inet cut
  pool_await 3
  latch_finish 0 12
  has_lines 13 <starts
}

@test "a full disk refuses new jobs, and loses nothing" {
  small_disk a0 16m
  pool_start 1 --slots 1
  says "fill the agent's disk" shoal run head -c 20000000 /dev/zero
  latch_close
  FREE=5 shoal submit --array 1-50 ./task
  latch_await 1

  says 'No space left' within "$hub" env LC_ALL=C dd if=/dev/zero of=a0/filler bs=4096
  refuses 'the disk of a0 is full' shoal submit true
  latch_open
  until grep 'cannot write' a0.log; do keep_waiting; done

  within "$hub" rm a0/filler
  latch_finish 0 50
  pool_restart 0 --slots 1
  latch_finish 0 50
}

@test "a file that fits nowhere fails only its task" {
  small_disk a1 16m
  small_disk a2 16m
  pool_start 3 --slots 1
  says "does not fit on the disks of the job's keepers" \
    shoal run --on a0 --out o 'head -c 20000000 /dev/zero >o'
  head -c 8000000 /dev/urandom >large
  echo 1 >./1
  echo 2 >./2
  fails shoal run -k --on a1,a2 --in {} cat ::: 1 2 large
  stdout | equals 1 2
  stderr | contains '1 of 3 tasks failed' 'no room on its disk'
}

@test "spare inputs make room for new ones" {
  small_disk a0 32m
  pool_start 1 --slots 1 --cache 1G
  for input in {1..6}; do
    head -c 8000000 /dev/urandom >"$input"
    shoal run --in {} md5sum ::: "$input" | md5sum -c
  done
}
