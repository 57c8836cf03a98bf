#pragma once

#include <stdio.h>
#include <tumble/render.h>

// The file has an alpha channel only when some pixel needs one. Returns false when memory runs out.
bool encode_png(const tumble_image *image, FILE *stream);
