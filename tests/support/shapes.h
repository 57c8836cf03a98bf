// Shapes with known answers. Each triangle has corners of its own, as in an STL file.
#pragma once

#include "base/list.h"
#include "math/vector.h"
#include "model/model.h"
#include "os/memory.h"
#include "support/scenes.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

enum { SHAPE_MAX_PARTS = 8 };

// Zero is the empty shape.
typedef struct shape {
    vector (*triangles)[3];
    size_t count, capacity;
    uint32_t part_starts[SHAPE_MAX_PARTS], last_part;
} shape;

static inline void shape_triangle(shape *shape, vector a, vector b, vector c)
{
    if (!ITEMS_RESERVE(shape->triangles, shape->capacity, shape->count + 1))
        abort();
    memcpy(shape->triangles[shape->count++], (vector[]){a, b, c}, sizeof *shape->triangles);
}

static inline void shape_quad(shape *shape, vector a, vector b, vector c, vector d)
{
    shape_triangle(shape, a, b, c);
    shape_triangle(shape, a, c, d);
}

static inline void shape_next_part(shape *shape)
{
    shape->part_starts[++shape->last_part] = (uint32_t)shape->count;
}

// Turns over the triangles from `first` to before `end`.
static inline void shape_flip(shape *shape, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const vector corner = shape->triangles[i][1];
        shape->triangles[i][1] = shape->triangles[i][2];
        shape->triangles[i][2] = corner;
    }
}

static inline void shape_repeat(shape *shape, size_t index)
{
    const vector *corners = shape->triangles[index];
    shape_triangle(shape, corners[0], corners[1], corners[2]);
}

// The last triangle takes its place.
static inline void shape_remove(shape *shape, size_t index)
{
    memmove(shape->triangles[index], shape->triangles[--shape->count], sizeof *shape->triangles);
}

// Twelve triangles: two each at low x, high x, low y, high y, low z and high z.
static inline void shape_box(shape *shape, vector low, vector high)
{
    static const int faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                    {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    vector corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] =
            (vector){i & 1 ? high.x : low.x, i & 2 ? high.y : low.y, i & 4 ? high.z : low.z};
    for (int i = 0; i < 6; i++)
        shape_quad(shape, corners[faces[i][0]], corners[faces[i][1]], corners[faces[i][2]],
                   corners[faces[i][3]]);
}

// A torus about the z axis, with `steps` around that and `sides` around its own tube.
static inline void shape_torus(shape *shape, double radius, double thickness, int steps, int sides)
{
    for (int i = 0; i < steps * sides; i++) {
        vector corners[4];
        for (int k = 0; k < 4; k++) {
            const double around = 2 * M_PI * ((i / sides + (k == 1 || k == 2)) % steps) / steps;
            const double across = 2 * M_PI * ((i + k / 2) % sides) / sides;
            const double reach = radius + thickness * cos(across);
            corners[k] =
                (vector){reach * cos(around), reach * sin(around), thickness * sin(across)};
        }
        shape_quad(shape, corners[0], corners[1], corners[2], corners[3]);
    }
}

// Frees the shape. Part i is called "part i", and its material "material i".
static inline scene shape_scene(shape *shape)
{
    const uint32_t part_count = shape->last_part + 1, corner_count = 3 * (uint32_t)shape->count;
    scene scene = scene_of_one_mesh();
    scene.meshes->positions = memory_allocate(corner_count, sizeof(double[3]));
    scene.meshes->position_count = corner_count;
    scene.metadata.materials = memory_allocate(part_count, sizeof(material));
    mesh_elements *triangles = &scene.meshes->elements[TRIANGLES];
    *triangles = (mesh_elements){.count = corner_count / 3,
                                 .positions = memory_allocate(corner_count, sizeof(uint32_t)),
                                 .runs = memory_allocate(part_count, sizeof(mesh_run)),
                                 .run_count = part_count};
    for (uint32_t i = 0; i < corner_count; i++) {
        vector_store(scene.meshes->positions[i], shape->triangles[i / 3][i % 3]);
        triangles->positions[i] = i;
    }
    for (uint32_t i = 0; i < part_count; i++) {
        char name[32];
        string_list_add(&scene.metadata.part_names, name, (size_t)sprintf(name, "part %u", i));
        string_list_add(&scene.metadata.material_names, name,
                        (size_t)sprintf(name, "material %u", i));
        scene.metadata.materials[i] = material_default();
        triangles->runs[i] = (mesh_run){shape->part_starts[i], i, i};
    }
    free(shape->triangles);
    *shape = (struct shape){0};
    return scene;
}

static inline tumble_model *scene_model(scene scene)
{
    pool *pool = pool_create(2);
    tumble_model *model = model_build(&scene, pool, NULL);
    pool_destroy(pool);
    assert_non_null(model);
    return model;
}

static inline tumble_model *shape_model(shape *shape)
{
    return scene_model(shape_scene(shape));
}
