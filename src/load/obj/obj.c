// Chunks of an OBJ file are parsed on all threads. The statements that hold for the lines after
// them, such as parts, materials and smoothing groups, are then followed in the file's order.

#include "base/error.h"
#include "base/text.h"
#include "load/obj/mtl.h"
#include "load/obj/parse.h"
#include "load/text/chunks.h"
#include "load/text/statement.h"
#include "math/color.h"
#include "mesh/triangulate/triangulate.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// Where in the whole file a chunk starts.
typedef struct obj_offsets {
    uint64_t line;
    uint32_t attributes[OBJ_ATTRIBUTE_COUNT], elements[ELEMENT_KIND_COUNT];
} obj_offsets;

// An element with an index that was out of range when it was read. The vertex that it names may
// come later in the file.
typedef struct obj_pending {
    uint64_t line;
    uint32_t element;
} obj_pending;

typedef struct obj_elements {
    index_list indices[OBJ_ATTRIBUTE_COUNT]; // For each corner. A list that is not needed is empty.
    LIST_OF(obj_pending) pending;
    uint32_t usage; // Bits of obj_usage.
} obj_elements;

// Zero is the empty geometry.
typedef struct obj_geometry {
    obj_vertices vertices;
    LIST_OF(uint8_t) diagonals; // Empty until a face has more than three corners.
    obj_elements elements[ELEMENT_KIND_COUNT];
} obj_geometry;

// ---- Each chunk

// `first` is the number of the chunk's first vertex.
static uint32_t resolve_index(int32_t index, uint32_t first)
{
    if (index >= OBJ_NO_INDEX)
        return (uint32_t)index;
    const int32_t resolved = index - OBJ_CHUNK_START + (int32_t)first;
    return resolved >= 0 ? (uint32_t)resolved : OBJ_BAD_INDEX;
}

static bool is_out_of_range(uint32_t index, size_t count)
{
    return index != MESH_NO_INDEX && index >= count;
}

static bool needs_normal_indices(uint32_t usage)
{
    return usage & OBJ_USES_OTHER_NORMAL ||
           (usage & OBJ_USES_NO_NORMAL && usage & OBJ_USES_MATCHING_NORMAL);
}

// Stores the normal indices that were implicit until now. Returns false when out of memory.
static bool expand_normals(obj_elements *elements)
{
    const index_list *positions = &elements->indices[OBJ_POSITION];
    index_list *normals = &elements->indices[OBJ_NORMAL];
    if (normals->count == 0 && elements->usage & OBJ_USES_MATCHING_NORMAL)
        return LIST_APPEND(*normals, positions->items, positions->count);
    return LIST_PAD(*normals, positions->count, 0xff);
}

// A list that is needed for the first time is padded up to the chunk's start.
static bool reserve_elements(obj_geometry *geometry, const obj_chunk *chunk, element_kind kind,
                             uint64_t repeats)
{
    obj_elements *elements = &geometry->elements[kind];
    index_list *indices = elements->indices;
    const size_t had = indices[OBJ_POSITION].count;
    const size_t added = chunk->elements[kind].count * corner_count(kind);
    const uint32_t usage = elements->usage | chunk->usage[kind];
    if (needs_normal_indices(usage) &&
        !(expand_normals(elements) && LIST_EXTEND(indices[OBJ_NORMAL], added, repeats)))
        return false;
    if (usage & OBJ_USES_TEXCOORDS && !(LIST_PAD(indices[OBJ_TEXCOORD], had, 0xff) &&
                                        LIST_EXTEND(indices[OBJ_TEXCOORD], added, repeats)))
        return false;
    if (usage & OBJ_USES_DIAGONALS && !(LIST_PAD(geometry->diagonals, had / 3, 0) &&
                                        LIST_EXTEND(geometry->diagonals, added / 3, repeats)))
        return false;
    elements->usage = usage;
    return LIST_EXTEND(indices[OBJ_POSITION], added, repeats);
}

static bool reserve_vertices(obj_vertices *all, const obj_vertices *added, uint64_t repeats)
{
    // A float with every bit set is a NaN.
    return (added->colors.count == 0 || (LIST_PAD(all->colors, all->positions.count, 0xff) &&
                                         LIST_EXTEND(all->colors, added->colors.count, repeats))) &&
           LIST_EXTEND(all->positions, added->positions.count, repeats) &&
           LIST_EXTEND(all->texcoords, added->texcoords.count, repeats) &&
           LIST_EXTEND(all->normals, added->normals.count, repeats);
}

static bool is_pending(const obj_geometry *geometry, const obj_element *element, element_kind kind,
                       const obj_offsets *offsets)
{
    for (uint32_t corner = 0; corner < corner_count(kind); corner++)
        for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++)
            if (is_out_of_range(
                    resolve_index(element->corners[corner].indices[i], offsets->attributes[i]),
                    obj_count(&geometry->vertices, i)))
                return true;
    return false;
}

static bool note_pending(obj_geometry *geometry, const obj_chunk *chunk, const obj_offsets *offsets)
{
    bool has_any = false;
    for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++)
        has_any |=
            is_out_of_range((uint32_t)chunk->highest[i], obj_count(&geometry->vertices, i)) ||
            (uint32_t)chunk->furthest_back[i] > offsets->attributes[i];
    for (element_kind kind = 0; has_any && kind < ELEMENT_KIND_COUNT; kind++) {
        const obj_element *elements = chunk->elements[kind].items;
        for (uint32_t i = 0; i < chunk->elements[kind].count; i++) {
            const obj_pending pending = {offsets->line + elements[i].line,
                                         offsets->elements[kind] + i};
            if (is_pending(geometry, &elements[i], kind, offsets) &&
                !LIST_ADD(geometry->elements[kind].pending, pending))
                return false;
        }
    }
    return true;
}

// Makes room for the next chunk, and sets where its vertices and elements go.
static bool obj_geometry_reserve(obj_geometry *geometry, reader *reader, const obj_chunk *chunk,
                                 obj_offsets *offsets, uint64_t remaining_chunks)
{
    static const char *const attribute_names[] = {"vertices", "texture coordinates", "normals"};
    static const char *const element_names[] = {"points", "lines", "triangles"};
    for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++) {
        const size_t had = obj_count(&geometry->vertices, i);
        offsets->attributes[i] = (uint32_t)had;
        if (!reader_check_count(reader, had + obj_count(&chunk->vertices, i), attribute_names[i]))
            return false;
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const size_t had =
            geometry->elements[kind].indices[OBJ_POSITION].count / corner_count(kind);
        offsets->elements[kind] = (uint32_t)had;
        if (!reader_check_count(reader, had + chunk->elements[kind].count, element_names[kind]))
            return false;
        if (!reserve_elements(geometry, chunk, kind, remaining_chunks))
            return reader_out_of_memory(reader);
    }
    return (reserve_vertices(&geometry->vertices, &chunk->vertices, remaining_chunks) &&
            note_pending(geometry, chunk, offsets)) ||
           reader_out_of_memory(reader);
}

// Copies one list's items into another's, from item `first` on.
#define STORE_ITEMS(all, added, first)                                                             \
    (void)((added).count &&                                                                        \
           memcpy((all).items + (first), (added).items, (added).count * sizeof *(all).items))

static inline void store_elements(const obj_geometry *geometry, const obj_chunk *chunk,
                                  element_kind kind, const obj_offsets *offsets)
{
    const obj_element *elements = chunk->elements[kind].items;
    const size_t first = offsets->elements[kind], count = chunk->elements[kind].count;
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        const index_list *all = &geometry->elements[kind].indices[attribute];
        if (all->count == 0)
            continue;
        uint32_t *next = all->items + first * corner_count(kind);
        const uint32_t first_vertex = offsets->attributes[attribute];
        for (size_t i = 0; i < count; i++)
            for (uint32_t corner = 0; corner < corner_count(kind); corner++)
                *next++ =
                    resolve_index(elements[i].corners[corner].indices[attribute], first_vertex);
    }
    if (kind == TRIANGLES && geometry->diagonals.count)
        for (size_t i = 0; i < count; i++)
            geometry->diagonals.items[first + i] = elements[i].diagonals;
}

// Copies the chunk into the room that was made for it. Any thread may call this.
static void obj_geometry_store(const obj_geometry *geometry, const obj_chunk *chunk,
                               const obj_offsets *offsets)
{
    const obj_vertices *all = &geometry->vertices, *added = &chunk->vertices;
    STORE_ITEMS(all->positions, added->positions, offsets->attributes[OBJ_POSITION]);
    STORE_ITEMS(all->colors, added->colors, offsets->attributes[OBJ_POSITION]);
    STORE_ITEMS(all->texcoords, added->texcoords, offsets->attributes[OBJ_TEXCOORD]);
    STORE_ITEMS(all->normals, added->normals, offsets->attributes[OBJ_NORMAL]);
    store_elements(geometry, chunk, POINTS, offsets);
    store_elements(geometry, chunk, LINES, offsets);
    store_elements(geometry, chunk, TRIANGLES, offsets);
}

static void obj_geometry_free(obj_geometry *geometry)
{
    obj_vertices_free(&geometry->vertices);
    LIST_FREE(geometry->diagonals);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        LIST_FREE(geometry->elements[kind].pending);
        for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++)
            LIST_FREE(geometry->elements[kind].indices[attribute]);
    }
}

// ---- The file's end

static void reject_face(uint32_t *positions, const uint8_t *diagonals, size_t triangle)
{
    size_t first = triangle, last = triangle;
    while (diagonals[first] & DIAGONAL_TO_PREVIOUS)
        first--;
    while (diagonals[last] & DIAGONAL_TO_NEXT)
        last++;
    memset(&positions[3 * first], 0xff, 3 * (last + 1 - first) * sizeof *positions);
}

static void warn_of_index(reader *reader, uint64_t line, element_kind kind, obj_attribute attribute,
                          size_t count)
{
    static const char *const names[] = {"point", "segment", "face"};
    const char *path = reader->source.path;
    if (attribute == OBJ_POSITION)
        reader_warn(reader, TUMBLE_WARNING_BAD_INDEX, path, line,
                    "a vertex index is out of range (the file has %zu); the %s was skipped", count,
                    names[kind]);
    else if (attribute == OBJ_TEXCOORD)
        reader_warn(
            reader, TUMBLE_WARNING_BAD_INDEX, path, line,
            "a texture coordinate index is out of range (the file has %zu); the %s is untextured",
            count, names[kind]);
    else
        reader_warn(reader, TUMBLE_WARNING_BAD_INDEX, path, line,
                    "a normal index is out of range (the file has %zu); a normal was generated",
                    count);
}

static void check_pending(obj_geometry *geometry, reader *reader, element_kind kind,
                          obj_attribute attribute)
{
    obj_elements *elements = &geometry->elements[kind];
    const size_t count = obj_count(&geometry->vertices, attribute);
    uint32_t *indices = elements->indices[attribute].items;
    const obj_pending *pending = elements->pending.items;
    uint64_t warned_line = 0;
    for (size_t i = 0; indices && i < elements->pending.count; i++) {
        uint32_t *corners = &indices[(size_t)pending[i].element * corner_count(kind)];
        bool is_bad = false;
        for (uint32_t corner = 0; corner < corner_count(kind); corner++) {
            if (is_out_of_range(corners[corner], count)) {
                corners[corner] = MESH_NO_INDEX;
                is_bad = true;
            }
        }
        if (!is_bad || pending[i].line == warned_line)
            continue;
        warned_line = pending[i].line;
        warn_of_index(reader, warned_line, kind, attribute, count);
        if (attribute == OBJ_POSITION && kind == TRIANGLES && geometry->diagonals.count)
            reject_face(indices, geometry->diagonals.items, pending[i].element);
    }
}

// A point cloud has no indices, so its normals must be one for each vertex.
static bool are_normals_used(const obj_geometry *geometry)
{
    uint32_t usage = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        usage |= geometry->elements[kind].usage;
    return usage ? usage & (OBJ_USES_MATCHING_NORMAL | OBJ_USES_OTHER_NORMAL)
                 : obj_count(&geometry->vertices, OBJ_NORMAL) ==
                       obj_count(&geometry->vertices, OBJ_POSITION);
}

