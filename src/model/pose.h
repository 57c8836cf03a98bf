// Where a model's instances stand at one moment, and which materials they wear. A model never
// changes, so whatever can change is in a pose. Each model keeps a pose at rest.
#pragma once

#include "model/deform.h"
#include "model/scene.h"
#include "os/pool.h"

// The limit for all the instances together. A pixel names what it shows in 31 bits: a cluster's
// number and then an element's.
enum { POSE_MAX_CLUSTERS = (1 << (31 - CLUSTER_BITS)) - 2 };

// One instance, placed in the scene.
typedef struct placement {
    const geometry *geometry;
    affine transform;          // From the mesh's coordinates, as the file has them, to the scene's.
    tumble_bounds bounds;      // In the scene's coordinates. In a tumble_scene it may be loose.
    const uint32_t *materials; // The scene's material for each of the geometry's slots.
    uint32_t instance;         // An index into the scene's instances.
    // The parts, clusters and triangles of all the placements are each numbered in one run, in the
    // files' order. These are the numbers of this placement's first.
    uint32_t first_part, first_cluster, first_triangle;
} placement;

// A node of the BVH over a pose's placements. The nodes are in depth-first order.
typedef struct placement_node {
    tumble_bounds box;
    uint32_t begin, end; // The node's placements, as a range of the pose's `placement_order`.
    uint32_t next;       // The first node after this node's subtree.
    float largest_size;  // The longest diagonal among the placements' bounds.
} placement_node;

// The placements' bounds in the tree's order, as floats for culling to test one a lane. Each array
// has BOXES_PADDING spare entries.
enum { BOXES_PADDING = 16 };
typedef struct placement_boxes {
    vector origin; // In the scene. The centres are measured from here.
    float *centers[3], *half_sizes[3];
} placement_boxes;

// Some clusters for one thread to bend.
typedef struct deform_job {
    const deformed_mesh *mesh;
    uint32_t begin, end;
} deform_job;

typedef struct pose {
    const scene *scene;
    arena arena;           // Owns the arrays that the pose makes.
    placement *placements; // For each instance that has any elements, in the file's order.
    uint32_t placement_count, cluster_count;
    tumble_bounds bounds;

    // The tree's shape is chosen at rest, and its boxes follow each move. It always has a root.
    placement_node *tree;
    uint32_t *placement_order; // Indices of placements, with neighbours in space together.
    placement_boxes boxes;

    const char *variant; // One of the metadata's names, or NULL.
    uint32_t *bindings;  // The scene's bindings, with the variant's materials.

    // As the rig's drives have set them. Without drives, `materials` are the scene's own.
    material *materials;
    lamp *lamps;
    viewpoint *cameras;

    // These count every instance.
    size_t *part_triangle_counts, *material_triangle_counts;
    size_t element_counts[ELEMENT_KIND_COUNT], vertex_count;
    size_t splat_count;    // Splats are also counted as points.
    uint32_t splat_degree; // The highest of their harmonics.
    bool has_vertex_colors, has_vertex_alphas, has_bare_points;
    bool has_spaced_points; // Some geometry has a `point_spacing`.

    // The rest serves only a scene with a rig.
    double *held_weights; // For each morph target, a weight that overrides the clip's, or NaN.
    double *values;       // The rig's values at this moment.
    affine *transforms, *nodes; // For each node: to its parent's coordinates, and to the scene's.
    uint32_t composed_count;    // The nodes that are in `nodes`. With a rig, all are.
    deformed_mesh *deformed;    // For each deformer.
    ARENA_LIST(skin) skins;
    joint_matrix *joint_matrices; // For each of the rig's joints.
    ARENA_LIST(deform_job) jobs;
} pose;

// Makes the rest pose, in the variant that was chosen at loading. `geometries` has one for each of
// the scene's meshes. Returns false when out of memory; free the pose either way.
bool pose_create(pose *pose, const scene *scene, const geometry_storage *geometries, pool *pool);

// Moves to a moment of one of the scene's clips, or with NULL to rest. The scene must have a clip
// or a morph target.
void pose_move(pose *pose, const animation_clip *clip, double seconds, pool *pool);

// Binds the materials of the variant with this name, in each file that has it. NULL is no variant.
// The name must outlive the pose.
void pose_choose_variant(pose *pose, const char *name);

void pose_free(pose *pose);

// For a pose whose placements, of which there may be none, and lists are the caller's: numbers the
// clusters, and finds the counts, the bounds and the tree. Returns false when out of memory.
bool pose_complete(pose *pose);

// The pose as one plain mesh, for algorithms that know nothing of instances: see flatten.c.
// Gives the file's own positions in the scene's coordinates, and each kind of element in the file's
// order, instance after instance. Runs have the scene's part numbers. A mirrored instance's
// triangles are rewound, so that they still face outward. There are no normals, texture coordinates
// or colours. False is out of memory, and then there is nothing to free.
bool pose_flatten(mesh *flat, const pose *pose);

// The map from the geometry's floats to the scene's coordinates.
static inline affine placement_from_floats(const placement *placement)
{
    affine map = placement->transform;
    map.origin = affine_point(&map, placement->geometry->origin);
    return map;
}

// The scene's position for the cluster's vertex number `index`, from the file's own numbers.
static inline vector placement_position(const placement *placement, const cluster *cluster,
                                        uint32_t index)
{
    return affine_point(&placement->transform,
                        geometry_position(placement->geometry, cluster, index));
}

// The scene's part for the cluster's element number `index`.
static inline uint32_t placement_part(const placement *placement, const cluster *cluster,
                                      uint32_t index)
{
    return placement->first_part + geometry_surface(placement->geometry, cluster, index)->part;
}

// The scene's material for the cluster's element number `index`.
static inline uint32_t placement_material(const placement *placement, const cluster *cluster,
                                          uint32_t index)
{
    return placement->materials[geometry_surface(placement->geometry, cluster, index)->slot];
}

// A triangle's place among those that the file gave its mesh.
static inline uint32_t geometry_triangle(const geometry *geometry, const cluster *cluster,
                                         uint32_t index)
{
    const uint32_t source = geometry_element_source(geometry, cluster, index);
    return geometry->file.triangle_numbers ? geometry->file.triangle_numbers[source] : source;
}

// A triangle's place among all that the files gave.
static inline uint32_t placement_triangle(const placement *placement, const cluster *cluster,
                                          uint32_t index)
{
    return placement->first_triangle + geometry_triangle(placement->geometry, cluster, index);
}

// A ghost is drawn, but is left out of the model's bounds and of all that is measured.
static inline bool placement_is_ghost(const pose *pose, const placement *placement)
{
    return pose->scene->instances[placement->instance].is_ghost;
}

// A mirror reverses the order of each triangle's corners, and its outside must stay outside.
static inline bool placement_is_mirrored(const placement *placement)
{
    return affine_determinant(&placement->transform) < 0;
}

// Says whether a box, in the scene's coordinates, may hold anything of interest.
typedef bool box_test(void *context, tumble_bounds box);
typedef void placement_visitor(void *context, const placement *placement);
typedef void cluster_visitor(void *context, const placement *placement, const cluster *cluster);

// Each of these descends the trees, skips whatever is under a box that fails the test, and visits
// the rest. The order is through space, and not the file's.
void pose_visit_placements(const pose *pose, box_test *test, placement_visitor *visit,
                           void *context);
void pose_visit_clusters(const pose *pose, box_test *test, cluster_visitor *visit, void *context);
