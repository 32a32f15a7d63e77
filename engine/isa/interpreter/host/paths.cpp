// SPDX-License-Identifier: MIT
#include "engine/isa/interpreter/host/paths.h"

#include <stdexcept>

namespace kfdkit::isa {

bool host_supports(HostPath path) {
  // The same extensions as the compiler flags in CMakeLists.txt.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  switch (path) {
    case HostPath::kAvx512:
      return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    case HostPath::kAvx2:
      return avx2;
    default:
      return true;
  }
}

HostPath fastest_host_path() {
  for (const HostPath path : {HostPath::kAvx512, HostPath::kAvx2}) {
    if (host_supports(path))
      return path;
  }
  return HostPath::kPortable;
}

HostHandlers handlers_of(HostPath path) {
  if (!host_supports(path))
    throw std::invalid_argument("this CPU lacks the vector instructions that were asked for");
  switch (path) {
    case HostPath::kAvx512:
      return {avx512::vector_alu(), avx512::vector_memory(), avx512::matrix_multiply_add};
    case HostPath::kAvx2:
      return {avx2::vector_alu(), avx2::vector_memory(), avx2::matrix_multiply_add};
    default:
      return {portable::vector_alu(), portable::vector_memory(), portable::matrix_multiply_add};
  }
}

}  // namespace kfdkit::isa
