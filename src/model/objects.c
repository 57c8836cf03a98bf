// The public scene: a list of objects and lights, and the model that is put together from them.
// That model has placements, materials and lists of its own. Geometry, textures and names stay with
// the objects' models.
#include "base/error.h"
#include "math/color.h"
#include "math/quaternion.h"
#include "model/model.h"

#include <tumble/scene.h>

typedef struct object {
    const tumble_model *model;
    affine transform;
    uint32_t color; // As in a tumble_object.
    bool is_hidden;
    // Where its copies of the model's materials and bindings start. A run of objects with one model
    // and one colour shares those copies.
    uint32_t first_material, first_binding;
} object;

struct tumble_scene {
    LIST_OF(object) objects;
    LIST_OF(tumble_light) lights;
    vector up;                           // A unit vector, or zero for the first model's.
    bool has_new_models, has_new_colors; // Since the model was last put together.

    // The model points into the lists below. The strings and textures in its metadata are borrowed.
    tumble_model model;
    LIST_OF(instance) instances; // One for each placement.
    LIST_OF(placement) placements;
    LIST_OF(material) materials;
    LIST_OF(texture *) textures;
    LIST_OF(affine) lamp_nodes; // One for each of the rig's lamps.
    LIST_OF(size_t) triangle_counts;
};

// Materials and names

// A colour map stays only where its alpha matters, so that each cluster keeps one alpha mode.
static void paint(material *material, uint32_t color)
{
    color_unpack(material->base_color, color);
    material->opacity *= color_alpha(color);
    const texture **map = &material->maps[MAP_BASE_COLOR].texture;
    if (*map && (*map)->least_alpha == 255)
        *map = NULL;
    material->is_tinted = true;
    material->whitens_vertices = true;
}

static bool repeats_previous(const tumble_scene *scene, const object *at)
{
    return at > scene->objects.items && at[-1].model == at->model && at[-1].color == at->color;
}

static bool copy_materials(tumble_scene *scene)
{
    metadata *all = &scene->model.scene.metadata;
    scene->materials.count = scene->textures.count = all->material_names.count = 0;
    for (size_t number = 0; number < scene->objects.count; number++) {
        object *at = &scene->objects.items[number];
        if (repeats_previous(scene, at)) {
            at->first_material = at[-1].first_material;
            continue;
        }
        const metadata *own = &at->model->scene.metadata;
        const size_t count = own->material_names.count;
        at->first_material = (uint32_t)scene->materials.count;
        if (!LIST_APPEND(scene->materials, at->model->pose.materials, count) ||
            !LIST_APPEND(all->material_names, own->material_names.items, count) ||
            // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers.
            !LIST_APPEND(scene->textures, own->textures, own->texture_count))
            return false;
        for (size_t i = 0; at->color && i < count; i++)
            paint(&scene->materials.items[at->first_material + i], at->color);
    }
    all->materials = scene->materials.items;
    all->textures = scene->textures.items;
    all->texture_count = scene->textures.count;
    return true;
}

// A pose may have chosen another variant at any time.
static bool copy_bindings(tumble_scene *scene)
{
    struct scene *all = &scene->model.scene;
    all->bindings.count = 0;
    for (size_t number = 0; number < scene->objects.count; number++) {
        object *at = &scene->objects.items[number];
        const bool is_shared = repeats_previous(scene, at);
        const size_t count = is_shared ? 0 : at->model->scene.bindings.count;
        at->first_binding = is_shared ? at[-1].first_binding : (uint32_t)all->bindings.count;
        if (!LIST_EXTEND(all->bindings, count, 0))
            return false;
        for (size_t i = 0; i < count; i++)
            all->bindings.items[at->first_binding + i] =
                at->first_material + at->model->pose.bindings[i];
    }
    return true;
}

