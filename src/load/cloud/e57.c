// E57 (ASTM E2807), the laser scanners' format. An XML document lists the scans, with each scan's
// pose and the fields of its records. The records are in packets, where each field has a stream of
// bits to itself. The whole file is cut into pages that each end in a checksum, so an offset is
// either physical, or logical when it leaves the checksums out.
#include "load/cloud/cloud.h"
#include "load/xml/xml.h"
#include "model/geometry.h"

#include <inttypes.h>
#include <stdio.h>

// ---- Pages

enum { PAGE_BYTES = 1024, PAGE_CONTENT = 1020, PAGES_PER_JOB = 64, WINDOW_PAGES = 2048 };
enum { MAX_VIEW_SIZE = 1 << 16 };

// The content of some consecutive pages.
typedef struct page_window {
    reader *reader;
    uint8_t *content;    // With room for WINDOW_PAGES.
    uint64_t start, end; // The logical offsets of the content.
    int64_t pages_left;  // To read. It stops scans that share their bytes from taking long.
    uint32_t crc_table[256];
    atomic_bool has_failed, has_bad_checksum;
} page_window;

static uint64_t logical_offset(uint64_t physical)
{
    return physical / PAGE_BYTES * PAGE_CONTENT + physical % PAGE_BYTES;
}

// The checksum is CRC-32C.
static void fill_crc_table(uint32_t table[256])
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0x82f63b78 : 0);
    }
}

static void read_pages(void *context, job_range range)
{
    page_window *window = context;
    uint8_t pages[PAGES_PER_JOB][PAGE_BYTES];
    const size_t count = range.end - range.begin;
    const uint64_t first = window->start / PAGE_CONTENT + range.begin;
    if (!source_read(&window->reader->source, first * PAGE_BYTES, pages, count * PAGE_BYTES)) {
        window->has_failed = true;
        return;
    }
    // Each step of a checksum waits for the step before, so several pages take turns.
    enum { LANES = 8 };
    for (size_t group = 0; group < count; group += LANES) {
        const size_t lanes = MIN(count - group, LANES);
        memset(pages + group + lanes, 0, (LANES - lanes) * PAGE_BYTES);
        uint32_t sums[LANES];
        memset(sums, 0xff, sizeof sums);
        for (size_t at = 0; at < PAGE_CONTENT; at++)
            for (size_t i = 0; i < LANES; i++)
                sums[i] = sums[i] >> 8 ^ window->crc_table[(sums[i] ^ pages[group + i][at]) & 255];
        for (size_t i = 0; i < lanes; i++) {
            const uint8_t *page = pages[group + i];
            if (~sums[i] != load_unsigned(page + PAGE_CONTENT, 4, ORDER_BIG_ENDIAN))
                window->has_bad_checksum = true;
            memcpy(window->content + (range.begin + group + i) * PAGE_CONTENT, page, PAGE_CONTENT);
        }
    }
}

// Returns `size` bytes from the logical offset `at`, which last until the next call; or NULL and
// the reader's error. The caller will go on to read up to the logical offset `wanted_end`.
static const uint8_t *view(page_window *window, uint64_t at, size_t size, uint64_t wanted_end)
{
    assert(size <= MAX_VIEW_SIZE);
    reader *reader = window->reader;
    const uint64_t file_end = reader->source.size / PAGE_BYTES * PAGE_CONTENT;
    if (at >= file_end || size > file_end - at) {
        reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short");
        return NULL;
    }
    if (at < window->start || at + size > window->end) {
        window->start = at - at % PAGE_CONTENT;
        const uint64_t end = CLAMP(wanted_end, at + size, file_end);
        const size_t count =
            (size_t)MIN((end - window->start - 1) / PAGE_CONTENT + 1, WINDOW_PAGES);
        window->end = window->start + count * PAGE_CONTENT;
        // Neighbouring sections share the pages at their ends.
        window->pages_left -= (int64_t)count - 2;
        pool_run_ranges(reader->pool, count, PAGES_PER_JOB, read_pages, window);
    }
    if (window->has_failed)
        source_fail(&reader->source, reader->error);
    else if (window->pages_left < 0)
        reader_fail(reader, TUMBLE_ERROR_FORMAT, "has scans that lie over each other in the file");
    else
        return window->content + (at - window->start);
    return NULL;
}

