# shellcheck shell=bash
# Makes a scenario from a seed.

# pick WORD...: sets $picked. The generator is the C standard's, since $RANDOM differs between
# versions of bash.
pick() {
  state=$(((state * 1103515245 + 12345) % 2147483648))
  shift $((state / 65536 % $#))
  picked=$1
}

# The promises cover the loss of one disk, so a scenario wipes one at most.
compose_fault() {
  local who
  pick home home keeper runner
  who=$picked
  pick kill restart freeze fill partition mute loss delay ${may_wipe:+wipe}
  case $picked in
    loss) pick 5 20 40 && echo "loss $picked" ;;
    delay) pick 20ms 100ms 400ms && echo "delay $picked" ;;
    mute) echo "loss 100 $who" ;;
    partition) pick "" " runner" && echo "partition $who$picked" ;;
    wipe) echo "wipe $who" && may_wipe='' ;;
    *) echo "$picked $who" ;;
  esac
}

# One fault or two, for less or more than a lease.
compose_episode() {
  pick 0 0.1 0.4 1 2 && echo "sleep $picked"
  compose_fault
  pick once once twice
  if [[ $picked == twice ]]; then
    pick 0 0.5 1.5 && echo "sleep $picked"
    compose_fault
  fi
  pick 0.5 2 4.5 7 && echo "sleep $picked"
  echo mend
}

# compose SEED: the job has about 15 s of work, to outlast the faults.
compose() {
  local state=$((($1 % 2147483647) ** 2 % 2147483647 ^ $1 % 65536 * 32749)) picked may_wipe=1 agents slots
  pick 3 4 5 5 && agents=$picked
  pick 1 2 && slots=$picked
  echo "pool $agents $slots"
  pick 3 6 10 25
  echo "job $((agents * slots * 150 / picked)) $((picked / 10)).$((picked % 10))"
  compose_episode
  compose_episode
}
