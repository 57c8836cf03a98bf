// What can move in a scene, and the clips that move it.
//
// All that a clip can change is in one array of numbers, the values: ten for each node that moves
// (see math/affine.h), a weight for each morph target, and those of the drives. A track writes a
// few of them.
#pragma once

#include "base/list.h"
#include "base/string_list.h"
#include "math/affine.h"
#include "model/material.h"

#define NO_NODE UINT32_MAX

typedef enum interpolation {
    INTERPOLATION_STEP,
    INTERPOLATION_LINEAR,
    INTERPOLATION_CUBIC, // A key is an arriving tangent, a value and a leaving tangent.
} interpolation;

// The keyframes of one node's translation, rotation or scale, or of some morph weights.
typedef struct track {
    uint32_t node;                     // NO_NODE for weights and for a drive's values.
    uint32_t first_value;              // Where the node's ten values, or the weights, start.
    uint32_t offset, width;            // The track writes `width` values from first_value + offset.
    uint32_t key_count;                // At least 1.
    uint32_t first_time, first_output; // In the rig's keys, all of which are finite.
    interpolation interpolation;
} track;

typedef struct animation_clip {
    uint32_t first_track, track_count;
    double seconds;
} animation_clip;

typedef struct joint {
    affine inverse_bind; // From the mesh's coordinates to the node's.
    uint32_t node;
} joint;

// One way to bend a mesh: first by morph weights, and then by a skin, which is a run of joints.
// Two deformers' runs are the same run or do not overlap. A run is posed once for all its meshes.
typedef struct deformer {
    uint32_t mesh;
    uint32_t first_joint, joint_count;
    uint32_t first_weight; // Where the morph weights start in the rig's values.
} deformer;

// The kinds from DRIVE_MATERIAL on set a material. See rig.c for the values that each takes.
typedef enum drive_kind {
    DRIVE_LAMP, // This and the next two copy values to the floats at `field`.
    DRIVE_CAMERA,
    DRIVE_MATERIAL,
    DRIVE_COLOR,
    DRIVE_EMISSION, // A colour and a strength.
    DRIVE_REFLECTANCE,
    DRIVE_VOLUME,
    DRIVE_MAPS,
} drive_kind;

// Some of the values, which set numbers of one material, lamp or camera.
typedef struct drive {
    drive_kind kind;
    uint32_t field; // An offset in bytes into the owner; for DRIVE_MAPS, a bit for each map_kind.
    uint32_t count;
    double least, most; // The range of the values that are copied.
    uint32_t owner, first_value;
} drive;

// Lamps and cameras are fixtures. Each points along its node's -z, with +y up.

// Past any sensible intensity or length.
#define MAX_FIXTURE_NUMBER 1e15

typedef enum lamp_kind { LAMP_DIRECTIONAL, LAMP_POINT, LAMP_SPOT } lamp_kind;

// A light of glTF's KHR_lights_punctual. Its node's scale does not change it.
typedef struct lamp {
    uint32_t node;
    uint32_t source; // Which of its file's lights it is.
    lamp_kind kind;
    float color[3];                 // Linear.
    float intensity;                // In lux when directional, and otherwise in candela.
    float range;                    // In metres; 0 has no end.
    float inner_angle, outer_angle; // In radians from a spot's axis: where it fades, and ends.
    double metre;                   // In the scene's unit, which a transform at loading changes.
} lamp;

typedef struct viewpoint {
    uint32_t node;
    uint32_t source;     // Which of its file's cameras it is.
    uint32_t target;     // One more than a node that the camera always faces, or 0.
    float field_of_view; // Vertical, in radians; 0 is the default.
    float half_height;   // Of an orthographic camera's picture, or 0 for perspective.
    double scale;        // What the transform at loading has multiplied `half_height` by.
} viewpoint;

// Two nodes of a skeleton.
typedef struct bone {
    uint32_t parent, child;
} bone;

// Owns all that it points to. Zero is a scene in which nothing moves.
typedef struct rig {
    LIST_OF(double) values; // At rest.
    LIST_OF(float) keys;
    LIST_OF(track) tracks;
    LIST_OF(animation_clip) clips;
    string_list clip_names;
    LIST_OF(joint) joints;
    LIST_OF(deformer) deformers;
    LIST_OF(bone) bones;
    LIST_OF(uint32_t) morphs; // For each morph target, its weight's index among the values.
    string_list morph_names;  // One for each, which may be "".
    LIST_OF(drive) drives;
    LIST_OF(lamp) lamps; // At rest, as are the cameras.
    LIST_OF(viewpoint) cameras;
    string_list lamp_names, camera_names;
} rig;

// Writes what the clip drives at that time: among `values`, and among the nodes' `transforms`.
void rig_sample(const rig *rig, const animation_clip *clip, double seconds, double *values,
                affine *transforms);

// Drives: how the values set the numbers of materials, lamps and cameras

// Past any sensible brightness or density, and safe to multiply in floats.
#define MAX_FACTOR 1e6

// Sets the base colour and the opacity from linear red, green, blue and alpha, and a cutoff for
// that alpha times the colour map's. A material with `alpha_blend` takes no notice of the cutoff.
void material_set_color(material *material, const double values[5]);

// Places a map by glTF's KHR_texture_transform: the offset, the scale and the angle in radians.
void texture_map_place(texture_map *map, const double values[5]);

// Writes one drive's share of the rig's `values` to its owner, which is in one of the arrays.
void drive_apply(const drive *drive, const double *values, material *materials, lamp *lamps,
                 viewpoint *cameras);

// Building a rig

// Lists a morph target, so that a viewer can set its weight. False is out of memory.
bool rig_add_morph(rig *rig, uint32_t value, const char *name);

// Appends the rig of another scene, whose meshes, nodes and materials now start at these numbers.
// False is out of memory.
bool rig_append(rig *all, const rig *added, uint32_t first_mesh, uint32_t first_node,
                uint32_t first_material);

void rig_free(rig *rig);
