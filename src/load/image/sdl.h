// JPEG, TGA, BMP, GIF, TIFF, WebP, PNM and QOI, through SDL2_image.
#pragma once

#include "load/image/bytes.h"
#include "load/image/header.h"
#include "load/image/image.h"

// After a failure the image is still to be freed.
bool image_decode_sdl(image *image, const image_header *header, byte_span file,
                      tumble_error *error);