// ---- The document

// What a record may have besides the cloud's fields.
enum {
    RANGE = CLOUD_FIELD_COUNT,
    AZIMUTH,
    ELEVATION,
    CARTESIAN_STATE, // Each of these four is 0 where its values are valid.
    SPHERICAL_STATE,
    COLOR_STATE,
    INTENSITY_STATE,
    FIELD_COUNT,
};

// A value is a float or a double, or else (number + minimum) * scale + offset.
typedef struct field {
    bool is_present, is_real;
    uint32_t stream;    // Its place among the streams of a packet.
    uint32_t bit_count; // From 0, for a constant, to 64.
    int64_t minimum;
    double scale, offset;
} field;

enum { POSE_W, POSE_X, POSE_Y, POSE_Z, SHIFT_X, SHIFT_Y, SHIFT_Z, COLOR_MAXIMUM, NUMBER_COUNT };

typedef struct scan {
    char name[128];
    uint64_t offset, record_count; // The offset is physical.
    double numbers[NUMBER_COUNT];
    field fields[FIELD_COUNT];
    uint32_t stream_count;
} scan;

typedef struct e57_file {
    page_window window;
    uint64_t xml_at, xml_end; // Logical offsets.
    ARENA_LIST(scan) scans;
    bool has_images;
    double records_done, record_total;
} e57_file;

static scan *last_scan(void *context)
{
    e57_file *file = context;
    return &file->scans.items[file->scans.count - 1];
}

static bool start_scan(void *context, const xml_tag *tag)
{
    (void)tag;
    e57_file *file = context;
    // A scan that has no points gives its place to the next.
    file->scans.count -= file->scans.count > 0 && last_scan(file)->record_count == 0;
    return ARENA_ADD(file->window.reader->arena, file->scans, (scan){.name = ""});
}

static bool end_name(void *context, const xml_tag *tag)
{
    snprintf(last_scan(context)->name, sizeof last_scan(context)->name, "%s", tag->text);
    return true;
}

// An element with no text is 0.
static double number_or(const char *text, double otherwise)
{
    const double number = xml_parse_number(text);
    return isfinite(number) ? number : otherwise;
}

static bool end_number(void *context, const xml_tag *tag)
{
    last_scan(context)->numbers[tag->variant] = number_or(tag->text, 0);
    return true;
}

static int64_t integer_or(const xml_tag *tag, const char *name, int64_t otherwise)
{
    const char *text = xml_attribute(tag, name);
    return *text ? strtoll(text, NULL, 10) : otherwise;
}

static bool start_points(void *context, const xml_tag *tag)
{
    last_scan(context)->offset = (uint64_t)integer_or(tag, "fileOffset", 0);
    last_scan(context)->record_count = (uint64_t)integer_or(tag, "recordCount", 0);
    return true;
}

