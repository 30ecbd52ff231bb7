#!/usr/bin/env bats
# Tasks run only in the directory that the job was submitted from, however it is mounted.
# shellcheck disable=SC2016 # commands in single quotes are for a task's shell to expand

load ../support/pool

with_mount=$SOURCE_DIR/tests/support/with-mount

prepare_sshfs() {
  local server
  server=$(PATH=$PLAIN_DIR/tools/usr/lib/openssh:/usr/lib/openssh:/usr/libexec/openssh type -P sftp-server) ||
    skip 'there is no sftp-server; scripts/test gets one'
  printf '#!/bin/sh\nexec %s\n' "$server" >serve
  chmod +x serve
  mkdir work one two
  "$with_mount" one true 3>&- || skip 'this user may not mount sshfs, or it is not installed'
}

# at AGENT COMMAND...: runs the command in `work`, as that agent sees it.
at() {
  nsenter -U -m --preserve-credentials -t "$(<"$1.pid")" \
    env -C "$PWD/work" PWD="$PWD/work" SHOAL_DIR="$PWD/$1" "${@:2}"
}

@test "the roots of two mounts are told apart though their inodes are equal" {
  prepare_sshfs
  pool_start_agent_under "$with_mount" one -- 0 --slots 1
  pool_start_agent_under "$with_mount" two -- 1 --slots 1
  pool_start_agent_under "$with_mount" tmpfs -- 2 --slots 1
  pool_start_agent_under "$with_mount" one -- 3 --slots 1
  pool_await 4
  says 'a1 does not share the directory' at a0 shoal run --on a1 touch made
  says 'a2 does not share the directory' at a0 shoal run --on a2 touch made
  says 'a0 does not share the directory' at a2 shoal run --on a0 touch made
  at a0 shoal run --on a3 touch shared
  find one two -type f | equals one/shared
}

@test "a folder that sshfs shares is used from either side until it is replaced" {
  prepare_sshfs
  pool_start 1 --slots 1
  pool_start_agent_under "$with_mount" work -- 1 --slots 1
  pool_await 2
  inside work shoal run --on a1 touch there
  at a1 shoal run --on a0 touch back
  capture shoal doctor work
  stdout | grep '^a1 .*directory' | contains shares
  entries work | equals back there

  mkdir work/fit
  says 'a1 does not share the directory' inside work/fit shoal run --on a1 \
    "echo {} >>$PWD/starts; cd $PWD/whole/work; mv fit old; cp -a old fit" ::: 1 2 3
  equals 1 <starts
}

# The first of three tasks replaces the job's directory with that script.
only_the_first_task_runs() {
  pool_start 1 --slots 1
  mkdir work
  exits 2 inside work shoal run "cd $PWD; echo {} >>starts; $1" ::: 1 2 3
  stderr | contains 'has another at that path'
  equals 1 <starts
}

@test "no task runs in a copy that has taken the place of the job's directory" {
  only_the_first_task_runs 'mv work old; cp -a old work'
}

@test "no task runs in a directory that was removed and made again" {
  only_the_first_task_runs 'rm -r work/; sleep .02; mkdir work'
}

@test "no task runs behind a link that has taken the place of the job's directory" {
  only_the_first_task_runs 'mv work old; mkdir new; ln -s new work'
}
