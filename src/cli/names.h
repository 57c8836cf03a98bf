// What the files of one model's pictures are called.
#pragma once

#include "options/arguments.h"

#include <limits.h>

typedef enum output_kind {
    PICTURE_OUTPUT,
    DEPTH_OUTPUT,
    NORMALS_OUTPUT,
    IDS_OUTPUT,
    CAMERA_OUTPUT,
    OUTPUT_KINDS
} output_kind;

// Gives the name, pattern or suffix of an output, or NULL when it is not wanted.
const char *names_value(const arguments *arguments, output_kind kind);

// Tells whether all the frames go into one file.
bool names_ask_for_gif(const arguments *arguments);

// Refuses values that cannot name the files that the arguments ask for.
bool names_check(const arguments *arguments, tumble_error *error);

// Writes a model's path in --output-dir, without a suffix. One that is cut short is refused when
// its suffix is added.
void names_stem(char stem[PATH_MAX], const arguments *arguments, const char *model_name);

// Writes the path of a wanted output. `stem` is NULL without --output-dir.
bool names_format(char path[PATH_MAX], const arguments *arguments, const char *stem,
                  output_kind kind, uint32_t frame, tumble_error *error);

typedef bool path_visitor(const void *context, const char *path, tumble_error *error);

// Visits the path of each wanted output of each frame, until a visit gives false.
bool names_visit(const arguments *arguments, const char *stem, uint32_t frame_count,
                 path_visitor *visit, const void *context, tumble_error *error);
