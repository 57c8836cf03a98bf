// A geometry's mesh has primitives, such as <triangles> or <polylist>. Each primitive is one
// material slot. Its inputs name the sources of values, and say which of a corner's indices looks
// each up.
#include "load/collada/meshes.h"

#include "base/hash.h"
#include "load/mesh_builder.h"
#include "load/rigging.h"
#include "mesh/triangulate/triangulate.h"

enum { MAX_INPUT_OFFSET = 255, MAX_CONTROLLER_DEPTH = 4 };

// Primitives

typedef struct primitive_kind {
    const char *name;
    polygon_shape shape;
    uint32_t size; // The corners of each element, or 0 where the counts vary.
} primitive_kind;

static const primitive_kind PRIMITIVE_KINDS[] = {
    {"triangles", SHAPE_POLYGON, 3},        {"polylist", SHAPE_POLYGON, 0},
    {"polygons", SHAPE_POLYGON, 0},         {"lines", SHAPE_POLYGON, 2},
    {"linestrips", SHAPE_LINE_STRIP, 0},    {"trifans", SHAPE_TRIANGLE_FAN, 0},
    {"tristrips", SHAPE_TRIANGLE_STRIP, 0},
};

typedef struct primitive {
    const dae_element *element;
    const primitive_kind *kind;
    size_t stride;                               // The indices of one corner.
    dae_element *sources[CORNER_PROPERTY_COUNT]; // NULL for a property that is absent.
    size_t offsets[CORNER_PROPERTY_COUNT];       // Among a corner's indices.
} primitive;

// For an input whose set nothing chooses.
#define ANY_SET UINT32_MAX

// The first input of a semantic serves, unless a later one has the set that is wanted.
static void note_input(dae_document *document, primitive *primitive, const dae_element *input,
                       size_t offset, const uint32_t sets[2], bool wants_second_set)
{
    static const char *const semantics[CORNER_PROPERTY_COUNT] = {"POSITION", "NORMAL", "TEXCOORD",
                                                                 "TEXCOORD", "COLOR"};
    for (corner_property property = 0; property < CORNER_PROPERTY_COUNT; property++) {
        const bool is_second = property == CORNER_SECOND_TEXCOORD;
        if (strcmp(dae_get(input, DAE_SEMANTIC), semantics[property]) != 0 ||
            (is_second && !wants_second_set))
            continue;
        const bool is_wanted = (property == CORNER_TEXCOORD || is_second) &&
                               dae_get_index(input, DAE_SET, 0) == sets[is_second];
        if (!primitive->sources[property] || is_wanted) {
            primitive->sources[property] = dae_source_of(document, input, "source");
            primitive->offsets[property] = offset;
        }
    }
}

// Leaves the kind NULL for an element that is no primitive, or has no indices.
static primitive describe_primitive(dae_document *document, const dae_element *element,
                                    const uint32_t sets[2], bool wants_second_set)
{
    primitive described = {.element = element, .stride = 1};
    for (size_t i = 0; element->indices && i < COUNT_OF(PRIMITIVE_KINDS); i++)
        if (dae_is(element, PRIMITIVE_KINDS[i].name))
            described.kind = &PRIMITIVE_KINDS[i];
    DAE_FOR_EACH (input, document, described.kind ? element : NULL, "input") {
        const size_t offset = dae_get_index(input, DAE_OFFSET, 0);
        if (offset > MAX_INPUT_OFFSET)
            continue;
        described.stride = MAX(described.stride, offset + 1);
        note_input(document, &described, input, offset, sets, wants_second_set);
        // A mesh has one <vertices>, whatever id the input gives.
        if (strcmp(dae_get(input, DAE_SEMANTIC), "VERTEX") != 0)
            continue;
        const dae_element *vertices = dae_source_of(document, input, "vertices");
        vertices = vertices ? vertices : dae_child(document, element->parent, "vertices");
        DAE_FOR_EACH (shared, document, vertices, "input")
            note_input(document, &described, shared, offset, sets, wants_second_set);
    }
    return described;
}

// Making one mesh

// A source whose values the builder has.
typedef struct added_source {
    const dae_element *source;
    corner_property property;
    value_range range;
} added_source;

typedef struct maker {
    dae_document *document;
    arena *scratch;
    mesh_builder *builder;
    ARENA_LIST(added_source) sources;
    // For the primitives that have a list for each polygon: whole corners, with holes bridged.
    ARENA_LIST(int32_t) indices, sizes;
} maker;

