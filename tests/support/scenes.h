// Scenes put together by hand, as a reader would leave them.
#pragma once

#include "base/list.h"
#include "model/scene.h"
#include "os/memory.h"

// Adds an instance of the first mesh, with a node of its own.
static inline void scene_place(scene *scene, affine transform, uint32_t first_part)
{
    size_t node_room = scene->node_count, instance_room = scene->instance_count;
    if (!ITEMS_RESERVE(scene->nodes, node_room, node_room + 1) ||
        !ITEMS_RESERVE(scene->instances, instance_room, instance_room + 1))
        abort();
    scene->instances[scene->instance_count++] =
        (instance){.node = scene->node_count, .first_part = first_part};
    scene->nodes[scene->node_count++] = (node){transform, .parent = NO_NODE};
}

// One empty mesh, shown once as it is.
static inline scene scene_of_one_mesh(void)
{
    scene scene = {.meshes = memory_zeroed(1, sizeof(mesh)), .mesh_count = 1};
    scene_place(&scene, affine_identity(), 0);
    return scene;
}