static bool finish_elements(obj_geometry *geometry, reader *reader, element_kind kind)
{
    obj_elements *elements = &geometry->elements[kind];
    const bool are_implicit =
        !(elements->usage & OBJ_USES_NO_NORMAL) && elements->pending.count == 0;
    if (obj_count(&geometry->vertices, OBJ_NORMAL) && !are_implicit && !expand_normals(elements))
        return false;
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        // Some exporters write every kind of index, whatever the file holds.
        if (attribute != OBJ_POSITION && obj_count(&geometry->vertices, attribute) == 0)
            LIST_FREE(elements->indices[attribute]);
        check_pending(geometry, reader, kind, attribute);
    }
    mesh_elements *result = &reader->mesh->elements[kind];
    result->count = (uint32_t)(elements->indices[OBJ_POSITION].count / corner_count(kind));
    result->positions = LIST_TAKE(elements->indices[OBJ_POSITION]);
    result->texcoords = LIST_TAKE(elements->indices[OBJ_TEXCOORD]);
    result->normals = LIST_TAKE(elements->indices[OBJ_NORMAL]);
    return true;
}

static bool pack_colors(const obj_vertices *vertices, mesh *mesh)
{
    const size_t count = vertices->colors.count;
    if (count == 0)
        return true;
    mesh->colors = memory_zeroed(mesh->position_count, sizeof *mesh->colors);
    float(*colors)[3] = vertices->colors.items;
    const float full_scale = color_guess_full_scale(color_highest((float *)colors, 3 * count));
    for (size_t i = 0; mesh->colors && i < count; i++)
        mesh->colors[i] = isnan(colors[i][0]) ? 0 : color_pack_scaled(colors[i], full_scale);
    return mesh->colors;
}

// Moves the geometry into the reader's mesh, and warns of indices that are out of range. Those
// become MESH_NO_INDEX, and so do the position indices of the rest of such a face.
static bool obj_finish_mesh(obj_geometry *geometry, reader *reader)
{
    mesh *mesh = reader->mesh;
    obj_vertices *vertices = &geometry->vertices;
    if (!are_normals_used(geometry))
        LIST_FREE(vertices->normals);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        if (!finish_elements(geometry, reader, kind))
            return reader_out_of_memory(reader);
    mesh->diagonals = LIST_TAKE(geometry->diagonals);
    mesh->position_count = (uint32_t)vertices->positions.count;
    mesh->texcoord_count = (uint32_t)vertices->texcoords.count;
    mesh->normal_count = (uint32_t)vertices->normals.count;
    mesh->positions = LIST_TAKE(vertices->positions);
    mesh->texcoords = LIST_TAKE(vertices->texcoords);
    mesh->normals = LIST_TAKE(vertices->normals);
    return pack_colors(vertices, mesh) || reader_out_of_memory(reader);
}

// ---- Following statements

typedef struct obj_smoothing {
    uint32_t first_triangle, group;
} obj_smoothing;

// ZBrush's colours for the vertices before `position_count`.
typedef struct obj_polypaint {
    uint32_t position_count, color_count;
} obj_polypaint;

// What holds at the current line. Set `reader`, and zero the rest.
typedef struct obj_state {
    reader *reader;
    char object[NAME_SIZE], group[NAME_SIZE], material[NAME_SIZE];
    uint64_t material_line, free_form_line;

    // The tables list only the parts and materials that some element uses.
    key_table parts; // A key is the object's name, a line feed and the part's name.
    mtl_names materials, libraries;

    // The MTL statements that the OBJ itself holds, spaced out to keep their line numbers.
    mtl_text own_library;
    uint64_t own_library_line_count;
    uint64_t geometry_at_newmtl; // Geometry ends a definition. One more than the vertices and
                                 // triangles before it.

    size_t run_capacities[ELEMENT_KIND_COUNT];
    uint32_t covered_counts[ELEMENT_KIND_COUNT]; // The elements that the runs cover so far.
    ARENA_LIST(obj_smoothing) smoothings;
    ARENA_LIST(obj_polypaint) polypaints;
    ARENA_LIST(uint32_t) polypaint_colors; // Those of all the blocks, in order.
} obj_state;

// Adds the part to the scene if it is new. Returns NO_VALUE when out of memory.
static uint32_t current_part(obj_state *state)
{
    reader *reader = state->reader;
    const char *name = *state->group ? state->group : state->object;
    char key[2 * NAME_SIZE];
    snprintf(key, sizeof key, "%s\n%s", state->object, name);
    const uint32_t count = state->parts.count,
                   part = key_table_add(reader->arena, &state->parts, text_key(0, key), count);
    return part != count || (*name ? reader_add_group(reader, name, state->object)
                                   : reader_add_default_part(reader))
               ? part
               : NO_VALUE;
}

