#!/bin/bash
# SPDX-License-Identifier: MIT
# Where a command can write, and that nothing which it writes is lost.
# shellcheck disable=SC2016 # the guest's shell expands what is in single quotes

# shellcheck source=tests/env/lib.sh
. "$(dirname "$0")/lib.sh"

# Makes a folder in each place that is writable by default, and two elsewhere. Sets $usual and
# $elsewhere.
make_folders() {
  usual=("$(mktemp -dp /tmp)" "$(mktemp -dp /var/tmp)" "$(mktemp -dp /dev/shm)")
  elsewhere=$(mktemp -dp "$build")
  trap 'rm -rf "${usual[@]}" "$elsewhere"' EXIT
  [[ $elsewhere != /tmp/* && $elsewhere != /var/tmp/* ]] || skip 'the build folder is in /tmp'
  mkdir "$elsewhere"/{home,tmpdir}
  export HOME=$elsewhere/home TMPDIR=$elsewhere/tmpdir
}

test_the_usual_folders_are_writable_and_lasting() {
  make_folders
  local folder folders=("${usual[@]}" "$HOME" "$TMPDIR") shares=()
  for folder in "$elsewhere"/share{1..40}; do
    mkdir "$folder"
    folders+=("$folder")
    shares+=(--share "$folder")
  done
  echo host | tee "${folders[@]/%//file}" >/dev/null
  expect_status 0 "${run[@]}" "${shares[@]}" -- \
    sh -c 'for folder; do cat "$folder/file" && echo guest >"$folder/new" || exit; done' \
    sh "${folders[@]}"
  expect_equal "$(grep -cx host out)" 45
  expect_equal "$(cat "${folders[@]/%//new}" | grep -cx guest)" 45
  expect_errors ''
}

test_private_folders_show_the_hosts_files_and_keep_no_change() {
  make_folders
  local folders=("${usual[@]}" "$TMPDIR")
  echo host | tee "${folders[@]/%//file}" >/dev/null
  mkdir "${folders[0]}/old"
  expect_status 0 "${run[@]}" --private -- sh -c '
    perl -e "rename q($1/old), q($1/new) or die" || exit
    for folder; do echo guest >>"$folder/file" && cat "$folder/file" || exit; done
    echo kept >here
    ! touch ~/file' sh "${folders[@]}"
  expect_equal "$(xargs <out)" 'host guest host guest host guest host guest'
  expect_equal "$(cat "${folders[@]/%//file}" here | xargs)" 'host host host host kept'
  test ! -e ~/file
}

test_the_root_folder_is_not_opened_and_a_refused_write_names_the_cure() {
  make_folders
  expect_status 1 env -C / HOME=/ TMPDIR=/ "${run[@]}" -- touch "$elsewhere/file"
  test ! -e "$elsewhere/file"
  expect_match err 'Read-only file system'
  expect_match err "^kfdctl: $elsewhere/file is read-only .* --share $elsewhere\$"
}

test_what_was_written_survives_the_time_limit() {
  head -c 4096 /dev/zero >mapped
  # The command must start before the timeout, so the timeout is raised until it does.
  local limit
  for limit in 2 15 45 120; do
    expect_status 124 "${run[@]}" --timeout $limit -- bash -c 'trap "" TERM
      env-helper store mapped 0 1 >/dev/null &
      exec 3>steps; for ((i = 0; ; i++)); do echo $i >&3; echo $i; sleep 0.05; done'
    [ "$(wc -l <out)" -lt 20 ] || break
  done
  expect_errors "kfdctl: timed out after $limit s"
  cmp -n "$(wc -c <out)" out steps
  expect_equal "$(od -An -td4 -N4 mapped | xargs)" 1
}

test_what_was_written_survives_the_death_of_kfdctl_and_nothing_else_does() {
  local process processes
  start_job "${run[@]}" -- sh -c 'exec 3>file; echo data >&3; echo ready; sleep 1000'
  processes=$(pgrep -P "$job" && pgrep -s "$(pgrep -d, -P "$job")")
  kill -KILL "$job"
  expect_equal "$(<file)" data
  for process in $processes; do
    eventually is_gone "$process"
  done
}

test_a_full_disk_is_an_error() {
  mkdir full
  unshare -rm true || skip 'there are no user namespaces'
  expect_status 125 unshare -rm sh -c 'mount -t tmpfs -o size=1m tmpfs full && "$@"' sh \
    "${run[@]}" -- sh -c 'truncate -s 4096 full/mapped
      head -c 3000000 /dev/zero >full/big; echo "big $?"
      /bin/echo text >full/small; echo "small $?"
      env-helper store full/mapped 0 0'
  expect_equal "$(xargs <out)" 'big 1 small 1 stored'
  expect_equal "$(grep -c '^[^k].*No space left on device' err)" 2
  expect_match err '^kfdctl: .*/full/mapped: No space left on device$'
}

test_appends_and_shared_offsets_hold_against_the_host() {
  local lines='for i in $(seq 100); do echo "$0" >>appended; echo "$0" >&3; sleep 0.01; done'
  exec 3>shared
  start_job "${run[@]}" -- sh -c "echo ready; $lines" guest
  sh -c "$lines" host
  expect_job_status 0
  echo last >&3
  expect_equal "$(sort appended | uniq -c | xargs)" '100 guest 100 host'
  expect_equal "$(sort shared | uniq -c | xargs)" '100 guest 100 host 1 last'
}

test_a_log_of_both_streams_stays_whole_when_make_appends_to_it() {
  printf 'all:\n\t@echo warning >&2; echo first line; echo second line\n' >Makefile
  {
    env -u MAKEFLAGS -u MAKELEVEL "${run[@]}" -- sh -c 'make; echo after make >&2'
    echo end
  } >err 2>&1
  expect_errors $'warning\nfirst line\nsecond line\nafter make\nend'
}

test_a_file_that_the_host_keeps_replacing_always_opens() {
  echo 0 >settings
  while [ ! -e stop ] && echo 1 >new; do mv new settings; done &
  trap 'touch stop; wait' EXIT
  expect_status 0 "${run[@]}" -- \
    bash -c 'for i in {1..1000}; do read -r _ <settings || exit; done'
}

test_two_unlinked_fifos_stay_two() {
  expect_status 0 "${run[@]}" -- bash -c 'mkfifo a; exec 3<>a; rm a; mkfifo b; exec 4<>b; rm b
    echo for-a >&3; echo for-b >&4; read -r line <&4; echo $line'
  expect_equal "$(<out)" for-b
}

test_two_runs_name_their_temporary_files_apart() {
  "${run[@]}" -- sh -c 'touch file.$$'
  "${run[@]}" -- sh -c 'touch file.$$'
  expect_equal "$(find . -name 'file.*' | wc -l)" 2
}

test_locks_hold_both_ways() {
  mkfifo leash
  exec 8<>leash
  flock hosts env-helper lockf hosts-record sh -c 'touch held; read -r _ <&8' &
  eventually test -e held
  start_job "${run[@]}" -- sh -c '
    flock -n hosts true || echo refused
    env-helper lockf hosts-record true || echo refused
    flock guests env-helper lockf guests-record sh -c "echo ready; flock hosts echo waited"' 8<&-
  expect_status 1 flock -n guests true
  expect_status 1 env-helper lockf guests-record true
  echo >&8
  expect_job_status 0
  flock -n guests env-helper lockf guests-record true
}

test_readers_of_a_read_only_file_lock_it_apart() {
  expect_status 0 "${run[@]}" -- sh -c 'exec 3<$0 4<$0; flock 3 && ! flock -n 4
    echo $?; exec 3<&-; flock -w 10 4' "$(realpath /etc/os-release)"
  expect_equal "$(<out)" 0
}

test_sqlite_keeps_all_rows_of_the_host_and_two_guests() {
  local mode first
  for mode in delete wal; do
    sqlite3 $mode.db "pragma journal_mode = $mode; create table t(who, pad)" >/dev/null
  done
  cat >insert <<'END'
touch "started.$1"
until [ -e started.host ] && [ -e started.one ] && [ -e started.two ]; do sleep 0.05; done
for mode in delete wal; do
  for i in $(seq 100); do echo "insert into t values('$1', randomblob(500));"; sleep 0.01; done |
    sqlite3 -bail -cmd '.timeout 100000' -cmd 'pragma synchronous = off' $mode.db || exit
done
END
  "${run[@]}" -- sh insert one &
  first=$!
  "${run[@]}" -- sh insert two &
  timeout 300 sh insert host
  wait $first
  wait $!
  for mode in delete wal; do
    expect_equal "$(sqlite3 $mode.db 'pragma integrity_check' \
      'select who, count(*) from t group by who' | xargs)" 'ok host|100 one|100 two|100'
  done
}

test_a_page_that_both_sides_map_gets_the_stores_of_both() {
  head -c 4096 /dev/zero >page
  start_job "${run[@]}" -- sh -c 'echo ready; env-helper store page 1 2; env-helper count page 200'
  eventually grep -q stored out
  timeout 200 env-helper store page 2 1
  env-helper count page 200
  expect_job_status 0
  expect_equal "$(od -An -td4 -N12 page | xargs)" '400 1 1'
}

# With so low a memory limit, many page faults wait for write-back, and their page is reclaimed
# before it is filled.
test_what_is_read_into_a_mapping_reaches_the_file_during_writeback() {
  head -c 16M /dev/urandom >input
  truncate -r input mapped
  expect_status 0 "${run[@]}" --as-root -- sh -ec 'echo 2097152 >/proc/sys/vm/dirty_bytes
    while sync mapped && [ ! -e filled ]; do sleep 0.01; done &
    env-helper fill mapped <input; touch filled; wait'
  cmp input mapped
}

test_shared_memory_keeps_a_store_past_its_end_as_on_the_host() {
  name=$(mktemp -p /dev/shm)
  trap 'rm -f "$name"' EXIT
  truncate -s 48 "$name"
  expect_status 0 "${run[@]}" -- env-helper msync "$name" 20
  expect_equal "$(<out)" "$(env-helper msync "$name" 20)"
  expect_equal "$(stat -c %s "$name")" 48
}

test_it_sees_what_the_host_changes_meanwhile() {
  mkdir folder
  echo old | tee file folder/file >/dev/null
  start_job "${run[@]}" -- sh -c 'exec 3<file; cat file folder/file; echo ready
    until [ -e go ]; do sleep 0.05; done; cat - file folder/file <&3'
  echo new 1<>file
  rm -r folder
  mkdir folder
  echo new >folder/file
  touch go
  expect_job_status 0
  expect_equal "$(xargs <out)" 'old old ready new new new'
}

test_the_shared_memory_of_rocm_itself_is_each_guests_own() {
  name=/dev/shm/rocm_smi_test$$
  trap 'rm -f "$name"' EXIT
  echo host >$name
  expect_status 0 "${run[@]}" -- sh -c '! test -e $0 && echo guest >new && mv new $0 && cat $0' $name
  expect_equal "$(cat out $name* | xargs)" 'guest host'
}

test_a_new_fifo_is_not_the_one_that_the_host_removed() {
  start_job "${run[@]}" -- bash -c 'mkfifo old; exec 3<>old; echo stale >&3; touch other; rm other
    sleep 0.1; echo ready; while ls | grep -q old; do sleep 0.1; done
    mkfifo new; exec 4<>new; ! read -t 0 <&4'
  rm old
  expect_job_status 0
}

# The host's file system is likely to give the new file the old one's inode number.
test_a_new_file_is_not_the_one_that_the_host_removed() {
  echo old >old
  start_job "${run[@]}" -- perl -e '
    sysopen(my $old, "old", 010000000) or die; # O_PATH
    mkdir "other"; $| = 1; print "ready\n";
    select(undef, undef, undef, 0.1) while grep /^old$/, <*>;
    open(my $new, ">", "new") or die; print $new "new"; close $new;
    truncate("/proc/self/fd/" . fileno($old), 0)'
  rm old
  expect_job_status 0
  expect_equal "$(<new)" new
}

test_another_root_has_its_own_files_and_the_current_folder() {
  make_root ../root /bin/sh /bin/cat
  mkdir ../root/etc
  echo other >../root/etc/os-release
  echo here >file
  expect_status 0 "${run[@]}" --root ../root -- /bin/sh -c '
    /bin/cat /etc/os-release file /proc/self/comm "$LD_LIBRARY_PATH/libhsakmt.so.1" >result
    test ! -e /usr/bin/env && ! echo >/etc/new'
  expect_equal "$(head -n 3 result | xargs)" 'other here cat'
  expect_match err "^kfdctl: /etc/new is read-only .* --share $(realpath ../root/etc)\$"
  test ! -e ../root/proc -a ! -e ../root/tmp
  "${run[@]}" --root ../root --share ../root/etc -- /bin/sh -c 'echo kept >/etc/new'
  expect_equal "$(<../root/etc/new)" kept
}

tap_main
