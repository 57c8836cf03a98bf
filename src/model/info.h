// What the viewer and the command may ask of a model, beyond the public functions.
#pragma once

#include "base/string_list.h"

#include <tumble/pose.h>

// What a cloud's points have besides their colours. Zero is nothing.
typedef struct point_scalars {
    bool has_intensities;
    bool has_survey_classes;   // The classes are the LAS format's, and so have names.
    double intensity_range[2]; // The file's own numbers for 0 and 1.
    uint64_t classes[4];       // A bit for each class that occurs.
} point_scalars;

const point_scalars *model_point_scalars(const tumble_model *model);

// Every file that was read: models, material libraries and textures.
const string_list *model_source_paths(const tumble_model *model);

// What to search for again, to learn whether a missing texture has come: see the scene's metadata.
const string_list *model_missing_images(const tumble_model *model);

// The paths of a scene of several files. A scene of one file has none.
const string_list *model_file_paths(const tumble_model *model);
// The first part of one of those files. Past the last file, this gives the count of parts.
size_t model_file_first_part(const tumble_model *model, size_t file);
// The box around each of those files, which the caller frees. NULL is out of memory.
tumble_bounds *model_file_bounds(const tumble_model *model);

// The OBJ object that a part's group is in, which may be "". Any other part is its own object.
const char *model_part_object(const tumble_model *model, size_t part);

// Does ahead of time the slow part of the model's first frame in TUMBLE_OUTLINE. Without the memory
// for that, the frame fails. `threads` is 0 for all cores.
void model_prepare_outline(const tumble_model *model, uint32_t threads);
