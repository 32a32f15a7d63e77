/* SPDX-License-Identifier: MIT */
/* For fixtures that turn dynamic debug on, and have /dev/kmsg open as self->log. */
#ifndef KFD_SELFTESTS_REFUSAL_LOG_H
#define KFD_SELFTESTS_REFUSAL_LOG_H

#include "fixture.h"

#define CONTROL "/sys/kernel/debug/dynamic_debug/control"

/* Reads all new lines. Returns whether one names this process, the errno and the @reason. */
static inline bool log_tells(int log, int err, const char *reason)
{
	char line[1024], subject[64];
	bool found = false;
	ssize_t length;

	snprintf(subject, sizeof(subject), "refused process %d with %d: ", getpid(), err);
	while ((length = read(log, line, sizeof(line) - 1)) > 0) {
		line[length] = '\0';
		found |= strstr(line, subject) && strstr(line, reason);
	}
	return found;
}

#define EXPECT_REFUSAL(err, reason, result) do {	\
	EXPECT_EQ(err, result);				\
	EXPECT_TRUE(log_tells(self->log, err, reason));	\
} while (0)

#endif /* KFD_SELFTESTS_REFUSAL_LOG_H */
