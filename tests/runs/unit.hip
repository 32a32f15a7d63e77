// SPDX-License-Identifier: MIT
// A translation unit with GPU code, of which several can be linked into one program. That program
// fails if it is given an argument.
#include <hip/hip_runtime.h>

__attribute__((used)) static __global__ void nothing() {}

__attribute__((weak)) int main(int argc, char**) { return argc > 1 ? 3 : 0; }
