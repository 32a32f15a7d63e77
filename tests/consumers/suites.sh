#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: suites.sh BUILD ROOT TABLE RESULTS [OPTION]...
#
# Runs the GoogleTest programs that TABLE names (see suites.txt) in fast guests with the root file system
# ROOT, and prints the counts of each suite. Each case's verdict is stored in the folder RESULTS, so a
# later run goes on where this one stopped. The OPTIONs go to `kfdctl run`. docs/suites.md describes
# the variables.
#
# RESULTS has a file `stamp`, with the version of this layout and the identity of the stack that was
# tested. SUITE/stamp has the identity of a suite, and each program has a folder SUITE/PROGRAM:
#   list         what the program printed when it was asked for its cases
#   N.cases      the names of the cases in part N, which is the work of one guest
#   N.verdicts   a line for each finished case: verdict, name, milliseconds and reason, with tabs between.
#                Of several lines for one case, the last counts
#   N.log        the output of the guests that ran part N
#   left-out     the number of cases that TABLE leaves out. It is written after the N.cases

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"
shopt -s nullglob

[ $# -ge 4 ] || die "usage: suites.sh BUILD ROOT TABLE RESULTS [OPTION]..."
build=$(realpath "$1")
root=$(realpath "$2")
table=$(realpath "$3")
results=$(realpath -m "$4")
format="kfdkit suite results, version 2"
options=("${@:5}")
guest=("$build/bin/kfdctl" run --accel uml --memory 8192 --root "$root" "${options[@]}")

: "${JOBS:=1}" "${CASE_SECONDS:=3600}" "${SUITE_PROGRAMS:=.}" "${SUITE_CASES:=.}" "${RETRY:=}"
for name in JOBS CASE_SECONDS; do
  [[ ${!name} =~ ^[1-9][0-9]{0,5}$ ]] || die "$name must be a number from 1 to 999999, not '${!name}'"
done
for name in SUITE_PROGRAMS SUITE_CASES; do
  grep -E -- "${!name}" /dev/null || [ $? -eq 1 ] || die "$name is not a regular expression"
done
# The limit for all that a program does outside its cases, such as reading its data.
start_seconds=$((CASE_SECONDS > 3600 ? CASE_SECONDS : 3600))
export CASE_SECONDS SUITE_CASES RETRY

# A program's name is SUITE/PROGRAM. `picked` has those that SUITE_PROGRAMS matches.
suites=() picked=()
declare -A path_of part_size_of left_out_of launcher_of files_of stamp_of
read_table() {
  local suite part_size pattern left_out launcher files file
  while read -r suite part_size pattern left_out launcher; do
    [[ $suite == [!#]* ]] || continue
    [[ $part_size =~ ^[1-9][0-9]*$ && $left_out ]] || die "$table has a bad row for $suite"
    mapfile -t files < <(compgen -G "${root%/}$pattern" | sort)
    [ ${#files[@]} -gt 0 ] || die "$root has no $pattern"
    suites+=("$suite")
    part_size_of[$suite]=$part_size
    left_out_of[$suite]=$left_out
    if [ -n "$launcher" ]; then
      launcher_of[$suite]=${table%/*}/$launcher
      [ -x "${launcher_of[$suite]}" ] || die "$table names $launcher, which is no program"
    fi
    files_of[$suite]=$(printf '%s\n' "${files[@]}")
    for file in "${files[@]}"; do
      path_of[$suite/${file##*/}]=${file#"${root%/}"}
      [[ ! $suite/${file##*/} =~ $SUITE_PROGRAMS ]] || picked+=("$suite/${file##*/}")
    done
  done <"$table"
  [ ${#picked[@]} -gt 0 ] || die "no program matches '$SUITE_PROGRAMS'"
}

# set_command PROGRAM sets `command` to what runs it in a guest, up to GoogleTest's flags. Another
# root file system has a launcher's folder only if that is shared.
set_command() {
  local launcher=${launcher_of[${1%/*}]:-}
  command=(${launcher:+--share "${launcher%/*}"} -- ${launcher:+"$launcher"} "${path_of[$1]}")
}

print_stamp() {
  echo "$format"
  echo "${options[@]}"
  dpkg-query --admindir "$root/var/lib/dpkg" --show | sha256sum
  (cd "$build" && sha256sum bin/{kfdctl,kfd-engined} lib/*.so lib/kfdkit/{guest-init,fast-guest/linux} \
    "lib/kfdkit/modules/$(<lib/kfdkit/fast-guest/release)"/*.ko)
}

# A suite's programs fill gigabytes, so their sizes and modification times stand in for hashes.
print_suite_stamp() {
  local launcher=${launcher_of[$1]:-}
  echo "${part_size_of[$1]} ${left_out_of[$1]}"
  xargs -d '\n' stat -Lc '%n %s %Y' <<<"${files_of[$1]}"
  [ -z "$launcher" ] || cat "$launcher" "${launcher%/*}"/*.sh | sha256sum
}

# renew_stamp FOLDER STAMP WHAT drops the results in FOLDER unless they have that stamp.
renew_stamp() {
  if [ -e "$1/stamp" ] && [ "$(<"$1/stamp")" != "$2" ]; then
    step "$3 has changed, so the results in $1 are dropped"
    rm -rf "${1:?}"/*/
  fi
  mkdir -p "$1"
  echo "$2" >"$1/stamp"
}

open_results() {
  mkdir -p "$results"
  exec 9<"$results"
  flock -n 9 || die "another run uses $results"
  stamp=$(print_stamp)
  local stored=("$results"/*) suite
  [ ${#stored[@]} -eq 0 ] || grep -qs "^${format% *}" "$results/stamp" ||
    die "$results has files that are not results of suites"
  renew_stamp "$results" "$stamp" "kfdkit or the root file system"
  for suite in "${suites[@]}"; do
    stamp_of[$suite]=$(print_suite_stamp "$suite")
    renew_stamp "$results/$suite" "${stamp_of[$suite]}" "The suite $suite"
  done
}

check_build() {
  local suite
  for suite in "${suites[@]}"; do
    [ "$(print_suite_stamp "$suite")" != "${stamp_of[$suite]}" ] || continue
    echo void >"$results/$suite/stamp"
    die "the suite $suite has changed during the run, so its results are void"
  done
  [ "$(print_stamp)" = "$stamp" ] && return
  echo "$format" >"$results/stamp"
  die "kfdkit or the root file system has changed during the run, so the results are void"
}

# Background jobs ignore SIGINT, so this passes an interruption on to them as SIGTERM.
stop_jobs() {
  local pids
  mapfile -t pids < <(jobs -pr)
  [ ${#pids[@]} -eq 0 ] || kill "${pids[@]}" 2>/dev/null || true
  wait
}

wait_for_a_free_job() {
  while [ "$(jobs -pr | wc -l)" -ge "$JOBS" ]; do
    wait -n || true
  done
}

# Splits a program's cases into parts. GoogleTest's list has a group's name at the start of a line,
# and its cases indented below it. It may follow other output of the program. If the program fails,
# no parts are written.
list_cases() {
  local folder=$results/$1 pid
  mkdir -p "$folder"
  cd "$folder"
  set_command "$1"
  "${guest[@]}" --timeout "$start_seconds" "${command[@]}" --gtest_list_tests &>list 9<&- &
  pid=$!
  trap 'kill -KILL $pid; exit 1' HUP TERM
  wait $pid || return 0
  LEFT_OUT=${left_out_of[${1%/*}]} FOLDER=$folder awk -v size="${part_size_of[${1%/*}]}" '
    /^[^ ]/ { group = $1 ~ /\.$/ && (NF == 1 || $2 == "#") ? $1 : "" }
    /^  [^ ]/ && group {
      name = group $1
      if (name ~ /(^|[.\/])DISABLED_/ || (ENVIRON["LEFT_OUT"] != "-" && name ~ ENVIRON["LEFT_OUT"]))
        left_out++
      else
        print name > (ENVIRON["FOLDER"] "/" int((taken++) / size) ".cases")
    }
    END { print left_out + 0 }' "$folder/list" >"$folder/left-out.new"
  mv "$folder"/left-out{.new,}
}

# Prints a line "SUITE VERDICT COUNT NAME REASON", with tabs, for each case of a program.
print_verdicts() {
  local folder=$results/$1 parts
  parts=("$folder"/*.cases)
  if [ ! -e "$folder/left-out" ]; then
    printf '%s\tfailed\t1\t%s\t%s\n' "${1%/*}" "$1" "it did not list its cases; see $folder/list"
    return
  fi
  printf '%s\tleft out\t%s\n' "${1%/*}" "$(<"$folder/left-out")"
  if [ ${#parts[@]} -eq 0 ]; then
    printf '%s\tskipped\t1\t%s\t%s\n' "${1%/*}" "$1" "it has no case to run"
    return
  fi
  awk -F '\t' -v OFS='\t' -v suite="${1%/*}" -v program="$1" '
    FILENAME ~ /verdicts$/ { if (NF == 4) { verdict[$2] = $1; reason[$2] = $4 }; next }
    $0 in verdict { print suite, verdict[$0], 1, program ": " $0, reason[$0]; next }
    $0 ~ ENVIRON["SUITE_CASES"] { print suite, "failed", 1, program ": " $0, "it got no verdict"; next }
    { print suite, "not run", 1 }' "$folder"/*.verdicts "${parts[@]}"
}

# Fails if a case failed, or if none passed: in the whole run, or in a suite whose cases have all run.
print_counts() {
  local program
  for program in "${picked[@]}"; do
    print_verdicts "$program"
  done | awk -F '\t' -v suites="${suites[*]}" '
    { count[$1, $2] += $3; total[$2] += $3; seen[$1] }
    $2 == "failed" { print "failed: " $4 ": " $5 }
    END {
      for (i = 1; i <= split(suites, name, " "); i++)
        if (name[i] in seen && count[name[i], "passed"] + count[name[i], "failed"] + count[name[i], "not run"] == 0) {
          print "failed: " name[i] ": none of its cases passed"
          untested = 1
        }
      for (i = 1; i in name; i++)
        if (name[i] in seen)
          printf "%s: %d passed, %d failed, %d skipped, %d left out, %d not run\n", name[i],
            count[name[i], "passed"], count[name[i], "failed"], count[name[i], "skipped"],
            count[name[i], "left out"], count[name[i], "not run"]
      printf "%d passed, %d failed, %d skipped\n", total["passed"], total["failed"], total["skipped"]
      exit untested || total["failed"] > 0 || total["passed"] == 0
    }'
}

read_table
open_results
trap stop_jobs EXIT
trap 'die "interrupted; the same command goes on from here"' HUP INT TERM

for program in "${picked[@]}"; do
  [ ! -e "$results/$program/left-out" ] || continue
  wait_for_a_free_job
  step "Listing the cases of $program"
  list_cases "$program" &
done
wait

for program in "${picked[@]}"; do
  [ -e "$results/$program/left-out" ] || continue
  set_command "$program"
  for part in "$results/$program"/*.cases; do
    wait_for_a_free_job
    check_build
    "$source_dir/tests/consumers/run-part" "${part%.cases}" "$start_seconds" "${guest[@]}" "${command[@]}" &
  done
done
wait
check_build
print_counts