// To the metadata, each object is one more file.
static bool list_parts(tumble_scene *scene)
{
    metadata *all = &scene->model.scene.metadata;
    all->part_names.count = all->part_objects.count = all->file_first_parts.count = 0;
    all->frame = (file_frame){0};
    all->is_shape_partial = false;
    for (size_t i = 0; i < scene->objects.count; i++) {
        const metadata *own = &scene->objects.items[i].model->scene.metadata;
        const string_list *outer = own->part_objects.count ? &own->part_objects : &own->part_names;
        if (!LIST_ADD(all->file_first_parts, (uint32_t)all->part_names.count) ||
            !LIST_APPEND(all->part_names, own->part_names.items, own->part_names.count) ||
            !LIST_APPEND(all->part_objects, outer->items, outer->count))
            return false;
        all->is_shape_partial |= own->is_shape_partial;
        if (i == 0)
            all->frame = own->frame;
        file_frame_merge(&all->frame, &own->frame);
    }
    // An up axis that was guessed from the scene's bounds would tip over as the objects move.
    double first_up[3];
    tumble_model_up(scene->objects.count ? scene->objects.items->model : NULL, first_up);
    all->frame.up = vector_length(scene->up) > 0 ? scene->up : vector_from(first_up);
    return true;
}

// Placements and lamps

static bool place_object(tumble_scene *scene, size_t index)
{
    const object *object = &scene->objects.items[index];
    const pose *own = &object->model->pose;
    const struct scene *all = &scene->model.scene;
    if (!LIST_RESERVE(scene->placements, own->placement_count) ||
        !LIST_RESERVE(scene->instances, own->placement_count))
        return false;
    for (const placement *from = own->placements; from < own->placements + own->placement_count;
         from++) {
        const affine transform =
            transform_or_nothing(affine_multiply(&object->transform, &from->transform));
        scene->placements.items[scene->placements.count++] = (placement){
            from->geometry,
            transform,
            affine_bounds(&transform, from->geometry->bounds),
            all->bindings.items + object->first_binding + (from->materials - own->bindings),
            .instance = (uint32_t)scene->instances.count,
            .first_part = all->metadata.file_first_parts.items[index] + from->first_part,
            .first_triangle = from->first_triangle,
        };
        scene->instances.items[scene->instances.count++] =
            (instance){.is_ghost = placement_is_ghost(own, from)};
    }
    return true;
}

static bool add_lamp(tumble_scene *scene, lamp lamp, affine node)
{
    lamp.node = (uint32_t)scene->lamp_nodes.count;
    return LIST_ADD(scene->model.scene.rig.lamps, lamp) && LIST_ADD(scene->lamp_nodes, node);
}

static bool add_own_lamps(tumble_scene *scene, const object *object)
{
    const pose *own = &object->model->pose;
    for (size_t i = 0; i < own->scene->rig.lamps.count; i++) {
        lamp lamp = own->lamps[i];
        lamp.metre *= cbrt(fabs(affine_determinant(&object->transform)));
        if (!add_lamp(scene, lamp, affine_multiply(&object->transform, &own->nodes[lamp.node])))
            return false;
    }
    return true;
}

static bool add_light(tumble_scene *scene, const tumble_light *light)
{
    static const lamp_kind kinds[] = {LAMP_DIRECTIONAL, LAMP_POINT, LAMP_SPOT};
    lamp lamp = {.kind = kinds[light->kind], .intensity = light->intensity, .metre = 1};
    color_unpack(lamp.color, light->color);
    for (int i = 0; i < 3; i++)
        lamp.color[i] = srgb_to_linear(lamp.color[i]);
    if (lamp.kind == LAMP_SPOT) {
        lamp.inner_angle = (float)radians(light->inner_angle);
        lamp.outer_angle = (float)radians(light->outer_angle);
    }
    affine node = affine_translation(vector_from(light->position));
    if (lamp.kind != LAMP_POINT) {
        node.z = vector_scale(vector_normalize(vector_from(light->direction)), -1);
        node.x = vector_perpendicular(node.z);
        node.y = vector_cross(node.z, node.x);
    }
    return add_lamp(scene, lamp, node);
}

