// Finds out whether something would crash, by doing it in a copy of this process.
#pragma once

#include <stdbool.h>

// Nothing that `task` changes in memory lasts. False also when no copy can be made to run.
bool rehearsal_crashes(void (*task)(void *context), void *context);
