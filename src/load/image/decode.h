// Decodes an image file that is in memory. These may run on any thread.
#pragma once

#include "load/image/header.h"
#include "load/image/image.h"

// An error's message reads on from a file's name: "is a damaged PNG".
bool image_decode(image *image, const void *bytes, size_t size, tumble_error *error);

// The same, for a file whose header has been read, where the image halved `level` times will do. A
// format that cannot skip detail gives a finer level. The width and height must divide evenly.
bool image_decode_level(image *image, const image_header *header, const uint8_t *bytes, size_t size,
                        uint32_t level, tumble_error *error);

// Whether a coarser level takes less time to decode, and not just less memory to keep.
bool image_decodes_reduced(const image_header *header);
