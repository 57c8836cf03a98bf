// Builds the scene from a Collada document. The visual scene's nodes are first only counted, so
// that a few <instance_node>s that multiply to billions are refused at once. Then the nodes are
// placed, then the meshes, whose skins may name any node, and last the clips.
#include "load/collada/animation.h"
#include "load/collada/meshes.h"
#include "load/materials.h"
#include "load/rigging.h"
#include "load/xml/xml.h"
#include "math/quaternion.h"

#include <stdio.h>

enum {
    MAX_NESTING = 1000,
    MAX_PLACED_NODES = 2 * 1000 * 1000,
    WORK_PER_NODE = 64, // Added to the document's allowance for each node that is placed.
};

// What a <node> amounts to, with all that is below it. The memo is one more than its place in a
// list.
typedef struct tally {
    double node_count; // A double does not overflow.
    uint32_t height;   // The levels from the node down.
    bool is_open;
} tally;

// One of the scene's nodes. They are numbered depth first, from the root's 0.
typedef struct placed_node {
    const dae_element *element;
    uint32_t end;   // The node's descendants are numbered below this.
    uint32_t scope; // The nearest node, from this one up, that an <instance_node> placed; or 0.
} placed_node;

// The nodes that go by one name are chained, from the last to the first.
typedef struct name_link {
    uint32_t node;
    uint32_t next; // The place of the next link, or NO_VALUE.
} name_link;

typedef struct assembler {
    dae_document document;
    dae_effects effects;
    dae_meshes meshes;
    ARENA_LIST(tally) tallies;
    ARENA_LIST(placed_node) nodes;
    ARENA_LIST(dae_target) targets;
    // Made for the first skin: the first link of every sid, id and name of a node.
    key_table node_names;
    ARENA_LIST(name_link) links;
} assembler;

// Nodes

// The <node> that is a child or that a child instantiates, or NULL.
static dae_element *node_of_child(dae_document *document, dae_element *child)
{
    if (dae_is(child, "instance_node"))
        return child->memo ? NULL : dae_find(document, "node", dae_get(child, DAE_URL));
    return dae_is(child, "node") ? child : NULL;
}

// An <instance_node> that is left out gets a memo of 1.
static bool count_nodes(assembler *assembler, dae_element *node, uint32_t depth)
{
    dae_document *document = &assembler->document;
    if (!ARENA_ADD(document->arena, assembler->tallies, (tally){.is_open = true}))
        return false;
    node->memo = (uint32_t)assembler->tallies.count;
    tally own = {.node_count = 1, .height = 1};
    DAE_FOR_EACH (child, document, node, NULL) {
        dae_element *below = node_of_child(document, child);
        if (below && !below->memo && depth < MAX_NESTING &&
            !count_nodes(assembler, below, depth + 1))
            return false;
        const tally *counted =
            below && below->memo ? &assembler->tallies.items[below->memo - 1] : NULL;
        if (below && (!counted || depth + counted->height > MAX_NESTING))
            return reader_fail(document->reader, TUMBLE_ERROR_LIMIT,
                               "nodes are nested past the limit of %d", MAX_NESTING);
        if (counted && !counted->is_open) {
            own.node_count += counted->node_count;
            own.height = MAX(own.height, counted->height + 1);
        } else if (counted && below == child) {
            return reader_fail(document->reader, TUMBLE_ERROR_FORMAT,
                               "node '%.300s' is inside itself", dae_label(child));
        } else if (dae_is(child, "instance_node")) {
            child->memo = 1;
            DAE_WARN(document, TUMBLE_WARNING_BAD_INDEX,
                     "node '%.300s' is %s; that instance is left out", dae_get(child, DAE_URL),
                     below ? "inside itself" : "not in the file");
        }
    }
    assembler->tallies.items[node->memo - 1] = own;
    return true;
}

