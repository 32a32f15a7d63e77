# SPDX-License-Identifier: MIT
# Runs at install time. Installs the manual from ${checkout}, and each file that it links to.
set(manual ${CMAKE_INSTALL_PREFIX}/share/doc/kfdkit)
file(INSTALL ${checkout}/docs ${checkout}/examples ${checkout}/LICENSE ${checkout}/LICENSES
  ${checkout}/README.md DESTINATION ${manual})

file(GLOB pages ${checkout}/README.md ${checkout}/CHANGELOG.md ${checkout}/docs/*.md)
foreach(page IN LISTS pages)
  cmake_path(GET page PARENT_PATH folder)
  file(READ ${page} text)
  string(REPLACE "](" "<link>" text "${text}")  # A bracket would break CMake's lists.
  string(REGEX MATCHALL "<link>[^:#) ]+[#)]" links "${text}")
  foreach(link IN LISTS links)
    string(REGEX REPLACE "<link>(.*)." "\\1" file ${link})
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${folder} NORMALIZE)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${checkout})
    if(EXISTS ${checkout}/${file} AND NOT file MATCHES "^(docs|examples)/")
      list(APPEND linked ${file})
    endif()
  endforeach()
endforeach()

list(REMOVE_DUPLICATES linked)
foreach(file IN LISTS linked)
  cmake_path(GET file PARENT_PATH folder)
  file(INSTALL ${checkout}/${file} DESTINATION ${manual}/${folder})
endforeach()
