// What image_decode() chooses between. After a failure the image's pixels are still to be freed.
#pragma once

#include "load/image/image.h"

bool image_decode_png(image *image, const uint8_t *bytes, size_t size, tumble_error *error);
bool image_decode_sdl(image *image, const uint8_t *bytes, size_t size, tumble_error *error);

// Refuses a header's size when it is past the limit, or past the most that the file could hold.
bool image_check_size(uint32_t width, uint32_t height, double most_pixels, tumble_error *error);
