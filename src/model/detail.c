#include "model/detail.h"

#include "base/error.h"

#include "model/geometry_build.h"

// Smaller leaves would follow the camera more closely, and spend more on their borders.
static const detail_limits LIMITS = {.least_elements = 1000000, .leaf_clusters = 512};

// A level that keeps more than this share of the last is not worth its memory.
static const double LEAST_GAIN = 0.6;

enum { FEWEST_ELEMENTS = 128, JOBS_PER_WORKER = 8 };

typedef struct builder {
    tumble_detail *detail;
    const tumble_detail_options *options;
    slot_materials slots; // Of the geometry that is being simplified.
    uint32_t leaf_clusters;
    pool *pool;
    simplify_scratch *scratches[POOL_MAX_WORKERS]; // For each worker.
    uint32_t first_job;
    double done, total; // In elements that have been read.
    atomic_bool is_out_of_memory;
    bool is_cancelled;
} builder;

static uint64_t count_elements(const tumble_detail *detail, patch_range range)
{
    uint64_t count = 0;
    for (uint32_t i = range.first; i < range.first + range.count; i++)
        count += geometry_count_elements(&detail->patches.items[i].geometry.view);
    return count;
}

// Appends a patch for each largest subtree of at most `most` clusters. Their children are in order
// in `children`, which this uses up. With NULL they are leaves.
static bool add_patches(tumble_detail *detail, const geometry *whole, const bvh_node *node,
                        uint64_t most, patch_range *children)
{
    if (node->cluster_count > most)
        return add_patches(detail, whole, bvh_left(node), most, children) &&
               add_patches(detail, whole, bvh_right(node), most, children);
    patch added = {.whole = whole, .region = node};
    if (children) {
        added.first_child = children->first;
        for (; children->count > 0 && detail->patches.items[children->first].region->first_cluster <
                                          node->first_cluster + node->cluster_count;
             children->first++, children->count--)
            added.child_count++;
    } else {
        added.geometry.view = *whole;
        added.geometry.view.bvh = node;
        added.geometry.view.is_patch = true;
    }
    return LIST_ADD(detail->patches, added);
}

static void build_patch(void *context, uint32_t job, uint32_t worker)
{
    builder *builder = context;
    patch *patches = builder->detail->patches.items, *made = &patches[builder->first_job + job];
    const geometry *whole = made->whole;
    const patch *children = patches + made->first_child;
    for (uint32_t i = 0; i < made->child_count; i++) {
        made->voxel_size = fmaxf(made->voxel_size, 2 * children[i].voxel_size);
        made->error = fmaxf(made->error, children[i].error);
        made->variance = fmaxf(made->variance, children[i].variance);
    }
    SCOPED(mesh_free) mesh mesh = {0};
    if (!simplify_patch(&builder->scratches[worker], made, children, &mesh) ||
        !geometry_build_patch(&made->geometry, whole, &mesh, builder->slots, NULL))
        builder->is_out_of_memory = true;
    // Voxels are in even rows, so their points close a surface with less overlap than a scan's.
    if (whole->point_spacing > 0)
        made->geometry.view.point_spacing = fmaxf(whole->point_spacing, 0.72f * made->voxel_size);
}

static bool build_level(builder *builder, patch_range level, uint64_t element_count)
{
    const uint32_t round = JOBS_PER_WORKER * pool_worker_count(builder->pool);
    const tumble_detail_options *options = builder->options;
    for (uint32_t first = 0; first < level.count; first += round) {
        const uint32_t count = level.count - first < round ? level.count - first : round;
        builder->first_job = level.first + first;
        pool_run(builder->pool, count, build_patch, builder);
        builder->done += (double)element_count * count / level.count;
        builder->is_cancelled =
            options->progress &&
            !options->progress(options->progress_context, fmin(builder->done / builder->total, 1));
        if (builder->is_out_of_memory || builder->is_cancelled)
            return false;
    }
    return true;
}

static void drop_patches(tumble_detail *detail, size_t first)
{
    for (; detail->patches.count > first; detail->patches.count--)
        geometry_free(&detail->patches.items[detail->patches.count - 1].geometry);
}

