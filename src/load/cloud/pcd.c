// The Point Cloud Library's format: a text header, and then text, records or compressed columns.
#include "base/text.h"
#include "load/cloud/cloud.h"
#include "load/text/chunks.h"
#include "math/quaternion.h"

#include <inttypes.h>

enum {
    MAX_FIELDS = 256,
    MAX_REPEATS = 1 << 16,
    LZF_MAX_RATIO = 88, // Three bytes expand to at most 264.
};

typedef struct pcd_field {
    cloud_field meaning;
    char letter;            // f for a real, u for an unsigned integer, or else signed.
    uint32_t size, repeats; // The field is `repeats` numbers of `size` bytes.
} pcd_field;

typedef enum pcd_encoding { PCD_UNKNOWN, PCD_TEXT, PCD_BINARY, PCD_COMPRESSED } pcd_encoding;

typedef struct pcd_header {
    pcd_field fields[MAX_FIELDS];
    uint32_t field_count; // One more than MAX_FIELDS when there are too many.
    double viewpoint[7];  // The sensor's position, and its quaternion as w, x, y, z.
    uint64_t width, height, point_count;
    pcd_encoding encoding;
    uint64_t body_offset, line_count;
} pcd_header;

// What is not a count, or is past `limit`, gives `limit`.
static uint64_t parse_count(span word, uint64_t limit)
{
    int64_t count = -1;
    return number_parse_integer(word.start, &count) == word.end && count >= 0
               ? MIN((uint64_t)count, limit)
               : limit;
}

static void parse_fields(pcd_header *header, span keyword)
{
    const bool has_names = span_is_one_of(keyword, "FIELDS COLUMNS");
    span word = statement_keyword(keyword.end);
    for (uint32_t i = 0; span_length(word); i++, word = statement_keyword(word.end)) {
        header->field_count = has_names ? i + 1 : header->field_count;
        if (i == MAX_FIELDS)
            return;
        pcd_field *field = &header->fields[i];
        if (has_names)
            *field = (pcd_field){cloud_field_named(word), 'f', 4, 1};
        else if (span_is(keyword, "SIZE"))
            field->size = (uint32_t)parse_count(word, 9);
        else if (span_is(keyword, "COUNT"))
            field->repeats = (uint32_t)parse_count(word, MAX_REPEATS);
        else if (span_is(keyword, "TYPE"))
            field->letter = ascii_lower(*word.start);
    }
}

// Returns NUMBER_NONE for a size that the field's kind of number cannot have. A packed colour is
// read as its bits, even when it is called a real.
static number_type type_of(const pcd_field *field)
{
    static const number_type reals[10] = {[4] = NUMBER_FLOAT32, [8] = NUMBER_FLOAT64};
    static const number_type signeds[10] = {
        [1] = NUMBER_INT8, [2] = NUMBER_INT16, [4] = NUMBER_INT32, [8] = NUMBER_INT64};
    static const number_type unsigneds[10] = {
        [1] = NUMBER_UINT8, [2] = NUMBER_UINT16, [4] = NUMBER_UINT32, [8] = NUMBER_UINT64};
    if (field->letter == 'u' || (field->meaning == CLOUD_PACKED_COLOR && field->size == 4))
        return unsigneds[field->size];
    return (field->letter == 'f' ? reals : signeds)[field->size];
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
            return MIN(find_next_line(text), end);
        }
        if (span_is(keyword, "WIDTH"))
            header->width = parse_count(word, UINT32_MAX);
        else if (span_is(keyword, "HEIGHT"))
            header->height = parse_count(word, UINT32_MAX);
        else if (span_is(keyword, "POINTS"))
            header->point_count = parse_count(word, UINT32_MAX);
        else if (span_is(keyword, "VIEWPOINT"))
            statement_numbers(&(const char *){keyword.end}, header->viewpoint, 7);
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
    if (header->point_count == 0)
        header->point_count = header->width * header->height;
    if (header->field_count > MAX_FIELDS)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT, "is past the limit of %d fields",
                           MAX_FIELDS);
    for (uint32_t i = 0; i < header->field_count; i++)
        if (type_of(&header->fields[i]) == NUMBER_NONE)
            return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                               "the SIZE of field %u is not one that its TYPE can have", i + 1);
    return header->encoding != PCD_UNKNOWN ||
           reader_fail(reader, TUMBLE_ERROR_FORMAT,
                       "is not a whole PCD file: it has no DATA line of a known kind");
}

