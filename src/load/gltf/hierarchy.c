#include "load/gltf/hierarchy.h"

#include "os/memory.h"

// Nodes with several parents can double the walk at each level.
enum { MAX_REPEATED_NODES = 1 << 18 };

// The walk keeps its own stack, since a chain of nodes may be deeper than the thread's.
typedef struct walk {
    gltf_hierarchy *hierarchy;
    const gltf_document *document;
    // For each node.
    bool *is_child, *is_on_path;
    const cJSON **next_children;
} walk;

static bool read_matrix(gltf_value node, affine *matrix)
{
    double columns[16];
    if (!gltf_numbers(node, "matrix", columns, 16))
        return false;
    *matrix = (affine){vector_from(columns), vector_from(columns + 4), vector_from(columns + 8),
                       vector_from(columns + 12)};
    return true;
}

void gltf_read_trs(gltf_value node, double trs[TRS_SIZE])
{
    affine matrix = affine_identity();
    const bool has_matrix = read_matrix(node, &matrix);
    trs_from_affine(trs, &matrix);
    if (has_matrix)
        return;
    gltf_numbers(node, "translation", trs + TRS_TRANSLATION, 3);
    gltf_numbers(node, "rotation", trs + TRS_ROTATION, 4);
    gltf_numbers(node, "scale", trs + TRS_SCALE, 3);
}

static affine read_transform(gltf_value node)
{
    affine matrix;
    if (read_matrix(node, &matrix))
        return matrix;
    double trs[TRS_SIZE];
    gltf_read_trs(node, trs);
    return trs_to_affine(trs);
}

static bool place(walk *walk, gltf_value node, uint32_t parent, bool is_shown)
{
    gltf_hierarchy *hierarchy = walk->hierarchy;
    reader *reader = walk->document->reader;
    if (walk->is_on_path[node.index])
        return gltf_fail(node, "is its own ancestor, as a child of nodes[%u]",
                         hierarchy->placements[parent].node);
    if (hierarchy->count >= (size_t)walk->document->counts[GLTF_NODES] + MAX_REPEATED_NODES)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "its nodes have several parents each, and repeat over %d times",
                           MAX_REPEATED_NODES);
    gltf_placement *placements = memory_grow(hierarchy->placements, &hierarchy->capacity,
                                             hierarchy->count + 1, sizeof *placements);
    if (!placements)
        return reader_out_of_memory(reader);
    hierarchy->placements = placements;
    if (hierarchy->first_placements[node.index] == GLTF_NO_PLACEMENT)
        hierarchy->first_placements[node.index] = (uint32_t)hierarchy->count;
    placements[hierarchy->count++] = (gltf_placement){
        .node = node.index,
        .parent = parent,
        .is_shown =
            is_shown && gltf_boolean(gltf_extension(node, "KHR_node_visibility"), "visible", true),
        .local = read_transform(node),
    };
    walk->is_on_path[node.index] = true;
    walk->next_children[node.index] = gltf_first(gltf_member(node, "children")).json;
    return true;
}

static bool place_tree(walk *walk, gltf_value root, bool is_shown)
{
    const gltf_hierarchy *hierarchy = walk->hierarchy;
    if (!place(walk, root, GLTF_NO_PLACEMENT, is_shown))
        return false;
    for (uint32_t at = (uint32_t)hierarchy->count - 1; at != GLTF_NO_PLACEMENT;) {
        const gltf_placement *placement = &hierarchy->placements[at];
        gltf_value reference = gltf_item(walk->document, GLTF_NODES, placement->node), child;
        reference.json = walk->next_children[placement->node];
        if (!reference.json) {
            walk->is_on_path[placement->node] = false;
            at = placement->parent;
            continue;
        }
        walk->next_children[placement->node] = gltf_next(reference).json;
        if (!gltf_follow(reference, GLTF_NODES, &child) ||
            !place(walk, child, at, placement->is_shown))
            return false;
        at = (uint32_t)hierarchy->count - 1;
    }
    return true;
}

// The default scene, or else the first that has any nodes.
static gltf_value find_roots(const gltf_document *document)
{
    gltf_value scene = gltf_lookup(gltf_member(gltf_root(document), "scene"), GLTF_SCENES);
    for (uint32_t i = 0;
         i < document->counts[GLTF_SCENES] && !gltf_first(gltf_member(scene, "nodes")).json; i++)
        scene = gltf_item(document, GLTF_SCENES, i);
    return gltf_member(scene, "nodes");
}

static bool place_all(walk *walk)
{
    const gltf_document *document = walk->document;
    const uint32_t count = document->counts[GLTF_NODES];
    uint32_t *first_placements = walk->hierarchy->first_placements;
    for (uint32_t i = 0; i < count; i++) {
        first_placements[i] = GLTF_NO_PLACEMENT;
        GLTF_FOR_EACH (reference, gltf_member(gltf_item(document, GLTF_NODES, i), "children")) {
            const gltf_value child = gltf_lookup(reference, GLTF_NODES);
            if (child.json)
                walk->is_child[child.index] = true;
        }
    }
    gltf_value root;
    GLTF_FOR_EACH (reference, find_roots(document))
        if (!gltf_follow(reference, GLTF_NODES, &root) || !place_tree(walk, root, true))
            return false;
    // Without a scene, every tree is shown. What is left after the trees is on or under a cycle.
    const bool has_scene = walk->hierarchy->count > 0;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < count; i++)
            if (first_placements[i] == GLTF_NO_PLACEMENT && (pass == 1 || !walk->is_child[i]) &&
                !place_tree(walk, gltf_item(document, GLTF_NODES, i), !has_scene))
                return false;
    return true;
}

bool gltf_hierarchy_read(gltf_hierarchy *hierarchy, const gltf_document *document)
{
    const uint32_t count = document->counts[GLTF_NODES];
    *hierarchy = (gltf_hierarchy){.first_placements = memory_allocate(count, sizeof(uint32_t))};
    walk walk = {
        .hierarchy = hierarchy,
        .document = document,
        .is_child = memory_zeroed(count, sizeof(bool)),
        .is_on_path = memory_zeroed(count, sizeof(bool)),
        .next_children = memory_zeroed(count, sizeof(cJSON *)),
    };
    const bool is_read =
        hierarchy->first_placements && walk.is_child && walk.is_on_path && walk.next_children
            ? place_all(&walk)
            : reader_out_of_memory(document->reader);
    free(walk.is_child);
    free(walk.is_on_path);
    free(walk.next_children);
    return is_read;
}

void gltf_hierarchy_free(gltf_hierarchy *hierarchy)
{
    free(hierarchy->placements);
    free(hierarchy->first_placements);
}
