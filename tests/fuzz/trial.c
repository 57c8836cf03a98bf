#include "fuzz/trial.h"

#include "base/hash.h"
#include "fuzz/package.h"
#include "load/load.h"
#include "math/bounds.h"
#include "os/memory.h"

#include <string.h>

static const char model_text[] = "mtllib materials.mtl\n"
                                 "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 3 0\nvt 0 1\n"
                                 "usemtl brick\nf 1/1 2/2 3/3\n"
                                 "usemtl lattice\nf 1/1 3/2 4/3\n"
                                 "usemtl glass\nf 2/1 3/2 4/3\nl 1 4\n";

static const char library_text[] = "newmtl brick\nmap_Kd checker.tga\nnorm checker.tga\n"
                                   "newmtl lattice\nmap_Kd checker.tga\nmap_d checker.tga\n"
                                   "newmtl glass\nd 0.5\n";

// Two by two, with one transparent texel.
static const char texture_bytes[] =
    "\0\0\2\0\0\0\0\0\0\0\0\0\2\0\2\0\x20\x08"
    "\xff\x80\x80\xff\xf0\x60\x80\xff\xf0\x80\xa0\xff\xff\x80\x80\0";

typedef struct folder {
    tumble_memory_file files[4];
    const char *model;
} folder;

// The XML of a 3MF, as package.h describes it. Once packed, it is known by its content.
static bool is_print(trial trial)
{
    return strstr(trial.name, ".model") != NULL;
}

// The first file of a name is the one that is found.
static folder folder_of(trial trial)
{
    if (is_print(trial)) {
        const packed texture = {texture_bytes, sizeof texture_bytes - 1};
        const packed package = package_text(trial.bytes, trial.size, texture);
        trial.bytes = package.bytes;
        trial.size = package.size;
    }
    const bool is_library = strstr(trial.name, ".mtl") != NULL;
    return (folder){
        .files = {{is_library ? "materials.mtl" : trial.name, trial.bytes, trial.size},
                  {"model.obj", model_text, sizeof model_text - 1},
                  {"materials.mtl", library_text, sizeof library_text - 1},
                  {"checker.tga", texture_bytes, sizeof texture_bytes - 1}},
        .model = is_library ? "model.obj" : trial.name,
    };
}

static tumble_load_options options_of(const folder *folder, trial trial)
{
    return (tumble_load_options){
        .threads = trial.threads,
        .memory_files = folder->files,
        .memory_file_count = COUNT_OF(folder->files),
    };
}

static tumble_status draw(tumble_renderer *renderer, const tumble_model *model, uint32_t variety,
                          trial_outcome *outcome)
{
    const tumble_bounds bounds = tumble_model_bounds(model);
    tumble_camera camera = tumble_camera_framing(bounds, (double)TRIAL_WIDTH / TRIAL_HEIGHT);
    const tumble_look look = {
        .shading = variety & 3,
        .style = variety >> 2 & 3,
        .draft = (variety >> 4 & 7) != 0,
        .cull = variety >> 7 & 1 ? TUMBLE_CULL_BACK : TUMBLE_CULL_NONE,
        .section = {(variety >> 8 & 3) == 3, 0, 0,
                    (variety >> 8 & 3) == 3 ? (bounds.min[0] + bounds.max[0]) / 2 : 0},
    };
    // From inside the model, where triangles cross the near plane.
    if (variety >> 10 & 1)
        tumble_camera_zoom(&camera, 8);
    float depth[TRIAL_HEIGHT * TRIAL_WIDTH];
    const tumble_image image = {outcome->pixels, depth, .width = TRIAL_WIDTH,
                                .height = TRIAL_HEIGHT};
    return tumble_render(renderer, model, &camera, &look, &image);
}

static tumble_status check_for_printing(const tumble_model *model, uint32_t threads)
{
    const double size = vector_length(bounds_size(tumble_model_bounds(model)));
    const tumble_check_options options = {.threads = threads,
                                          .min_wall = size / 10,
                                          .overhang = &(tumble_overhang){.max_degrees = 45}};
    tumble_error error = {0};
    tumble_check_report report;
    tumble_attribute *defects = tumble_model_map_defects(model, &options, &report, &error);
    // A partial model's triangles may all be ghosts, which are no surface to compare with.
    if (defects && (report.partial ? report.components : tumble_model_triangle_count(model)))
        tumble_attribute_destroy(tumble_model_map_deviation(
            model, model, &(tumble_compare_options){.threads = threads}, NULL, NULL, &error));
    tumble_attribute_destroy(defects);
    return error.status;
}

