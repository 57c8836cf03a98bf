// The file of --cameras: an array of what --camera writes, or a NeRF transforms.json.
#pragma once

#include "options/arguments.h"

// Fills in the arguments' cameras. Each has the size of --size, unless only the file states one.
bool cameras_read(arguments *arguments, tumble_error *error);

// Writes the file of --camera.
bool cameras_save_one(const tumble_pinhole *pinhole, const char *path, tumble_error *error);
