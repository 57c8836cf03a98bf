// The Point Cloud Library's format: a text header, and then text, records or compressed columns.
#include "load/cloud/formats.h"
#include "load/cloud/lzf.h"
#include "load/cloud/records.h"
#include "load/cloud/rows.h"
#include "load/text/chunks.h"
#include "os/memory.h"

#include <SDL_stdinc.h>
#include <inttypes.h>

enum { MAX_FIELDS = 64, MAX_REPEATS = 1 << 16 };

typedef struct pcd_field {
    cloud_field meaning;
    uint32_t size, repeats;
    number_kind kind;
} pcd_field;

typedef enum pcd_encoding { PCD_UNKNOWN, PCD_TEXT, PCD_BINARY, PCD_COMPRESSED } pcd_encoding;

typedef struct pcd_header {
    pcd_field fields[MAX_FIELDS];
    uint32_t field_count;
    uint64_t width, height, point_count;
    pcd_encoding encoding;
    uint64_t body_offset, line_count;
} pcd_header;

// What is not a count, or is past `limit`, gives `limit`.
static uint64_t parse_count(span word, uint64_t limit)
{
    int64_t count = -1;
    return number_parse_integer(word.start, &count) == word.end && count >= 0
               ? SDL_min((uint64_t)count, limit)
               : limit;
}

static void parse_fields(pcd_header *header, span keyword)
{
    span word = statement_keyword(keyword.end);
    for (uint32_t i = 0; span_length(word) && i < MAX_FIELDS; i++) {
        pcd_field *field = &header->fields[i];
        if (span_is(keyword, "FIELDS") || span_is(keyword, "COLUMNS")) {
            *field =
                (pcd_field){cloud_field_named(word.start, span_length(word)), 4, 1, NUMBER_REAL};
            header->field_count = i + 1;
        } else if (span_is(keyword, "SIZE")) {
            field->size = (uint32_t)parse_count(word, 9);
        } else if (span_is(keyword, "COUNT")) {
            field->repeats = (uint32_t)parse_count(word, MAX_REPEATS);
        } else if (span_is(keyword, "TYPE")) {
            field->kind = span_is(word, "F")   ? NUMBER_REAL
                          : span_is(word, "I") ? NUMBER_SIGNED
                                               : NUMBER_UNSIGNED;
        }
        word = statement_keyword(word.end);
    }
}

// Returns where the body starts, or NULL.
static const char *parse_header(pcd_header *header, const char *text, const char *end)
{
    for (; text < end; text = find_next_line(text)) {
        header->line_count++;
        const span keyword = statement_keyword(text), word = statement_keyword(keyword.end);
        if (span_is(keyword, "DATA")) {
            header->encoding = span_is(word, "ascii")               ? PCD_TEXT
                               : span_is(word, "binary")            ? PCD_BINARY
                               : span_is(word, "binary_compressed") ? PCD_COMPRESSED
                                                                    : PCD_UNKNOWN;
            return SDL_min(find_next_line(text), end);
        }
        if (span_is(keyword, "WIDTH"))
            header->width = parse_count(word, UINT32_MAX);
        else if (span_is(keyword, "HEIGHT"))
            header->height = parse_count(word, UINT32_MAX);
        else if (span_is(keyword, "POINTS"))
            header->point_count = parse_count(word, UINT32_MAX);
        else
            parse_fields(header, keyword);
    }
    return NULL;
}

static bool read_header(reader *reader, pcd_header *header)
{
    size_t size;
    char *text = chunks_read_head(reader, &header->body_offset, &size);
    if (!text)
        return false;
    const char *body = parse_header(header, text, text + size);
    header->body_offset += body ? (uint64_t)(body - text) : 0;
    free(text);
    if (header->point_count == 0)
        header->point_count = header->width * header->height;
    for (uint32_t i = 0; i < header->field_count; i++) {
        const uint32_t bytes = header->fields[i].size;
        if (bytes != 4 && bytes != 8 &&
            (header->fields[i].kind == NUMBER_REAL || (bytes != 1 && bytes != 2)))
            return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                               "the SIZE of field %u is not one that its TYPE can have", i + 1);
    }
    return header->encoding != PCD_UNKNOWN ||
           reader_fail(reader, TUMBLE_ERROR_FORMAT,
                       "is not a whole PCD file: it has no DATA line of a known kind");
}

