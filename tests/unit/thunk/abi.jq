# SPDX-License-Identifier: MIT
# Turns Clang's syntax tree of a header into the macro calls that abi.sh defines.

# A field whose type is declared in place follows that declaration.
def fields($type; $prefix):
  (.inner // []) as $members
  | range($members | length) as $i
  | $members[$i]
  | select(.kind == "FieldDecl")
  | (if .name then $prefix + .name else null end) as $path
  | (select($path) | if .isBitfield then "BITS(\($type), \($path))" else "FIELD(\($type), \($path))" end),
    (select($i > 0 and $members[$i - 1].kind == "RecordDecl")
     | $members[$i - 1]
     | fields($type; if $path then $path + "." else $prefix end));

.inner as $all
| range($all | length) as $i
| $all[$i]
| if .kind == "EnumDecl" then
    .inner[] | select(.kind == "EnumConstantDecl") | "VALUE(\(.name))"
  elif .kind == "VarDecl" then
    "OBJECT(\(.name))"
  elif .kind == "TypedefDecl" and (.name | test("^hsa"; "i")) then
    .name as $type
    | "TYPE(\($type))", ($all[$i - 1] | select(.kind == "RecordDecl") | fields($type; ""))
  else
    empty
  end
