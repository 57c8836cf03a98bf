// Cameras as JSON: tumble's own form, NeRF's transforms.json, 3DGS's cameras.json and Open3D's
// files.
#pragma once

#include "options/arguments.h"

// Reads the file of --cameras into a zeroed list, whose items the caller frees even after a
// failure. All the cameras get one size: that of --size, or else the file's.
bool cameras_read(camera_list *cameras, const arguments *arguments, tumble_error *error);

// Writes the file of --camera.
bool cameras_save_one(const tumble_pinhole *pinhole, const char *path, tumble_error *error);
