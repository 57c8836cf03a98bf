// Checks a model for what would spoil a print, and marks where the defects are.
#pragma once

#include "mesh/check/intersections.h"
#include "mesh/check/walls.h"

#include <tumble/inspect.h>

// A model's defects, and where they are.
typedef struct inspection {
    tumble_check_report report;
    mesh mesh;   // Every instance, in the scene's coordinates. All that follows refers to this.
    arena arena; // Owns the arrays of all that follows.
    topology topology;
    shells shells;
    intersections intersections;
    bool *overhangs; // For each triangle, or NULL when they were not looked for.
    walls walls;     // Zero when they were not measured.
} inspection;

// `options` must be valid, or NULL. Returns false when out of memory, and then there is nothing to
// free.
bool inspection_run(inspection *inspection, const tumble_model *model,
                    const tumble_check_options *options);

void inspection_free(inspection *inspection);

// Gives the attribute of tumble_model_map_defects(), for the model that was inspected. Returns NULL
// when out of memory.
tumble_attribute *inspection_map(const inspection *inspection, const tumble_model *model);
