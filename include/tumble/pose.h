// Animation. A model never changes, so what a clip moves is kept in a pose, which is its caller's.
#ifndef TUMBLE_POSE_H
#define TUMBLE_POSE_H

#include "model.h"

// The name is as a part's is, and may be empty.
typedef struct tumble_clip {
    const char *name;
    double seconds;
} tumble_clip;

// Here and below, an `index` that is not less than the count gives zeros and an empty string.
TUMBLE_API size_t tumble_model_clip_count(const tumble_model *model);
TUMBLE_API tumble_clip tumble_model_clip(const tumble_model *model, size_t index);

// In place of a clip's index: the model at rest.
#define TUMBLE_NO_CLIP SIZE_MAX

// A model at one moment. A model may have any number of poses, each on a thread of its own.
typedef struct tumble_pose tumble_pose;

typedef struct tumble_pose_options {
    uint32_t threads; // 0 is one for each core. The result does not depend on it.
} tumble_pose_options;

// It starts at rest, and the model must outlive it. `options` may be NULL. Returns NULL on failure.
TUMBLE_API tumble_pose *tumble_pose_create(const tumble_model *model,
                                           const tumble_pose_options *options, tumble_error *error);

// NULL is allowed.
TUMBLE_API void tumble_pose_destroy(tumble_pose *pose);

// Moves to a moment of a clip, which is held at its ends. It allocates nothing, and fails only with
// TUMBLE_ERROR_ARGUMENT: for no such clip, or a time that is not a number.
TUMBLE_API tumble_status tumble_pose_set(tumble_pose *pose, size_t clip, double seconds);

// A morph target, or blend shape. A glTF keeps one that nothing weighs only with
// TUMBLE_LOAD_ALL_MORPHS.
typedef struct tumble_morph {
    const char *name; // May be empty.
    double weight;    // In the model's pose. 0 does nothing, and 1 is the whole target.
    bool is_held;
} tumble_morph;

TUMBLE_API size_t tumble_model_morph_count(const tumble_model *model);
TUMBLE_API tumble_morph tumble_model_morph(const tumble_model *model, size_t index);

// Holds a morph target at a weight whatever the clip says, or with NaN lets it go. Fails only with
// TUMBLE_ERROR_ARGUMENT: for no such target, or an infinite weight.
TUMBLE_API tumble_status tumble_pose_set_morph(tumble_pose *pose, size_t index, double weight);

// Gives the pose the materials of one of tumble_model_variant()'s names, or with NULL those of no
// variant. A pose starts in its model's variant. Fails only for an unknown name.
TUMBLE_API tumble_status tumble_pose_set_variant(tumble_pose *pose, const char *name,
                                                 tumble_error *error);

// The model as the pose has it, for any function that takes a model: drawing, picking, bounds and
// checks. It is always the same pointer, belongs to the pose, and changes as the pose is set.
TUMBLE_API const tumble_model *tumble_pose_model(const tumble_pose *pose);

// A box for a camera to frame: around the parts that show, at many moments of a clip, or at rest
// when there is no such clip. `hidden_parts` is as in a look. The pose is left as it was.
TUMBLE_API tumble_bounds tumble_pose_clip_bounds(tumble_pose *pose, size_t clip,
                                                 const bool *hidden_parts);

// A line of the skeleton, from a joint to one of its children.
typedef struct tumble_bone {
    double from[3], to[3];
} tumble_bone;

TUMBLE_API size_t tumble_model_bone_count(const tumble_model *model);
TUMBLE_API tumble_bone tumble_model_bone(const tumble_model *model, size_t index);

#endif
