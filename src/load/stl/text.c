// Text STL: joins the statements of each chunk into facets and parts.
#include "load/stl/stl.h"

#include "load/stl/chunk.h"
#include "load/text/chunks.h"
#include "mesh/weld.h"
#include "os/memory.h"

#include <string.h>

typedef struct stl_text {
    reader *reader;
    stl_chunk *chunks;
    array positions, corners, runs;
    uint64_t line;      // At the start of the chunk being settled.
    size_t facet_start; // Among the corners.
    bool is_facet_bad, is_solid_open;
} stl_text;

// NOLINTNEXTLINE(readability-non-const-parameter): the type is chunk_steps'.
static bool parse_chunk(void *context, uint32_t slot, char *start, char *end)
{
    return stl_chunk_parse(&((stl_text *)context)->chunks[slot], start, end);
}

static bool add_corner(stl_text *stl, uint32_t position, uint64_t repeats)
{
    // A few writers put polygons in a loop. A fourth corner adds a triangle to the fan.
    const size_t count = stl->corners.count, added = count - stl->facet_start < 3 ? 1 : 3;
    if (!array_extend(&stl->corners, added, sizeof position, repeats))
        return reader_out_of_memory(stl->reader);
    uint32_t *corners = stl->corners.items;
    if (added == 3) {
        corners[count] = corners[stl->facet_start];
        corners[count + 1] = corners[count - 1];
    }
    corners[count + added - 1] = position;
    return true;
}

static bool add_positions(stl_text *stl, const array *added, uint64_t repeats)
{
    const size_t first = stl->positions.count, size = sizeof(double[3]);
    if (!reader_check_count(stl->reader, (first + added->count) / 3, "triangles"))
        return false;
    if (!array_extend(&stl->positions, added->count, size, repeats))
        return reader_out_of_memory(stl->reader);
    if (added->count)
        memcpy((char *)stl->positions.items + first * size, added->items, added->count * size);
    return true;
}

static void close_facet(stl_text *stl, uint64_t line)
{
    const bool is_short = (stl->corners.count - stl->facet_start) % 3 != 0;
    if (is_short && !stl->is_facet_bad)
        reader_warn(stl->reader, TUMBLE_WARNING_BAD_GEOMETRY, stl->reader->source.path, line,
                    "a facet has fewer than three vertices; skipped it");
    if (is_short || stl->is_facet_bad)
        stl->corners.count = stl->facet_start;
    stl->facet_start = stl->corners.count;
    stl->is_facet_bad = false;
}

static bool add_triangles(stl_text *stl, const uint32_t *corners, uint32_t count,
                          uint32_t first_position, uint64_t repeats)
{
    if (!array_extend(&stl->corners, count, sizeof *corners, repeats))
        return reader_out_of_memory(stl->reader);
    uint32_t *added = (uint32_t *)stl->corners.items + stl->corners.count - count;
    for (uint32_t i = 0; i < count; i++)
        added[i] = first_position + corners[i];
    stl->facet_start = stl->corners.count;
    return true;
}

static bool start_part(stl_text *stl, const char *name)
{
    const uint32_t part = (uint32_t)stl->runs.count;
    mesh_run *run = array_push(&stl->runs, sizeof *run);
    if (!run)
        return reader_out_of_memory(stl->reader);
    *run = (mesh_run){.first = (uint32_t)(stl->corners.count / 3), .part = part};
    return *name ? reader_add_part(stl->reader, name, strlen(name))
                 : reader_add_default_part(stl->reader);
}

