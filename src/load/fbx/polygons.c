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
// that the corners can share a vertex, and returns each corner's index, or NULL.
static int32_t *share_normals(const fbx_polygons *polygons, number_array *normals)
{
    SCOPED_FREE uint32_t *latest = memory_zeroed(polygons->position_count + 1, sizeof *latest);
    SCOPED_FREE uint32_t *earlier = memory_allocate(polygons->corner_count + 1, sizeof *earlier);
    int32_t *indices = arena_allocate(polygons->scratch, polygons->corner_count, sizeof *indices);
    if (!latest || !earlier || !indices)
        return NULL;
    const normal_lists lists = {latest, earlier};
    normals->count =
        3 * (normals->type == NUMBER_FLOAT64
                 ? keep_distinct(polygons, lists, normals->items, sizeof(double[3]), indices)
                 : keep_distinct(polygons, lists, normals->items, sizeof(float[3]), indices));
    return indices;
}

// A layer, as the builder takes it. Zero is one that has not been read.
typedef struct layer {
    corner_input input;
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
        layer->input.indices = share_normals(polygons, &values);
        layer->input.index_count = polygons->corner_count;
        if (!layer->input.indices)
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

// Smoothing, for a mesh without normals.

typedef struct smoothing {
    const fbx_polygons *polygons;
    number_array given;        // For each polygon a mask of groups, or for each edge a flag.
    bool *is_soft;             // For each corner's edge to the next; or NULL with masks.
    uint32_t *corner_polygons; // For each corner.
    _Atomic uint32_t *sets;    // Of polygons.
    arena *arena;
    key_table edges; // The first corner that starts each.
} smoothing;

static void join_across_edge(smoothing *smoothing, uint32_t corner, uint32_t next)
{
    const uint64_t a = (uint32_t)smoothing->polygons->corners[corner],
                   b = (uint32_t)smoothing->polygons->corners[next];
    const uint32_t twin = key_table_add(smoothing->arena, &smoothing->edges,
                                        number_key(MIN(a, b) << 32 | MAX(a, b)), corner);
    if (twin == NO_VALUE)
        return;
    const uint32_t own = smoothing->corner_polygons[corner],
                   other = smoothing->corner_polygons[twin];
    const int32_t *masks = smoothing->given.items;
    if (smoothing->is_soft ? smoothing->is_soft[corner] || smoothing->is_soft[twin]
                           : own < smoothing->given.count && masks[own] & masks[other])
        sets_join(smoothing->sets, own, other);
}

static void join_polygons(smoothing *smoothing)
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
            join_across_edge(smoothing, first + i, first + (i + 1) % size);
        }
        first += size;
    }
}

