// The table of file formats, and what the library and the program ask of it.
#pragma once

#include "os/file.h"

#include "base/string_list.h"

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

// Tells, by their names, whether one model may have the other among its parts or layers.
bool format_may_include(const char *path, const char *other);

// A path such as "pack.zip/chairs/oak.glb" names one model of a ZIP archive. This tells whether
// the path goes through an archive on disk, and if so writes the archive's own path.
bool load_find_archive(const char *path, char archive[PATH_SIZE]);
// Calls `visit` with the name of each model in a ZIP archive. A file that is none has no models.
// Returns false when `visit` does.
bool load_list_archive(const char *path, folder_visitor *visit, void *context);

// Recognises the format of the reader's source, runs that format's reader, and finishes the scene.
bool format_read(struct reader *reader);

// Returns a whole text file as the readers take one: in UTF-8, with no byte order mark. The caller
// frees the text.
char *load_whole_text(const char *path, tumble_error *error);

// Reads the size in pixels of an image that the file at `named_in` names. The image is found, and
// confined, as a model's texture is. Returns false when there is no such image.
bool load_image_size(const char *name, const char *named_in, const tumble_load_options *options,
                     uint32_t *width, uint32_t *height);

// Searches again, as the load did, for the first `limit` of model_missing_images(). Adds the path
// of each that is there now to `found`.
void load_find_missing_images(const string_list *searches, size_t limit,
                              const tumble_load_options *options, string_list *found);