static bool read_text(cloud *cloud, const pcd_header *header)
{
    row_layout layout = {.syntax.delimiter = ' '};
    uint32_t column = 0;
    for (const pcd_field *field = header->fields; field < header->fields + header->field_count;
         field++)
        for (uint32_t i = 0; i < field->repeats && column < ROW_MAX_COLUMNS; i++)
            layout.fields[column++] = (uint8_t)(i == 0 ? field->meaning : CLOUD_UNUSED);
    layout.column_count = column;
    if (!cloud_read_rows(cloud, &layout, header->body_offset, header->line_count + 1))
        return false;
    if (cloud->positions.count != header->point_count)
        READER_WARN(cloud->reader, TUMBLE_WARNING_TRUNCATED,
                    "the header claims %" PRIu64 " points; the %zu that follow it are shown",
                    header->point_count, cloud->positions.count);
    return true;
}

static record_layout layout_of(const pcd_header *header)
{
    record_layout layout = {0};
    for (uint32_t i = 0; i < header->field_count; i++) {
        const pcd_field *field = &header->fields[i];
        if (field->meaning != CLOUD_UNUSED && field->repeats > 0)
            layout.fields[field->meaning] = (record_field){layout.size, .type = type_of(field)};
        layout.size += field->size * field->repeats;
    }
    return layout;
}

#ifdef HAVE_LZF

#include <lzf.h>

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
    const size_t packed_size = load_le32(sizes), size = load_le32(sizes + 4);
    if (!has_sizes || packed_size > file->size - start)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short in its compressed points");
    const char *const damaged = "its compressed points are damaged";
    if (size == 0 || header->point_count > size || size != header->point_count * layout->size ||
        size > packed_size * LZF_MAX_RATIO)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%s", damaged);

    // `bytes` holds the packed bytes, and later the records.
    SCOPED_FREE uint8_t *bytes = memory_allocate(MAX(size, packed_size), 1);
    SCOPED_FREE uint8_t *columns = memory_allocate(size, 1);
    if (!bytes || !columns)
        return reader_out_of_memory(reader);
    if (!source_read(file, start, bytes, packed_size) ||
        lzf_decompress(bytes, (unsigned)packed_size, columns, (unsigned)size) != size)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%s", damaged);
    columns_to_records(bytes, columns, header, layout->size);
    const source records = {file->path, size, .bytes = (const char *)bytes};
    return cloud_read_records(cloud, layout, &records, 0, size, header->point_count);
}

#else

static bool read_compressed(cloud *cloud, const pcd_header *header, const record_layout *layout)
{
    (void)header, (void)layout;
    return reader_fail(cloud->reader, TUMBLE_ERROR_UNSUPPORTED,
                       "needs liblzf, and this build is without it (-Dlzf=enabled)");
}

#endif

static bool read_points(cloud *cloud, const pcd_header *header)
{
    const source *source = &cloud->reader->source;
    const record_layout layout = layout_of(header);
    if (header->encoding == PCD_TEXT)
        return read_text(cloud, header);
    if (header->encoding == PCD_COMPRESSED)
        return read_compressed(cloud, header, &layout);
    return cloud_read_records(cloud, &layout, source, header->body_offset, source->size,
                              header->point_count);
}

// The points are in the sensor's frame, and the viewpoint places the sensor.
static void apply_viewpoint(const mesh *mesh, const double viewpoint[7])
{
    const vector offset = vector_from(viewpoint);
    quaternion turn = {vector_from(viewpoint + 4), viewpoint[3]};
    if (!isfinite(vector_length(turn.v) + turn.w + vector_length(offset)) ||
        (vector_length(turn.v) == 0 && vector_length(offset) == 0))
        return;
    turn = quaternion_normalize(turn);
    for (uint32_t i = 0; i < mesh->position_count; i++)
        vector_store(mesh->positions[i],
                     vector_add(quaternion_rotate(turn, vector_from(mesh->positions[i])), offset));
    for (uint32_t i = 0; i < mesh->normal_count; i++)
        vector_store_floats(mesh->normals[i],
                            quaternion_rotate(turn, vector_from_floats(mesh->normals[i])));
}

// A PCD is in metres, and states no axis. A depth camera looks along z, and sees only a few metres.
// So a wide cloud that is thin in z is from a lidar or a map, and those have z up.
static bool lies_flat(const mesh *mesh)
{
    enum { SAMPLE_COUNT = 10000, LEAST_WIDTH = 10 };
    const vector size = bounds_size(cloud_bounds(mesh, mesh->position_count / SAMPLE_COUNT + 1));
    const double width = fmin(size.x, size.y);
    return width >= LEAST_WIDTH && size.z > 0 && size.z < width / 2;
}

bool pcd_read(reader *reader)
{
    pcd_header header = {.height = 1};
    // A depth camera's cloud has a point for every pixel, and NaN where it saw nothing.
    cloud cloud = {.reader = reader, .has_gaps = true};
    if (!read_header(reader, &header) || !cloud_finish(&cloud, read_points(&cloud, &header)))
        return false;
    apply_viewpoint(reader->mesh, header.viewpoint);
    if (lies_flat(reader->mesh))
        reader->scene->metadata.frame.up = (vector){0, 0, 1};
    return reader_add_only_mesh(reader);
}