static bool place_node(assembler *assembler, const dae_element *element, uint32_t parent,
                       const affine *transform, bool starts_scope)
{
    dae_document *document = &assembler->document;
    reader *reader = document->reader;
    uint32_t node;
    if (!reader_add_node(reader, parent, transform, &node) ||
        (parent != NO_NODE && !reader_name_node(reader, node, dae_label(element))))
        return false;
    assert(node == assembler->nodes.count);
    dae_spend(document, strlen(dae_label(element)) / 2);
    reader->scene->nodes[node].is_joint = strcmp(dae_get(element, DAE_TYPE), "JOINT") == 0;
    const placed_node placed = {
        element, .scope = starts_scope ? node : assembler->nodes.items[parent].scope};
    if (!ARENA_ADD(document->arena, assembler->nodes, placed) ||
        !ARENA_ADD(document->arena, assembler->targets, (dae_target){element, .node = node}))
        return false;
    DAE_FOR_EACH (child, document, element, NULL) {
        const dae_element *below = node_of_child(document, child);
        if (!below)
            continue;
        const affine own = dae_node_transform(document, below);
        if (!place_node(assembler, below, node, &own, below != child))
            return false;
    }
    assembler->nodes.items[node].end = (uint32_t)assembler->nodes.count;
    return true;
}

// Skins

// The attributes by which a skin may name a node, from the likeliest.
static const dae_attribute JOINT_NAMINGS[] = {DAE_SID, DAE_ID, DAE_NAME};

static table_key node_key(dae_attribute attribute, const char *name)
{
    return (table_key){attribute, name, strnlen(name, DAE_MAX_NAME - 1)};
}

static bool index_node_names(assembler *assembler)
{
    arena *arena = assembler->document.arena;
    for (uint32_t node = 1; node < assembler->nodes.count; node++)
        for (size_t i = 0; i < COUNT_OF(JOINT_NAMINGS); i++) {
            const char *name = dae_get(assembler->nodes.items[node].element, JOINT_NAMINGS[i]);
            const uint32_t next =
                key_table_set(arena, &assembler->node_names, node_key(JOINT_NAMINGS[i], name),
                              (uint32_t)assembler->links.count);
            ARENA_ADD(arena, assembler->links, (name_link){node, next});
        }
    return !arena->has_failed;
}

// Where a skin's joints are looked for. Characters share their joints' sids, and a library's node
// may be placed many times.
typedef struct skeleton {
    uint32_t roots[64];
    size_t root_count;
    uint32_t scope; // That of the node that shows the skin.
} skeleton;

// The best match is below one of the skeleton's roots, and in its scope. Gives NO_NODE for none.
static uint32_t find_node(assembler *assembler, const skeleton *skeleton, dae_attribute attribute,
                          const char *name)
{
    const placed_node *nodes = assembler->nodes.items;
    uint32_t best = NO_NODE, best_score = 0;
    for (uint32_t next = key_table_find(&assembler->node_names, node_key(attribute, name));
         next != NO_VALUE && dae_spend(&assembler->document, 1 + skeleton->root_count / 8);
         next = assembler->links.items[next].next) {
        const uint32_t node = assembler->links.items[next].node;
        uint32_t score = nodes[node].scope == skeleton->scope;
        for (size_t i = 0; i < skeleton->root_count; i++)
            score |= skeleton->roots[i] <= node && node < nodes[skeleton->roots[i]].end ? 2 : 0;
        if (score >= best_score) {
            best = node;
            best_score = score;
        }
    }
    return best;
}

static skeleton find_skeleton(assembler *assembler, const dae_element *instance, uint32_t scope)
{
    skeleton found = {.scope = scope};
    DAE_FOR_EACH (element, &assembler->document, instance, "skeleton") {
        const char *url = dae_text(element);
        const uint32_t root =
            find_node(assembler, &(skeleton){.scope = scope}, DAE_ID, url + (*url == '#'));
        if (root != NO_NODE && found.root_count < COUNT_OF(found.roots))
            found.roots[found.root_count++] = root;
    }
    return found;
}

