// JPEG through TurboJPEG, which can decode at a half, a quarter or an eighth of the size.
#pragma once

#include "load/image/bytes.h"
#include "load/image/header.h"
#include "load/image/image.h"

// Gives mip level `level`, or level 3 if that is finer. Returns false, with the image empty, for a
// file that it cannot read; the general decoder then reads it or says why not.
bool image_try_jpeg(image *image, const image_header *header, byte_span file, uint32_t level);