static bool read_text(cloud *cloud, const pcd_header *header)
{
    row_layout layout = {0};
    uint32_t column = 0;
    for (const pcd_field *field = header->fields; field < header->fields + header->field_count;
         field++)
        for (uint32_t i = 0; i < field->repeats && column < ROW_MAX_COLUMNS; i++)
            layout.fields[column++] = (uint8_t)(i == 0 ? field->meaning : CLOUD_FIELD_COUNT);
    layout.column_count = column;
    if (!rows_read(cloud, &layout, header->body_offset, header->line_count + 1))
        return false;
    if (cloud->positions.count != header->point_count)
        reader_warn(cloud->reader, TUMBLE_WARNING_TRUNCATED, cloud->reader->source.path, 0,
                    "the header claims %" PRIu64 " points; the %zu that follow it are shown",
                    header->point_count, cloud->positions.count);
    return true;
}

static record_layout layout_of(const pcd_header *header)
{
    record_layout layout = {0};
    for (uint32_t i = 0; i < header->field_count; i++) {
        const pcd_field *field = &header->fields[i];
        if (field->meaning < CLOUD_FIELD_COUNT && field->repeats > 0)
            layout.fields[field->meaning] = (record_field){
                layout.size, field->size,
                .kind = field->meaning == CLOUD_PACKED_COLOR ? NUMBER_UNSIGNED : field->kind};
        layout.size += field->size * field->repeats;
    }
    return layout;
}

// Compressed, a file has all of its first field, and then all of the next.
static void columns_to_records(uint8_t *records, const uint8_t *columns, const pcd_header *header,
                               size_t record_size)
{
    for (uint32_t i = 0; i < header->field_count; i++) {
        const size_t size = (size_t)header->fields[i].size * header->fields[i].repeats;
        for (size_t point = 0; point < header->point_count; point++, columns += size)
            memcpy(records + point * record_size, columns, size);
        records += size;
    }
}

static bool read_compressed(cloud *cloud, const pcd_header *header, const record_layout *layout)
{
    reader *reader = cloud->reader;
    const source *file = &reader->source;
    uint8_t sizes[8] = {0};
    const bool has_sizes = source_read(file, header->body_offset, sizes, sizeof sizes);
    const uint64_t start = header->body_offset + sizeof sizes;
    const size_t packed_size = read_little_endian(sizes, 4),
                 size = read_little_endian(sizes + 4, 4);
    if (!has_sizes || packed_size > file->size - start)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short in its compressed points");
    const char *const damaged = "its compressed points are damaged";
    if (size == 0 || header->point_count > size || size != header->point_count * layout->size ||
        size / LZF_MAX_RATIO > packed_size)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%s", damaged);

    // The first holds the packed bytes, and then the records.
    uint8_t *bytes = memory_allocate(SDL_max(size, packed_size), 1);
    uint8_t *columns = memory_allocate(size, 1);
    bool is_read = false;
    if (!bytes || !columns) {
        reader_out_of_memory(reader);
    } else if (!source_read(file, start, bytes, packed_size) ||
               !lzf_expand(columns, size, bytes, packed_size)) {
        reader_fail(reader, TUMBLE_ERROR_FORMAT, "%s", damaged);
    } else {
        columns_to_records(bytes, columns, header, layout->size);
        const source records = {file->path, size, .bytes = (const char *)bytes};
        is_read = records_read(cloud, layout, &records, 0, header->point_count);
    }
    free(bytes);
    free(columns);
    return is_read;
}

bool pcd_read(reader *reader)
{
    pcd_header header = {.height = 1};
    if (!read_header(reader, &header))
        return false;
    // A depth camera's cloud has a point for every pixel, and NaN where it saw nothing.
    cloud cloud = {.reader = reader, .has_gaps = true};
    const record_layout layout = layout_of(&header);
    if (header.encoding == PCD_TEXT)
        return cloud_finish(&cloud, read_text(&cloud, &header));
    if (header.encoding == PCD_COMPRESSED)
        return cloud_finish(&cloud, read_compressed(&cloud, &header, &layout));
    return cloud_finish(&cloud, records_read(&cloud, &layout, &reader->source, header.body_offset,
                                             header.point_count));
}