// Moves past the next joint in a list of names, and gives its node or NO_NODE. Autodesk's exporter
// leaves blanks in names, so a name is the longest run of up to `most_words` words that a node has.
static uint32_t next_joint(assembler *assembler, const skeleton *skeleton, const char **names,
                           uint32_t most_words)
{
    dae_document *document = &assembler->document;
    char name[DAE_MAX_NAME] = "", word[DAE_MAX_NAME];
    uint32_t found = NO_NODE;
    const char *rest = *names;
    for (uint32_t i = 0;
         i < most_words && dae_spend(document, 16) && dae_next_name(document, &rest, word); i++) {
        const size_t length = strlen(name);
        snprintf(name + length, sizeof name - length, "%s%.1000s", i ? " " : "", word);
        uint32_t node = NO_NODE;
        for (size_t k = 0; node == NO_NODE && k < COUNT_OF(JOINT_NAMINGS); k++)
            node = find_node(assembler, skeleton, JOINT_NAMINGS[k], name);
        *names = i == 0 || node != NO_NODE ? rest : *names;
        found = node == NO_NODE ? found : node;
    }
    if (found == NO_NODE && *name)
        DAE_WARN(document, TUMBLE_WARNING_BAD_INDEX,
                 "joint '%.300s' is not in the scene; its vertices do not move", name);
    return found;
}

// A joint that has no node or no matrix stays in the bind shape, which hangs from the root.
static bool add_joints(assembler *assembler, const dae_element *instance, const dae_shape *shape,
                       uint32_t scope)
{
    enum { MOST_WORDS = 6 };
    dae_document *document = &assembler->document;
    reader *reader = document->reader;
    if (!assembler->links.count && !index_node_names(assembler))
        return false;
    const skeleton skeleton = find_skeleton(assembler, instance, scope);
    double rows[12] = {[0] = 1, [5] = 1, [10] = 1};
    dae_numbers(dae_child(document, shape->skin, "bind_shape_matrix"), rows, 12);
    const affine bind_shape = transform_or_nothing(affine_from_rows(rows));
    const dae_element *joints = dae_child(document, shape->skin, "joints");
    const char *names = dae_names_of(document, dae_input(document, joints, "JOINT"));
    const dae_values matrices =
        dae_values_of(document, dae_input(document, joints, "INV_BIND_MATRIX"), 16);
    const uint32_t word_count = shape->joint_count - 1;
    bool is_added = reader_add_joint(reader, 0, &bind_shape);
    for (size_t i = 0; is_added && i < word_count && dae_spend(document, 16); i++) {
        const uint32_t node =
            next_joint(assembler, &skeleton, &names, word_count > matrices.count ? MOST_WORDS : 1);
        if (node != NO_NODE && i >= matrices.count)
            DAE_WARN(document, TUMBLE_WARNING_BAD_INDEX,
                     "joint '%.300s' has no matrix; its vertices do not move",
                     dae_label(assembler->nodes.items[node].element));
        if (node == NO_NODE || i >= matrices.count) {
            is_added = reader_add_joint(reader, 0, &bind_shape);
            continue;
        }
        const affine inverse_bind = affine_from_rows(matrices.numbers + i * matrices.stride);
        const affine product = transform_or_nothing(affine_multiply(&inverse_bind, &bind_shape));
        reader->scene->nodes[node].is_joint = true;
        is_added = reader_add_joint(reader, node, &product);
    }
    return is_added;
}

// Meshes

