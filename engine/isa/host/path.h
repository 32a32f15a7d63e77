// SPDX-License-Identifier: MIT
//
// Code that may be compiled for a wider host lives in namespace KFDKIT_PATH. Otherwise the linker
// could keep the AVX-512 copy of an inline function for everyone.
#pragma once

#ifndef KFDKIT_PATH
#define KFDKIT_PATH portable
#endif

// The next loop has no dependence between lanes, although its rows may be the same.
#ifdef __clang__
#define KFDKIT_INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define KFDKIT_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif
