// How far two models are from each other, both ways.
#pragma once

#include "math/affine.h"

#include <tumble/inspect.h>

// A comparison's results. Each map is NULL unless it was asked for, and its model is not empty.
typedef struct comparison {
    tumble_deviation deviation;
    tumble_attribute *map, *reference_map; // For TUMBLE_CHANNEL_DEVIATION, on each of the models.
    affine conversion; // From the reference's coordinates to the model's, which has its own unit.
    double scale, tolerance; // The maps colour the distances between these two.
    bool is_stepped;         // The options gave the tolerance.
} comparison;

typedef enum comparison_maps { NO_MAPS, MAP_OF_MODEL, MAPS_OF_BOTH } comparison_maps;

// The `conversion` that a comparison of these two would have. Either may be NULL.
affine comparison_conversion(const tumble_model *model, const tumble_model *reference);

// One of the models may be NULL, which is empty: all of the other is then infinitely far from it.
// `options` may be NULL. After a failure there is nothing to free.
bool comparison_run(comparison *result, const tumble_model *model, const tumble_model *reference,
                    const tumble_compare_options *options, comparison_maps maps,
                    tumble_error *error);

// Gives the colour that the model's map has for a signed distance, as 0xRRGGBB.
uint32_t comparison_color(const comparison *comparison, double distance);

void comparison_free(comparison *comparison);