// Each leaf of the prototype has a stream, also when it is not read.
static bool start_field(void *context, const xml_tag *tag)
{
    static const char *const names[FIELD_COUNT] = {
        [CLOUD_X] = "cartesianX",
        "cartesianY",
        "cartesianZ",
        [CLOUD_NORMAL_X] = "normalX",
        "normalY",
        "normalZ",
        [CLOUD_RED] = "colorRed",
        "colorGreen",
        "colorBlue",
        [CLOUD_INTENSITY] = "intensity",
        "classification",
        [RANGE] = "sphericalRange",
        "sphericalAzimuth",
        "sphericalElevation",
        [CARTESIAN_STATE] = "cartesianInvalidState",
        "sphericalInvalidState",
        [COLOR_STATE] = "isColorInvalid",
        "isIntensityInvalid",
    };
    const char *type = xml_attribute(tag, "type");
    if (strcmp(type, "Structure") == 0 || strcmp(type, "Vector") == 0)
        return true;
    scan *scan = last_scan(context);
    const uint32_t stream = scan->stream_count++;
    const uint32_t index = span_look_up((span){tag->name, tag->name + strlen(tag->name)}, names,
                                        FIELD_COUNT, FIELD_COUNT);
    if (index == FIELD_COUNT || scan->fields[index].is_present || strcmp(type, "String") == 0)
        return true;
    field *field = &scan->fields[index];
    *field = (struct field){true,
                            strcmp(type, "Float") == 0,
                            stream,
                            .minimum = integer_or(tag, "minimum", INT64_MIN),
                            .scale = number_or(xml_attribute(tag, "scale"), 1),
                            .offset = number_or(xml_attribute(tag, "offset"), 0)};
    const uint64_t range =
        (uint64_t)integer_or(tag, "maximum", INT64_MAX) - (uint64_t)field->minimum;
    if (field->is_real)
        field->bit_count = strcmp(xml_attribute(tag, "precision"), "single") == 0 ? 32 : 64;
    else
        field->bit_count = range ? 64 - (uint32_t)__builtin_clzll(range) : 0;
    return true;
}

static bool start_image(void *context, const xml_tag *tag)
{
    (void)tag;
    ((e57_file *)context)->has_images = true;
    return true;
}

enum { DOCUMENT, ROOT, SCANS, IMAGES, SCAN, POSE, ROTATION, SHIFT, LIMITS, RECORDS, FIELDS, LEAF };

static const xml_rule rules[] = {
    {DOCUMENT, "e57Root", .kind = ROOT},
    {ROOT, "data3D", .kind = SCANS},
    {ROOT, "images2D", .kind = IMAGES},
    {IMAGES, XML_ANY_NAME, LEAF, .start = start_image},
    {SCANS, XML_ANY_NAME, SCAN, .start = start_scan},
    {SCAN, "name", LEAF, .end = end_name},
    {SCAN, "pose", .kind = POSE},
    {POSE, "rotation", .kind = ROTATION},
    {ROTATION, "w", LEAF, .end = end_number, POSE_W},
    {ROTATION, "x", LEAF, .end = end_number, POSE_X},
    {ROTATION, "y", LEAF, .end = end_number, POSE_Y},
    {ROTATION, "z", LEAF, .end = end_number, POSE_Z},
    {POSE, "translation", .kind = SHIFT},
    {SHIFT, "x", LEAF, .end = end_number, SHIFT_X},
    {SHIFT, "y", LEAF, .end = end_number, SHIFT_Y},
    {SHIFT, "z", LEAF, .end = end_number, SHIFT_Z},
    {SCAN, "colorLimits", .kind = LIMITS},
    {LIMITS, "colorRedMaximum", LEAF, .end = end_number, COLOR_MAXIMUM},
    {SCAN, "points", RECORDS, .start = start_points},
    {RECORDS, "prototype", .kind = FIELDS},
    {FIELDS, XML_ANY_NAME, FIELDS, .start = start_field},
    {0},
};

static int64_t read_xml(void *context, char *bytes, size_t size)
{
    e57_file *file = context;
    size = (size_t)MIN(size, file->xml_end - file->xml_at);
    for (size_t done = 0, step; done < size; done += step, file->xml_at += step) {
        step = MIN(size - done, MAX_VIEW_SIZE);
        const uint8_t *content = view(&file->window, file->xml_at, step, file->xml_end);
        if (!content)
            return -1;
        memcpy(bytes + done, content, step);
    }
    return (int64_t)size;
}

