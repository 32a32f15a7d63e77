// SPDX-License-Identifier: MIT
//
// Code that may be compiled for a wider host lives in namespace KFDKIT_PATH. Otherwise the linker
// could keep the AVX-512 copy of an inline function for everyone.
#pragma once

#ifndef KFDKIT_PATH
#define KFDKIT_PATH portable
#endif

// The portable path is kept small, since it is the one that is least used.
#ifdef __AVX2__
#define KFDKIT_UNROLL_HALF_ROW _Pragma("GCC unroll 4")
#else
#define KFDKIT_UNROLL_HALF_ROW _Pragma("GCC unroll 1")
#endif
