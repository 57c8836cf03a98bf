#pragma once

#include <tumble/render.h>

// Saves the image's depth as a NumPy array of float32, height by width, as output_save() does.
bool npy_save_depth(const tumble_image *image, const char *path, tumble_error *error);
