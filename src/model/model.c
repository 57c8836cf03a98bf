// Builds a model from a scene, and answers the public questions about models and their poses.
#include "model/model.h"

#include "base/error.h"
#include "model/geometry_build.h"
#include "model/info.h"
#include "os/memory.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

// Building

// A mesh with fewer elements cannot keep every thread busy, so each thread takes a whole one.
enum { SMALL_MESH = 1 << 16, JOB_COUNT = 2048 };

// A frame of thousands of tiny meshes would spend half its time waiting for memory, if their arrays
// lay all over the heap. So what it reads of them is moved into one block. Culling reads every
// mesh's heads, and only drawing reads its bodies, so each kind has a region of its own.
enum { TINY_MESH = 1024, FEWEST_TINY_MESHES = 256 };

typedef struct region {
    char *start;
    size_t size;
    atomic_size_t used;
} region;

typedef struct builder {
    tumble_model *model;
    uint32_t *fixed_bindings; // For each mesh.
    atomic_bool has_failed;
    region heads, bodies;
} builder;

static bool is_small(const mesh *mesh)
{
    return mesh_element_count(mesh) < SMALL_MESH;
}

static bool build_geometry(const builder *builder, uint32_t number, pool *pool)
{
    tumble_model *model = builder->model;
    return geometry_build(&model->geometries[number], &model->scene.meshes[number],
                          slot_materials_of(&model->scene, builder->fixed_bindings[number]), pool);
}

static bool is_tiny(const mesh *mesh)
{
    return mesh_element_count(mesh) <= TINY_MESH && !mesh_is_cloud(mesh) &&
           deformation_is_rigid(&mesh->deformation);
}

// The sizes are estimates, and an array that does not fit stays where it is. Returns false when out
// of memory.
static bool allocate_block(builder *builder)
{
    enum { HEAD_SIZE = 256 }; // For a cluster, its boxes and its surfaces.
    const scene *scene = &builder->model->scene;
    size_t count = 0, heads = 0, bodies = 0;
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++) {
        if (!is_tiny(mesh))
            continue;
        const size_t elements = (size_t)mesh_element_count(mesh) + GEOMETRY_PADDING;
        const size_t vertices =
            MIN(3 * elements, 2 * MAX(mesh->position_count, mesh->normal_count));
        count++;
        heads += (elements / CLUSTER_MAX_ELEMENTS + 1) * HEAD_SIZE;
        bodies += elements * sizeof(uint32_t) + (vertices + GEOMETRY_PADDING) * sizeof(vertex);
    }
    if (count < FEWEST_TINY_MESHES)
        return true;
    builder->model->block = builder->heads.start = memory_allocate(heads + bodies, 1);
    if (!builder->heads.start)
        return false;
    builder->heads.size = heads;
    builder->bodies.start = builder->heads.start + heads;
    builder->bodies.size = bodies;
    return true;
}

// `owner` is the address of the storage's pointer, which becomes NULL if the array moves. Returns
// where the array is now.
static const void *move_to(region *region, void *owner, size_t size)
{
    void *items;
    memcpy(&items, owner, sizeof items);
    const size_t room = (size + sizeof(vertex) - 1) / sizeof(vertex) * sizeof(vertex);
    const size_t offset = atomic_fetch_add_explicit(&region->used, room, memory_order_relaxed);
    if (offset + room > region->size)
        return items;
    memcpy(region->start + offset, items, size);
    free(items);
    memcpy(owner, &(void *){NULL}, sizeof items);
    return region->start + offset;
}

