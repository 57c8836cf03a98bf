// Levels of detail, with which a frame costs what its pixels do, however large the model is.
#ifndef TUMBLE_DETAIL_H
#define TUMBLE_DETAIL_H

#include "model.h"

// Coarser copies of a model's meshes, for a look's `detail`. Any number of threads may use it.
typedef struct tumble_detail tumble_detail;

typedef struct tumble_detail_options {
    uint32_t threads; // 0 is one for each core. The result does not depend on it.
    // Called now and then on the building thread, with a fraction from 0 to 1. False cancels.
    bool (*progress)(void *context, double fraction);
    void *progress_context;
} tumble_detail_options;

// It takes about as long as loading did, and other threads may draw the model meanwhile. A model of
// under a million elements, or 1.5 million splats, gets no levels, and nor does a mesh that bends.
// The model must outlive it, and it serves the model's poses too. `options` may be NULL. Returns
// NULL on failure.
TUMBLE_API tumble_detail *tumble_detail_create(const tumble_model *model,
                                               const tumble_detail_options *options,
                                               tumble_error *error);

// False for a model that is small or has only small meshes, and for NULL.
TUMBLE_API bool tumble_detail_has_levels(const tumble_detail *detail);

// NULL is allowed.
TUMBLE_API void tumble_detail_destroy(tumble_detail *detail);

#endif
