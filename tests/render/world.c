#include "render/world.h"

#include "base/list.h"
#include "model/model.h"
#include "os/memory.h"
#include "support/random.h"
#include "support/texture.h"

#include <string.h>

world *world_create(void)
{
    world *world = memory_zeroed(1, sizeof *world);
    for (int i = 0; i < WORLD_MATERIALS; i++)
        world->materials[i] = material_default();
    return world;
}

void world_destroy(world *world)
{
    free(world->faces);
    free(world);
}

face *world_add(world *world, vector a, vector b, vector c, uint32_t material)
{
    if (!ITEMS_RESERVE(world->faces, world->capacity, world->count + 2))
        abort();
    world->faces[world->count] =
        (face){{{.position = a}, {.position = b}, {.position = c}}, .material = material};
    return &world->faces[world->count++];
}

face *world_add_quad(world *world, vector corner, vector across, vector up, uint32_t material)
{
    const vector opposite = vector_add(corner, vector_add(across, up));
    world_add(world, corner, vector_add(corner, across), opposite, material);
    face *faces = world_add(world, corner, opposite, vector_add(corner, up), material) - 1;
    faces[0].corners[1].u = faces[0].corners[2].u = faces[1].corners[1].u = 1;
    faces[0].corners[2].v = faces[1].corners[1].v = faces[1].corners[2].v = 1;
    faces[0].is_textured = faces[1].is_textured = true;
    faces[0].diagonals = 4;
    faces[1].diagonals = 1;
    return faces;
}

void world_paint(world *world, uint32_t material, float red, float green, float blue)
{
    memcpy(world->materials[material].base_color, (float[]){red, green, blue}, sizeof(float[3]));
}

static vector random_vector(uint64_t *seed, double size)
{
    const double x = random_between(seed, -size, size), y = random_between(seed, -size, size);
    return (vector){x, y, random_between(seed, -size, size)};
}

// Plain: 0 and 1. Textured: 2, 3 (clamped and moved) and 4 (with holes). Translucent: 5 and 6
// (with holes).
static void choose_materials(world *world, uint64_t *seed)
{
    for (uint32_t i = 0; i < WORLD_MATERIALS; i++)
        for (int channel = 0; channel < 3; channel++)
            world->materials[i].base_color[channel] = (float)random_between(seed, 0, 1);
    for (int i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++) {
        const uint32_t color = 0x404040 + (random_bits(seed) & 0x7f7f7f);
        const bool is_hole = (i / 8 + i / (8 * IMAGE_SIDE)) % 2;
        world->color_images[2][i] = world->color_images[3][i] = color | 0xff000000;
        world->color_images[4][i] = world->color_images[6][i] = color | (is_hole ? 0 : 0xff000000);
        world->normal_images[2][i] = color | 0xff0000ff;
    }
    world->materials[3].maps[MAP_BASE_COLOR] =
        (texture_map){.scale = {0.5f, -2}, .offset = {0.25f, 1}, .wrap = {WRAP_CLAMP, WRAP_CLAMP}};
    world->materials[5].opacity = 0.4f;
    world->materials[6].opacity = 0.7f;
    world->materials[1].pbr.metallic = 1;
    world->materials[1].pbr.roughness = 0.25f;
}

world *world_at_random(uint64_t seed, uint32_t face_count, double face_size)
{
    world *world = world_create();
    choose_materials(world, &seed);
    for (uint32_t i = 0; i < face_count; i++) {
        const vector center = random_vector(&seed, 1);
        const vector normal = vector_normalize(random_vector(&seed, 1));
        face *face = world_add(world, center, center, center, random_below(&seed, 7));
        face->is_textured = random_below(&seed, 8) > 0;
        face->part = random_below(&seed, WORLD_PARTS);
        const bool is_colored = random_below(&seed, 4) == 0;
        for (corner *corner = face->corners; corner < face->corners + 3; corner++) {
            corner->position = vector_add(center, random_vector(&seed, face_size));
            corner->normal = vector_normalize(vector_add(normal, random_vector(&seed, 0.4)));
            corner->u = random_between(&seed, -1, 2);
            corner->v = random_between(&seed, -1, 2);
            corner->color = is_colored ? (uint32_t)random_bits(&seed) | 0xff000000 : 0;
        }
    }
    return world;
}

static const texture *add_texture(metadata *metadata, const uint32_t *image)
{
    if (!image[0])
        return NULL;
    return metadata->textures[metadata->texture_count++] =
               texture_of((struct image){(uint32_t *)image, IMAGE_SIDE, IMAGE_SIDE});
}

static metadata metadata_of(const world *world)
{
    metadata metadata = {.materials = memory_allocate(WORLD_MATERIALS, sizeof(material)),
                         .textures = memory_allocate(WORLD_MATERIALS, sizeof(texture *[2]))};
    for (int i = 0; i < WORLD_MATERIALS; i++) {
        string_list_add(&metadata.material_names, "", 0);
        metadata.materials[i] = world->materials[i];
        metadata.materials[i].maps[MAP_BASE_COLOR].texture =
            add_texture(&metadata, world->color_images[i]);
        metadata.materials[i].maps[MAP_NORMAL].texture =
            add_texture(&metadata, world->normal_images[i]);
    }
    for (int i = 0; i < WORLD_PARTS; i++)
        string_list_add(&metadata.part_names, "", 0);
    return metadata;
}

