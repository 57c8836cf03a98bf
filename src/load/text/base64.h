// Binary data that a text format holds in base64.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Decodes up to the first character that is neither base64 nor a line end, and returns that
// character's place. The URL-safe alphabet is taken too. `bytes` needs room for three quarters of
// the text, and may overlap the text if it starts no later.
const char *base64_decode(const char *text, uint8_t *bytes, size_t *size);
