#include "load/fbx/polygons.h"

#include "mesh/disjoint_sets.h"

enum { MAX_UV_SETS = 16, MAX_SHARING_TRIES = 8 };

// Layers.

// A layer says what it has one entry for. Where it does not, the number of its entries tells.
static corner_mapping read_mapping(const fbx_polygons *polygons, const fbx_record *layer,
                                   size_t entry_count)
{
    const fbx_string name = fbx_child_string(layer, "MappingInformationType");
    if (fbx_is(name, "ByPolygonVertex"))
        return PER_CORNER;
    if (fbx_is(name, "ByVertice") || fbx_is(name, "ByVertex") || fbx_is(name, "ByControlPoint"))
        return PER_POSITION;
    if (fbx_is(name, "ByPolygon"))
        return PER_POLYGON;
    if (fbx_is(name, "AllSame"))
        return PER_BATCH;
    return entry_count == polygons->corner_count     ? PER_CORNER
           : entry_count == polygons->position_count ? PER_POSITION
           : entry_count == polygons->sizes.count    ? PER_POLYGON
                                                     : PER_BATCH;
}

// The names of a layer's two arrays, and the numbers in one of its values.
typedef struct layer_format {
    const char *values, *indices;
    size_t width;
} layer_format;

static const layer_format layer_formats[CORNER_PROPERTY_COUNT] = {
    [CORNER_NORMAL] = {"Normals", "NormalsIndex", 3},
    [CORNER_TEXCOORD] = {"UV", "UVIndex", 2},
    [CORNER_SECOND_TEXCOORD] = {"UV", "UVIndex", 2},
    [CORNER_COLOR] = {"Colors", "ColorIndex", 4},
};

// The normals that each position has so far, as linked lists. A link is one more than an index.
typedef struct normal_lists {
    uint32_t *latest;  // For each position, and one more for the corners with a bad position.
    uint32_t *earlier; // For each normal, by its link.
} normal_lists;

// Each `size` of a normal in bytes gets a loop of its own. Returns the number of normals kept.
__attribute__((always_inline)) static inline size_t keep_distinct(const fbx_polygons *polygons,
                                                                  normal_lists lists, char *normals,
                                                                  size_t size, int32_t *indices)
{
    uint32_t count = 0;
    for (size_t i = 0; i < polygons->corner_count; i++) {
        uint32_t *latest =
            &lists.latest[MIN((uint32_t)polygons->corners[i], polygons->position_count)];
        uint32_t found = *latest;
        for (int tries = 1;
             found && memcmp(normals + (found - 1) * size, normals + i * size, size) != 0; tries++)
            found = tries < MAX_SHARING_TRIES ? lists.earlier[found] : 0;
        if (!found) {
            memmove(normals + count * size, normals + i * size, size);
            found = ++count;
            lists.earlier[found] = *latest;
            *latest = found;
        }
        indices[i] = (int32_t)found - 1;
    }
    return count;
}

// Most exporters repeat a vertex's normal at each of its corners. This keeps one copy of each, so
// that the corners can share a vertex, and writes each corner's index. Returns false when out of
// memory.
static bool share_normals(const fbx_polygons *polygons, number_array *normals, int32_t *indices)
{
    const normal_lists lists = {memory_zeroed(polygons->position_count + 1, sizeof(uint32_t)),
                                memory_allocate(polygons->corner_count + 1, sizeof(uint32_t))};
    const bool has_memory = lists.latest && lists.earlier;
    if (has_memory && normals->type == NUMBER_FLOAT64)
        normals->count =
            3 * keep_distinct(polygons, lists, normals->items, 3 * sizeof(double), indices);
    else if (has_memory)
        normals->count =
            3 * keep_distinct(polygons, lists, normals->items, 3 * sizeof(float), indices);
    free(lists.latest);
    free(lists.earlier);
    return has_memory;
}

// A layer, as the builder takes it. Zero is one that has not been read.
typedef struct layer {
    corner_input input;
    int32_t *made_indices;
    bool is_read;
} layer;

static bool read_layer(const fbx_polygons *polygons, mesh_builder *builder,
                       corner_property property, const fbx_record *record, layer *layer)
{
    if (layer->is_read)
        return true;
    layer->is_read = true;
    const layer_format *format = &layer_formats[property];
    number_array values = fbx_child_array(record, format->values);
    const number_array indices = fbx_child_array(record, format->indices);
    const bool is_indexed = indices.count > 0 &&
                            !fbx_is(fbx_child_string(record, "ReferenceInformationType"), "Direct");
    const size_t entry_count = is_indexed ? indices.count : values.count / format->width;
    layer->input.mapping = read_mapping(polygons, record, entry_count);
    if (is_indexed) {
        layer->input.indices = indices.items;
        layer->input.index_count = indices.count;
    } else if (property == CORNER_NORMAL && layer->input.mapping == PER_CORNER &&
               entry_count >= polygons->corner_count && number_is_real(values.type)) {
        layer->input.indices = layer->made_indices =
            memory_allocate(polygons->corner_count, sizeof(int32_t));
        layer->input.index_count = polygons->corner_count;
        if (!layer->made_indices || !share_normals(polygons, &values, layer->made_indices))
            return reader_out_of_memory(builder->reader);
    }
    return mesh_builder_add_values(builder, property, &values, format->width, &layer->input.values);
}