// Leaves the range empty for a source that is NULL or has no numbers.
static bool add_source(maker *maker, const dae_element *source, corner_property property,
                       value_range *range)
{
    *range = (value_range){0};
    for (size_t i = maker->sources.count; i-- > 0 && dae_spend(maker->document, 1);)
        if (maker->sources.items[i].source == source &&
            maker->sources.items[i].property == property) {
            *range = maker->sources.items[i].range;
            return true;
        }
    const bool is_texcoord = property == CORNER_TEXCOORD || property == CORNER_SECOND_TEXCOORD;
    const dae_values values = dae_values_of(maker->document, source, is_texcoord ? 2 : 3);
    const number_array numbers = {values.numbers, values.number_count, NUMBER_FLOAT64};
    if (values.count && dae_spend(maker->document, 3 * values.count) &&
        !mesh_builder_add_values(maker->builder, property, &numbers, values.stride, range))
        return false;
    return ARENA_ADD(maker->scratch, maker->sources, (added_source){source, property, *range});
}

// Rewrites the last polygon, whose outline and holes are the last `loop_count` of the sizes, as one
// outline that reaches each hole along a doubled edge. Returns false when out of memory.
static bool bridge_holes(maker *maker, const primitive *primitive, value_range positions,
                         size_t loop_count)
{
    int32_t *sizes = maker->sizes.items + maker->sizes.count - loop_count;
    size_t count = 0;
    for (size_t i = 0; i < loop_count; i++)
        count += (size_t)sizes[i];
    const size_t stride = primitive->stride, first = maker->indices.count - count * stride;
    const size_t most = count + 2 * loop_count;
    maker->sizes.count -= loop_count - 1;
    // A polygon that is not bridged is skipped for its bad index or its size, or the file is
    // refused.
    bool can_bridge = sizes[0] > 0 && most <= LOAD_MAX_FACE_CORNERS &&
                      dae_spend(maker->document, count * loop_count / 4);
    SCOPED_FREE vector *corners = memory_allocate(count, sizeof *corners);
    SCOPED_FREE uint32_t *order = memory_allocate(most, sizeof *order);
    if (!corners || !order || !ARENA_RESERVE(maker->scratch, maker->indices, most * stride))
        return false;
    int32_t *indices = maker->indices.items + first;
    for (size_t i = 0; can_bridge && i < count; i++) {
        const uint32_t index = (uint32_t)indices[i * stride + primitive->offsets[CORNER_POSITION]];
        can_bridge = index < positions.count;
        if (can_bridge)
            corners[i] = vector_from(maker->builder->positions.items[positions.first + index]);
    }
    if (can_bridge) {
        int32_t *bridged = indices + count * stride;
        count = holes_bridge(order, corners, (const uint32_t *)sizes, (uint32_t)loop_count);
        for (size_t i = 0; i < count; i++)
            memcpy(bridged + i * stride, indices + order[i] * stride, stride * sizeof *indices);
        memmove(indices, bridged, count * stride * sizeof *indices);
        maker->indices.count = first + count * stride;
    }
    sizes[0] = (int32_t)MIN(count, INT32_MAX);
    return !can_bridge || count > 0;
}

// Fills the maker's indices and sizes. Returns false when out of memory.
static bool gather_lists(maker *maker, const primitive *primitive, value_range positions)
{
    const dae_indices *from = primitive->element->indices;
    const int32_t *list = from->values.items;
    maker->indices.count = maker->sizes.count = 0;
    for (size_t i = 0, loop_count = 0; i < from->lengths.count; i++) {
        const size_t length = (size_t)abs(from->lengths.items[i]),
                     size = length / primitive->stride;
        const size_t kept = size * primitive->stride;
        if (!ARENA_APPEND(maker->scratch, maker->indices, list, kept) ||
            !ARENA_ADD(maker->scratch, maker->sizes, (int32_t)size))
            return false;
        list += length;
        loop_count++;
        if (i + 1 < from->lengths.count && from->lengths.items[i + 1] < 0)
            continue;
        if (loop_count > 1 && !bridge_holes(maker, primitive, positions, loop_count))
            return false;
        loop_count = 0;
    }
    return true;
}

