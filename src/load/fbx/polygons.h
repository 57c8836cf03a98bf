// The polygons of one FBX mesh, with the layers that give them normals, texture coordinates,
// colours and materials.
#pragma once

#include "load/fbx/materials.h"
#include "load/mesh_builder.h"

// What polygons with one look ask of each model that shows them: a place among the model's
// materials, and before version 7 places among its textures. A negative place is none.
typedef struct fbx_slot {
    int32_t material, textures[POLYGON_MAP_COUNT];
} fbx_slot;

typedef struct fbx_polygons {
    const fbx_record *record;
    arena *scratch; // For all that is needed only while the mesh is made.
    size_t position_count, corner_count;
    int32_t *corners;          // Position indices.
    ARENA_LIST(int32_t) sizes; // For each polygon.
    uint32_t *polygon_slots;
    ARENA_LIST(fbx_slot) slots; // In the reader's arena.
} fbx_polygons;

// Finds the polygons and their slots. A record may be opened only once.
bool fbx_polygons_open(fbx_polygons *polygons, reader *reader, arena *scratch,
                       const fbx_record *record);

// Gives the builder the mesh. `surfaces` has one for each slot, and chooses the texture
// coordinates.
bool fbx_polygons_build(const fbx_polygons *polygons, const fbx_surface *surfaces,
                        mesh_builder *builder);