static bool place_all(tumble_scene *scene)
{
    struct scene *all = &scene->model.scene;
    // The last frame left the placements in other cores' caches. Clearing takes them back all at
    // once, where writing them would wait for each.
    if (scene->placements.count > 0)
        memset(scene->placements.items, 0, scene->placements.count * sizeof(placement));
    scene->placements.count = scene->instances.count = 0;
    scene->lamp_nodes.count = all->rig.lamps.count = 0;
    for (size_t i = 0; i < scene->objects.count; i++) {
        const object *object = &scene->objects.items[i];
        if (!object->is_hidden && !(place_object(scene, i) && add_own_lamps(scene, object)))
            return false;
    }
    // Lamps are metered on the placements, so they need some.
    for (size_t i = 0; scene->placements.count > 0 && i < scene->lights.count; i++)
        if (!add_light(scene, &scene->lights.items[i]))
            return false;
    all->instances = scene->instances.items;
    all->instance_count = (uint32_t)scene->instances.count;
    all->has_callers_lamps = scene->lights.count > 0;
    return true;
}

static bool make_pose(tumble_scene *scene)
{
    const struct scene *all = &scene->model.scene;
    const size_t part_count = all->metadata.part_names.count;
    if (!LIST_RESERVE(scene->triangle_counts, part_count + scene->materials.count + 1) ||
        !LIST_RESERVE(scene->placements, 1))
        return false;
    pose *pose = &scene->model.pose;
    pose_free(pose);
    *pose = (struct pose){
        .scene = all,
        .placements = scene->placements.items,
        .placement_count = all->instance_count,
        .materials = scene->materials.items,
        .lamps = all->rig.lamps.items,
        .nodes = scene->lamp_nodes.items,
        .part_triangle_counts = scene->triangle_counts.items,
        .material_triangle_counts = scene->triangle_counts.items + part_count,
    };
    return pose_complete(pose);
}

// Whether the sums of the objects' clusters, parts and bindings all fit their numbers.
static bool is_within_limit(const tumble_scene *scene)
{
    uint64_t clusters = 0, others = 0;
    for (size_t i = 0; i < scene->objects.count; i++) {
        const tumble_model *model = scene->objects.items[i].model;
        clusters += model->pose.cluster_count;
        others += model->scene.metadata.part_names.count + model->scene.bindings.count;
    }
    return clusters <= POSE_MAX_CLUSTERS && others <= INT32_MAX;
}

static bool has_driven_materials(const tumble_scene *scene)
{
    for (size_t i = 0; i < scene->objects.count; i++)
        if (scene->objects.items[i].model->scene.rig.drives.count > 0)
            return true;
    return false;
}

const tumble_model *tumble_scene_model(tumble_scene *scene, tumble_error *error)
{
    if (!scene) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the scene is NULL");
        return NULL;
    }
    if (scene->has_new_models && !is_within_limit(scene)) {
        error_set(error, TUMBLE_ERROR_LIMIT, "the scene has too many elements to draw");
        return NULL;
    }
    const bool has_new_materials =
        scene->has_new_models || scene->has_new_colors || has_driven_materials(scene);
    if ((scene->has_new_models && !list_parts(scene)) ||
        (has_new_materials && !copy_materials(scene)) || !copy_bindings(scene) ||
        !place_all(scene) || !make_pose(scene)) {
        scene->has_new_colors = true; // The materials may be half copied.
        error_out_of_memory(error);
        return NULL;
    }
    scene->has_new_models = scene->has_new_colors = false;
    return &scene->model;
}

// Changing a scene

static bool are_in_range(const double *numbers, size_t count)
{
    bool are_all = true;
    for (size_t i = 0; i < count; i++)
        are_all &= fabs(numbers[i]) <= MESH_MAX_COORDINATE;
    return are_all;
}

tumble_scene *tumble_scene_create(const double up[3], tumble_error *error)
{
    if (up && !(are_in_range(up, 3) && vector_length(vector_from(up)) > 0)) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the up direction is zero or not finite");
        return NULL;
    }
    tumble_scene *scene = memory_zeroed(1, sizeof *scene);
    if (!scene) {
        error_out_of_memory(error);
        return NULL;
    }
    scene->up = up ? vector_normalize(vector_from(up)) : (vector){0};
    scene->has_new_models = true;
    return scene;
}