// The stated count of elements is ignored, since the lists themselves say how many there are.
static bool add_primitive(maker *maker, const primitive *primitive, uint32_t slot)
{
    dae_document *document = maker->document;
    polygon_batch batch = {
        .shape = primitive->kind->shape, .size = primitive->kind->size, .material = slot};
    for (corner_property property = 0; property < CORNER_PROPERTY_COUNT; property++)
        if (!add_source(maker, primitive->sources[property], property,
                        &batch.inputs[property].values))
            return false;
    const int32_t *indices = primitive->element->indices->values.items;
    size_t index_count = primitive->element->indices->values.count;
    if (!dae_spend(document, index_count))
        return true;
    const dae_element *sizes = dae_child(document, primitive->element, "vcount");
    if (batch.size) {
        batch.count = index_count / primitive->stride / batch.size;
    } else if (sizes && dae_spend(document, sizes->numbers.count)) {
        batch.sizes = sizes->numbers.items;
        batch.count = sizes->numbers.count;
    } else {
        if (!gather_lists(maker, primitive, batch.inputs[CORNER_POSITION].values))
            return reader_out_of_memory(document->reader);
        indices = maker->indices.items;
        index_count = maker->indices.count;
        batch.sizes = maker->sizes.items;
        batch.count = maker->sizes.count;
    }
    if (index_count < primitive->stride)
        return true;
    for (corner_property property = 0; property < CORNER_PROPERTY_COUNT; property++) {
        corner_input *input = &batch.inputs[property];
        input->indices = indices + primitive->offsets[property];
        input->index_count = index_count - primitive->offsets[property];
        input->stride = primitive->stride;
    }
    return mesh_builder_add_polygons(maker->builder, &batch);
}

// In a file with no primitives at all, the vertices are a cloud of points.
static bool add_points(maker *maker, const dae_element *vertices)
{
    polygon_batch batch = {.shape = SHAPE_POLYGON, .size = 1};
    static const char *const semantics[CORNER_PROPERTY_COUNT] = {
        [CORNER_POSITION] = "POSITION", [CORNER_NORMAL] = "NORMAL", [CORNER_COLOR] = "COLOR"};
    for (corner_property property = 0; property < CORNER_PROPERTY_COUNT; property++)
        if (semantics[property] &&
            !add_source(maker, dae_input(maker->document, vertices, semantics[property]), property,
                        &batch.inputs[property].values))
            return false;
    batch.count = batch.inputs[CORNER_POSITION].values.count;
    return mesh_builder_add_polygons(maker->builder, &batch);
}

// Skins and morphs

static uint32_t count_names(dae_document *document, const char *list)
{
    uint32_t count = 0;
    for (char name[DAE_MAX_NAME]; dae_next_name(document, &list, name);)
        count++;
    return count;
}

// Each position has a count in <vcount>, and that many pairs of a joint and a weight in <v>.
static bool add_weights(maker *maker, const dae_shape *shape, uint32_t position_count)
{
    dae_document *document = maker->document;
    const dae_element *table = dae_child(document, shape->skin, "vertex_weights");
    const dae_element *counts = dae_child(document, table, "vcount"),
                      *pairs = dae_child(document, table, "v");
    const dae_values weights = dae_values_of(document, dae_input(document, table, "WEIGHT"), 1);
    const size_t joint_offset = dae_get_index(
        dae_child_with(document, table, "input", DAE_SEMANTIC, "JOINT"), DAE_OFFSET, 0);
    const size_t weight_offset = dae_get_index(
        dae_child_with(document, table, "input", DAE_SEMANTIC, "WEIGHT"), DAE_OFFSET, 1);
    const size_t stride = MAX(joint_offset, weight_offset) + 1;
    if (!counts || !pairs || !dae_spend(document, pairs->numbers.count))
        return true;
    const int32_t *pair = pairs->numbers.items, *sizes = counts->numbers.items;
    size_t pairs_left = pairs->numbers.count / stride;
    for (uint32_t position = 0; position < MIN(position_count, counts->numbers.count); position++)
        for (int32_t i = 0; i < sizes[position] && pairs_left > 0;
             i++, pairs_left--, pair += stride) {
            // Joint -1 is the bind shape.
            const uint32_t joint = (uint32_t)pair[joint_offset] + 1,
                           weight = (uint32_t)pair[weight_offset];
            if (joint < shape->joint_count && weight < weights.count &&
                !rigging_add_weight(document->reader, position, joint,
                                    (float)fmin(weights.numbers[weight * weights.stride], 1e9)))
                return false;
        }
    return true;
}

