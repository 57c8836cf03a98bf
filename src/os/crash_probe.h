// Finds out whether something would crash, by doing it in a forked child process.
#pragma once

#include <stdbool.h>

// Nothing that `task` changes in memory lasts. Also returns false when no child can be run.
bool crash_probe_crashes(void (*task)(void *context), void *context);