static bool add_morph_weights(assembler *assembler, const dae_shape *shape, uint32_t *first)
{
    dae_document *document = &assembler->document;
    const dae_element *source =
        dae_input(document, dae_child(document, shape->morph, "targets"), "MORPH_WEIGHT");
    const dae_values weights = dae_values_of(document, source, 1);
    double *values = reader_add_values(document->reader, shape->target_count, first);
    if (!values)
        return false;
    dae_spend(document, shape->target_count);
    for (size_t i = 0; i < MIN(shape->target_count, weights.count); i++) {
        const double weight = weights.numbers[i * weights.stride];
        values[i] = fabs(weight) < MESH_MAX_COORDINATE ? weight : 0;
    }
    for (uint32_t i = 0; i < shape->target_count; i++)
        if (!reader_add_morph(document->reader, *first + i, ""))
            return false;
    return !source || ARENA_ADD(document->arena, assembler->targets,
                                (dae_target){source, NO_NODE, *first, shape->target_count});
}

// `*part` is one more than the number of the node's part, or 0 until the node shows something.
static bool place_mesh(assembler *assembler, dae_element *element, uint32_t node, const char *name,
                       uint32_t *part)
{
    reader *reader = assembler->document.reader;
    dae_shape shape;
    if (!dae_meshes_convert(&assembler->meshes, element, &shape))
        return false;
    if (shape.is_empty)
        return true;
    if (*part == 0) {
        dae_spend(&assembler->document, strlen(name) / 2);
        if (!(*name ? reader_add_part(reader, name) : reader_add_default_part(reader)))
            return false;
        *part = (uint32_t)reader->scene->metadata.part_names.count;
    }
    instance added = {shape.mesh, node, *part - 1, .bindings = shape.bindings};
    deformer deformer = {shape.mesh, (uint32_t)reader->scene->rig.joints.count,
                         .joint_count = shape.joint_count};
    return (!shape.skin ||
            add_joints(assembler, element, &shape, assembler->nodes.items[node].scope)) &&
           (!shape.morph || add_morph_weights(assembler, &shape, &deformer.first_weight)) &&
           (!(shape.skin || shape.morph) || !dae_spend(&assembler->document, 0) ||
            reader_add_deformer(reader, deformer, &added.deformer)) &&
           reader_place(reader, added);
}

// Returns the number in the element's child of that name, or 0 unless it is from 0 to `most`.
static double optic(dae_document *document, const dae_element *lens, const char *name, double most)
{
    double number = 0;
    return dae_numbers(dae_child(document, lens, name), &number, 1) && number > 0 && number < most
               ? number
               : 0;
}

// A lens gives its height, or else its width and an aspect ratio.
static bool place_camera(dae_document *document, const dae_element *instance, uint32_t node)
{
    const dae_element *camera = dae_find(document, "camera", dae_get(instance, DAE_URL));
    const dae_element *lens = dae_path(document, camera, "optics/technique_common/orthographic");
    const bool is_orthographic = lens;
    lens = lens ? lens : dae_path(document, camera, "optics/technique_common/perspective");
    if (!lens)
        return true;
    const double stated = optic(document, lens, "aspect_ratio", 1e3),
                 aspect = stated > 1e-3 ? stated : 1;
    viewpoint added = {.node = node};
    if (is_orthographic) {
        const double height = optic(document, lens, "ymag", MAX_FIXTURE_NUMBER);
        added.half_height =
            (float)(height > 0 ? height
                               : optic(document, lens, "xmag", MAX_FIXTURE_NUMBER) / aspect);
    } else {
        const double height = radians(optic(document, lens, "yfov", 180)),
                     width = radians(optic(document, lens, "xfov", 180));
        added.field_of_view = (float)(height > 0 ? height : 2 * atan(tan(width / 2) / aspect));
    }
    return reader_add_camera(document->reader, dae_get(camera, DAE_NAME), added);
}

