# SPDX-License-Identifier: MIT
# For update-performance. Reads the log of `ctest --verbose`, and then prints the page with each
# marked code block replaced.

# CTest puts the test's number and a colon before each line of its output.
function read_log_line(    text) {
  if ($1 == "Start") {
    running = $3
  } else if ($2 == "Test" && / Passed +[0-9.]+ sec$/) {
    passed[running] = 1
  } else if (match($0, /^[0-9]+: ?/)) {
    text = substr($0, RLENGTH + 1)
    if (text ~ /^(Test command|Working Directory|Test timeout computed to be): /)
      return
    # The rest of kfdctl's line is advice for the user who ran it.
    if (text ~ /^kfdctl: using slow software emulation/)
      text = "(under QEMU's software emulation)"
    if (text != "" || output[running] != "")
      output[running] = output[running] text "\n"
  }
}

FILENAME == log_file {
  read_log_line()
  next
}

/^<!-- bench\/[^ ]+ -->$/ {
  marked = $2
  if (!(marked in passed)) {
    print "update-performance: " marked " did not pass in " log_file > "/dev/stderr"
    failed = 1
  }
}

marked != "" && /^```/ {
  in_block = !in_block
  print
  if (in_block)
    printf "%s", output[marked]
  else
    marked = ""
  next
}

!in_block

END {
  if (marked != "")
    print "update-performance: " marked " has no complete code block" > "/dev/stderr"
  exit failed || marked != ""
}