// Covers the elements up to `counts` with the current part and material.
static bool extend_runs(obj_state *state, const uint32_t counts[ELEMENT_KIND_COUNT])
{
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        if (counts[kind] == state->covered_counts[kind])
            continue;
        const mesh_run run = {
            .first = state->covered_counts[kind],
            .material = mtl_names_add(state->reader->arena, &state->materials, state->material,
                                      state->material_line),
            .part = current_part(state),
        };
        if (run.material == NO_VALUE || run.part == NO_VALUE ||
            !mesh_continue_run(&state->reader->mesh->elements[kind], &state->run_capacities[kind],
                               run))
            return false;
        state->covered_counts[kind] = counts[kind];
    }
    return true;
}

// "off" and "0" are flat; "on", or any other word, is a group.
static bool set_smoothing(obj_state *state, span text, uint32_t first_triangle)
{
    char name[NAME_SIZE], *end;
    const unsigned long long number = strtoull(span_copy(name, text), &end, 10);
    const bool is_off = !*name || text_starts_caseless(name, "off");
    return ARENA_ADD(state->reader->arena, state->smoothings,
                     (obj_smoothing){first_triangle, end > name ? (uint32_t)number : !is_off});
}

// Eight hexadecimal digits a vertex: mask, red, green and blue.
static bool add_polypaint(obj_state *state, span text, uint32_t position_count)
{
    const size_t count = state->polypaints.count;
    if ((count == 0 || state->polypaints.items[count - 1].position_count != position_count) &&
        !ARENA_ADD(state->reader->arena, state->polypaints, (obj_polypaint){position_count, 0}))
        return false;
    for (; text.end - text.start >= 8; text.start += 8) {
        char digits[9] = {0}, *end;
        const uint32_t value = (uint32_t)strtoul(memcpy(digits, text.start, 8), &end, 16);
        if (end != digits + 8)
            break;
        if (!ARENA_ADD(state->reader->arena, state->polypaint_colors, value | COLOR_OPAQUE))
            return false;
        state->polypaints.items[state->polypaints.count - 1].color_count++;
    }
    return true;
}

static void warn_of_event(reader *reader, obj_event_kind kind, uint64_t line, const char *text)
{
    const char *path = reader->source.path;
    if (kind == OBJ_BAD_POSITION)
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, path, line,
                    "'%.60s' is not a position; the vertex was skipped", text);
    else if (kind == OBJ_BAD_COLOR)
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, path, line,
                    "'%.60s' does not end in a weight or a colour; only its position was used",
                    text);
    else if (kind == OBJ_BAD_TEXCOORD)
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, path, line,
                    "'%.60s' is not a texture coordinate; its faces are untextured", text);
    else if (kind == OBJ_BAD_NORMAL)
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, path, line,
                    "'%.60s' is not a normal; one was generated", text);
    else if (kind == OBJ_SHORT_ELEMENT)
        reader_warn(reader, TUMBLE_WARNING_BAD_GEOMETRY, path, line,
                    "'%.60s' has too few vertices; it was skipped", text);
    else
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, path, line,
                    "'%.60s' is not an OBJ statement; it was skipped", text);
}

static bool add_own_statement(obj_state *state, uint64_t line, const char *text)
{
    mtl_text *library = &state->own_library;
    const size_t gap = (size_t)(line - 1 - state->own_library_line_count), length = strlen(text);
    state->own_library_line_count = line;
    arena *arena = state->reader->arena;
    if (ARENA_EXTEND(arena, *library, gap))
        memset(library->items + library->count - gap, '\n', gap);
    ARENA_APPEND(arena, *library, text, length);
    ARENA_ADD(arena, *library, '\n');
    if (!ARENA_RESERVE(arena, *library, SOURCE_PADDING))
        return false;
    memset(library->items + library->count, 0, SOURCE_PADDING);
    return true;
}

static bool follow_unknown(obj_state *state, uint64_t line, const char *text, uint64_t geometry)
{
    if (span_is((span){text, find_word_end(text)}, "newmtl"))
        state->geometry_at_newmtl = geometry + 1;
    if (state->geometry_at_newmtl == geometry + 1)
        return add_own_statement(state, line, text);
    warn_of_event(state->reader, OBJ_UNKNOWN_STATEMENT, line, text);
    return true;
}

