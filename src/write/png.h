#pragma once

#include <stdio.h>
#include <tumble/render.h>

// Saves as output_save() does. The file has an alpha channel only when some pixel needs one.
bool save_png(const tumble_image *image, const char *path, tumble_error *error);

// Writes the same bytes into a stream.
bool encode_png(const tumble_image *image, FILE *stream);
