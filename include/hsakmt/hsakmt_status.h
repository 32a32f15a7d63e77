/* SPDX-License-Identifier: MIT */
/*
 * Statuses as text. This is kfdkit's addition to AMD's interface. The function is inline, so a
 * program that uses it still runs with AMD's library.
 */
#ifndef KFDKIT_HSAKMT_STATUS_H
#define KFDKIT_HSAKMT_STATUS_H

#include "hsakmttypes.h"

/* ---- Statuses ---- */

/* Returns a status's name and meaning, as a constant string. It is in `hsakmt_status.h`. */
static inline const char* hsakmt_status_text(HSAKMT_STATUS status) {
#define KFDKIT_STATUS_CASE(name, meaning) \
  case HSAKMT_STATUS_##name:              \
    return "HSAKMT_STATUS_" #name " (" meaning ")"

  switch (status) {
    KFDKIT_STATUS_CASE(SUCCESS, "the call succeeded");
    KFDKIT_STATUS_CASE(ERROR, "the call failed; HSAKMT_DEBUG_LEVEL=3 prints why");
    KFDKIT_STATUS_CASE(DRIVER_MISMATCH, "the driver's version does not fit the library");
    KFDKIT_STATUS_CASE(INVALID_PARAMETER, "an argument is wrong");
    KFDKIT_STATUS_CASE(INVALID_HANDLE, "there is no such object");
    KFDKIT_STATUS_CASE(INVALID_NODE_UNIT, "there is no such node, or it is of the wrong kind");
    KFDKIT_STATUS_CASE(NO_MEMORY, "memory or addresses have run out");
    KFDKIT_STATUS_CASE(BUFFER_TOO_SMALL, "the result does not fit the buffer");
    KFDKIT_STATUS_CASE(NOT_IMPLEMENTED, "the library does not have this function");
    KFDKIT_STATUS_CASE(NOT_SUPPORTED, "the driver or the GPU does not have this feature");
    KFDKIT_STATUS_CASE(UNAVAILABLE, "a later attempt may work");
    KFDKIT_STATUS_CASE(OUT_OF_RESOURCES, "a resource of the GPU is used up");
    KFDKIT_STATUS_CASE(KERNEL_IO_CHANNEL_NOT_OPENED, "/dev/kfd is not open, or cannot be opened");
    KFDKIT_STATUS_CASE(KERNEL_COMMUNICATION_ERROR, "a call to the driver failed");
    KFDKIT_STATUS_CASE(KERNEL_ALREADY_OPENED, "the driver was open already");
    KFDKIT_STATUS_CASE(HSAMMU_UNAVAILABLE, "there is no usable IOMMU");
    KFDKIT_STATUS_CASE(WAIT_FAILURE, "the wait failed");
    KFDKIT_STATUS_CASE(WAIT_TIMEOUT, "the time passed before the event was set");
    KFDKIT_STATUS_CASE(MEMORY_ALREADY_REGISTERED, "the memory is registered already");
    KFDKIT_STATUS_CASE(MEMORY_NOT_REGISTERED, "the memory is not registered");
    KFDKIT_STATUS_CASE(MEMORY_ALIGNMENT, "the memory is misaligned");
  }
  return "an unknown status";
#undef KFDKIT_STATUS_CASE
}

#endif /* KFDKIT_HSAKMT_STATUS_H */