// Two polygons are smooth across their edge if the edge is soft, or if their masks share a bit.
// Each patch that this joins becomes a group. Returns NULL if the file says nothing of smoothing.
static uint32_t *find_smoothing_groups(const fbx_polygons *polygons)
{
    const fbx_record *layer = fbx_child(polygons->record, "LayerElementSmoothing");
    SCOPED(arena_free) arena arena = {.parent = polygons->scratch};
    smoothing smoothing = {polygons, fbx_child_array(layer, "Smoothing"), .arena = &arena};
    if (smoothing.given.count == 0)
        return NULL;
    const uint32_t count = (uint32_t)polygons->sizes.count;
    if (fbx_is(fbx_child_string(layer, "MappingInformationType"), "ByEdge"))
        smoothing.is_soft = arena_zeroed(&arena, polygons->corner_count, sizeof(bool));
    smoothing.corner_polygons = arena_allocate(&arena, polygons->corner_count, sizeof(uint32_t));
    smoothing.sets = arena_keep(&arena, (void *)sets_create(count));
    uint32_t *groups = arena_allocate(polygons->scratch, count, sizeof *groups);
    if (!groups)
        return NULL;
    join_polygons(&smoothing);
    for (uint32_t i = 0; i < count; i++)
        groups[i] = sets_find(smoothing.sets, i) + 1;
    return groups;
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

bool fbx_polygons_build(const fbx_polygons *polygons, const fbx_surface *surfaces,
                        mesh_builder *builder)
{
    mesh_layers layers = {polygons, .builder = builder};
    layers.slot_uvs =
        arena_allocate(polygons->scratch, polygons->slots.count, sizeof *layers.slot_uvs);
    const number_array vertices = fbx_child_array(polygons->record, "Vertices");
    const fbx_record *normals = fbx_child(polygons->record, "LayerElementNormal"),
                     *colors = fbx_child(polygons->record, "LayerElementColor");
    corner_input positions = {.indices = polygons->corners, .index_count = polygons->corner_count};
    if (!layers.slot_uvs ||
        !mesh_builder_add_values(builder, CORNER_POSITION, &vertices, 3, &positions.values) ||
        !read_layer(polygons, builder, CORNER_NORMAL, normals, &layers.normals) ||
        (are_colors_shown(polygons, surfaces, colors) &&
         !read_layer(polygons, builder, CORNER_COLOR, colors, &layers.colors)) ||
        !read_uvs(&layers, surfaces))
        return false;
    if (layers.normals.input.values.count == 0)
        layers.smoothing_groups = find_smoothing_groups(polygons);
    return add_batches(&layers, positions);
}

// Opening.

// The last corner of each polygon is stored with its bits inverted.
static void find_sizes(fbx_polygons *polygons)
{
    if (!ARENA_RESERVE(polygons->scratch, polygons->sizes, polygons->corner_count / 3))
        return;
    for (size_t i = 0, first = 0; i < polygons->corner_count; i++) {
        if (polygons->corners[i] < 0)
            polygons->corners[i] = ~polygons->corners[i];
        else if (i + 1 < polygons->corner_count)
            continue;
        ARENA_ADD(polygons->scratch, polygons->sizes, (int32_t)(i + 1 - first));
        first = i + 1;
    }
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

static void find_slots(fbx_polygons *polygons, arena *lasting)
{
    static const char *const texture_layers[POLYGON_MAP_COUNT] = {
        "LayerElementTexture", "LayerElementTransparentTextures", "LayerElementBumpTextures",
        "LayerElementEmissive_Textures"};
    const number_array materials = read_places(polygons, "LayerElementMaterial", "Materials");
    number_array textures[POLYGON_MAP_COUNT];
    for (int map = 0; map < POLYGON_MAP_COUNT; map++)
        textures[map] = read_places(polygons, texture_layers[map], "TextureId");
    uint32_t *slots = polygons->polygon_slots =
        arena_allocate(polygons->scratch, polygons->sizes.count, sizeof *slots);
    key_table known = {0};
    uint64_t last_key = 0;
    for (size_t i = 0; slots && i < polygons->sizes.count; i++) {
        fbx_slot slot = {place_of(&materials, i, 0), {place_of(&textures[POLYGON_COLOR], i, -1)}};
        const uint64_t key =
            (uint64_t)(uint32_t)slot.material << 32 | (uint32_t)slot.textures[POLYGON_COLOR];
        const uint32_t count = (uint32_t)polygons->slots.count;
        slots[i] = i > 0 && key == last_key
                       ? slots[i - 1]
                       : key_table_add(polygons->scratch, &known, number_key(key), count);
        for (int map = 0; slots[i] == count && map < POLYGON_MAP_COUNT; map++)
            slot.textures[map] = place_of(&textures[map], i, -1);
        if (slots[i] == count)
            ARENA_ADD(lasting, polygons->slots, slot);
        last_key = key;
    }
}

bool fbx_polygons_open(fbx_polygons *polygons, reader *reader, arena *scratch,
                       const fbx_record *record)
{
    const number_array corners = fbx_child_array(record, "PolygonVertexIndex");
    *polygons = (fbx_polygons){
        .record = record,
        .scratch = scratch,
        .position_count = fbx_child_array(record, "Vertices").count / 3,
        .corners = corners.items,
        .corner_count = corners.count,
    };
    if (!reader_check_count(reader, corners.count / 3, "triangles"))
        return false;
    find_sizes(polygons);
    find_slots(polygons, reader->arena);
    return !reader->arena->has_failed;
}