static mesh_elements elements_for(uint32_t count, uint32_t corners)
{
    return (mesh_elements){
        .count = count,
        .positions = memory_allocate(count, corners * sizeof(uint32_t)),
        .runs = memory_allocate(count, sizeof(mesh_run)),
        .run_count = count,
    };
}

static void add_line(mesh *mesh, const world *world, uint32_t first)
{
    mesh->elements[LINES] = elements_for(1, 2);
    mesh->elements[LINES].runs[0] = (mesh_run){.material = WORLD_MATERIALS - 1};
    for (uint32_t i = 0; i < 2; i++) {
        vector_store(mesh->positions[first + i], world->line[i]);
        mesh->elements[LINES].positions[i] = first + i;
    }
}

static void add_lamp(scene *scene, placed_lamp placed)
{
    const vector right = vector_normalize(vector_cross((vector){0.3, 1, 0.1}, placed.back));
    const node node = {
        .transform = {right, vector_cross(placed.back, right), placed.back, placed.position},
        .parent = NO_NODE};
    placed.lamp.node = scene->node_count++;
    placed.lamp.metre = 1;
    scene->nodes = realloc(scene->nodes, scene->node_count * sizeof node);
    if (!scene->nodes || !LIST_ADD(scene->rig.lamps, placed.lamp) ||
        !string_list_add(&scene->rig.lamp_names, "", 0))
        abort();
    scene->nodes[placed.lamp.node] = node;
}

scene world_scene(const world *world)
{
    const uint32_t count = 3 * (uint32_t)world->count + 2;
    scene scene = scene_of_one_mesh();
    scene.metadata = metadata_of(world);
    mesh *mesh = scene.meshes;
    *mesh = (struct mesh){.positions = memory_zeroed(count, sizeof(double[3])),
                          .colors = memory_zeroed(count, sizeof(uint32_t)),
                          .normals = memory_zeroed(count, sizeof(float[3])),
                          .texcoords = memory_zeroed(count, sizeof(float[2])),
                          .position_count = count,
                          .normal_count = count,
                          .texcoord_count = count,
                          .elements[TRIANGLES] = elements_for((uint32_t)world->count, 3),
                          .diagonals = memory_allocate(world->count, 1)};
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    triangles->texcoords = memory_allocate(count, sizeof(uint32_t));
    uint32_t any_color = 0;
    for (uint32_t i = 0; i + 2 < count; i++) {
        const face *face = &world->faces[i / 3];
        const corner *corner = &face->corners[i % 3];
        vector_store(mesh->positions[i], corner->position);
        vector_store_floats(mesh->normals[i], corner->normal);
        mesh->texcoords[i][0] = (float)corner->u;
        mesh->texcoords[i][1] = (float)corner->v;
        any_color |= mesh->colors[i] = corner->color;
        mesh->diagonals[i / 3] = face->diagonals;
        triangles->positions[i] = i;
        triangles->texcoords[i] = face->is_textured ? i : MESH_NO_INDEX;
        triangles->runs[i / 3] = (mesh_run){i / 3, face->material, face->part};
    }
    if (!any_color) {
        free(mesh->colors);
        mesh->colors = NULL;
    }
    if (vector_length(vector_subtract(world->line[0], world->line[1])) > 0)
        add_line(mesh, world, count - 2);
    for (uint32_t i = 0; i < world->lamp_count; i++)
        add_lamp(&scene, world->lamps[i]);
    return scene;
}

tumble_model *scene_model(scene scene)
{
    pool *pool = pool_create(2);
    tumble_model *model = model_build(&scene, pool, NULL);
    pool_destroy(pool);
    expect(model, "the model was not built");
    return model;
}

tumble_model *world_model(const world *world)
{
    return scene_model(world_scene(world));
}

tumble_camera camera_facing(uint32_t height, double pixels_per_unit)
{
    return (tumble_camera){.orientation = {0, 0, 0, 1},
                           .distance = 100,
                           .up = {0, 1, 0},
                           .field_of_view = 45,
                           .orthographic_height = height / pixels_per_unit};
}

tumble_camera camera_between(vector eye, vector target, double field_of_view)
{
    tumble_camera camera = {
        .orientation = {0, 0, 0, 1}, .up = {0, 1, 0}, .field_of_view = field_of_view};
    tumble_camera_look_at(&camera, (double[]){eye.x, eye.y, eye.z},
                          (double[]){target.x, target.y, target.z});
    return camera;
}

tumble_image draw(tumble_renderer *renderer, const tumble_model *model, tumble_camera camera,
                  tumble_look look, uint32_t width, uint32_t height)
{
    const size_t count = (size_t)width * height;
    // Filled with rubbish, which must all be replaced.
    uint32_t *pixels = memset(memory_allocate(count, 8), 0x5a, count * 8);
    const tumble_image image = {
        .pixels = pixels, .depth = (float *)(pixels + count), .width = width, .height = height};
    const tumble_status status = tumble_render(renderer, model, &camera, &look, &image);
    expect(status == TUMBLE_OK, "status %d", status);
    return image;
}

int32_t color_difference(uint32_t a, uint32_t b)
{
    int32_t most = 0;
    for (int32_t channel = 0; channel < 4; channel++) {
        const int32_t difference = abs(channel_of(a, channel) - channel_of(b, channel));
        most = difference > most ? difference : most;
    }
    return most;
}
