// Every kind of PNG, through libpng.
#pragma once

#include "load/image/bytes.h"
#include "load/image/image.h"

// After a failure the image is still to be freed.
bool image_decode_png(image *image, byte_span file, tumble_error *error);
