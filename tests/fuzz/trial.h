// What the fuzzers and the property tests do with a file: load it from memory, beside a model, a
// material library and a texture for it to name, draw a small frame and check the mesh.
#pragma once

#include "model/scene.h"

#include <tumble/tumble.h>

enum { TRIAL_WIDTH = 40, TRIAL_HEIGHT = 24 };

typedef struct trial {
    // Its extension gives the format. A material library is tried through a model that names it.
    const char *name;
    const void *bytes;
    size_t size;
    uint32_t threads;
} trial;

typedef struct trial_outcome {
    tumble_error error;
    size_t warning_count;
    tumble_check_report check;
    uint32_t pixels[TRIAL_HEIGHT * TRIAL_WIDTH];
} trial_outcome;

// The ways in which a file's content may make it fail.
static inline bool trial_is_refusal(tumble_status status)
{
    return status == TUMBLE_ERROR_FORMAT || status == TUMBLE_ERROR_LIMIT ||
           status == TUMBLE_ERROR_UNSUPPORTED;
}

// The bits of `variety` choose the look and the camera.
trial_outcome trial_draw(trial trial, uint32_t variety);

// The variety that the fuzzers give a file of this size, and so a finding's test too.
static inline uint32_t trial_variety(size_t size)
{
    return (uint32_t)size * 0x9e3779b9u >> 20;
}

// A hash of all that is read, warnings too; or of the error.
uint64_t trial_fingerprint(trial trial, size_t chunk_size);
