// What the files of one model's pictures are called.
#pragma once

#include "base/name_table.h"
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

typedef bool path_visitor(void *context, output_kind kind, const char *path, tumble_error *error);

// Visits the path of each wanted output of each frame, until a visit gives false.
bool names_visit(const arguments *arguments, const char *stem, uint32_t frame_count,
                 path_visitor *visit, void *context, tumble_error *error);

// The files that a run will write, kept to find two outputs with one file. Zero is empty.
typedef struct claims {
    name_table files;   // What output_identify() gives for each file.
    string_list labels; // The flag and the path that claimed each file.
} claims;

// A path_visitor. A file that another flag or another spelling has claimed is wrong usage.
bool claims_add(void *claims, output_kind kind, const char *path, tumble_error *error);
// Claims standard output for a report.
bool claims_add_report(claims *claims, tumble_error *error);
void claims_free(claims *claims);