static dae_values positions_of(dae_document *document, const dae_element *mesh)
{
    return dae_values_of(document,
                         dae_input(document, dae_child(document, mesh, "vertices"), "POSITION"), 3);
}

// A morph turns one normal for each position, so the normals of a position's corners are averaged.
static void average_normals(dae_document *document, const dae_element *mesh, vector *normals,
                            size_t count)
{
    memset(normals, 0, count * sizeof *normals);
    DAE_FOR_EACH (element, document, mesh, NULL) {
        const primitive primitive =
            describe_primitive(document, element, (uint32_t[]){ANY_SET, ANY_SET}, false);
        const dae_values values = dae_values_of(document, primitive.sources[CORNER_NORMAL], 3);
        if (!values.count || !dae_spend(document, element->indices->values.count))
            continue;
        for (size_t i = 0; i < element->indices->values.count / primitive.stride; i++) {
            const int32_t *corner = element->indices->values.items + i * primitive.stride;
            const uint32_t position = (uint32_t)corner[primitive.offsets[CORNER_POSITION]];
            const uint32_t normal = (uint32_t)corner[primitive.offsets[CORNER_NORMAL]];
            if (position < count && normal < values.count)
                normals[position] = vector_add(
                    normals[position], vector_from(values.numbers + normal * values.stride));
        }
    }
    for (size_t i = 0; i < count; i++)
        normals[i] = vector_normalize(normals[i]);
}

// `normals` has the base's `count` normals, and room for the target's after them.
static bool add_target(maker *maker, const dae_element *target, uint32_t number, bool is_relative,
                       vector *normals, uint32_t count)
{
    dae_document *document = maker->document;
    const dae_values positions = positions_of(document, target);
    if (positions.count < count || !dae_spend(document, 8 * (size_t)count))
        return true;
    average_normals(document, target, normals + count, count);
    for (uint32_t i = 0; i < count; i++) {
        vector moved = vector_from(positions.numbers + i * positions.stride), turned = {0};
        if (!is_relative)
            moved = vector_subtract(moved, vector_from(maker->builder->positions.items[i]));
        if (!is_relative && vector_length(normals[i]) * vector_length(normals[count + i]) > 0)
            turned = vector_subtract(normals[count + i], normals[i]);
        if (!(vector_length(moved) < MESH_MAX_COORDINATE))
            continue;
        float offsets[2][3];
        vector_store_floats(offsets[0], moved);
        vector_store_floats(offsets[1], turned);
        if (!rigging_add_offset(document->reader, i, number, offsets[0], offsets[1]))
            return false;
    }
    return true;
}

static bool add_targets(maker *maker, const dae_element *mesh, dae_shape *shape,
                        uint32_t position_count)
{
    dae_document *document = maker->document;
    SCOPED_FREE vector *normals = memory_allocate(position_count, 2 * sizeof *normals);
    if (!normals)
        return reader_out_of_memory(document->reader);
    average_normals(document, mesh, normals, position_count);
    const bool is_relative = strcmp(dae_get(shape->morph, DAE_METHOD), "RELATIVE") == 0;
    const char *ids =
        dae_names_of(document, dae_input(document, dae_child(document, shape->morph, "targets"),
                                         "MORPH_TARGET"));
    for (char id[DAE_MAX_NAME]; dae_next_name(document, &ids, id); shape->target_count++) {
        const dae_element *target = dae_child(document, dae_find(document, "geometry", id), "mesh");
        if (!target)
            DAE_WARN(document, TUMBLE_WARNING_BAD_INDEX,
                     "morph target '%.300s' is not in the file; it is left out", id);
        if (!add_target(maker, target, shape->target_count, is_relative, normals, position_count))
            return false;
    }
    return true;
}

static bool fill_mesh(maker *maker, const dae_element *mesh, const primitive *primitives,
                      size_t primitive_count, dae_shape *shape)
{
    dae_document *document = maker->document;
    // Skins and morphs number the positions of <vertices>, so those come first.
    const dae_element *vertices = dae_child(document, mesh, "vertices");
    value_range positions;
    if (!add_source(maker, dae_input(document, vertices, "POSITION"), CORNER_POSITION, &positions))
        return false;
    for (uint32_t slot = 0; slot < primitive_count; slot++)
        if (!add_primitive(maker, &primitives[slot], slot))
            return false;
    if (shape->skin)
        shape->joint_count =
            1 +
            count_names(document,
                        dae_names_of(document,
                                     dae_input(document, dae_child(document, shape->skin, "joints"),
                                               "JOINT")));
    return (document->has_indices || add_points(maker, vertices)) &&
           (!shape->skin || add_weights(maker, shape, positions.count)) &&
           (!shape->morph || add_targets(maker, mesh, shape, positions.count)) &&
           rigging_finish(document->reader, shape->skin) && mesh_builder_finish(maker->builder);
}

