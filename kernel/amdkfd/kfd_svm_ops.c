// SPDX-License-Identifier: GPL-2.0
/* The core reaches shared virtual memory only through this pointer, which main.c supplies. */
#include "kfd_svm_ops.h"

const struct kfd_svm_ops *kfd_svm_ops;
