// SPDX-License-Identifier: MIT
//
// A back end may compile the definitions in this folder several times, each time for another set
// of the host's vector instructions (a "host path"). Each compilation sets KFDKIT_PATH to a
// namespace of its own. If they shared one, the linker could keep only the AVX-512 copy of an
// inline function, which would then crash older CPUs.
#pragma once

#ifndef KFDKIT_PATH
#define KFDKIT_PATH portable
#endif