// Returns false when out of memory.
static bool follow_event(obj_state *state, const obj_event *event, const char *string,
                         const obj_offsets *offsets)
{
    const uint64_t line = offsets->line + event->line;
    const span text = {string, string + strlen(string)};
    uint32_t counts[ELEMENT_KIND_COUNT];
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        counts[kind] = offsets->elements[kind] + event->element_counts[kind];
    if (!extend_runs(state, counts))
        return false;
    char name[NAME_SIZE];
    switch (event->kind) {
    case OBJ_OBJECT:
        span_copy(state->object, span_without_quotes(name_without_comment(text)));
        *state->group = '\0';
        return true;
    case OBJ_GROUP:
        span_copy(state->group, span_without_quotes(name_without_comment(text)));
        // The standard's name for no group must not hide the object's.
        if (*state->object && strcmp(state->group, "default") == 0)
            *state->group = '\0';
        return true;
    case OBJ_MATERIAL:
        span_copy(state->material, text);
        state->material_line = line;
        return true;
    case OBJ_LIBRARY:
        return mtl_names_add(state->reader->arena, &state->libraries, span_copy(name, text),
                             line) != NO_VALUE;
    case OBJ_SMOOTHING:
        return set_smoothing(state, name_without_comment(text), counts[TRIANGLES]);
    case OBJ_POLYPAINT:
        return add_polypaint(state, text,
                             offsets->attributes[OBJ_POSITION] + event->position_count);
    case OBJ_FREE_FORM:
        state->free_form_line = state->free_form_line ? state->free_form_line : line;
        return true;
    case OBJ_UNKNOWN_STATEMENT:
        return follow_unknown(state, line, string,
                              (uint64_t)offsets->attributes[OBJ_POSITION] + event->position_count +
                                  counts[TRIANGLES]);
    default:
        warn_of_event(state->reader, event->kind, line, string);
        return true;
    }
}

// Acts on the chunk's events, warnings included, and covers its elements with runs.
static bool follow_chunk(obj_state *state, const obj_chunk *chunk, const obj_offsets *offsets)
{
    const obj_event *events = chunk->events.items;
    for (size_t i = 0; i < chunk->events.count; i++) {
        if (events[i].kind == OBJ_HUGE_FACE)
            return error_set(state->reader->error, TUMBLE_ERROR_LIMIT,
                             "%s:%" PRIu64 ": a face is past the limit of %d corners",
                             state->reader->source.path, offsets->line + events[i].line,
                             LOAD_MAX_FACE_CORNERS);
        if (!follow_event(state, &events[i], chunk->texts.items + events[i].text, offsets))
            return reader_out_of_memory(state->reader);
    }
    uint32_t counts[ELEMENT_KIND_COUNT];
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        counts[kind] = offsets->elements[kind] + (uint32_t)chunk->elements[kind].count;
    return extend_runs(state, counts) || reader_out_of_memory(state->reader);
}

static bool expand_smoothing(const obj_state *state, uint32_t triangle_count)
{
    if (state->smoothings.count == 0)
        return true;
    uint32_t *groups = memory_allocate(triangle_count, sizeof *groups);
    if (!groups)
        return false;
    const obj_smoothing *next = state->smoothings.items, *end = next + state->smoothings.count;
    for (uint32_t triangle = 0, group = 0; triangle < triangle_count; triangle++) {
        for (; next < end && next->first_triangle <= triangle; next++)
            group = next->group;
        groups[triangle] = group;
    }
    state->reader->smoothing_groups = groups;
    return true;
}

// A block's last colour is for the vertex just before the block, so that an unpainted object does
// not shift the colours of the next object.
static bool apply_polypaint(const obj_state *state, mesh *mesh)
{
    if (state->polypaint_colors.count == 0)
        return true;
    if (!mesh->colors)
        mesh->colors = memory_zeroed(mesh->position_count, sizeof *mesh->colors);
    if (!mesh->colors)
        return false;
    const obj_polypaint *blocks = state->polypaints.items;
    const uint32_t *colors = state->polypaint_colors.items;
    uint32_t next = 0;
    for (const obj_polypaint *block = blocks; block < blocks + state->polypaints.count; block++) {
        if (block->position_count > next + block->color_count)
            next = block->position_count - block->color_count;
        for (uint32_t i = 0; i < block->color_count && next < mesh->position_count; i++)
            mesh->colors[next++] = colors[i];
        colors += block->color_count;
    }
    return true;
}

