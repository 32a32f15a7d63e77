# SPDX-License-Identifier: MIT
# See api-reference. The input has, for each header, its `source` and the `nodes` of Clang's AST.

def plain_comment:
  sub("^/\\*\\s*"; "") | sub("\\s*\\*/$"; "") | gsub("\n \\* ?"; "\n") | sub("^\\* "; "");

# The comments of a text, each as {string, offset, length}.
def comments: [match("/\\*(?:[^*]|\\*(?!/))*\\*/"; "g")];

# A declaration ends before a function's body.
def end_offset:
  (first(.inner[]? | select(.kind == "CompoundStmt") | .range.begin.offset - 1)
   // .range.end.offset + .range.end.tokLen);

# A header's own calls and types. `before` is the text since the previous one.
def declarations:
  .source as $source
  | [.nodes[] | select((.kind == "FunctionDecl" or .kind == "TypedefDecl")
                       and .loc.offset and (.loc.includedFrom | not))]
  | foreach .[] as $node ({to: 0};
      {name: $node.name, is_call: ($node.kind == "FunctionDecl"),
       before: $source[.to:$node.range.begin.offset], to: ($node | end_offset)}
      | .code = $source[$node.range.begin.offset:.to] + ";"
      | .code += ($source[.to:.to + 200] | capture("^;(?<note> +/\\*.*\\*/)").note // ""))
  | (.before | length) as $length
  | (.before | comments) as $comments
  | .heading = ($comments | map(.string | capture("^/\\* ---- (?<name>.*) ---- \\*/$").name) | last)
  | .comment = ($comments | map(select(.offset + .length + 1 == $length) | .string | plain_comment)
                | last)
  | .constants = [.before | scan("(?m)^#define (?!KFDKIT_)\\w+[( ].*$")];

def link: "[`\(.)`](#\(ascii_downcase))";

# Links the calls that a comment mentions.
def prose($names):
  gsub("(?<name>hsaKmt\\w+)\\(\\)";
       .name | if IN($names[]) then link else error("a comment mentions the unknown call \(.)") end)
  | gsub("(?<![`\\w])(?<name>\\*?(HSA|KFD)\\w*_\\w+(\\(\\))?)"; "`\(.name)`");

def block: "```c\n\(.)\n```\n";

def entry($names):
  .name as $self
  | (.heading // empty | "### \(.)\n"),
    (.constants | select(length > 0) | join("\n") | block),
    "#### \(.name)\n",
    (.code | block),
    (.comment // empty | prose($names) + "\n"),
    ([.code | gsub("/\\*.*\\*/"; "") | scan("\\w+")
      | select(IN($names[]) and . != $self and (test("^HSA(u?int|KMT_STATUS)") | not))]
     | select(length > 0) | "Types: \(unique | map(link) | join(", "))\n");

def contents:
  reduce .[] as $call ([]; if $call.heading then . + [[$call]] else .[length - 1] += [$call] end)
  | "| Subject | Calls |", "|---|---|",
    (.[] | "| \(.[0].heading) | \(map(.name | link) | join(", ")) |");

[.[] | declarations]
| map(.name) as $names
| map(select(.is_call)) as $calls
| ($calls | map(select(.comment | not) | .name)) as $undocumented
| if $undocumented != [] then error("these calls have no comment: \($undocumented | join(", "))")
  else . end
| "# API reference\n",
  "<!-- Generated from include/hsakmt: edit those headers, and run scripts/api-reference >docs/api.md -->\n",
  "These are the calls and types of [libhsakmt](thunk.md), from [`hsakmt.h`](../include/hsakmt/hsakmt.h),",
  "[`hsakmt_status.h`](../include/hsakmt/hsakmt_status.h) and [`hsakmttypes.h`](../include/hsakmt/hsakmttypes.h).",
  "[Writing a runtime](runtimes.md) shows how they fit together.\n",
  "Start with \("hsaKmtOpenKFD" | link) and \("hsaKmtAcquireSystemProperties" | link).",
  "A `node` is a CPU's or GPU's number in that snapshot. Any thread may make any call. Each returns an",
  "\("HSAKMT_STATUS" | link), and `HSAKMT_DEBUG_LEVEL=3` prints the cause of a failure.\n",
  ($calls | contents),
  "\n## Calls\n", ($calls[] | entry($names)),
  "## Types\n", (.[] | select(.is_call | not) | entry($names))
