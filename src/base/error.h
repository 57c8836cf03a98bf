#pragma once

#include <tumble/common.h>

// Fills in `error`, which may be NULL, with the message made printable. Returns false, so that a
// caller can return the call.
bool error_set(tumble_error *error, tumble_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool error_out_of_memory(tumble_error *error);

// For a public function that returns a status: reports the fault in its arguments, or with NULL
// that memory has run out.
tumble_status error_refuse(tumble_error *error, const char *fault);
