# SPDX-License-Identifier: MIT
# Defines the target hsakmt::hsakmt for kfdkit's thunk. That is libhsakmt.so.1, unless HSAKMT_ROCM
# names a ROCm release, such as 6.4 or 7.2.4. Then it is libhsakmt.a with that release's interface.
if(NOT HSAKMT_ROCM)
  include(${CMAKE_CURRENT_LIST_DIR}/shared.cmake)
elseif(HSAKMT_ROCM MATCHES "^(5[.][2-7]|6[.][0-4]|7[.][0-2])([.][0-9]+)?$")
  string(REPLACE . 0 _hsakmt_release ${CMAKE_MATCH_1})
  include(${CMAKE_CURRENT_LIST_DIR}/static.cmake)
  set_property(TARGET hsakmt::hsakmt
    PROPERTY INTERFACE_COMPILE_DEFINITIONS HSAKMT_ROCM_RELEASE=${_hsakmt_release})
  unset(_hsakmt_release)
else()
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE
    "HSAKMT_ROCM is '${HSAKMT_ROCM}', and must be a ROCm release from 5.2 to 7.2.")
endif()
