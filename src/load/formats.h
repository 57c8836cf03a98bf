// The table of file formats, and what the library and the program ask of it.
#pragma once

#include <tumble/model.h>

struct reader;

// Tells whether the name ends, in any letter case, in the extension of a format that this build
// reads.
bool load_knows_extension(const char *path);

// Gives the extensions that this build reads in turn, each with its dot, and then NULL.
const char *load_extension(size_t index);

// Ranks the format that the name's extension stands for. Of one model in several formats, the
// lowest rank keeps the most. A name of no format has the rank NO_FORMAT.
enum { NO_FORMAT = 1000 };
int format_rank(const char *path);

// Recognises the format of the reader's source, runs that format's reader, and finishes the scene.
bool format_read(struct reader *reader);

// Returns a whole text file as the readers take one: in UTF-8, with no byte order mark. The caller
// frees the text.
char *load_whole_text(const char *path, tumble_error *error);

// Reads the size in pixels of an image that the file at `named_in` names. The image is found, and
// confined, as a model's texture is. Returns false when there is no such image.
bool load_image_size(const char *name, const char *named_in, const tumble_load_options *options,
                     uint32_t *width, uint32_t *height);
