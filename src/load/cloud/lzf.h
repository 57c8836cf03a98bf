// Marc Lehmann's LZF, with which a PCD is compressed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Three bytes give at most 264.
enum { LZF_MAX_RATIO = 88 };

// False unless the input is sound, and gives exactly `output_size` bytes.
bool lzf_expand(uint8_t *output, size_t output_size, const uint8_t *input, size_t input_size);
