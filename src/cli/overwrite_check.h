// Keeps --output-dir from replacing what any model reads. A file that tumble did not write is never
// replaced, which also protects the models of other runs. One that it did write may since have
// become a texture, and only the models can tell.
#pragma once

#include "base/name_table.h"
#include "cli/walk.h"
#include "os/pool.h"

// Zero knows of no inputs.
typedef struct guard {
    name_table signed_inputs; // The real paths of tumble's own files that models read.
} guard;

// Reads all the models, unless the run would replace nothing. False is out of memory. Call
// guard_free() either way.
bool guard_survey(guard *guard, const settings *settings, const found_models *models,
                  pool *workers);
void guard_free(guard *guard);

// Refuses a model if any of its outputs would replace a file that must stay.
bool guard_check(const guard *guard, const settings *settings, const found_model *model,
                 tumble_error *error);