static bool make_mesh(dae_document *document, const dae_element *mesh, const primitive *primitives,
                      size_t primitive_count, dae_shape *shape)
{
    reader *reader = document->reader;
    SCOPED(arena_free) arena scratch = {.parent = document->arena};
    SCOPED(mesh_builder_free) mesh_builder builder = {reader, .name = dae_label(mesh->parent)};
    if (!fill_mesh(&(maker){document, &scratch, .builder = &builder}, mesh, primitives,
                   primitive_count, shape))
        return false;
    if (!reader->mesh->deformation.deltas)
        shape->morph = NULL;
    shape->is_empty = mesh_element_count(reader->mesh) == 0;
    if (shape->is_empty)
        mesh_free(reader->mesh);
    return shape->is_empty || reader_add_mesh(reader, &shape->mesh);
}

// Instances

// Follows the instance's controllers, which it notes in the shape, down to a <mesh> or NULL.
static const dae_element *find_mesh(dae_document *document, const dae_element *instance,
                                    dae_shape *shape)
{
    const char *url = dae_get(instance, DAE_URL);
    const dae_element *geometry = dae_is(instance, "geometry") ? instance : NULL;
    if (dae_is(instance, "instance_geometry"))
        geometry = dae_find(document, "geometry", url);
    for (int depth = 0; !geometry && depth < MAX_CONTROLLER_DEPTH; depth++) {
        const dae_element *controller = dae_find(document, "controller", url);
        const dae_element *skin = dae_child(document, controller, "skin");
        const dae_element *morph = skin ? NULL : dae_child(document, controller, "morph");
        shape->skin = shape->skin ? shape->skin : skin;
        shape->morph = shape->morph ? shape->morph : morph;
        if (skin || morph)
            url = dae_get(skin ? skin : morph, DAE_SOURCE);
        geometry = dae_find(document, "geometry", url);
    }
    const dae_element *mesh = dae_child(document, geometry, "mesh");
    mesh = mesh ? mesh : dae_child(document, geometry, "convex_mesh");
    if (!geometry)
        DAE_WARN(document, TUMBLE_WARNING_BAD_INDEX,
                 "geometry '%.300s' is not in the file; it is left out", url);
    else if (!mesh)
        DAE_WARN(document, TUMBLE_WARNING_UNSUPPORTED,
                 "geometry '%.300s' is not a mesh; it is left out", dae_label(geometry));
    return mesh;
}

// SketchUp writes the two sides of a face as two faces in one place, each with its own material, so
// neither may be seen from behind. In such a mesh each vertex has a twin with the opposite normal.
static bool has_back_faces(dae_document *document, const dae_element *mesh)
{
    if (!document->is_from_sketchup)
        return false;
    const dae_values positions = positions_of(document, mesh);
    const dae_values normals = dae_values_of(
        document, dae_input(document, dae_child(document, mesh, "vertices"), "NORMAL"), 3);
    for (size_t i = 1; i < MIN(positions.count, normals.count) && dae_spend(document, i % 16 == 0);
         i++)
        if (vector_equal(vector_from(positions.numbers),
                         vector_from(positions.numbers + i * positions.stride)) &&
            vector_dot(vector_from(normals.numbers),
                       vector_from(normals.numbers + i * normals.stride)) < -0.9999)
            return true;
    return false;
}

// The primitives of one instance, with the material and the texture coordinates that it binds to
// each.
typedef struct binder {
    const dae_element *table; // The <technique_common> that holds the <instance_material>s.
    dae_element *last_bound;
    bool hides_backs;
    arena *scratch;
    ARENA_LIST(primitive) primitives;
    ARENA_LIST(uint32_t) materials;
} binder;

static dae_element *find_bound_material(dae_document *document, binder *binder, const char *symbol)
{
    // The table is usually in the order of the primitives.
    dae_element *next = binder->last_bound ? binder->last_bound->next_sibling : NULL;
    if (!next || strcmp(dae_get(next, DAE_SYMBOL), symbol) != 0)
        next = dae_child_with(document, binder->table, "instance_material", DAE_SYMBOL, symbol);
    // A table of one material serves a primitive that names none, or misspells it.
    dae_element *first = dae_child(document, binder->table, "instance_material");
    if (!next && first && !first->next_sibling && !dae_find(document, "material", symbol))
        next = first;
    return binder->last_bound = next;
}