static void move_to_block(builder *builder, geometry_storage *storage)
{
    geometry *view = &storage->view;
    const size_t count = view->cluster_count, elements = (size_t)geometry_count_elements(view);
    region *heads = &builder->heads, *bodies = &builder->bodies;
    view->bvh = view->whole_bvh = move_to(heads, &storage->bvh, (2 * count - 1) * sizeof(bvh_node));
    view->cluster_bounds = move_to(heads, &storage->cluster_bounds, count * sizeof(cluster_bounds));
    view->clusters = move_to(heads, &storage->clusters, count * sizeof(cluster));
    view->surfaces = move_to(heads, &storage->surfaces, view->surface_count * sizeof(surface));
    view->elements =
        move_to(bodies, &storage->elements, (elements + GEOMETRY_PADDING) * sizeof(uint32_t));
    view->vertices = move_to(bodies, &storage->vertices,
                             (view->vertex_count + GEOMETRY_PADDING) * sizeof(vertex));
}

static void build_small_meshes(void *context, job_range range)
{
    builder *builder = context;
    for (size_t i = range.begin; i < range.end; i++) {
        const mesh *mesh = &builder->model->scene.meshes[i];
        geometry_storage *storage = &builder->model->geometries[i];
        const bool moves = builder->model->block && is_tiny(mesh);
        if (is_small(mesh) && !build_geometry(builder, (uint32_t)i, NULL))
            builder->has_failed = true;
        else if (moves && storage->view.cluster_count > 0)
            move_to_block(builder, storage);
    }
}

static bool build_geometries(tumble_model *model, pool *pool)
{
    scene *scene = &model->scene;
    model->geometries = memory_zeroed(scene->mesh_count, sizeof *model->geometries);
    if (!model->geometries || !scene_bind_all(scene))
        return false;
    SCOPED_FREE uint32_t *fixed_bindings = scene_find_fixed_bindings(scene);
    builder builder = {model, .fixed_bindings = fixed_bindings};
    if (!fixed_bindings || !allocate_block(&builder))
        return false;
    pool_run_ranges(pool, scene->mesh_count, scene->mesh_count / JOB_COUNT + 1, build_small_meshes,
                    &builder);
    // Building a mesh empties it, so only the large ones are left.
    for (uint32_t i = 0; !builder.has_failed && i < scene->mesh_count; i++)
        builder.has_failed = !is_small(&scene->meshes[i]) && !build_geometry(&builder, i, pool);
    if (builder.has_failed)
        return false;
    free(scene->meshes);
    scene->meshes = NULL;
    return true;
}

static bool is_within_limit(const tumble_model *model)
{
    uint64_t cluster_count = 0;
    for (uint32_t i = 0; i < model->scene.instance_count; i++)
        cluster_count += model->geometries[model->scene.instances[i].mesh].view.cluster_count;
    return cluster_count <= POSE_MAX_CLUSTERS;
}

static bool build(tumble_model *model, pool *pool, tumble_error *error)
{
    if (!build_geometries(model, pool))
        return error_out_of_memory(error);
    if (!is_within_limit(model))
        return error_set(error, TUMBLE_ERROR_LIMIT, "the scene has too many elements to draw");
    if (!pose_create(&model->pose, &model->scene, model->geometries, pool))
        return error_out_of_memory(error);
    assert(model->pose.placement_count > 0);
    return true;
}

tumble_model *model_build(scene *scene, pool *pool, tumble_error *error)
{
    tumble_model *model = memory_zeroed(1, sizeof *model);
    if (!model) {
        scene_free(scene);
        error_out_of_memory(error);
        return NULL;
    }
    model->scene = *scene;
    *scene = (struct scene){0};
    if (build(model, pool, error))
        return model;
    tumble_model_destroy(model);
    return NULL;
}

void tumble_model_destroy(tumble_model *model)
{
    if (!model)
        return;
    pose_free(&model->pose); // It borrows from the scene and the geometries.
    for (uint32_t i = 0; model->geometries && i < model->scene.mesh_count; i++)
        geometry_free(&model->geometries[i]);
    free(model->geometries);
    free(model->block);
    scene_free(&model->scene);

    free(model);
}

// Questions

static const char *name_at(const string_list *names, size_t index)
{
    return index < names->count ? names->items[index] : "";
}

