#include "load/assimp/rig.h"

static affine affine_of(const struct aiMatrix4x4 *matrix)
{
    return (affine){{matrix->a1, matrix->b1, matrix->c1},
                    {matrix->a2, matrix->b2, matrix->c2},
                    {matrix->a3, matrix->b3, matrix->c3},
                    {matrix->a4, matrix->b4, matrix->c4}};
}

const char *assimp_node_name(const struct aiNode *node)
{
    const char *name = node->mName.data;
    return strstr(name, "$ColladaAutoName$") || strstr(name, "$AssimpFbx$") ? "" : name;
}

static bool add_node(assimp_rig *rig, const struct aiNode *from, uint32_t parent)
{
    reader *reader = rig->reader;
    const affine transform = affine_of(&from->mTransformation);
    uint32_t node;
    if (!reader_add_node(reader, parent, &transform, &node) ||
        (from->mParent && !reader_name_node(reader, node, assimp_node_name(from))))
        return false;
    const bool is_hidden =
        rig->nodes.items[parent].is_hidden || fbx_is_hidden(&rig->fbx, from->mName.data);
    const uint32_t name = name_table_add(&rig->names, from->mName.data);
    if (name == NO_NAME || !LIST_ADD(rig->nodes, (assimp_node){from, .is_hidden = is_hidden}) ||
        (name == rig->named_nodes.count && !LIST_ADD(rig->named_nodes, node)))
        return reader_out_of_memory(reader);
    // With no mesh there are no bones to go by, so every node of the file's may be a joint.
    reader->scene->nodes[node].is_joint =
        rig->imported->mNumMeshes == 0 && reader->scene->nodes[node].name;
    for (uint32_t i = 0; i < from->mNumChildren; i++)
        if (!add_node(rig, from->mChildren[i], node))
            return false;
    return true;
}

bool assimp_rig_open(assimp_rig *rig, reader *reader, const struct aiScene *imported)
{
    *rig = (assimp_rig){reader, .imported = imported};
    const affine identity = affine_identity();
    uint32_t root;
    return fbx_extras_read(&rig->fbx, reader) &&
           reader_add_node(reader, NO_NODE, &identity, &root) &&
           (LIST_ADD(rig->nodes, (assimp_node){0}) || reader_out_of_memory(reader)) &&
           (!imported->mRootNode || add_node(rig, imported->mRootNode, root));
}

void assimp_rig_close(assimp_rig *rig)
{
    fbx_extras_free(&rig->fbx);
    free(rig->nodes.items);
    name_table_free(&rig->names);
    free(rig->named_nodes.items);
}

uint32_t assimp_rig_find(const assimp_rig *rig, const char *name)
{
    const uint32_t number = name_table_find(&rig->names, name);
    return number == NO_NAME ? NO_NODE : rig->named_nodes.items[number];
}

// The first joint is the mesh's own node, which keeps the vertices that no bone has. So bone i is
// joint i + 1.
static bool add_weights(rigging *rigging, const assimp_rig *rig, const struct aiMesh *mesh)
{
    for (uint32_t i = 0; i < mesh->mNumBones; i++) {
        const struct aiBone *bone = mesh->mBones[i];
        for (uint32_t k = 0; bone->mWeights && k < bone->mNumWeights; k++) {
            const struct aiVertexWeight weight = bone->mWeights[k];
            if (weight.mVertexId < mesh->mNumVertices &&
                !rigging_add_weight(rigging, rig->reader, weight.mVertexId, i + 1, weight.mWeight))
                return false;
        }
    }
    return true;
}

static void subtract(float difference[3], const struct aiVector3D *a, const struct aiVector3D *b,
                     uint32_t index)
{
    difference[0] = a && b ? a[index].x - b[index].x : 0;
    difference[1] = a && b ? a[index].y - b[index].y : 0;
    difference[2] = a && b ? a[index].z - b[index].z : 0;
}

// Assimp gives each target as a whole mesh.
static bool add_offsets(rigging *rigging, const assimp_rig *rig, const struct aiMesh *mesh)
{
    for (uint32_t target = 0; target < mesh->mNumAnimMeshes; target++) {
        const struct aiAnimMesh *shape = mesh->mAnimMeshes[target];
        for (uint32_t i = 0; i < mesh->mNumVertices && i < shape->mNumVertices; i++) {
            float moved[3], turned[3];
            subtract(moved, shape->mVertices, mesh->mVertices, i);
            subtract(turned, shape->mNormals, mesh->mNormals, i);
            if (!rigging_add_offset(rigging, rig->reader, i, target, moved, turned))
                return false;
        }
    }
    return true;
}

bool assimp_rig_bend_mesh(const assimp_rig *rig, const struct aiMesh *mesh)
{
    rigging rigging = {0};
    const bool is_bent = add_weights(&rigging, rig, mesh) && add_offsets(&rigging, rig, mesh) &&
                         rigging_finish(&rigging, rig->reader, mesh->mNumBones > 0);
    rigging_free(&rigging);
    return is_bent;
}

static bool add_joints(const assimp_rig *rig, const struct aiMesh *mesh, uint32_t owner)
{
    reader *reader = rig->reader;
    const affine identity = affine_identity();
    bool is_added = reader_add_joint(reader, owner, &identity);
    for (uint32_t i = 0; is_added && i < mesh->mNumBones; i++) {
        const struct aiBone *bone = mesh->mBones[i];
        const uint32_t node = assimp_rig_find(rig, bone->mName.data);
        if (node == NO_NODE) {
            reader_warn(reader, TUMBLE_WARNING_BAD_INDEX, reader->source.path, 0,
                        "the bone '%.300s' has no node; its vertices stay as they are stored",
                        bone->mName.data);
            is_added = reader_add_joint(reader, owner, &identity);
            continue;
        }
        const affine inverse_bind = affine_of(&bone->mOffsetMatrix);
        reader->scene->nodes[node].is_joint = true;
        is_added = reader_add_joint(reader, node, &inverse_bind);
    }
    return is_added;
}

// Assimp splits a mesh by its materials, and the pieces have the same targets.
static bool find_weights(assimp_rig *rig, const struct aiMesh *mesh, assimp_node *node)
{
    if (mesh->mNumAnimMeshes <= node->weight_count)
        return true;
    node->weight_count = mesh->mNumAnimMeshes;
    double *weights = reader_add_values(rig->reader, node->weight_count, &node->first_weight);
    for (uint32_t i = 0; weights && i < node->weight_count; i++) {
        const struct aiAnimMesh *shape = mesh->mAnimMeshes[i];
        const double weight =
            rig->fbx.is_fbx ? fbx_shape_weight(&rig->fbx, shape->mName.data) : shape->mWeight;
        weights[i] = isfinite(weight) ? weight : 0;
    }
    return weights;
}

bool assimp_rig_deform(assimp_rig *rig, const struct aiMesh *mesh, instance *instance)
{
    const scene *scene = rig->reader->scene;
    if (deformation_is_rigid(&scene->meshes[instance->mesh].deformation))
        return true;
    assimp_node *node = &rig->nodes.items[instance->node];
    const uint32_t first_joint = (uint32_t)scene->rig.joints.count;
    if (!find_weights(rig, mesh, node) ||
        (mesh->mNumBones && !add_joints(rig, mesh, instance->node)))
        return false;
    const deformer deformer = {instance->mesh, first_joint,
                               (uint32_t)scene->rig.joints.count - first_joint, node->first_weight};
    return reader_add_deformer(rig->reader, deformer, &instance->deformer);
}
