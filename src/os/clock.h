#pragma once

// A monotonic clock, counted from some fixed moment.
double clock_seconds(void);
