// A binary record's size is known only from its lists, so one thread finds where records start.
// It reads the file a stretch at a time, and cuts each stretch into a batch for every slot.
#include "load/ply/binary.h"

#include "load/text/chunks.h"

typedef struct slice {
    ply_cursor bytes;
    uint32_t first, count;
} slice;

typedef struct ply_binary {
    ply_file *file;
    const ply_element *element;
    uint64_t offset;  // Where the next record starts.
    uint32_t decoded; // How many of the element's records are done.
    array stretch;
    slice *slices;
} ply_binary;

// Steps over whole records until `size` bytes are passed, but over no more than `limit`.
static uint32_t skip_records(const ply_element *element, ply_cursor *cursor, size_t size,
                             uint32_t limit)
{
    const char *start = cursor->at;
    if (!element->has_lists) {
        const size_t whole = (size_t)(cursor->end - start) / element->min_size;
        const size_t count = SDL_min(SDL_min(whole, size / element->min_size + 1), limit);
        cursor->at += count * element->min_size;
        return (uint32_t)count;
    }
    const ply_property *properties = element->properties.items;
    ply_cursor rest = *cursor;
    uint32_t count = 0;
    for (; count < limit && (size_t)(rest.at - start) < size; count++) {
        for (size_t i = 0; i < element->properties.count; i++) {
            if (properties[i].length_type == PLY_NO_TYPE)
                ply_next_value(&rest, properties[i].type);
            else
                ply_next_list(&rest, &properties[i]);
        }
        if (rest.has_overrun)
            break;
        cursor->at = rest.at;
    }
    return count;
}

static uint32_t cut_slices(ply_binary *binary)
{
    const reader *reader = binary->file->reader;
    const char *start = binary->stretch.items;
    ply_cursor cursor = {
        .at = start,
        .end = start + binary->stretch.count,
        .is_swapped =
            (binary->file->header.encoding == PLY_BIG_ENDIAN) != (SDL_BYTEORDER == SDL_BIG_ENDIAN),
    };
    uint32_t slice_count = 0;
    for (; slice_count < chunks_slot_count(reader); slice_count++) {
        slice *slice = &binary->slices[slice_count];
        *slice = (struct slice){.bytes = cursor, .first = binary->decoded};
        slice->count = skip_records(binary->element, &cursor, reader->chunk_size,
                                    (uint32_t)binary->element->count - binary->decoded);
        if (slice->count == 0)
            break;
        binary->decoded += slice->count;
    }
    binary->offset += (uint64_t)(cursor.at - start);
    return slice_count;
}

// Nearly every file's faces are a byte and that many 32-bit indices.
static bool has_plain_faces(const ply_element *element)
{
    const ply_property *list = element->properties.items;
    return ply_has_bare_faces(element) && list->length_type == PLY_UINT8 &&
           (list->type == PLY_INT32 || list->type == PLY_UINT32);
}

static bool take_plain_triangle(const ply_file *file, ply_batch *batch, ply_cursor *cursor)
{
    uint32_t corners[3];
    if (*cursor->at != 3)
        return false;
    memcpy(corners, cursor->at + 1, sizeof corners);
    if (!ply_take_triangle(file, batch, corners[0], corners[1], corners[2]))
        return false;
    cursor->at += 1 + sizeof corners;
    return true;
}

static void decode_slice(void *context, uint32_t slot, uint32_t worker)
{
    (void)worker;
    const ply_binary *binary = context;
    slice slice = binary->slices[slot];
    if (binary->element->role == PLY_VERTEX && !binary->element->has_lists) {
        ply_decode_vertices(binary->file, binary->element, slice.first, slice.count, &slice.bytes);
        return;
    }
    ply_batch *batch = &binary->file->batches[slot];
    const bool is_plain = has_plain_faces(binary->element) && !slice.bytes.is_swapped;
    for (uint32_t i = 0; i < slice.count; i++)
        if (!is_plain || !take_plain_triangle(binary->file, batch, &slice.bytes))
            ply_decode_record(binary->file, batch, binary->element, slice.first + i, 0,
                              &slice.bytes);
}

static bool decode_slices(ply_binary *binary, uint32_t count)
{
    reader *reader = binary->file->reader;
    pool_run(reader->pool, count, decode_slice, binary);
    for (uint32_t slot = 0; slot < count; slot++) {
        const uint64_t bytes_left = reader->source.size - binary->offset;
        if (!ply_commit_batch(binary->file, &binary->file->batches[slot],
                              bytes_left / reader->chunk_size + count - slot))
            return false;
    }
    return reader_progress(reader, (double)binary->offset / (double)reader->source.size);
}

static bool read_element(ply_binary *binary)
{
    reader *reader = binary->file->reader;
    const ply_element *element = binary->element;
    // No more than it needs, in case a header lists thousands of small elements.
    uint64_t size = SDL_min(chunks_slot_count(reader) * reader->chunk_size,
                            element->count * element->min_size * (element->has_lists ? 16 : 1));
    for (binary->decoded = 0; binary->decoded < element->count;) {
        const uint64_t rest = reader->source.size - binary->offset;
        binary->stretch.count = 0;
        if (rest == 0)
            return ply_fail_short(reader, element, binary->decoded);
        if (!array_extend(&binary->stretch, SDL_min(size, rest), 1, 0))
            return reader_out_of_memory(reader);
        if (!source_read(&reader->source, binary->offset, binary->stretch.items,
                         binary->stretch.count))
            return source_fail(&reader->source, reader->error);
        const uint32_t count = cut_slices(binary);
        if (count == 0 && size >= rest)
            return ply_fail_short(reader, element, binary->decoded);
        if (count == 0)
            size *= 2;
        else if (!decode_slices(binary, count))
            return false;
    }
    return true;
}

bool ply_read_binary(ply_file *file)
{
    ply_binary binary = {
        .file = file,
        .offset = file->header.body_offset,
        .slices = memory_allocate(chunks_slot_count(file->reader), sizeof(slice)),
    };
    if (!binary.slices)
        return reader_out_of_memory(file->reader);
    bool is_read = true;
    for (size_t i = 0; is_read && i < file->header.elements.count; i++) {
        binary.element = (const ply_element *)file->header.elements.items + i;
        is_read = read_element(&binary);
    }
    free(binary.slices);
    free(binary.stretch.items);
    return is_read;
}
