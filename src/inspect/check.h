#pragma once

#include "mesh/check/walls.h"

#include <tumble/inspect.h>

// A model's defects, and where they are.
typedef struct inspection {
    tumble_check_report report;
    mesh mesh; // Every instance, in the scene's coordinates. All that follows refers to this.
    topology topology;
    shells shells;
    bool *overhangs; // For each triangle, or NULL when they were not looked for.
    walls walls;     // Zero when they were not measured.
} inspection;

// NULL is the defaults, and is valid.
bool check_options_are_valid(const tumble_check_options *options);

// `options` must be valid, or NULL. Returns false when out of memory, and then there is nothing to
// free.
bool inspection_run(inspection *inspection, const tumble_model *model,
                    const tumble_check_options *options);

void inspection_free(inspection *inspection);

// What tumble_model_paint_defects() gives. It shows more than the model does only when the report
// has inverted components, overhangs or thin walls.
tumble_model *inspection_paint(const inspection *inspection, const tumble_model *model,
                               uint32_t threads, tumble_error *error);
