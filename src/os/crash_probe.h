// Finds out whether something would crash or never end, by doing it in a forked child process.
#pragma once

typedef enum probe_outcome {
    PROBE_FINISHED,
    PROBE_CRASHED,
    PROBE_TOO_SLOW,
    PROBE_UNKNOWN, // No child could be run, or each one stalled.
} probe_outcome;

// The child may use `cpu_seconds`, and ends with this process. Nothing that `task` changes in
// memory lasts.
probe_outcome crash_probe(void (*task)(void *context), void *context, double cpu_seconds);
