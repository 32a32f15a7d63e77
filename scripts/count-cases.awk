# SPDX-License-Identifier: MIT
# Counts the GoogleTest and TAP cases in CTest's JUnit report, lists those that did not pass, and
# fails if any failed. A test that prints no case is one case. A test that fails although its cases
# passed, as after a crash or a kernel warning, adds a failure.

function record(verdict, name) {
  total[verdict]++
  cases++
  failures += verdict == "failed"
  if (verdict != "passed")
    print verdict ": " test (name == "" || name == test ? "" : ": " name)
}

/<testcase / {
  split($0, quoted, "\"")
  test = quoted[2]
  outcome = /status="run"/ ? "passed" : /status="disabled"/ ? "skipped" : "failed"
  cases = failures = 0
}
# CTest also calls a test skipped that it could not start.
/<skipped message="SKIP_/ { outcome = "skipped" }
{ gsub(/.*<system-out>|<\/system-out>/, "") }

# GoogleTest repeats failed and skipped cases at the end, without their time.
match($0, /\[ +(OK|FAILED|SKIPPED) +\] .* \([0-9]+ ms\)$/) {
  name = substr($0, RSTART + 13)
  sub(/ \([0-9]+ ms\)$/, "", name)
  tag = substr($0, RSTART, 12)
  record(tag ~ /OK/ ? "passed" : tag ~ /FAILED/ ? "failed" : "skipped", name)
}
/^(not )?ok [0-9]+/ {
  name = $0
  sub(/^(not )?ok [0-9]+ *(- )?/, "", name)
  record(/^not/ ? "failed" : /# *(SKIP|XFAIL)/ ? "skipped" : "passed", name)
}

/<\/testcase>/ && (outcome == "failed" ? !failures : !cases) { record(outcome, "") }

END {
  printf "%d passed, %d failed, %d skipped\n", total["passed"], total["failed"], total["skipped"]
  exit total["failed"] > 0
}