// Colour sets that were never painted are black, and a texture hides any others.
static bool are_colors_shown(const fbx_polygons *polygons, const fbx_surface *surfaces,
                             const fbx_record *layer)
{
    bool is_bare = false;
    for (size_t i = 0; i < polygons->slots.count; i++)
        is_bare |= !surfaces[i].has_color_map;
    const number_array colors = fbx_child_array(layer, "Colors");
    for (size_t i = 0; is_bare && i < colors.count; i++)
        if (i % 4 < 3 && number_array_at(&colors, i) > 0)
            return true;
    return false;
}

// Smoothing, for a mesh without normals. Each function returns false when out of memory.

typedef struct smoothing {
    const fbx_polygons *polygons;
    number_array given;        // For each polygon a mask of groups, or for each edge a flag.
    bool *is_soft;             // For each corner's edge to the next; or NULL with masks.
    uint32_t *corner_polygons; // For each corner.
    _Atomic uint32_t *sets;    // Of polygons.
    fbx_map edges;             // The first corner that starts each.
} smoothing;

static bool join_across_edge(smoothing *smoothing, uint32_t corner, uint32_t next)
{
    const uint64_t a = (uint32_t)smoothing->polygons->corners[corner],
                   b = (uint32_t)smoothing->polygons->corners[next];
    const uint32_t twin =
        fbx_map_add(&smoothing->edges, MIN(a, b) << 32 | MAX(a, b), (fbx_string){0}, corner);
    if (twin == FBX_ABSENT)
        return false;
    const uint32_t own = smoothing->corner_polygons[corner],
                   other = smoothing->corner_polygons[twin];
    const int32_t *masks = smoothing->given.items;
    if (smoothing->is_soft ? smoothing->is_soft[corner] || smoothing->is_soft[twin]
                           : own < smoothing->given.count && masks[own] & masks[other])
        sets_join(smoothing->sets, own, other);
    return true;
}

static bool join_polygons(smoothing *smoothing)
{
    const fbx_polygons *polygons = smoothing->polygons;
    const number_array edges = fbx_child_array(polygons->record, "Edges");
    for (size_t i = 0; smoothing->is_soft && i < MIN(edges.count, smoothing->given.count); i++) {
        const uint32_t corner = (uint32_t)((const int32_t *)edges.items)[i];
        if (corner < polygons->corner_count)
            smoothing->is_soft[corner] = ((const int32_t *)smoothing->given.items)[i];
    }
    for (uint32_t polygon = 0, first = 0; polygon < polygons->sizes.count; polygon++) {
        const uint32_t size = (uint32_t)polygons->sizes.items[polygon];
        for (uint32_t i = 0; i < size; i++) {
            smoothing->corner_polygons[first + i] = polygon;
            if (!join_across_edge(smoothing, first + i, first + (i + 1) % size))
                return false;
        }
        first += size;
    }
    return true;
}

// Two polygons are smooth across their edge if the edge is soft, or if their masks share a bit.
// Each patch that this joins becomes a group. `*groups` stays NULL if the file says nothing of
// smoothing.
static bool find_smoothing_groups(const fbx_polygons *polygons, uint32_t **groups)
{
    const fbx_record *layer = fbx_child(polygons->record, "LayerElementSmoothing");
    smoothing smoothing = {.polygons = polygons, .given = fbx_child_array(layer, "Smoothing")};
    if (smoothing.given.count == 0)
        return true;
    const uint32_t count = (uint32_t)polygons->sizes.count;
    const bool is_by_edge = fbx_is(fbx_child_string(layer, "MappingInformationType"), "ByEdge");
    bool has_memory = true;
    smoothing.is_soft =
        memory_zeroed_if(is_by_edge, polygons->corner_count, sizeof(bool), &has_memory);
    smoothing.corner_polygons = memory_allocate(polygons->corner_count, sizeof(uint32_t));
    smoothing.sets = sets_create(count);
    *groups = memory_allocate(count, sizeof **groups);
    has_memory = has_memory && smoothing.corner_polygons && smoothing.sets && *groups &&
                 join_polygons(&smoothing);
    for (uint32_t i = 0; has_memory && i < count; i++)
        (*groups)[i] = sets_find(smoothing.sets, i) + 1;
    free(smoothing.is_soft);
    free(smoothing.corner_polygons);
    free((void *)smoothing.sets);
    free(smoothing.edges.entries);
    return has_memory;
}

