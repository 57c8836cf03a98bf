// Where a run's files go: their names, and the rules that keep them from replacing what they must
// not.
#pragma once

#include "base/list.h"
#include "base/name_table.h"
#include "base/string_list.h"
#include "cli/walk.h"
#include "os/thread.h"
#include "write/formats.h"
#include "write/output.h"

#include <limits.h>

picture_format names_picture_format(const arguments *arguments);

// Tells whether all the frames go into one file.
bool names_ask_for_animation(const arguments *arguments);

// Refuses values that cannot name the files that the arguments ask for.
bool names_check(const arguments *arguments, tumble_error *error);

// Writes a model's path in --output-dir, without a suffix. A path that is cut short is refused
// when its suffix is added.
void names_stem(char stem[PATH_SIZE], const arguments *arguments, const char *model_name);

// Writes the path of a wanted output. `stem` is "" without --output-dir.
bool names_format(char path[PATH_SIZE], const arguments *arguments, const char *stem,
                  output_kind kind, uint32_t frame, tumble_error *error);

// Refuses a model's outputs if two are one file, if one is among the inputs, if one plainly cannot
// be written, or if --output-dir would replace a file that is not tumble's own. `inputs` ends with
// NULL.
bool names_check_paths(const arguments *arguments, const char *stem, uint32_t frame_count,
                       const string_list *const *inputs, tumble_error *error);

// The rest is for --output-dir, which never replaces a file that tumble did not write. A picture
// that tumble did write may since have become a texture, and only the models can tell. So a new
// picture waits beside the old picture until every model has been read.

typedef struct replacement {
    temporary *file;
    char *path; // The path as the user would spell it, for messages.
} replacement;

// One model's files that are waiting to replace others. Zero is empty.
typedef LIST_OF(replacement) replacements;

typedef struct overwrite_check {
    bool is_rerun; // There are several models, and some of their outputs exist.
    mutex lock;
    name_table signed_inputs; // The real paths of tumble's own files that models read.
    bool is_out_of_memory;
} overwrite_check;

// Fails when links lead two outputs to one file. The caller frees `signed_inputs`.
bool overwrite_check_begin(overwrite_check *check, const arguments *arguments, const assets *assets,
                           const found_models *models, tumble_error *error);

// Notes what a model has read. Any thread may call this.
void overwrite_check_note_inputs(overwrite_check *check, const tumble_model *model);

// Gives the path to write in place of `path`, which is a temporary path if a file is there. Returns
// NULL after a failure.
const char *replacements_divert(replacements *replacements, const char *path, tumble_error *error);

// Puts the waiting files in place, unless that would replace an input, and releases them. Call it
// once every model's inputs are noted. With NULL for `check`, the files are discarded.
bool replacements_finish(replacements *replacements, const overwrite_check *check,
                         tumble_error *error);
