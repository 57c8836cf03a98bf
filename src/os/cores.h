// How many threads this process can usefully run at once.
#pragma once

#include <stdint.h>

// The cores in the calling thread's affinity mask, or its control group's quota if that is less.
uint32_t cores_available(void);

// Linux only: the CPU quota of this process's control group, in cores and rounded up; UINT32_MAX if
// it has none. /proc and /sys are looked for under `root`, which is "" except in tests.
uint32_t cores_quota(const char *root);
