// JSON, as cJSON parses it.
#pragma once

#include <cJSON.h>
#include <stddef.h>

// Parses `size` bytes that are followed by a zero. After a failure, which gives NULL, `*stop` is
// where the text is damaged, or NULL if memory ran out.
cJSON *json_parse(const char *text, size_t size, const char **stop);
