// How a reader's skins, morph targets and clips get into its scene. Each function that gives a bool
// fails for want of memory, or when the scene is past a limit.
#pragma once

#include "load/reader.h"

typedef struct skin_weight {
    uint32_t position;
    influence influence;
} skin_weight;

typedef struct morph_offset {
    uint32_t position;
    morph_delta delta;
} morph_offset;

// A vertex's weights need not add up to 1. Both functions leave out a value that has no effect or
// is not a number. `moved` is the change of the position, and `turned` that of the normal.
bool rigging_add_weight(reader *reader, uint32_t position, uint32_t joint, float weight);
bool rigging_add_offset(reader *reader, uint32_t position, uint32_t target, const float moved[3],
                        const float turned[3]);

// Gives the reader's mesh its deformation, which uses up the weights and the offsets. In a skinned
// mesh, a vertex with no weight follows the first joint.
bool rigging_finish(reader *reader, bool is_skinned);

// Appends a joint to the scene's rig. A skin is a run of consecutive joints.
bool reader_add_joint(reader *reader, uint32_t node, const affine *inverse_bind);

// Each adds a fixture whose lengths are in the file's unit. With an empty name it takes its node's.
bool reader_add_lamp(reader *reader, const char *name, lamp lamp);
bool reader_add_camera(reader *reader, const char *name, viewpoint camera);

// Each appends `count` zeros to the rig, sets `*first` to their index and returns their address for
// filling in. A failure gives NULL.
double *reader_add_values(reader *reader, size_t count, uint32_t *first);
float *reader_add_keys(reader *reader, size_t count, uint32_t *first);

// Lists a morph target, so that a viewer can set the weight that is at `value` among the values.
bool reader_add_morph(reader *reader, uint32_t value, const char *name);

// Sets `*number` to the value for an instance's `deformer`.
bool reader_add_deformer(reader *reader, deformer deformer, uint32_t *number);

// A track belongs to the clip that was added last, which lasts until its latest key. A track
// must not drive a root node, because the roots take the transform at loading.
bool reader_add_clip(reader *reader, const char *name);
bool reader_add_track(reader *reader, track track);
