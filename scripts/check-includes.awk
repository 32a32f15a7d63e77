# SPDX-License-Identifier: MIT
# The analysis behind check-includes, which supplies the rules and the files, one to a line.
#
# Each #include is an edge in three graphs, and no graph may have a cycle:
#   units    a source file together with the header of the same name
#   folders  the files directly in one folder
#   trees    sibling folders, each with everything below it

$1 == "forbid-include" { rule_from[++rules] = $2; rule_to[rules] = $3 }
$1 == "forbid-name" { name_from[++names] = $2; name_pattern[names] = $3 }
$1 == "exists" { exists[$2] = 1 }
$1 == "check" { checked[++files] = $2 }

function report(text) {
  print text
  failed = 1
}

function folder_of(path) {
  sub(/\/[^\/]*$/, "", path)
  return path
}

function unit_of(path) {
  sub(/\.[a-z]*$/, "", path)
  return path
}

# The file of this project that `file` means by `name`, or "" for a system header.
function resolve(file, name, quoted,    roots, count, i, path) {
  path = folder_of(file) "/" name
  while (sub(/[^\/.][^\/]*\/\.\.\//, "", path)) {}
  if (quoted && path in exists)
    return path
  count = split(",include/,include/uapi/,kernel/", roots, ",")
  for (i = 1; i <= count; i++)
    if ((roots[i] name) in exists)
      return roots[i] name
  return ""
}

function add_edge(graph, from, to, where) {
  if (from == to)
    return
  from = graph ":" from
  to = graph ":" to
  successors[from] = successors[from] " " to
  edge_from[++edges] = from
  edge_to[edges] = to
  edge_where[edges] = where
}

function add_include(file, header, where,    a, b, depth_a, depth_b, i, parent) {
  successors[file] = successors[file] " " header
  include_from[++includes] = file
  include_to[includes] = header
  include_where[includes] = where
  add_edge("units", unit_of(file), unit_of(header), where)
  add_edge("folders", folder_of(file), folder_of(header), where)
  depth_a = split(file, a, "/")
  depth_b = split(header, b, "/")
  for (i = 1; i < depth_a && i < depth_b && a[i] == b[i]; i++)
    parent = parent a[i] "/"
  if (i < depth_a && i < depth_b)
    add_edge("trees", parent a[i], parent b[i], where)
}

function read(file,    line, number, i, name, header) {
  while ((getline line < file) > 0) {
    number++
    for (i = 1; i <= names; i++)
      if (file ~ name_from[i] && match(tolower(line), name_pattern[i]))
        report(file ":" number ": must not name " substr(line, RSTART, RLENGTH))
    if (line !~ /^[ \t]*#[ \t]*include[ \t]*["<]/)
      continue
    match(line, /["<][^">]*/)
    name = substr(line, RSTART + 1, RLENGTH - 1)
    header = resolve(file, name, substr(line, RSTART, 1) == "\"")
    if (header != "")
      add_include(file, header, file ":" number ": includes " header)
  }
  close(file)
}

# Sets reachable[start] to the list of `start` and of every node that it leads to.
function search(start,    queue, head, tail, next_nodes, count, i) {
  if (start in reachable)
    return
  queue[tail = 1] = start
  reaches[start, start] = 1
  for (head = 1; head <= tail; head++) {
    reachable[start] = reachable[start] " " queue[head]
    count = split(successors[queue[head]], next_nodes, " ")
    for (i = 1; i <= count; i++)
      if (!((start, next_nodes[i]) in reaches)) {
        reaches[start, next_nodes[i]] = 1
        queue[++tail] = next_nodes[i]
      }
  }
}

# A chain of includes is reported once, at the include that leaves the files under the rule.
function check_rule(from, to,    i, headers, count, j) {
  for (i = 1; i <= includes; i++) {
    if (include_from[i] !~ from || include_to[i] ~ from)
      continue
    search(include_to[i])
    count = split(reachable[include_to[i]], headers, " ")
    for (j = 1; j <= count && headers[j] !~ to; j++) {}
    if (j <= count)
      report(include_where[i] (j > 1 ? ", and through it " headers[j] : "") ", which it must not")
  }
}

# The nodes that lead to `node` and that `node` leads to, sorted and without their graph's name.
function component_of(node,    nodes, count, i, j, sorted, size, text) {
  count = split(reachable[node], nodes, " ")
  for (i = 1; i <= count; i++) {
    search(nodes[i])
    if (!((nodes[i], node) in reaches))
      continue
    for (j = ++size; j > 1 && sorted[j - 1] > nodes[i]; j--)
      sorted[j] = sorted[j - 1]
    sorted[j] = nodes[i]
  }
  for (i = 1; i <= size; i++)
    text = text " " substr(sorted[i], index(sorted[i], ":") + 1)
  return text
}

# An edge lies on a cycle if its head leads back to its tail. Overlapping cycles make one report.
function check_cycles(    i, title, titles, count, lines, listed) {
  for (i = 1; i <= edges; i++) {
    search(edge_to[i])
    if (!((edge_to[i], edge_from[i]) in reaches))
      continue
    title = "cycle between " (edge_to[i] ~ /^units:/ ? "units" : "folders") ":" component_of(edge_to[i])
    if (!(title in lines))
      titles[++count] = title
    if (!listed[title, edge_where[i]]++)
      lines[title] = lines[title] "\n  " edge_where[i]
  }
  for (i = 1; i <= count; i++)
    report(titles[i] lines[titles[i]])
}

END {
  for (n = 1; n <= files; n++)
    read(checked[n])
  for (n = 1; n <= rules; n++)
    check_rule(rule_from[n], rule_to[n])
  check_cycles()
  exit failed
}