static bool settle_chunk(void *context, uint32_t slot, uint64_t remaining)
{
    stl_text *stl = context;
    const stl_chunk *chunk = &stl->chunks[slot];
    const stl_statement *statements = chunk->statements.items;
    const uint32_t first_position = (uint32_t)stl->positions.count;
    const uint32_t *corners = chunk->corners.items;
    if (!add_positions(stl, &chunk->positions, remaining))
        return false;
    size_t name_count = 0, corners_used = 0;
    for (size_t i = 0; i < chunk->statements.count; i++) {
        const stl_statement_kind kind = statements[i].kind;
        const uint64_t line = stl->line + statements[i].line;
        const uint32_t count = statements[i].corner_count;
        const uint64_t repeats = count ? (remaining + 1) * chunk->corners.count / count : 0;
        if (count && stl->runs.count == 0 && !start_part(stl, ""))
            return false;
        if (kind == STL_TRIANGLES) {
            close_facet(stl, line);
            stl->is_solid_open = true;
            if (!add_triangles(stl, corners + corners_used, count, first_position, repeats))
                return false;
        } else if (kind == STL_VERTEX) {
            if (!add_corner(stl, first_position + corners[corners_used], repeats))
                return false;
        } else if (kind == STL_BAD_VERTEX) {
            stl->is_facet_bad = true;
            reader_warn(stl->reader, TUMBLE_WARNING_SYNTAX, stl->reader->source.path, line,
                        "a vertex needs three numbers; skipped its facet");
        } else if (kind == STL_UNKNOWN) {
            reader_warn(stl->reader, TUMBLE_WARNING_SYNTAX, stl->reader->source.path, line,
                        "not a statement of STL; skipped the line");
        } else {
            close_facet(stl, line);
            stl->is_solid_open = kind != STL_END_SOLID;
            if (kind == STL_SOLID && !start_part(stl, chunk->names.items[name_count++]))
                return false;
        }
        corners_used += count;
    }
    stl->line += chunk->line_count;
    return reader_check_count(stl->reader, stl->corners.count / 3, "triangles");
}

static bool weld_positions(stl_text *stl, mesh *mesh)
{
    double(*positions)[3] = stl->positions.items;
    const uint32_t count = (uint32_t)stl->positions.count;
    uint32_t *numbers = weld_doubles(positions[0], 3, count, stl->reader->pool);
    if (!numbers)
        return false;
    stl->positions.count = mesh->position_count = weld_renumber(numbers, count);
    // No position moves up, so none is overwritten before it is read.
    for (uint32_t i = 0; i < count; i++)
        memmove(positions[numbers[i]], positions[i], sizeof *positions);
    mesh->positions = array_take(&stl->positions, sizeof *positions);
    uint32_t *corners = stl->corners.items;
    for (size_t i = 0; i < stl->corners.count; i++)
        corners[i] = numbers[corners[i]];
    free(numbers);
    return true;
}

static bool build_mesh(stl_text *stl)
{
    reader *reader = stl->reader;
    // The last number of an open facet may have lost digits.
    const uint32_t corner_count = (uint32_t)stl->facet_start;
    if (corner_count == 0)
        return true;
    if (stl->is_solid_open)
        reader_warn(reader, TUMBLE_WARNING_TRUNCATED, reader->source.path, stl->line - 1,
                    "the file ends without endsolid, and may be cut short; kept its whole facets");
    mesh *mesh = reader->mesh;
    if (!weld_positions(stl, mesh))
        return reader_out_of_memory(reader);
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    triangles->count = corner_count / 3;
    triangles->positions = array_take(&stl->corners, sizeof(uint32_t));
    triangles->run_count = (uint32_t)stl->runs.count;
    triangles->runs = array_take(&stl->runs, sizeof(mesh_run));
    return reader_add_default_material(reader);
}

bool stl_read_text(reader *reader)
{
    uint64_t start;
    if (!source_begin_text(&reader->source, &start, reader->error))
        return false;
    const uint32_t slot_count = chunks_slot_count(reader);
    stl_text stl = {
        .reader = reader, .chunks = memory_zeroed(slot_count, sizeof(stl_chunk)), .line = 1};
    if (!stl.chunks)
        return reader_out_of_memory(reader);
    const chunk_steps steps = {.parse = parse_chunk, .settle = settle_chunk};
    const bool is_read = chunks_read(reader, start, &steps, &stl) && build_mesh(&stl);
    for (uint32_t i = 0; i < slot_count; i++)
        stl_chunk_free(&stl.chunks[i]);
    free(stl.chunks);
    free(stl.positions.items);
    free(stl.corners.items);
    free(stl.runs.items);
    return is_read;
}
