#!/usr/bin/env bats
# `shoal-sim faults`, as a user runs it.

load ../support/shell

@test "a seed replays exactly" {
  shoal-sim faults --seed 7 --runs 1 --trace >first
  contains ' commits ' <first
  shoal-sim faults --seed 7 --runs 1 --trace | cmp - first
}

@test "the command stops in time, and refuses nonsense" {
  shoal-sim faults --seconds 0.01 | contains 'every promise held'
  refuses '--runs takes a whole number' shoal-sim faults --runs 0
}