static bool read_document(e57_file *file)
{
    enum { XML_OFFSET_AT = 24, XML_SIZE_AT = 32, PAGE_SIZE_AT = 40, HEADER_SIZE = 48 };
    reader *reader = file->window.reader;
    const uint8_t *header = view(&file->window, 0, HEADER_SIZE, 0);
    if (!header)
        return false;
    if (memcmp(header, "ASTM-E57", 8) != 0 || load_le64(header + PAGE_SIZE_AT) != PAGE_BYTES)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "does not start with E57's header");
    const uint64_t offset = load_le64(header + XML_OFFSET_AT),
                   size = load_le64(header + XML_SIZE_AT);
    if (offset > reader->source.size || size > reader->source.size)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short");
    file->xml_at = logical_offset(offset);
    file->xml_end = file->xml_at + size;
    const xml_input input = {reader, "its XML", size, read_xml, .context = file};
    return xml_read(&input, rules, file);
}

// ---- Records

enum { RECORDS_PER_JOB = 4096, RECORDS_PER_ROUND = 1 << 17, STREAM_PADDING = 16 };

// The bits of one field that have been taken from the packets.
typedef struct bit_stream {
    ARENA_LIST(uint8_t) bytes;
    uint64_t used_bits;
} bit_stream;

typedef struct scan_reader {
    e57_file *file;
    const scan *scan;
    cloud cloud;
    arena *scratch;
    bool is_spherical;
    bit_stream streams[FIELD_COUNT];
    size_t first_point; // Of the round that is being decoded.
} scan_reader;

static double decode(const field *field, const bit_stream *stream, uint64_t record)
{
    uint64_t bits = 0;
    if (field->bit_count > 0) {
        const uint64_t first_bit = stream->used_bits + record * field->bit_count;
        const uint8_t *at = stream->bytes.items + first_bit / 8;
        if (field->is_real)
            return field->bit_count == 32 ? load_float(at, ORDER_LITTLE_ENDIAN)
                                          : load_double(at, ORDER_LITTLE_ENDIAN);
        const uint32_t shift = first_bit % 8;
        bits = load_le64(at) >> shift | (uint64_t)at[8] << 1 << (63 - shift);
        bits &= UINT64_MAX >> (64 - field->bit_count);
    }
    return (double)(int64_t)(bits + (uint64_t)field->minimum) * field->scale + field->offset;
}

static void decode_records(void *context, job_range range)
{
    const scan_reader *in = context;
    // The cloud tells the usual scales of colour apart by itself, and writers misstate those.
    const double white = in->scan->numbers[COLOR_MAXIMUM];
    const double color_scale = white > 1 && white != 255 && white < 65280 ? 1 / white : 1;
    for (size_t record = range.begin; record < range.end; record++) {
        double values[FIELD_COUNT] = {0};
        for (size_t i = 0; i < FIELD_COUNT; i++)
            if (in->scan->fields[i].is_present)
                values[i] = decode(&in->scan->fields[i], &in->streams[i], record);
        if (in->is_spherical) {
            const double level = values[RANGE] * cos(values[ELEVATION]);
            values[CLOUD_X] = level * cos(values[AZIMUTH]);
            values[CLOUD_Y] = level * sin(values[AZIMUTH]);
            values[CLOUD_Z] = values[RANGE] * sin(values[ELEVATION]);
        }
        if (values[in->is_spherical ? SPHERICAL_STATE : CARTESIAN_STATE] != 0)
            values[CLOUD_X] = NAN;
        for (size_t i = CLOUD_RED; i <= CLOUD_BLUE; i++)
            values[i] = values[COLOR_STATE] != 0 ? NAN : values[i] * color_scale;
        if (values[INTENSITY_STATE] != 0)
            values[CLOUD_INTENSITY] = NAN;
        cloud_store(&in->cloud, in->first_point + record, values);
    }
}

// The count of records whose bits are all in the streams, up to the count that the scan still has.
static uint64_t count_whole_records(const scan_reader *in)
{
    uint64_t count = in->scan->record_count - in->cloud.positions.count;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const bit_stream *stream = &in->streams[i];
        const uint32_t bit_count = in->scan->fields[i].bit_count;
        if (bit_count > 0)
            count = MIN(count, (8 * (uint64_t)stream->bytes.count - stream->used_bits) / bit_count);
    }
    return count;
}