tumble_bounds tumble_model_bounds(const tumble_model *model)
{
    if (!model || !model->scene.metadata.is_shape_partial)
        return model ? model->pose.bounds : (tumble_bounds){0};
    tumble_bounds solid = bounds_empty();
    for (uint32_t i = 0; i < model->pose.placement_count; i++) {
        const placement *placement = &model->pose.placements[i];
        if (!placement_is_ghost(&model->pose, placement))
            bounds_add_box(&solid, placement->bounds.min, placement->bounds.max);
    }
    return bounds_is_empty(solid) ? model->pose.bounds : solid;
}

void tumble_model_up(const tumble_model *model, double up[3])
{
    const file_frame *frame = model ? &model->scene.metadata.frame : &(file_frame){0};
    vector_store(up, file_frame_up(frame, tumble_model_bounds(model)));
}

tumble_unit tumble_model_unit(const tumble_model *model)
{
    return model ? model->scene.metadata.frame.unit : TUMBLE_UNIT_NONE;
}

size_t tumble_model_triangle_count(const tumble_model *model)
{
    return model ? model->pose.element_counts[TRIANGLES] : 0;
}

size_t tumble_model_line_count(const tumble_model *model)
{
    return model ? model->pose.element_counts[LINES] : 0;
}

size_t tumble_model_splat_count(const tumble_model *model)
{
    return model ? model->pose.splat_count : 0;
}

uint32_t tumble_model_splat_degree(const tumble_model *model)
{
    return model ? model->pose.splat_degree : 0;
}

size_t tumble_model_point_count(const tumble_model *model)
{
    return model ? model->pose.element_counts[POINTS] : 0;
}

size_t tumble_model_part_count(const tumble_model *model)
{
    return model ? model->scene.metadata.part_names.count : 0;
}

tumble_group tumble_model_part(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_part_count(model))
        return (tumble_group){.name = ""};
    return (tumble_group){.name = model->scene.metadata.part_names.items[index],
                          .triangle_count = model->pose.part_triangle_counts[index]};
}

size_t tumble_model_material_count(const tumble_model *model)
{
    return model ? model->scene.metadata.material_names.count : 0;
}

tumble_group tumble_model_material(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_material_count(model))
        return (tumble_group){.name = ""};
    return (tumble_group){.name = model->scene.metadata.material_names.items[index],
                          .triangle_count = model->pose.material_triangle_counts[index]};
}

size_t tumble_model_variant_count(const tumble_model *model)
{
    return model ? model->scene.metadata.variant_names.count : 0;
}

const char *tumble_model_variant(const tumble_model *model, size_t index)
{
    return model ? name_at(&model->scene.metadata.variant_names, index) : "";
}

size_t tumble_model_camera_count(const tumble_model *model)
{
    return model ? model->scene.rig.cameras.count : 0;
}

const char *tumble_model_camera(const tumble_model *model, size_t index)
{
    return model ? name_at(&model->scene.rig.camera_names, index) : "";
}

size_t tumble_model_light_count(const tumble_model *model)
{
    return model ? model->scene.rig.lamps.count : 0;
}

const char *tumble_model_light(const tumble_model *model, size_t index)
{
    return model ? name_at(&model->scene.rig.lamp_names, index) : "";
}

size_t tumble_model_scene_count(const tumble_model *model)
{
    return model ? model->scene.metadata.scene_names.count : 0;
}

const char *tumble_model_scene(const tumble_model *model, size_t index)
{
    return model ? name_at(&model->scene.metadata.scene_names, index) : "";
}

size_t tumble_model_shown_scene(const tumble_model *model)
{
    return model ? model->scene.metadata.shown_scene : 0;
}

size_t tumble_model_ignored_count(const tumble_model *model)
{
    return model ? model->scene.metadata.ignored.count : 0;
}

