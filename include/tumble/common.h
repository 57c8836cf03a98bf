// What every part of the library shares: linkage, the version and errors.
//
// In an options struct zero is always the default, so start from `{0}` (in C++, `{}`) or a
// designated initialiser.
#ifndef TUMBLE_COMMON_H
#define TUMBLE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TUMBLE_API extern "C" __attribute__((visibility("default")))
#else
#define TUMBLE_API __attribute__((visibility("default")))
#endif

// The version of these headers.
#define TUMBLE_VERSION_MAJOR 0
#define TUMBLE_VERSION_MINOR 3
#define TUMBLE_VERSION_PATCH 0
// The same as one number that grows with each release: 1.2.3 is 10203.
#define TUMBLE_VERSION                                                                             \
    (TUMBLE_VERSION_MAJOR * 10000 + TUMBLE_VERSION_MINOR * 100 + TUMBLE_VERSION_PATCH)

// The TUMBLE_VERSION of the library that is running, which may be later than the headers'.
TUMBLE_API uint32_t tumble_version(void);

typedef enum tumble_status {
    TUMBLE_OK,
    TUMBLE_ERROR_FILE,        // It could not be opened, read or written.
    TUMBLE_ERROR_FORMAT,      // It was read, and is not a usable model.
    TUMBLE_ERROR_LIMIT,       // It is past a stated limit.
    TUMBLE_ERROR_MEMORY,      // Memory ran out.
    TUMBLE_ERROR_UNSUPPORTED, // This build or this CPU cannot do it.
    TUMBLE_ERROR_ARGUMENT,    // The caller passed something meaningless.
    TUMBLE_ERROR_CANCELLED,   // The progress callback said to stop.
} tumble_status;

// Filled in by a function that fails. Any `tumble_error *` argument may be NULL.
typedef struct tumble_error {
    tumble_status status;
    char message[1024]; // One line of UTF-8 without control characters: "file:line: what".
} tumble_error;

#endif
