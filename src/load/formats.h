// What the viewer and the command may ask about the formats that this build reads.
#pragma once

#include <tumble/model.h>

// Tells whether the name ends in the extension, in any letter case, of one of them.
bool load_knows_extension(const char *path);

// Reads the size in pixels of an image that the file at `named_in` names. The image is found, and
// confined, as a model's texture is. Returns false when there is no such image.
bool load_image_size(const char *name, const char *named_in, const tumble_load_options *options,
                     uint32_t *width, uint32_t *height);

// A whole text file as the readers take one: in UTF-8, with no byte order mark. The caller frees
// it.
char *load_whole_text(const char *path, tumble_error *error);