// Gives the scene its polypaint, and the reader its smoothing groups.
static bool finish_state(obj_state *state)
{
    reader *reader = state->reader;
    mesh *mesh = reader->mesh;
    if (state->free_form_line && state->parts.count == 0)
        reader_warn(reader, TUMBLE_WARNING_UNSUPPORTED, reader->source.path, state->free_form_line,
                    "curves and surfaces are not drawn; their control points are shown");
    return (expand_smoothing(state, mesh->elements[TRIANGLES].count) &&
            apply_polypaint(state, mesh)) ||
           reader_out_of_memory(reader);
}

// ---- The file

typedef struct obj_slot {
    obj_chunk chunk;
    obj_offsets offsets;
} obj_slot;

typedef struct obj_file {
    reader *reader;
    obj_slot *slots;
    uint64_t next_line;
    obj_geometry geometry;
    obj_state state;
} obj_file;

static bool parse(void *context, uint32_t slot, char *text, char *end)
{
    const obj_file *file = context;
    return obj_parse_chunk(&file->slots[slot].chunk, text, end);
}

static bool settle(void *context, uint32_t slot, uint64_t remaining)
{
    obj_file *file = context;
    const obj_chunk *chunk = &file->slots[slot].chunk;
    obj_offsets *offsets = &file->slots[slot].offsets;
    offsets->line = file->next_line;
    file->next_line += chunk->line_count;
    return obj_geometry_reserve(&file->geometry, file->reader, chunk, offsets, remaining) &&
           follow_chunk(&file->state, chunk, offsets);
}

static void store(void *context, uint32_t slot)
{
    const obj_file *file = context;
    obj_geometry_store(&file->geometry, &file->slots[slot].chunk, &file->slots[slot].offsets);
}

static bool read_text(obj_file *file, uint64_t start)
{
    const uint32_t slot_count = chunks_slot_count(file->reader);
    file->slots = arena_zeroed(file->reader->arena, slot_count, sizeof *file->slots);
    if (!file->slots)
        return false;
    const bool is_read =
        chunks_read(file->reader, start, &(chunk_steps){parse, settle, store}, file);
    for (uint32_t i = 0; i < slot_count; i++)
        obj_chunk_free(&file->slots[i].chunk);
    return is_read;
}

// Compilers also name their output .obj.
static bool check_is_text(reader *reader, uint64_t start)
{
    char head[16];
    const size_t count = MIN(reader->source.size - start, sizeof head);
    if (!source_read(&reader->source, start, head, count))
        return source_fail(&reader->source, reader->error);
    return !memchr(head, 0, count) ||
           reader_fail(reader, TUMBLE_ERROR_FORMAT,
                       "is not an OBJ model: it is binary, or UTF-16 without a byte order mark");
}

static bool is_position_index(const void *context, uint32_t index)
{
    (void)context;
    return index != MESH_NO_INDEX;
}

static bool finish_faces(const obj_file *file)
{
    reader *reader = file->reader;
    mesh *mesh = reader->mesh;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        if (file->geometry.elements[kind].pending.count)
            filter_elements(mesh, kind, reader->smoothing_groups, is_position_index, NULL);
    return triangulate_concave(mesh, reader->pool) || reader_out_of_memory(reader);
}

bool obj_read(reader *reader)
{
    obj_file file = {.reader = reader, .next_line = 1, .state.reader = reader};
    uint64_t start;
    const bool is_read =
        source_begin_text(&reader->source, &start, reader->error) && check_is_text(reader, start) &&
        read_text(&file, start) && obj_finish_mesh(&file.geometry, reader) &&
        finish_state(&file.state) && finish_faces(&file) &&
        mtl_load(reader, &file.state.own_library, &file.state.libraries, &file.state.materials) &&
        reader_add_only_mesh(reader);
    obj_geometry_free(&file.geometry);
    return is_read;
}
