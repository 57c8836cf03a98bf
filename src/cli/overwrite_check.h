// Keeps --output-dir from replacing what any model reads. A file that tumble did not write is never
// replaced, which also protects the models of other runs. One that it did write may since have
// become a texture, and only the models can tell. So a new picture waits beside the old one until
// every model has been read.
#pragma once

#include "base/name_table.h"
#include "cli/walk.h"
#include "os/thread.h"
#include "write/temporary.h"

// One model's files that are waiting to replace others. It starts as zeros.
typedef struct replacements {
    string_list paths;
    temporary **files; // There is one for each path.
    size_t capacity;
} replacements;

typedef struct overwrite_check {
    bool is_rerun; // There are several models, and some of their outputs exist.
    mutex lock;
    name_table signed_inputs; // These are the real paths of tumble's own files that models read.
    bool is_out_of_memory;
} overwrite_check;

// Fails when links lead two outputs to one file.
bool overwrite_check_begin(overwrite_check *check, const arguments *arguments, const assets *assets,
                           const found_models *models, tumble_error *error);
void overwrite_check_free(overwrite_check *check);

// Notes what a model has read. Any thread may call it.
void overwrite_check_note_inputs(overwrite_check *check, const tumble_model *model);

// Refuses a model if any of its outputs would replace a file that is not tumble's own.
bool overwrite_check_outputs(const arguments *arguments, const found_model *model,
                             uint32_t frame_count, tumble_error *error);

// Gives the path to write in place of `path`, which is another if a file is there. Returns NULL
// after a failure.
const char *replacements_divert(replacements *replacements, const char *path, tumble_error *error);

// Puts the waiting files in place, unless that would replace an input, and releases them. Call it
// once every model's inputs are noted.
bool replacements_finish(replacements *replacements, const overwrite_check *check,
                         tumble_error *error);
void replacements_discard(replacements *replacements);