trial_outcome trial_draw(trial trial, uint32_t variety)
{
    const folder folder = folder_of(trial);
    const tumble_load_options options = options_of(&folder, trial);
    trial_outcome outcome = {0};
    tumble_model *model = tumble_model_load(folder.model, &options, &outcome.error);
    if (!model)
        return outcome;
    outcome.warning_count = tumble_model_warning_count(model);
    const tumble_renderer_options renderer_options = {
        .threads = trial.threads,
        .cpu = variety >> 11 & 1 ? TUMBLE_CPU_BASELINE : TUMBLE_CPU_BEST,
    };
    tumble_renderer *renderer = tumble_renderer_create(&renderer_options, &outcome.error);
    if (renderer)
        outcome.error.status = draw(renderer, model, variety, &outcome);
    tumble_renderer_destroy(renderer);
    const tumble_check_options check_options = {.threads = trial.threads};
    if (outcome.error.status == TUMBLE_OK)
        outcome.error.status = tumble_model_check(model, &check_options, &outcome.check, NULL);
    if (outcome.error.status == TUMBLE_OK && is_print(trial))
        outcome.error.status = check_for_printing(model, trial.threads);
    tumble_model_destroy(model);
    return outcome;
}

// An array that is NULL adds nothing.
static void hash_array(uint64_t *hash, const void *items, size_t count, size_t size)
{
    if (items)
        *hash = hash_bytes(*hash, items, count * size);
}

static void hash_strings(uint64_t *hash, const string_list *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        hash_array(hash, strings->items[i], strlen(strings->items[i]) + 1, 1);
}

static void hash_mesh(uint64_t *hash, const mesh *mesh)
{
    hash_array(hash, mesh->positions, mesh->position_count, sizeof *mesh->positions);
    hash_array(hash, mesh->colors, mesh->position_count, sizeof *mesh->colors);
    hash_array(hash, mesh->normals, mesh->normal_count, sizeof *mesh->normals);
    hash_array(hash, mesh->texcoords, mesh->texcoord_count, sizeof *mesh->texcoords);
    hash_array(hash, mesh->diagonals, mesh->elements[TRIANGLES].count, 1);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const mesh_elements *elements = &mesh->elements[kind];
        const size_t size = corner_count(kind) * sizeof(uint32_t);
        hash_array(hash, elements->positions, elements->count, size);
        // Normals without indices of their own have the positions', and a reader may give either.
        const bool are_implied = !elements->normals && mesh->normal_count > 0;
        hash_array(hash, are_implied ? elements->positions : elements->normals, elements->count,
                   size);
        hash_array(hash, elements->texcoords, elements->count, size);
        hash_array(hash, elements->runs, elements->run_count, sizeof *elements->runs);
    }
}

static void hash_scene(uint64_t *hash, const scene *scene)
{
    for (uint32_t i = 0; i < scene->mesh_count; i++)
        hash_mesh(hash, &scene->meshes[i]);
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        const instance *at = &scene->instances[i];
        // The struct's padding may hold anything.
        const uint32_t fields[] = {at->mesh,     at->node,     at->first_part, at->deformer,
                                   at->bindings, at->is_ghost, at->is_aside};
        for (size_t k = 0; k < COUNT_OF(fields); k++)
            *hash = hash_step(*hash, fields[k]);
    }
    hash_strings(hash, &scene->metadata.part_names);
    hash_strings(hash, &scene->metadata.material_names);
    hash_strings(hash, &scene->metadata.warnings);
}

uint64_t trial_fingerprint(trial trial, size_t chunk_size)
{
    const folder folder = folder_of(trial);
    const tumble_load_options options = options_of(&folder, trial);
    pool *pool = pool_create(trial.threads);
    scene scene = {0};
    tumble_error error;
    uint64_t hash = HASH_START;
    if (load_scene(&scene, &folder.model, 1, &options, pool, chunk_size, &error))
        hash_scene(&hash, &scene);
    else
        hash_array(&hash, error.message, strlen(error.message), 1);
    scene_free(&scene);
    pool_destroy(pool);
    return hash;
}
