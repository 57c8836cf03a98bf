#pragma once

#include <stdio.h>
#include <tumble/render.h>

// Saves as output_save() does. The file has an alpha channel only when some pixel needs one.
bool png_save(const tumble_image *image, const char *path, tumble_error *error);

// The same bytes, into a stream.
bool png_encode(const tumble_image *image, FILE *stream);
