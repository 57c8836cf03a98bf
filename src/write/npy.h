// Each saves one of an image's arrays for NumPy, as output_save() does.
#pragma once

#include <tumble/render.h>

// float32, height by width.
bool npy_save_depth(const tumble_image *image, const char *path, tumble_error *error);
// float32, height by width by 3.
bool npy_save_normals(const tumble_image *image, const char *path, tumble_error *error);
// int32, height by width.
bool npy_save_parts(const tumble_image *image, const char *path, tumble_error *error);