// `tree` has elements of one kind. Lines are thin already, and get only leaves.
static bool build_levels(builder *builder, const geometry *whole, const bvh_node *tree,
                         patch_roots *roots)
{
    tumble_detail *detail = builder->detail;
    const element_kind kind = cluster_element_kind(&whole->clusters[tree->first_cluster]);
    patch_range *top = &roots->of_kind[kind];
    top->first = (uint32_t)detail->patches.count;
    // Splats have no borders to keep, and their sizes vary widely from place to place.
    const uint32_t leaf_clusters = MAX(builder->leaf_clusters / (whole->splats.words ? 16 : 1), 1);
    if (!add_patches(detail, whole, tree, leaf_clusters, NULL))
        return false;
    top->count = (uint32_t)detail->patches.count - top->first;
    uint64_t element_count = count_elements(detail, *top);
    for (uint64_t most = leaf_clusters; kind != LINES && element_count > FEWEST_ELEMENTS;
         most = most < tree->cluster_count ? 4 * most : most) {
        patch_range level = {.first = (uint32_t)detail->patches.count}, children = *top;
        if (!add_patches(detail, whole, tree, most, &children))
            return false;
        level.count = (uint32_t)detail->patches.count - level.first;
        if (!build_level(builder, level, element_count))
            return false;
        const uint64_t remaining = count_elements(detail, level);
        if ((double)remaining > LEAST_GAIN * (double)element_count) {
            drop_patches(detail, level.first);
            break;
        }
        *top = level;
        element_count = remaining;
    }
    return true;
}

// Each kind has a tree of its own, which hangs to the left of the kinds after it.
static bool build_geometry(builder *builder, const geometry_storage *storage, patch_roots *roots)
{
    const geometry *whole = &storage->view;
    if (geometry_count_elements(whole) <= FEWEST_ELEMENTS ||
        !deformation_is_rigid(&storage->deformation))
        return true;
    const element_kind last = cluster_element_kind(&whole->clusters[whole->cluster_count - 1]);
    const bvh_node *node = whole->bvh;
    for (; cluster_element_kind(&whole->clusters[node->first_cluster]) != last;
         node = bvh_right(node))
        if (!build_levels(builder, whole, bvh_left(node), roots))
            return false;
    return build_levels(builder, whole, node, roots);
}

static bool build(builder *builder, const tumble_model *model)
{
    tumble_detail *detail = builder->detail;
    const uint32_t mesh_count = model->scene.mesh_count;
    builder->pool = pool_create(builder->options->threads);
    detail->roots = memory_zeroed(mesh_count, sizeof *detail->roots);
    SCOPED_FREE uint32_t *fixed_bindings = scene_find_fixed_bindings(&model->scene);
    bool is_built = fixed_bindings && builder->pool && detail->roots;
    // The levels above the first add a third.
    for (uint32_t i = 0; i < mesh_count; i++)
        builder->total += (double)geometry_count_elements(&model->geometries[i].view) * 4 / 3;
    for (uint32_t i = 0; is_built && i < mesh_count; i++) {
        builder->slots = slot_materials_of(&model->scene, fixed_bindings[i]);
        is_built = build_geometry(builder, &model->geometries[i], &detail->roots[i]);
    }
    for (uint32_t i = 0; i < POOL_MAX_WORKERS; i++)
        simplify_scratch_destroy(builder->scratches[i]);
    pool_destroy(builder->pool);
    return is_built;
}

tumble_detail *detail_create(const tumble_model *model, const tumble_detail_options *options,
                             detail_limits limits, tumble_error *error)
{
    if (!model) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the model is NULL");
        return NULL;
    }
    const tumble_detail_options defaults = {0};
    builder builder = {memory_zeroed(1, sizeof(tumble_detail)), options ? options : &defaults,
                       .leaf_clusters = limits.leaf_clusters};
    const size_t *counts = model->pose.element_counts;
    // A frame can draw a million and a half splats in time, with no levels.
    const size_t count = counts[TRIANGLES] + counts[POINTS] - model->pose.splat_count / 3;
    if (builder.detail) {
        builder.detail->geometries = model->geometries;
        if (count < limits.least_elements || build(&builder, model))
            return builder.detail;
    }
    tumble_detail_destroy(builder.detail);
    if (builder.is_cancelled)
        error_set(error, TUMBLE_ERROR_CANCELLED, "cancelled");
    else
        error_out_of_memory(error);
    return NULL;
}

tumble_detail *tumble_detail_create(const tumble_model *model, const tumble_detail_options *options,
                                    tumble_error *error)
{
    return detail_create(model, options, LIMITS, error);
}

bool tumble_detail_has_levels(const tumble_detail *detail)
{
    return detail && detail->patches.count > 0;
}

void tumble_detail_destroy(tumble_detail *detail)
{
    if (!detail)
        return;
    drop_patches(detail, 0);
    free(detail->patches.items);
    free(detail->roots);
    free(detail);
}
