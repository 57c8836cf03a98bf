#include "options/arguments.h"

#include "math/affine.h"
#include "math/quaternion.h"

arguments arguments_default(void)
{
    return (arguments){
        .transform = {.scale = {1, 1, 1}, .matrix = {[0] = 1, [5] = 1, [10] = 1}},
        .settings.view = {.up = {0, 1, 0},
                          .is_up_automatic = true,
                          .field_of_view = DEFAULT_VIEW_ANGLE},
        .settings.look = {.background = DEFAULT_BACKGROUND, .ground_shadow = true},
        .settings.speed = 1,
        .settings.detail = DETAIL_WHILE_MOVING,
        .width = 1280,
        .height = 720,
    };
}

void arguments_free(arguments *arguments)
{
    arena_free(&arguments->lists);
}

settings arguments_settings(const arguments *arguments, const assets *assets)
{
    settings settings = arguments->settings;
    settings.look.environment = assets->environment;
    // Whoever turns antialiasing off wants the quickest frame.
    settings.look.ground_shadow &= !settings.look.draft || arguments->has_ground;
    settings.reference = assets->reference;
    return settings;
}

static vector rotate(const transform_settings *transform, vector point)
{
    const double *rotation = transform->rotation;
    if (transform->rotates_about_axis)
        return quaternion_rotate(quaternion_about(vector_from(rotation), rotation[3]), point);
    point = quaternion_rotate(quaternion_about((vector){1, 0, 0}, rotation[0]), point);
    point = quaternion_rotate(quaternion_about((vector){0, 1, 0}, rotation[1]), point);
    return quaternion_rotate(quaternion_about((vector){0, 0, 1}, rotation[2]), point);
}

void transform_find_matrix(transform_settings *transform)
{
    const vector pivot = vector_from(transform->pivot);
    affine map = {rotate(transform, (vector){.x = transform->scale[0]}),
                  rotate(transform, (vector){.y = transform->scale[1]}),
                  .z = rotate(transform, (vector){.z = transform->scale[2]})};
    map.origin = vector_add(vector_subtract(pivot, affine_direction(&map, pivot)),
                            vector_from(transform->translation));
    affine_store_rows(transform->matrix, &map);
}

static uint64_t load_flags(const arguments *arguments)
{
    const bool is_never_drawn = arguments->job == JOB_REPORT && !arguments_have_outputs(arguments);
    const double *section = arguments->settings.look.section;
    const bool needs_solids = arguments->job == JOB_WINDOW || arguments->job == JOB_TERMINAL ||
                              arguments->reports_check || arguments->settings.shows_defects ||
                              arguments->reference_path || section[0] != 0 || section[1] != 0 ||
                              section[2] != 0;
    // A benchmark times frames, and not the decoding that a new view would set off.
    return TUMBLE_LOAD_OTHERS_FROM_DISK |
           (is_never_drawn ? TUMBLE_LOAD_SKIP_TEXTURES | TUMBLE_LOAD_ROUGH_NORMALS : 0) |
           (arguments->job == JOB_BENCHMARK ? TUMBLE_LOAD_DECODE_TEXTURES : 0) |
           (needs_solids ? 0 : TUMBLE_LOAD_SKIP_SEWING) |
           (arguments->keeps_faces_only ? TUMBLE_LOAD_FACES_ONLY : 0) |
           (arguments->settings.morphs.count ? TUMBLE_LOAD_ALL_MORPHS : 0) |
           (arguments->transform.spreads ? TUMBLE_LOAD_SPREAD : 0) |
           (arguments->transform.normalizes ? TUMBLE_LOAD_NORMALIZE : 0);
}

tumble_load_options arguments_load_options(const arguments *arguments)
{
    return (tumble_load_options){
        .threads = arguments->renderer.threads,
        .transform = arguments->transform.matrix,
        .memory_files = arguments->streams,
        .memory_file_count = arguments->stream_count,
        .flags = load_flags(arguments),
        .confine = arguments->confine,
        .variant = arguments->variant,
        .scene = arguments->scene,
        .quality = arguments->quality,
        .colors = arguments->colors,
        .color_count = arguments->color_count,
    };
}