// Building.

typedef struct mesh_layers {
    const fbx_polygons *polygons;
    mesh_builder *builder;
    layer normals, colors;
    const fbx_record *uv_records[MAX_UV_SETS];
    fbx_string uv_names[MAX_UV_SETS];
    uint32_t uv_count;
    layer uvs[2][MAX_UV_SETS]; // Each set as the first coordinates, and as the second.
    uint8_t (*slot_uvs)[2];    // For each slot, the sets that it uses. MAX_UV_SETS is none.
    uint32_t *smoothing_groups;
} mesh_layers;

// The first set stands in for a name that the mesh lacks.
static uint8_t find_uv_set(const mesh_layers *layers, fbx_string name)
{
    for (uint8_t i = 0; i < layers->uv_count; i++)
        if (fbx_equal(layers->uv_names[i], name))
            return i;
    return layers->uv_count ? 0 : MAX_UV_SETS;
}

static bool read_uvs(mesh_layers *layers, const fbx_surface *surfaces)
{
    const fbx_polygons *polygons = layers->polygons;
    FBX_FOR_EACH (record, polygons->record) {
        if (fbx_is(record->name, "LayerElementUV") && layers->uv_count < MAX_UV_SETS) {
            layers->uv_names[layers->uv_count] = fbx_child_string(record, "Name");
            layers->uv_records[layers->uv_count++] = record;
        }
    }
    for (size_t slot = 0; slot < polygons->slots.count; slot++) {
        for (uint32_t i = 0; i < 2; i++) {
            const uint8_t set = layers->slot_uvs[slot][i] =
                i == 0 || surfaces[slot].uv_set_count > 1
                    ? find_uv_set(layers, surfaces[slot].uv_sets[i])
                    : MAX_UV_SETS;
            if (set < MAX_UV_SETS && !read_layer(polygons, layers->builder, CORNER_TEXCOORD + i,
                                                 layers->uv_records[set], &layers->uvs[i][set]))
                return false;
        }
    }
    return true;
}

// The same input for a batch that starts later in the mesh.
static corner_input skip_ahead(corner_input input, size_t polygon, size_t corner)
{
    size_t skipped = input.mapping == PER_CORNER    ? corner
                     : input.mapping == PER_POLYGON ? polygon
                                                    : 0;
    skipped = MIN(skipped, input.indices ? input.index_count : input.values.count);
    if (input.indices) {
        input.indices += skipped;
        input.index_count -= skipped;
    } else {
        input.values.first += (uint32_t)skipped;
        input.values.count -= (uint32_t)skipped;
    }
    return input;
}

// Each run of polygons that use the same sets of texture coordinates is a batch.
static bool add_batches(const mesh_layers *layers, corner_input positions)
{
    const fbx_polygons *polygons = layers->polygons;
    for (size_t polygon = 0, corner = 0; polygon < polygons->sizes.count;) {
        const uint8_t *sets = layers->slot_uvs[polygons->polygon_slots[polygon]];
        polygon_batch batch = {
            .sizes = polygons->sizes.items + polygon,
            .inputs = {[CORNER_POSITION] = positions,
                       [CORNER_NORMAL] = layers->normals.input,
                       [CORNER_COLOR] = layers->colors.input},
            .materials = polygons->polygon_slots + polygon,
            .smoothing_groups =
                layers->smoothing_groups ? layers->smoothing_groups + polygon : NULL,
        };
        for (int i = 0; i < 2 && sets[i] < MAX_UV_SETS; i++)
            batch.inputs[CORNER_TEXCOORD + i] = layers->uvs[i][sets[i]].input;
        for (corner_property property = 0; property < CORNER_PROPERTY_COUNT; property++)
            batch.inputs[property] = skip_ahead(batch.inputs[property], polygon, corner);
        for (; polygon < polygons->sizes.count &&
               memcmp(sets, layers->slot_uvs[polygons->polygon_slots[polygon]], 2) == 0;
             batch.count++)
            corner += (size_t)polygons->sizes.items[polygon++];
        if (!mesh_builder_add_polygons(layers->builder, &batch))
            return false;
    }
    return true;
}

static bool build(mesh_layers *layers, const fbx_surface *surfaces)
{
    const fbx_polygons *polygons = layers->polygons;
    mesh_builder *builder = layers->builder;
    const number_array vertices = fbx_child_array(polygons->record, "Vertices");
    const fbx_record *normals = fbx_child(polygons->record, "LayerElementNormal"),
                     *colors = fbx_child(polygons->record, "LayerElementColor");
    corner_input positions = {.indices = polygons->corners, .index_count = polygons->corner_count};
    if (!mesh_builder_add_values(builder, CORNER_POSITION, &vertices, 3, &positions.values) ||
        !read_layer(polygons, builder, CORNER_NORMAL, normals, &layers->normals) ||
        (are_colors_shown(polygons, surfaces, colors) &&
         !read_layer(polygons, builder, CORNER_COLOR, colors, &layers->colors)) ||
        !read_uvs(layers, surfaces))
        return false;
    if (layers->normals.input.values.count == 0 &&
        !find_smoothing_groups(polygons, &layers->smoothing_groups))
        return reader_out_of_memory(builder->reader);
    return add_batches(layers, positions);
}