// Each node that shows a mesh is a part. A node without a name goes by its nearest ancestor's.
static bool place_meshes(assembler *assembler, uint32_t node)
{
    dae_document *document = &assembler->document;
    const char *name = "";
    for (uint32_t above = node; !*name && above != 0 && dae_spend(document, 1);
         above = document->reader->scene->nodes[above].parent)
        name = dae_label(assembler->nodes.items[above].element);
    uint32_t part = 0;
    DAE_FOR_EACH (child, document, assembler->nodes.items[node].element, NULL) {
        const bool is_mesh =
            dae_is(child, "instance_geometry") || dae_is(child, "instance_controller");
        if ((is_mesh && !place_mesh(assembler, child, node, name, &part)) ||
            (dae_is(child, "instance_camera") && !place_camera(document, child, node)) ||
            (dae_is(child, "instance_light") && !reader_ignore(document->reader, "lights")))
            return false;
    }
    return true;
}

// A library of shapes has no scene, and a file that is cut short has lost its scene.
static bool place_every_geometry(assembler *assembler)
{
    dae_document *document = &assembler->document;
    DAE_FOR_EACH (library, document, document->root, "library_geometries")
        DAE_FOR_EACH (geometry, document, library, "geometry") {
            uint32_t part = 0;
            if (!place_mesh(assembler, geometry, 0, dae_label(geometry), &part))
                return false;
        }
    if (document->reader->scene->instance_count)
        DAE_WARN(document, TUMBLE_WARNING_SYNTAX,
                 "its scene places no geometry; every geometry is shown");
    return true;
}

// The scene

// Notes the up axis and the unit, and gives the root's transform. That changes the coordinates only
// for a unit that has no name here, which it scales to metres.
static affine read_frame(dae_document *document)
{
    file_frame *frame = &document->reader->scene->metadata.frame;
    const char up = *dae_text(dae_path(document, document->root, "asset/up_axis"));
    frame->up = (vector){up == 'X', up != 'X' && up != 'Z', up == 'Z'};
    double meters =
        xml_parse_number(dae_get(dae_path(document, document->root, "asset/unit"), DAE_METER));
    meters = meters > 1 / MESH_MAX_COORDINATE && meters < MESH_MAX_COORDINATE ? meters : 1;
    frame->unit = unit_of_length(meters);
    if (frame->unit != TUMBLE_UNIT_NONE)
        return affine_identity();
    frame->unit = TUMBLE_UNIT_METER;
    return (affine){.x.x = meters, .y.y = meters, .z.z = meters};
}

static bool assemble_scene(assembler *assembler)
{
    dae_document *document = &assembler->document;
    reader *reader = document->reader;
    const char *url =
        dae_get(dae_path(document, document->root, "scene/instance_visual_scene"), DAE_URL);
    dae_element *top = dae_find(document, "visual_scene", url);
    top = top ? top : dae_path(document, document->root, "library_visual_scenes/visual_scene");
    top = top ? top : document->root;
    if (!count_nodes(assembler, top, 0))
        return false;
    const double node_count = assembler->tallies.items[0].node_count;
    if (node_count > MAX_PLACED_NODES)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "its nodes multiply to %.3g, past the limit of %d", node_count,
                           MAX_PLACED_NODES);
    if (document->work_left >= 0)
        document->work_left += WORK_PER_NODE * (int64_t)node_count;

    const affine root = read_frame(document);
    if (!place_node(assembler, top, NO_NODE, &root, true))
        return false;
    for (uint32_t node = 0; node < assembler->nodes.count; node++)
        if (!place_meshes(assembler, node))
            return false;
    if ((!assembler->meshes.shapes.count && !place_every_geometry(assembler)) ||
        !dae_add_clips(document, assembler->targets.items, assembler->targets.count))
        return false;
    if (!dae_spend(document, 0))
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "reuses its elements past the limit for a file of its size");
    return textures_load_replacing(reader, assembler->effects.requests.items,
                                   assembler->effects.requests.count);
}

bool collada_read(reader *reader)
{
    assembler assembler = {.document = {reader, .arena = reader->arena}};
    assembler.effects.document = assembler.meshes.document = &assembler.document;
    assembler.meshes.effects = &assembler.effects;
    return dae_document_read(&assembler.document) && assemble_scene(&assembler);
}
