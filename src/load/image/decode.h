// Recognises and decodes an image file that is in memory. These functions may run on any thread.
// An error's message reads on from the file's name, as in "is a damaged PNG".
#pragma once

#include "load/image/format.h"

// Goes by the content. Refuses a size that is past the limit, or more than the file could hold, so
// that no decoder allocates it.
bool image_read_header(image_file *file, byte_span bytes, tumble_error *error);

// Decodes one of the file's native levels. Floats hold linear light, which `is_color` encodes as
// sRGB. After a failure the image is empty.
bool image_decode(image *image, const image_file *file, uint32_t level, bool is_color,
                  tumble_error *error);
