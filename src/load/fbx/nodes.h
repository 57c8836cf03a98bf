// Makes the scene's nodes from an FBX's models, and the tracks that move those nodes.
#pragma once

#include "load/fbx/curves.h"
#include "math/quaternion.h"

// How a model's transform follows its parent's scale. These are the file's own numbers.
typedef enum fbx_inheritance {
    INHERIT_AXIS_BY_AXIS, // The parent's scale multiplies the model's own, so nothing is sheared.
    INHERIT_WHOLLY,       // The matrices are multiplied, as in any other format.
    INHERIT_NO_SCALE,     // The parent's scale moves the model, and does not resize it.
} fbx_inheritance;

typedef enum fbx_part { PART_TRANSLATION, PART_ROTATION, PART_SCALE, PART_COUNT } fbx_part;

typedef struct fbx_node {
    const fbx_object *model; // NULL until it is placed.
    struct fbx_node *parent, *first_child;
    const fbx_link *next_input; // While its children are being placed.
    bool is_hidden;
    bool is_left_out; // It is in a coarser level of detail.

    vector rest[PART_COUNT]; // The rotation is three angles in degrees.
    vector rotation_offset, rotation_pivot, scaling_offset, scaling_pivot;
    quaternion pre_rotation, post_rotation;
    const char *rotation_order; // The axes in the order that they are turned about, as "xyz".

    fbx_inheritance inheritance;
    // For the two unusual inheritances: the node whose whole scale multiplies this one's, or NULL.
    const struct fbx_node *scale_source;
    uint32_t scale_depth; // The length of that chain of sources.
    bool is_scale_animated,
        is_scale_plain; // A plain whole scale is constant, and alike on all axes.
    // The children with an unusual inheritance, whose transforms depend on this node's scale.
    struct fbx_node *first_dependent, *next_dependent;

    // The scene's nodes. A node with dependents is split in two, so that those can hang from the
    // part without the scale. Otherwise the two numbers are the same.
    uint32_t unscaled, scaled;
    uint32_t values_after[2]; // For each of those: one more than its place in the rig, or 0.

    const fbx_clip *baked_clip; // The latest clip that has this node's tracks.
    struct fbx_node *next_to_bake;
} fbx_node;

typedef struct fbx_nodes {
    const fbx_document *document;
    const fbx_animation *animation;
    fbx_node *items;  // For each model, by its number.
    fbx_node **order; // All of them, with each parent before its children.
    uint32_t count;
    uint32_t root; // The scene node above all the others.
} fbx_nodes;

bool fbx_nodes_read(fbx_nodes *nodes, const fbx_animation *animation);

// The transform of a model's mesh within its node, which the node's children do not share.
affine fbx_geometric_transform(const fbx_document *document, const fbx_object *model);

// Adds the tracks that move nodes in this clip to the scene's latest clip.
bool fbx_nodes_bake(const fbx_nodes *nodes, const fbx_clip *clip, baker *baker);

// About x, y and z by the vector's three angles in degrees, in the order that `axes` names.
quaternion fbx_euler_rotation(vector angles, const char *axes);
