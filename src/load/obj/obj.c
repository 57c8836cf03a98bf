#include "load/obj/obj.h"

#include "load/obj/finish.h"
#include "load/obj/mtl.h"
#include "load/obj/parse.h"
#include "load/text/chunks.h"
#include "mesh/filter.h"
#include "mesh/triangulate/triangulate.h"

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
           obj_state_follow(&file->state, chunk, offsets);
}

static void store(void *context, uint32_t slot)
{
    const obj_file *file = context;
    obj_geometry_store(&file->geometry, &file->slots[slot].chunk, &file->slots[slot].offsets);
}

static bool read_text(obj_file *file, uint64_t start)
{
    const uint32_t slot_count = chunks_slot_count(file->reader);
    file->slots = memory_zeroed(slot_count, sizeof *file->slots);
    if (!file->slots)
        return reader_out_of_memory(file->reader);
    const bool is_read =
        chunks_read(file->reader, start, &(chunk_steps){parse, settle, store}, file);
    for (uint32_t i = 0; i < slot_count; i++)
        obj_chunk_free(&file->slots[i].chunk);
    free(file->slots);
    return is_read;
}

// Compilers also name their output .obj.
static bool check_is_text(reader *reader, uint64_t start)
{
    char head[16];
    const uint64_t size = reader->source.size - start;
    const size_t count = size < sizeof head ? (size_t)size : sizeof head;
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
        obj_state_finish(&file.state) && finish_faces(&file) &&
        mtl_load(reader, &file.state.own_library, &file.state.libraries, &file.state.materials);
    obj_geometry_free(&file.geometry);
    obj_state_free(&file.state);
    return is_read;
}