static bool decode_round(scan_reader *in, size_t count)
{
    reader *reader = in->cloud.reader;
    in->first_point = in->cloud.positions.count;
    if (!cloud_extend(&in->cloud, count, (in->scan->record_count - in->first_point - 1) / count))
        return false;
    pool_run_ranges(reader->pool, count, RECORDS_PER_JOB, decode_records, in);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        bit_stream *stream = &in->streams[i];
        stream->used_bits += (uint64_t)count * in->scan->fields[i].bit_count;
        const size_t used = (size_t)(stream->used_bits / 8);
        if (used > stream->bytes.count / 2) {
            memmove(stream->bytes.items, stream->bytes.items + used, stream->bytes.count -= used);
            stream->used_bits %= 8;
        }
    }
    in->file->records_done += (double)count;
    return reader_progress(reader, in->file->records_done / in->file->record_total);
}

static bool fail_as_damaged(const scan_reader *in)
{
    return reader_fail(in->cloud.reader, TUMBLE_ERROR_FORMAT,
                       "is damaged: a scan claims %" PRIu64 " points, and holds fewer",
                       in->scan->record_count);
}

// A packet of data has the count of its streams, the size of each, and then their bytes.
static bool take_streams(scan_reader *in, byte_span packet)
{
    enum { STREAM_COUNT_AT = 4, SIZES_AT = 6 };
    const uint32_t count = bytes_little_endian(packet, STREAM_COUNT_AT, 2);
    size_t at = SIZES_AT + 2 * (size_t)count;
    if (count != in->scan->stream_count || at > packet.size)
        return fail_as_damaged(in);
    for (size_t stream = 0; stream < count; stream++) {
        const size_t size = load_le16(packet.bytes + SIZES_AT + 2 * stream);
        if (!bytes_hold(packet, at, size))
            return fail_as_damaged(in);
        for (size_t i = 0; i < FIELD_COUNT; i++) {
            if (in->scan->fields[i].bit_count == 0 || in->scan->fields[i].stream != stream)
                continue;
            if (!ARENA_RESERVE(in->scratch, in->streams[i].bytes, size + STREAM_PADDING) ||
                !ARENA_APPEND(in->scratch, in->streams[i].bytes, packet.bytes + at, size))
                return false;
        }
        at += size;
    }
    return true;
}

static bool read_packets(scan_reader *in)
{
    enum { POINTS_SECTION = 1, SECTION_SIZE_AT = 8, DATA_OFFSET_AT = 16, SECTION_HEADER_SIZE = 32 };
    enum { DATA_PACKET = 1, PACKET_SIZE_AT = 2, PACKET_HEADER_SIZE = 4 };
    page_window *window = &in->file->window;
    const uint64_t start = logical_offset(in->scan->offset);
    const uint8_t *header = view(window, start, SECTION_HEADER_SIZE, 0);
    if (!header || *header != POINTS_SECTION)
        return header && fail_as_damaged(in);
    const uint64_t end = start + MIN(load_le64(header + SECTION_SIZE_AT), UINT64_MAX - start);
    uint64_t at = logical_offset(load_le64(header + DATA_OFFSET_AT));
    while (in->cloud.positions.count < in->scan->record_count) {
        const uint64_t count = count_whole_records(in);
        if (count >= MIN(in->scan->record_count - in->cloud.positions.count, RECORDS_PER_ROUND)) {
            if (!decode_round(in, (size_t)count))
                return false;
            continue;
        }
        if (at >= end)
            return fail_as_damaged(in);
        const uint8_t *packet = view(window, at, PACKET_HEADER_SIZE, end);
        const size_t size = packet ? load_le16(packet + PACKET_SIZE_AT) + 1u : 0;
        if (packet && *packet == DATA_PACKET) {
            packet = view(window, at, size, end);
            if (packet && !take_streams(in, (byte_span){packet, size}))
                return false;
        }
        if (!packet)
            return false;
        at += MAX(size, PACKET_HEADER_SIZE);
    }
    return true;
}

// ---- Scans

static bool has_three(const scan *scan, size_t first)
{
    const field *fields = scan->fields + first;
    return fields[0].is_present && fields[1].is_present && fields[2].is_present;
}