bool fbx_polygons_build(const fbx_polygons *polygons, const fbx_surface *surfaces,
                        mesh_builder *builder)
{
    mesh_layers layers = {polygons, builder,
                          .slot_uvs =
                              memory_allocate(polygons->slots.count, sizeof *layers.slot_uvs)};
    const bool is_built =
        layers.slot_uvs ? build(&layers, surfaces) : reader_out_of_memory(builder->reader);
    free(layers.slot_uvs);
    free(layers.normals.made_indices);
    free(layers.smoothing_groups);
    return is_built;
}

// Opening. Each function returns false when out of memory.

// The last corner of each polygon is stored with its bits inverted.
static bool find_sizes(fbx_polygons *polygons)
{
    if (!LIST_RESERVE(polygons->sizes, polygons->corner_count / 3))
        return false;
    for (size_t i = 0, first = 0; i < polygons->corner_count; i++) {
        if (polygons->corners[i] < 0)
            polygons->corners[i] = ~polygons->corners[i];
        else if (i + 1 < polygons->corner_count)
            continue;
        if (!LIST_ADD(polygons->sizes, (int32_t)(i + 1 - first)))
            return false;
        first = i + 1;
    }
    return true;
}

// A layer of places has one for each polygon, or one for all.
static number_array read_places(const fbx_polygons *polygons, const char *layer_name,
                                const char *array_name)
{
    const fbx_record *layer = fbx_child(polygons->record, layer_name);
    number_array places = fbx_child_array(layer, array_name);
    if (read_mapping(polygons, layer, places.count) == PER_BATCH)
        places.count = MIN(places.count, 1);
    return places;
}

static int32_t place_of(const number_array *places, size_t polygon, int32_t otherwise)
{
    return places->count ? ((const int32_t *)places->items)[MIN(polygon, places->count - 1)]
                         : otherwise;
}

static bool find_slots(fbx_polygons *polygons)
{
    static const char *const texture_layers[POLYGON_MAP_COUNT] = {
        "LayerElementTexture", "LayerElementTransparentTextures", "LayerElementBumpTextures",
        "LayerElementEmissive_Textures"};
    const number_array materials = read_places(polygons, "LayerElementMaterial", "Materials");
    number_array textures[POLYGON_MAP_COUNT];
    for (int map = 0; map < POLYGON_MAP_COUNT; map++)
        textures[map] = read_places(polygons, texture_layers[map], "TextureId");
    uint32_t *slots = polygons->polygon_slots =
        memory_allocate(polygons->sizes.count, sizeof *slots);
    fbx_map known = {0};
    bool has_memory = slots;
    uint64_t last_key = 0;
    for (size_t i = 0; has_memory && i < polygons->sizes.count; i++) {
        fbx_slot slot = {place_of(&materials, i, 0), {place_of(&textures[POLYGON_COLOR], i, -1)}};
        const uint64_t key =
            (uint64_t)(uint32_t)slot.material << 32 | (uint32_t)slot.textures[POLYGON_COLOR];
        const uint32_t count = (uint32_t)polygons->slots.count;
        slots[i] = i > 0 && key == last_key ? slots[i - 1]
                                            : fbx_map_add(&known, key, (fbx_string){0}, count);
        for (int map = 0; slots[i] == count && map < POLYGON_MAP_COUNT; map++)
            slot.textures[map] = place_of(&textures[map], i, -1);
        has_memory = slots[i] < count || (slots[i] == count && LIST_ADD(polygons->slots, slot));
        last_key = key;
    }
    free(known.entries);
    return has_memory;
}

bool fbx_polygons_open(fbx_polygons *polygons, reader *reader, const fbx_record *record)
{
    const number_array corners = fbx_child_array(record, "PolygonVertexIndex");
    *polygons = (fbx_polygons){
        .record = record,
        .position_count = fbx_child_array(record, "Vertices").count / 3,
        .corners = corners.items,
        .corner_count = corners.count,
    };
    return reader_check_count(reader, corners.count / 3, "triangles") &&
           ((find_sizes(polygons) && find_slots(polygons)) || reader_out_of_memory(reader));
}

void fbx_polygons_close(fbx_polygons *polygons)
{
    LIST_FREE(polygons->sizes);
    LIST_FREE(polygons->slots);
    free(polygons->polygon_slots);
}
