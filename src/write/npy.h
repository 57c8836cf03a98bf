#pragma once

#include <tumble/render.h>

// Saves one of an image's arrays for NumPy, as output_save() does. Each pixel has 1 or 3 numbers of
// four bytes, and `type` is NumPy's letter for them: 'f' or 'i'.
bool npy_save(const tumble_image *image, const void *numbers, char type, size_t channels,
              const char *path, tumble_error *error);
