# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A launcher runs one program of a packaged suite in a guest, for ../../consumers/suites.sh:
#
#     LAUNCHER PROGRAM --gtest_list_tests
#     LAUNCHER PROGRAM --gtest_color=no --gtest_flagfile=FILE
#
# FILE has one --gtest_filter, with the full names of the cases to run. The output must be that of
# GoogleTest. For a program that has another form of output, imitate_googletest translates.

set -euo pipefail

program=$1
shift

# The current folder is that of the program's results. Caches of compiled kernels go there too.
export HOME=$PWD XDG_CACHE_HOME=$PWD/cache PATH=/usr/bin
# rocBLAS and hipBLAS otherwise say nothing of the cases that pass.
export GTEST_LISTENER=PASS_LINE_IN_LOG

# Prints each line with only the characters that the name of a case may have in a filter.
to_names() {
  tr -c 'A-Za-z0-9_=,.()[]|\n' '~'
}

# follow_cases GROUP CASE... reads the program's output, in which the cases end in that order. The
# program does not say when a case starts, so the end of one counts as the start of the next.
follow_cases() {
  local group=$1 cases=("${@:2}") names at=0 line verdict start=${EPOCHREALTIME/./}
  mapfile -t names < <(printf '%s\n' "${cases[@]}" | to_names)
  echo "[ RUN      ] $group.${names[0]}"
  while IFS= read -r line; do
    printf '%s\n' "$line"
    [[ $at -lt ${#cases[@]} ]] || continue
    verdict=
    read_verdict "${cases[at]}" "$line"
    [ -n "$verdict" ] || continue
    echo "[$verdict] $group.${names[at]} ($(((${EPOCHREALTIME/./} - start) / 1000)) ms)"
    start=${EPOCHREALTIME/./}
    at=$((at + 1))
    [ $at -eq ${#cases[@]} ] || echo "[ RUN      ] $group.${names[at]}"
  done
}

# shellcheck disable=SC2034 # for the launchers
passed='       OK ' failed='  FAILED  ' skipped='  SKIPPED '

# imitate_googletest ARG... needs three functions of the launcher:
#   list_cases              prints the program's own names of its cases, in the order in which they run
#   run_cases CASE...       runs those
#   read_verdict CASE LINE  sets `verdict` to one of the three above, if that line of output ends the case
imitate_googletest() {
  local group=${program##*/} cases
  group=${group%.*}
  if [ "$1" = --gtest_list_tests ]; then
    list_cases | awk '!seen[$0]++' >own-names
    echo "$group."
    to_names <own-names | sed 's/^/  /'
    return
  fi
  mapfile -t cases < <(paste <(to_names <own-names) own-names | awk -F '\t' -v group="$group" '
    NR == FNR { wanted[$0]; next }
    group "." $1 in wanted { print $2 }' <(cut -d= -f2- "${2#*=}" | tr : '\n') -)
  run_cases "${cases[@]}" 2>&1 | follow_cases "$group" "${cases[@]}"
}
