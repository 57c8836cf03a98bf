// Keeps --output-dir from replacing what any model reads. A file that tumble did not write is never
// replaced, which also protects the models of other runs. One that it did write may since have
// become a texture, and only the models can tell.
#pragma once

#include "base/name_table.h"
#include "cli/walk.h"
#include "os/pool.h"

// Zero knows of no inputs.
typedef struct overwrite_check {
    name_table signed_inputs; // The real paths of tumble's own files that models read.
} overwrite_check;

// Reads all the models, unless the run would replace nothing. False is out of memory. Call
// overwrite_check_free() either way.
bool overwrite_check_survey(overwrite_check *check, const arguments *arguments,
                            const found_models *models, pool *workers);
void overwrite_check_free(overwrite_check *check);

// Refuses a model if any of its outputs would replace a file that must stay.
bool overwrite_check_model(const overwrite_check *check, const arguments *arguments,
                           const found_model *model, tumble_error *error);
