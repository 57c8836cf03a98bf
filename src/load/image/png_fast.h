// The usual kinds of PNG, through libdeflate: 8-bit RGB, RGBA or grey, and not interlaced.
#pragma once

#include "load/image/bytes.h"
#include "load/image/header.h"
#include "load/image/image.h"

// Returns false, with the image empty, for any other kind or a damaged file; libpng then reads it
// or says why not.
bool image_try_fast_png(image *image, const image_header *header, byte_span file);
