// What moves in Assimp's scene: its nodes, bones and morph targets.
#pragma once

#include "base/name_table.h"
#include "load/assimp/fbx.h"
#include "load/rigging.h"

#include <assimp/scene.h>

// Its spans of the scene's values are empty until they are first needed.
typedef struct assimp_node {
    const struct aiNode *from;
    bool is_hidden; // The file hides it, or one above it.
    bool has_trs;
    uint32_t first_trs, first_weight, weight_count;
} assimp_node;

typedef struct assimp_rig {
    reader *reader;
    const struct aiScene *imported;
    fbx_extras fbx;
    LIST_OF(assimp_node) nodes; // As in the scene, whose first is a root of our own.
    // Bones and channels find their nodes by name. The first of each name is listed.
    name_table names;
    LIST_OF(uint32_t) named_nodes;
} assimp_rig;

// Adds the nodes to the scene. Close it even after a failure.
bool assimp_rig_open(assimp_rig *rig, reader *reader, const struct aiScene *imported);
void assimp_rig_close(assimp_rig *rig);

// Gives "" for a node that Assimp has made or named itself.
const char *assimp_node_name(const struct aiNode *node);

// Gives NO_NODE when there is none.
uint32_t assimp_rig_find(const assimp_rig *rig, const char *name);

// Gives the reader's mesh the bones' weights and the morph targets of the one that it was made
// from.
bool assimp_rig_bend_mesh(const assimp_rig *rig, const struct aiMesh *mesh);

// Gives an instance of that mesh its deformer, if it needs one.
bool assimp_rig_deform(assimp_rig *rig, const struct aiMesh *mesh, instance *instance);