// A scan with no pose has a rotation of zeros, which is no rotation.
static affine pose_of(const scan *scan)
{
    const double *numbers = scan->numbers;
    const double trs[TRS_SIZE] = {numbers[SHIFT_X],
                                  numbers[SHIFT_Y],
                                  numbers[SHIFT_Z],
                                  numbers[POSE_X],
                                  numbers[POSE_Y],
                                  numbers[POSE_Z],
                                  numbers[POSE_W],
                                  1,
                                  1,
                                  1};
    return trs_to_affine(trs);
}

// Makes the reader's mesh a part of its own, at the scan's pose.
static bool place_scan(reader *reader, const scan *scan)
{
    const uint32_t part = (uint32_t)reader->scene->metadata.part_names.count;
    char numbered[32];
    snprintf(numbered, sizeof numbered, "scan %" PRIu32, part + 1);
    const char *name = *scan->name ? scan->name : numbered;
    mesh *mesh = reader->mesh;
    mesh_elements *points = &mesh->elements[POINTS];
    *points = (mesh_elements){mesh->position_count, .runs = memory_zeroed(1, sizeof(mesh_run)),
                              .run_count = 1};
    if (!points->runs || (points->count < LEAST_CLOUD_POINTS && !mesh_index_points(mesh)))
        return reader_out_of_memory(reader);
    return reader_add_part(reader, name) && reader_place_mesh(reader, pose_of(scan), part);
}

static bool read_scan(e57_file *file, const scan *scan)
{
    reader *reader = file->window.reader;
    SCOPED(arena_free) arena scratch = {.parent = reader->arena};
    scan_reader in = {file,
                      scan,
                      {reader, .has_gaps = true},
                      &scratch,
                      .is_spherical = !has_three(scan, CLOUD_X)};
    if (in.is_spherical && !has_three(scan, RANGE))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "has a scan whose points have no coordinates");
    for (cloud_field i = 0; i < CLOUD_FIELD_COUNT; i++)
        in.cloud.has[i] = i <= CLOUD_Z || scan->fields[i].is_present;
    reader->scene->metadata.scalars.has_survey_classes |= in.cloud.has[CLOUD_CLASS];
    const bool is_read = cloud_finish(&in.cloud, read_packets(&in));
    if (is_read && reader->mesh->position_count > 0)
        return place_scan(reader, scan);
    mesh_free(reader->mesh);
    return is_read;
}

static bool read_scans(e57_file *file)
{
    reader *reader = file->window.reader;
    const scan *first = file->scans.items;
    for (size_t i = 0; i < file->scans.count; i++)
        file->record_total += (double)first[i].record_count;
    // A field that is constant takes no bits, but no scanner has records of under a byte.
    if (file->record_total > (double)reader->source.size)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "claims %.0f points, more than it can hold",
                           file->record_total);
    if (file->record_total == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no points%s",
                           file->has_images ? ", only photographs" : "");
    for (size_t i = 0; i < file->scans.count; i++)
        if (first[i].record_count > 0 && !read_scan(file, &first[i]))
            return false;
    if (file->window.has_bad_checksum)
        READER_WARN(reader, TUMBLE_WARNING_BAD_GEOMETRY,
                    "fails its own checksums, so some points may be wrong");
    return reader_add_default_material(reader) &&
           (!file->has_images || reader_ignore(reader, "photographs"));
}

bool e57_read(reader *reader)
{
    const uint64_t page_count = reader->source.size / PAGE_BYTES;
    e57_file file = {.window = {reader, .pages_left = 2 * (int64_t)page_count}};
    file.window.content =
        arena_allocate(reader->arena, (size_t)MIN(page_count, WINDOW_PAGES), PAGE_CONTENT);
    fill_crc_table(file.window.crc_table);
    reader->scene->metadata.frame.up = (vector){0, 0, 1};
    reader->scene->metadata.frame.unit = TUMBLE_UNIT_METER;
    return file.window.content && read_document(&file) && read_scans(&file);
}
