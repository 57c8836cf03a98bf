#include "load/ply/records.h"

#include "load/text/chunks.h"
#include "load/text/number.h"
#include "load/text/scan.h"

#include <inttypes.h>

// ---- Binary
//
// A binary record's size is known only from its lists, so one thread finds where records start.
// It reads the file a stretch at a time, and cuts each stretch into a batch for every slot.

typedef struct slice {
    ply_cursor bytes;
    uint32_t first, count;
} slice;

typedef struct ply_binary {
    ply_file *file;
    const ply_element *element;
    uint64_t offset;  // Where the next record starts.
    uint32_t decoded; // How many of the element's records are done.
    ARENA_LIST(char) stretch;
    slice *slices;
} ply_binary;

// Steps over whole records until `size` bytes are passed, but over no more than `limit`.
static uint32_t skip_records(const ply_element *element, ply_cursor *cursor, size_t size,
                             uint32_t limit)
{
    const char *start = cursor->at;
    if (!element->has_lists) {
        const size_t whole = (size_t)(cursor->end - start) / element->min_size;
        const size_t count = MIN(MIN(whole, size / element->min_size + 1), limit);
        cursor->at += count * element->min_size;
        return (uint32_t)count;
    }
    const ply_property *properties = element->properties.items;
    ply_cursor rest = *cursor;
    uint32_t count = 0;
    for (; count < limit && (size_t)(rest.at - start) < size; count++) {
        for (size_t i = 0; i < element->properties.count; i++) {
            if (properties[i].length_type == NUMBER_NONE)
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
        .order = binary->file->header.encoding == PLY_BIG_ENDIAN ? ORDER_BIG_ENDIAN
                                                                 : ORDER_LITTLE_ENDIAN,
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
    return ply_has_bare_faces(element) && list->length_type == NUMBER_UINT8 &&
           (list->type == NUMBER_INT32 || list->type == NUMBER_UINT32);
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
    const bool is_plain = has_plain_faces(binary->element) && slice.bytes.order == ORDER_NATIVE;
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
    uint64_t size = MIN(chunks_slot_count(reader) * reader->chunk_size,
                        element->count * element->min_size * (element->has_lists ? 16 : 1));
    for (binary->decoded = 0; binary->decoded < element->count;) {
        const uint64_t rest = reader->source.size - binary->offset;
        binary->stretch.count = 0;
        if (rest == 0)
            return ply_fail_short(reader, element, binary->decoded);
        if (!ARENA_EXTEND(reader->arena, binary->stretch, MIN(size, rest)))
            return false;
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
        .slices =
            arena_allocate(file->reader->arena, chunks_slot_count(file->reader), sizeof(slice)),
    };
    bool is_read = binary.slices;
    for (size_t i = 0; is_read && i < file->header.elements.count; i++) {
        binary.element = file->header.elements.items + i;
        is_read = read_element(&binary);
    }
    return is_read;
}

// ---- Text
//
// In a text PLY each line is a record, of a kind that depends on how many came before. So a chunk
// is first parsed into bare numbers, and decoded once the chunks before it are counted.

typedef struct row {
    uint32_t line; // Within its chunk, from 0.
    uint32_t value_count;
    bool are_whole; // Every value is a whole number, from 0 to 99,999,999.
} row;

// A record's place in the file.
typedef struct place {
    size_t element;
    uint64_t index;
} place;

typedef struct ply_chunk {
    alignas(CACHE_LINE) LIST_OF(double) values;
    LIST_OF(row) rows;
    uint32_t line_count;
    uint64_t first_line;
    place first;
} ply_chunk;

typedef struct ply_text {
    ply_file *file;
    ply_chunk *chunks;
    uint64_t line, remaining;
    place next;
} ply_text;

// A word that is not a number gives NaN.
static inline const char *parse_value(const char *text, double *value, bool *is_whole)
{
    uint32_t whole;
    const char *end = text + number_parse_digits(text, &whole);
    *value = whole;
    if ((unsigned char)*end <= ' ')
        return end;
    *is_whole = false;
    end = number_parse(text, value);
    if (end && (unsigned char)*end <= ' ')
        return end;
    *value = NAN;
    return find_word_end(text);
}

static bool is_comment(const char *text)
{
    return *text == '#' || (*text == 'c' && strncmp(text, "comment", strlen("comment")) == 0);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is chunk_steps'.
static bool parse_chunk(void *context, uint32_t slot, char *start, char *end)
{
    ply_chunk *chunk = &((ply_text *)context)->chunks[slot];
    chunk->values.count = chunk->rows.count = chunk->line_count = 0;
    for (const char *text = start; text < end; text = find_next_line(text), chunk->line_count++) {
        text = skip_blanks(text);
        if (is_line_end(*text) || is_comment(text))
            continue;
        row *row = LIST_PUSH(chunk->rows);
        if (!row)
            return false;
        uint32_t count = 0;
        bool are_whole = true;
        for (; !is_line_end(*text); count++) {
            double *value = LIST_PUSH(chunk->values);
            if (!value)
                return false;
            text = skip_blanks(parse_value(text, value, &are_whole));
        }
        *row = (struct row){chunk->line_count, count, are_whole};
    }
    return true;
}

// Past the last element, the index counts the lines that are left over.
static place advance(const ply_header *header, place place, uint64_t count)
{
    const ply_element *elements = header->elements.items;
    place.index += count;
    while (place.element < header->elements.count && place.index >= elements[place.element].count)
        place.index -= elements[place.element++].count;
    return place;
}

static bool commit_round(ply_text *ply)
{
    const uint32_t slot_count = chunks_slot_count(ply->file->reader);
    for (uint32_t slot = 0; slot < slot_count; slot++)
        if (!ply_commit_batch(ply->file, &ply->file->batches[slot],
                              ply->remaining + slot_count - slot))
            return false;
    return true;
}

static bool settle_chunk(void *context, uint32_t slot, uint64_t remaining)
{
    ply_text *ply = context;
    if (slot == 0 && !commit_round(ply))
        return false;
    ply_chunk *chunk = &ply->chunks[slot];
    chunk->first_line = ply->line;
    chunk->first = ply->next;
    ply->line += chunk->line_count;
    ply->next = advance(&ply->file->header, ply->next, chunk->rows.count);
    ply->remaining = remaining;
    return true;
}

static bool take_plain_row(const ply_file *file, ply_batch *batch, const row *row,
                           const double *values)
{
    return row->are_whole && row->value_count == 4 && values[0] == 3 &&
           ply_take_triangle(file, batch, (uint32_t)values[1], (uint32_t)values[2],
                             (uint32_t)values[3]);
}

static void decode_chunk(void *context, uint32_t slot)
{
    const ply_text *ply = context;
    const ply_header *header = &ply->file->header;
    const ply_chunk *chunk = &ply->chunks[slot];
    ply_batch *batch = &ply->file->batches[slot];
    const row *rows = chunk->rows.items;
    const double *values = chunk->values.items;
    place place = chunk->first;
    for (size_t i = 0; i < chunk->rows.count && place.element < header->elements.count; i++) {
        const ply_element *element = header->elements.items + place.element;
        const double *end = values + rows[i].value_count;
        if (!ply_has_bare_faces(element) || !take_plain_row(ply->file, batch, &rows[i], values))
            ply_decode_record(
                ply->file, batch, element, (uint32_t)place.index, chunk->first_line + rows[i].line,
                &(ply_cursor){(const char *)values, (const char *)end, .is_parsed_text = true});
        values = end;
        place = advance(header, place, 1);
    }
}

// Some writers count faces that they then drop. A download that broke off lacks more, or ends in
// the middle of a line.
static bool is_a_few_faces_short(const ply_text *ply, const ply_element *element)
{
    const source *source = &ply->file->reader->source;
    char last;
    return element->role == PLY_FACE && ply->next.element + 1 == ply->file->header.elements.count &&
           ply->next.index > element->count / 2 &&
           element->count - ply->next.index <= 10 + element->count / 100 &&
           source_read(source, source->size - 1, &last, 1) && is_line_end(last);
}

static bool check_end(const ply_text *ply)
{
    reader *reader = ply->file->reader;
    const ply_header *header = &ply->file->header;
    if (ply->next.element < header->elements.count) {
        const ply_element *element = &header->elements.items[ply->next.element];
        if (!is_a_few_faces_short(ply, element))
            return ply_fail_short(reader, element, ply->next.index);
        reader_warn(reader, TUMBLE_WARNING_TRUNCATED, reader->source.path, ply->line - 1,
                    "the header claims %" PRIu64 " faces; the %" PRIu64 " that follow it are shown",
                    element->count, ply->next.index);
        return true;
    }
    if (ply->next.index)
        reader_warn(reader, TUMBLE_WARNING_TRUNCATED, reader->source.path, ply->line - 1,
                    "the file has more records than its header claims; skipped the last %" PRIu64,
                    ply->next.index);
    return true;
}

static bool read_lines(ply_file *file)
{
    const uint32_t slot_count = chunks_slot_count(file->reader);
    ply_text ply = {
        .file = file,
        .chunks = arena_zeroed(file->reader->arena, slot_count, sizeof(ply_chunk)),
        .line = file->header.line_count + 1,
    };
    if (!ply.chunks)
        return false;
    const chunk_steps steps = {.parse = parse_chunk, .settle = settle_chunk, .store = decode_chunk};
    const bool is_read = chunks_read(file->reader, file->header.body_offset, &steps, &ply) &&
                         commit_round(&ply) && check_end(&ply);
    for (uint32_t i = 0; i < slot_count; i++) {
        free(ply.chunks[i].values.items);
        free(ply.chunks[i].rows.items);
    }
    return is_read;
}

// ---- Text whose records run over several lines
//
// Such files are valid but rare, and a thread cannot tell where their records start. So the text is
// first rewritten in memory, with a record to a line.

// Steps over the blanks before a word, which become spaces, and over the word. Returns its end, or
// NULL when the text ends first.
static char *pass_word(char *text, const char *end, double *value)
{
    for (; text < end && (unsigned char)*text <= ' '; text++)
        *text = ' ';
    return text < end ? text + (parse_value(text, value, &(bool){true}) - text) : NULL;
}

// Puts the record that starts at `text` on one line. Returns the record's end, or NULL if the
// record is not whole.
static char *join_record(const ply_element *element, char *text, const char *end)
{
    const size_t count = element->has_optional_colors ? 1 : element->properties.count;
    for (size_t i = 0; text && i < count; i++) {
        const ply_property *property = &element->properties.items[i];
        double length = 0, item;
        text = pass_word(text, end, &length);
        if (property->length_type == NUMBER_NONE)
            continue;
        if (!(length >= (property->field == PLY_CORNERS ? 3 : 0) && length <= UINT32_MAX))
            return NULL;
        for (uint32_t k = 0; text && k < (uint32_t)length; k++)
            text = pass_word(text, end, &item);
    }
    return text;
}

static bool ends_in_part_of_record(const ply_file *file)
{
    enum { TAIL = 4096 };
    const source *source = &file->reader->source;
    const ply_header *header = &file->header;
    char tail[TAIL + CHUNK_PADDING] = {0};
    const size_t size = MIN(source->size - header->body_offset, TAIL);
    if (!source_read(source, source->size - size, tail, size))
        return false;
    char *end = tail + size;
    while (end > tail && (unsigned char)end[-1] <= ' ')
        end--;
    char *line = end;
    while (line > tail && !is_line_end(line[-1]))
        line--;
    return line > tail &&
           !join_record(&header->elements.items[header->elements.count - 1], line, end);
}

// Returns whether the words are exactly the header's records.
static bool join_records(const ply_header *header, char *text, const char *end)
{
    for (size_t i = 0; i < header->elements.count; i++) {
        for (uint64_t k = 0; k < header->elements.items[i].count; k++) {
            text = join_record(&header->elements.items[i], text, end);
            if (!text)
                return false;
            *text++ = '\n';
        }
    }
    return !pass_word(text, end, &(double){0});
}

bool ply_read_text(ply_file *file)
{
    reader *reader = file->reader;
    const source original = reader->source;
    if (original.size > SOURCE_MAX_WHOLE_SIZE || !ends_in_part_of_record(file))
        return read_lines(file);
    SCOPED_FREE char *text = memory_zeroed(original.size + CHUNK_PADDING, 1);
    if (!text)
        return reader_out_of_memory(reader);
    if (source_read(&original, 0, text, original.size) &&
        join_records(&file->header, text + file->header.body_offset, text + original.size))
        reader->source.bytes = text;
    const bool is_read = read_lines(file);
    reader->source = original;
    return is_read;
}