static bool bind_primitive(dae_meshes *meshes, binder *binder, const dae_element *element)
{
    dae_document *document = meshes->document;
    const char *symbol = dae_get(element, DAE_MATERIAL);
    const dae_element *bound = find_bound_material(document, binder, symbol);
    // Without a binding, exporters mean the symbol as the material's id.
    dae_element *named =
        dae_find(document, "material", bound ? dae_get(bound, DAE_TARGET) : symbol);
    if (bound && !named)
        DAE_WARN(document, TUMBLE_WARNING_BAD_INDEX,
                 "material '%.300s' is not in the file; its faces are left plain",
                 dae_get(bound, DAE_TARGET));
    dae_material material;
    if (!dae_effects_convert(meshes->effects, named, binder->hides_backs, &material))
        return false;
    uint32_t sets[2] = {ANY_SET, ANY_SET};
    for (int i = 0; i < 2 && material.texcoord_names[i]; i++)
        sets[i] = dae_get_index(dae_child_with(document, bound, "bind_vertex_input", DAE_SEMANTIC,
                                               material.texcoord_names[i]),
                                DAE_INPUT_SET, ANY_SET);
    const primitive primitive =
        describe_primitive(document, element, sets, material.texcoord_names[1]);
    if (primitive.kind)
        ARENA_ADD(binder->scratch, binder->primitives, primitive);
    return (!primitive.kind && document->has_indices) ||
           ARENA_ADD(binder->scratch, binder->materials, material.number);
}

// Instances share a mesh when they bend it alike and choose the same texture coordinates.
static bool share_mesh(dae_meshes *meshes, const dae_element *mesh, const binder *binder,
                       dae_shape *shape)
{
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < binder->primitives.count; i++) {
        const primitive *primitive = &binder->primitives.items[i];
        hash = hash_bytes(hash, (const void *)primitive->sources, sizeof primitive->sources);
        hash = hash_bytes(hash, primitive->offsets, sizeof primitive->offsets);
    }
    arena *arena = meshes->document->arena;
    const dae_element *const parts[] = {mesh, shape->skin, shape->morph};
    const uint32_t count = (uint32_t)meshes->made.count,
                   number = key_table_add(arena, &meshes->keys,
                                          (table_key){hash, parts, sizeof parts}, count);
    if (number < count) {
        *shape = meshes->made.items[number];
        return true;
    }
    return make_mesh(meshes->document, mesh, binder->primitives.items, binder->primitives.count,
                     shape) &&
           ARENA_ADD(arena, meshes->made, *shape);
}

static bool convert_instance(dae_meshes *meshes, const dae_element *instance, dae_shape *shape)
{
    dae_document *document = meshes->document;
    *shape = (dae_shape){.is_empty = true};
    const dae_element *mesh = find_mesh(document, instance, shape);
    if (!mesh)
        return true;
    SCOPED(arena_free) arena scratch = {.parent = document->arena};
    binder binder = {.scratch = &scratch,
                     .table = dae_path(document, instance, "bind_material/technique_common"),
                     .hides_backs = has_back_faces(document, mesh)};
    bool is_done = document->has_indices || bind_primitive(meshes, &binder, mesh);
    DAE_FOR_EACH (element, document, mesh, NULL)
        is_done = is_done && (!element->indices || bind_primitive(meshes, &binder, element));
    // A search that was cut short may have missed slots that a shared mesh has.
    if (!is_done || !dae_spend(document, 0))
        return is_done;
    return share_mesh(meshes, mesh, &binder, shape) &&
           (shape->is_empty ||
            reader_add_bindings(document->reader, binder.materials.items,
                                (uint32_t)binder.materials.count, &shape->bindings));
}

bool dae_meshes_convert(dae_meshes *meshes, dae_element *instance, dae_shape *shape)
{
    if (instance->memo == 0) {
        if (!convert_instance(meshes, instance, shape) ||
            !ARENA_ADD(meshes->document->arena, meshes->shapes, *shape))
            return false;
        instance->memo = (uint32_t)meshes->shapes.count;
    }
    assert(instance->memo <= meshes->shapes.count);
    *shape = meshes->shapes.items[instance->memo - 1];
    return true;
}