const char *tumble_model_ignored(const tumble_model *model, size_t index)
{
    return model ? name_at(&model->scene.metadata.ignored, index) : "";
}

size_t tumble_model_warning_count(const tumble_model *model)
{
    return model ? model->scene.metadata.warnings.count : 0;
}

const char *tumble_model_warning(const tumble_model *model, size_t index)
{
    return model ? name_at(&model->scene.metadata.warnings, index) : "";
}

tumble_warning_code tumble_model_warning_code(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_warning_count(model))
        return TUMBLE_WARNING_NONE;
    return model->scene.metadata.warning_codes.items[index];
}

size_t tumble_model_texture_count(const tumble_model *model)
{
    return model ? model->scene.metadata.texture_count : 0;
}

tumble_texture tumble_model_texture(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_texture_count(model))
        return (tumble_texture){.name = ""};
    const texture *texture = model->scene.metadata.textures[index];
    return (tumble_texture){
        .name = texture->name ? texture->name : "",
        .width = texture->width,
        .height = texture->height,
        .problem = texture_problem(texture),
    };
}

const string_list *model_source_paths(const tumble_model *model)
{
    return &model->scene.metadata.source_paths;
}

const string_list *model_missing_images(const tumble_model *model)
{
    return &model->scene.metadata.missing_images;
}

const string_list *model_file_paths(const tumble_model *model)
{
    return &model->scene.metadata.file_paths;
}

tumble_bounds *model_file_bounds(const tumble_model *model)
{
    const metadata *metadata = &model->scene.metadata;
    const size_t count = metadata->file_first_nodes.count;
    tumble_bounds *boxes = memory_zeroed(count, sizeof *boxes);
    const placement *next = model->pose.placements, *end = next + model->pose.placement_count;
    for (size_t file = 0; boxes && file < count; file++) {
        const uint32_t end_node =
            file + 1 < count ? metadata->file_first_nodes.items[file + 1] : NO_NODE;
        tumble_bounds box = bounds_empty();
        for (; next < end && model->scene.instances[next->instance].node < end_node; next++)
            bounds_add_box(&box, next->bounds.min, next->bounds.max);
        if (!bounds_is_empty(box))
            boxes[file] = box;
    }
    return boxes;
}

size_t model_file_first_part(const tumble_model *model, size_t file)
{
    const metadata *metadata = &model->scene.metadata;
    return file < metadata->file_first_parts.count ? metadata->file_first_parts.items[file]
                                                   : metadata->part_names.count;
}

uint32_t model_object_of_part(const tumble_model *model, uint32_t part)
{
    const metadata *metadata = &model->scene.metadata;
    return (uint32_t)search_keys(metadata->file_first_parts.items, NUMBER_UINT32, sizeof part,
                                 metadata->file_first_parts.count, part);
}

const char *model_part_object(const tumble_model *model, size_t part)
{
    const metadata *metadata = &model->scene.metadata;
    return (metadata->part_objects.count ? metadata->part_objects : metadata->part_names)
        .items[part];
}

const point_scalars *model_point_scalars(const tumble_model *model)
{
    return &model->scene.metadata.scalars;
}

// Poses and clips

size_t tumble_model_clip_count(const tumble_model *model)
{
    return model ? model->scene.rig.clips.count : 0;
}

tumble_clip tumble_model_clip(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_clip_count(model))
        return (tumble_clip){.name = ""};
    const rig *rig = &model->scene.rig;
    return (tumble_clip){rig->clip_names.items[index], .seconds = rig->clips.items[index].seconds};
}

size_t tumble_model_bone_count(const tumble_model *model)
{
    return model ? model->scene.rig.bones.count : 0;
}

tumble_bone tumble_model_bone(const tumble_model *model, size_t index)
{
    tumble_bone line = {0};
    if (index >= tumble_model_bone_count(model))
        return line;
    const bone bone = model->scene.rig.bones.items[index];
    vector_store(line.from, transform_or_nothing(model->pose.nodes[bone.parent]).origin);
    vector_store(line.to, transform_or_nothing(model->pose.nodes[bone.child]).origin);
    return line;
}

