# SPDX-License-Identifier: MIT
# Counts the GoogleTest and TAP cases in CTest's LastTest.log, lists those that did not pass, and
# fails if any failed. A test that prints no case is one case. A test that fails although its cases
# passed, as after a crash or a kernel warning, adds a failure.

function record(verdict, name) {
  total[verdict]++
  cases++
  failures += verdict == "failed"
  if (verdict != "passed")
    print verdict ": " test (name == "" || name == test ? "" : ": " name)
}

!in_output && /^[0-9]+\/[0-9]+ Test: / {
  test = $0
  sub(/^[^:]*: /, "", test)
  cases = failures = 0
}
!in_output && $0 == "Output:" { in_output = 1 }

# GoogleTest repeats failed and skipped cases at the end, without their time.
in_output && match($0, /\[ +(OK|FAILED|SKIPPED) +\] .* \([0-9]+ ms\)$/) {
  name = substr($0, RSTART + 13)
  sub(/ \([0-9]+ ms\)$/, "", name)
  tag = substr($0, RSTART, 12)
  record(tag ~ /OK/ ? "passed" : tag ~ /FAILED/ ? "failed" : "skipped", name)
}
in_output && /^(not )?ok [0-9]+/ {
  name = $0
  sub(/^(not )?ok [0-9]+ *(- )?/, "", name)
  record(/^not/ ? "failed" : /# *(SKIP|XFAIL)/ ? "skipped" : "passed", name)
}
in_output && /<end of output>$/ { in_output = 0 }

!in_output && /^Skip regular expression found/ && !cases { record("skipped") }
!in_output && $0 == "Test Passed." && !cases { record("passed") }
!in_output && ($0 == "Test Failed." || $0 == "Test Fail Reason:") && !failures { record("failed") }

END {
  printf "%d passed, %d failed, %d skipped\n", total["passed"], total["failed"], total["skipped"]
  exit total["failed"] > 0
}