void tumble_scene_destroy(tumble_scene *scene)
{
    if (!scene)
        return;
    struct scene *all = &scene->model.scene;
    pose_free(&scene->model.pose);
    LIST_FREE(all->metadata.part_names);
    LIST_FREE(all->metadata.part_objects);
    LIST_FREE(all->metadata.material_names);
    LIST_FREE(all->metadata.file_first_parts);
    LIST_FREE(all->bindings);
    LIST_FREE(all->rig.lamps);
    LIST_FREE(scene->objects);
    LIST_FREE(scene->lights);
    LIST_FREE(scene->instances);
    LIST_FREE(scene->placements);
    LIST_FREE(scene->materials);
    LIST_FREE(scene->textures);
    LIST_FREE(scene->lamp_nodes);
    LIST_FREE(scene->triangle_counts);
    free(scene);
}

size_t tumble_scene_object_count(const tumble_scene *scene)
{
    return scene ? scene->objects.count : 0;
}

size_t tumble_scene_light_count(const tumble_scene *scene)
{
    return scene ? scene->lights.count : 0;
}

#define BAD_TRANSFORM "a transform has a number that is not finite, or is past 1e15"

static const char *find_object_fault(const tumble_scene *scene, size_t index,
                                     const tumble_object *object)
{
    if (!scene || !object || !object->model)
        return "the scene, the object or its model is NULL";
    if (index > scene->objects.count)
        return "there is no such object";
    if (model_is_of_objects(object->model))
        return "a scene cannot show a scene";
    return object->transform && !are_in_range(object->transform, 12) ? BAD_TRANSFORM : NULL;
}

tumble_status tumble_scene_set_object(tumble_scene *scene, size_t index,
                                      const tumble_object *object, tumble_error *error)
{
    const char *fault = find_object_fault(scene, index, object);
    if (fault || !LIST_PAD(scene->objects, index + 1, 0))
        return error_refuse(error, fault);
    struct object *own = &scene->objects.items[index];
    scene->has_new_models |= own->model != object->model;
    scene->has_new_colors |= own->color != object->color;
    own->model = object->model;
    own->transform = object->transform ? affine_from_rows(object->transform) : affine_identity();
    own->color = object->color;
    own->is_hidden = object->is_hidden;
    return TUMBLE_OK;
}

tumble_status tumble_scene_move(tumble_scene *scene, size_t first, size_t count,
                                const double *transforms, tumble_error *error)
{
    if (!scene || (!transforms && count > 0))
        return error_refuse(error, "the scene or the transforms are NULL");
    if (first > scene->objects.count || count > scene->objects.count - first)
        return error_refuse(error, "there is no such object");
    if (!are_in_range(transforms, 12 * count))
        return error_refuse(error, BAD_TRANSFORM);
    for (size_t i = 0; i < count; i++)
        scene->objects.items[first + i].transform = affine_from_rows(transforms + 12 * i);
    return TUMBLE_OK;
}

static const char *find_light_fault(const tumble_scene *scene, size_t index,
                                    const tumble_light *light)
{
    if (!scene || !light)
        return "the scene or the light is NULL";
    if (index > scene->lights.count || (uint32_t)light->kind > TUMBLE_LIGHT_SPOT)
        return "there is no such light, or no such kind of light";
    if (!are_in_range(light->position, 3) || !are_in_range(light->direction, 3) ||
        !(light->intensity >= 0 && light->intensity <= MAX_FIXTURE_NUMBER))
        return "a light's intensity is negative, or a number is not finite or is past 1e15";
    if (light->kind != TUMBLE_LIGHT_POINT && vector_length(vector_from(light->direction)) == 0)
        return "a light's direction has no length";
    if (light->kind == TUMBLE_LIGHT_SPOT &&
        !(light->inner_angle >= 0 && light->inner_angle <= light->outer_angle &&
          light->outer_angle > 0 && light->outer_angle <= 90))
        return "a spot's angles must rise from 0 to at most 90 degrees";
    return NULL;
}

tumble_status tumble_scene_set_light(tumble_scene *scene, size_t index, const tumble_light *light,
                                     tumble_error *error)
{
    const char *fault = find_light_fault(scene, index, light);
    if (fault || !LIST_PAD(scene->lights, index + 1, 0))
        return error_refuse(error, fault);
    scene->lights.items[index] = *light;
    return TUMBLE_OK;
}