tumble_pose *tumble_pose_create(const tumble_model *model, const tumble_pose_options *options,
                                tumble_error *error)
{
    if (!model || model_is_of_objects(model)) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the model is NULL, or is a scene's");
        return NULL;
    }
    tumble_pose *pose = memory_zeroed(1, sizeof *pose);
    if (pose) {
        *pose = (tumble_pose){.model = *model, .clip = TUMBLE_NO_CLIP};
        pose->model.pose = (struct pose){0};
        pose->pool = pool_create(model->pose.jobs.count < 2 ? 1 : options ? options->threads : 0);
    }
    if (pose && pose->pool &&
        pose_create(&pose->model.pose, model->pose.scene, model->geometries, pose->pool)) {
        pose_choose_variant(&pose->model.pose, model->pose.variant);
        return pose;
    }
    tumble_pose_destroy(pose);
    error_out_of_memory(error);
    return NULL;
}

void tumble_pose_destroy(tumble_pose *pose)
{
    if (!pose)
        return;
    pose_free(&pose->model.pose);
    pool_destroy(pose->pool);
    free(pose);
}

tumble_status tumble_pose_set(tumble_pose *pose, size_t clip, double seconds)
{
    if (!pose || isnan(seconds) ||
        (clip != TUMBLE_NO_CLIP && clip >= tumble_model_clip_count(&pose->model)))
        return TUMBLE_ERROR_ARGUMENT;
    const rig *rig = &pose->model.scene.rig;
    if (clip != pose->clip || (clip != TUMBLE_NO_CLIP && seconds != pose->seconds))
        pose_move(&pose->model.pose, clip == TUMBLE_NO_CLIP ? NULL : &rig->clips.items[clip],
                  seconds, pose->pool);
    pose->clip = clip;
    pose->seconds = seconds;
    return TUMBLE_OK;
}

size_t tumble_model_morph_count(const tumble_model *model)
{
    return model ? model->scene.rig.morphs.count : 0;
}

tumble_morph tumble_model_morph(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_morph_count(model))
        return (tumble_morph){.name = ""};
    const rig *rig = &model->scene.rig;
    return (tumble_morph){rig->morph_names.items[index],
                          model->pose.values[rig->morphs.items[index]],
                          !isnan(model->pose.held_weights[index])};
}

tumble_status tumble_pose_set_morph(tumble_pose *pose, size_t index, double weight)
{
    if (!pose || index >= tumble_model_morph_count(&pose->model) || isinf(weight))
        return TUMBLE_ERROR_ARGUMENT;
    pose->model.pose.held_weights[index] = weight;
    const rig *rig = &pose->model.scene.rig;
    pose_move(&pose->model.pose,
              pose->clip == TUMBLE_NO_CLIP ? NULL : &rig->clips.items[pose->clip], pose->seconds,
              pose->pool);
    return TUMBLE_OK;
}

tumble_status tumble_pose_set_variant(tumble_pose *pose, const char *name, tumble_error *error)
{
    const tumble_model *model = tumble_pose_model(pose);
    const size_t count = tumble_model_variant_count(model);
    size_t index = 0;
    while (name && index < count && strcmp(tumble_model_variant(model, index), name) != 0)
        index++;
    if (!pose || (name && index == count)) {
        error_set(error, TUMBLE_ERROR_ARGUMENT,
                  pose ? "there is no variant '%.100s'" : "the pose is NULL", name);
        return TUMBLE_ERROR_ARGUMENT;
    }
    pose_choose_variant(&pose->model.pose, name ? tumble_model_variant(model, index) : NULL);
    return TUMBLE_OK;
}

const tumble_model *tumble_pose_model(const tumble_pose *pose)
{
    return pose ? &pose->model : NULL;
}
