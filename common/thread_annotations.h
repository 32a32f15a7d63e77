// SPDX-License-Identifier: MIT
// Attributes for Clang's thread-safety analysis, which checks at compile time that data is only
// touched with its mutex held. GCC ignores them; `make lint` runs the analysis through clang-tidy.
//
// The analysis looks at one function at a time, and treats a lambda as a function of its own that
// holds no lock. It does not check constructors and destructors.
#pragma once

#ifdef __clang__
#define KFDKIT_THREAD_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#else
#define KFDKIT_THREAD_ATTRIBUTE(...)
#endif

// On a variable: the mutex must be held to use the variable, or what the variable points to.
#define GUARDED_BY(mutex) KFDKIT_THREAD_ATTRIBUTE(guarded_by(mutex))
#define PT_GUARDED_BY(mutex) KFDKIT_THREAD_ATTRIBUTE(pt_guarded_by(mutex))

// On a function: the caller must hold the mutexes, or must not hold them.
#define REQUIRES(...) KFDKIT_THREAD_ATTRIBUTE(requires_capability(__VA_ARGS__))
#define EXCLUDES(...) KFDKIT_THREAD_ATTRIBUTE(locks_excluded(__VA_ARGS__))

// On a function that locks in a way that the analysis cannot follow. Say why beside each use.
#define NO_THREAD_SAFETY_ANALYSIS KFDKIT_THREAD_ATTRIBUTE(no_thread_safety_analysis)

// For writing mutex classes and scoped locks.
#define CAPABILITY(kind) KFDKIT_THREAD_ATTRIBUTE(capability(kind))
#define SCOPED_CAPABILITY KFDKIT_THREAD_ATTRIBUTE(scoped_lockable)
#define ACQUIRE(...) KFDKIT_THREAD_ATTRIBUTE(acquire_capability(__VA_ARGS__))
#define RELEASE(...) KFDKIT_THREAD_ATTRIBUTE(release_capability(__VA_ARGS__))
#define ASSERT_CAPABILITY(...) KFDKIT_THREAD_ATTRIBUTE(assert_capability(__VA_ARGS__))
