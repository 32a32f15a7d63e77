# SPDX-License-Identifier: MIT
# Reads the output of junit-to-text.xsl. Counts the GoogleTest and TAP cases in it, lists those that
# did not pass, and fails if any failed. A test that prints no case counts as one case. A test that
# fails although its cases passed, as after a crash or a kernel warning, adds a failure.

function record(verdict, name) {
  total[verdict]++
  cases++
  failures += verdict == "failed"
  if (verdict != "passed")
    print verdict ": " test (name == "" || name == test ? "" : ": " name)
}

function finish_test() {
  if (test != "" && (outcome == "failed" ? !failures : !cases))
    record(outcome, "")
}

/^\t/ {
  finish_test()
  split($0, fields, "\t")
  outcome = fields[2]
  test = fields[3]
  cases = failures = 0
  next
}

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

END {
  finish_test()
  printf "%d passed, %d failed, %d skipped\n", total["passed"], total["failed"], total["skipped"]
  exit total["failed"] > 0
}
