// Finding the records is one quick pass that skips over their values. Nearly all of a file's bytes
// are in its arrays, which are then inflated or parsed on every thread.
#include "load/fbx/tree.h"

#include "load/text/number.h"

#include <inttypes.h>
#include <libdeflate.h>

#define MAGIC "Kaydara FBX Binary  "

enum {
    // A binary file starts with its magic, a byte for its byte order, and its version.
    ORDER_OFFSET = 22,
    VERSION_OFFSET = 23,
    HEADER_SIZE = 27,
    FIRST_64_BIT_VERSION = 7500,
    FIRST_KNOWN_VERSION = 6000,
    // A binary array starts with its type's letter, its count, its encoding and its stored size.
    ARRAY_HEADER_SIZE = 13,
    MAX_DEFLATE_RATIO = 1032,
    FREE_NUMBERS = 1 << 23,
    MAX_NUMBERS_PER_BYTE = 32,
    MAX_DEPTH = 64,
    LONG_TEXT_SIZE = 256 << 10, // An array with more text than this gets all the threads.
};

// Values.

static byte_order order_of(fbx_encoding encoding)
{
    return encoding == FBX_BIG_ENDIAN ? ORDER_BIG_ENDIAN : ORDER_LITTLE_ENDIAN;
}

// A capital letter is one number, and a small letter is an array of numbers.
static number_type type_of_letter(char letter)
{
    switch (letter & ~0x20) {
    case 'B':
    case 'C':
    case 'Z':
        return NUMBER_UINT8;
    case 'Y':
        return NUMBER_INT16;
    case 'I':
        return NUMBER_INT32;
    case 'L':
        return NUMBER_INT64;
    case 'F':
        return NUMBER_FLOAT32;
    case 'D':
        return NUMBER_FLOAT64;
    default:
        return NUMBER_NONE;
    }
}

static bool next_binary(fbx_values *values, fbx_value *value)
{
    const byte_order order = order_of(values->encoding);
    const char letter = *values->at, *start = values->at + 1;
    const size_t room = (size_t)(values->end - start);
    const number_type type = letter < 'a' ? type_of_letter(letter) : NUMBER_NONE;
    size_t size = number_size(type);
    if (type != NUMBER_NONE && size <= room) {
        *value = (fbx_value){.number = load_number(start, type, order),
                             .bits = load_unsigned(start, size, order)};
    } else if ((letter == 'S' || letter == 'R') && room >= 4 &&
               load_unsigned(start, 4, order) <= room - 4) {
        size = 4 + (size_t)load_unsigned(start, 4, order);
        *value = (fbx_value){.is_string = true, .number = NAN, .string = {start + 4, size - 4}};
    } else {
        return false;
    }
    values->at += 1 + size;
    return true;
}

static bool is_separator(char c)
{
    return (unsigned char)c <= ' ' || c == ',';
}

static double parse_word(fbx_string word)
{
    if (word.length == 1 && !is_digit(*word.start))
        return *word.start;
    // The parser would take the comma after the word for a decimal comma, so it gets a copy.
    enum { MAX_LENGTH = 47, PADDING = 17 };
    char copy[MAX_LENGTH + PADDING] = "";
    memcpy(copy, word.start, MIN(word.length, MAX_LENGTH));
    double number;
    return number_parse_any(copy, &number) ? number : NAN;
}

static bool next_text(fbx_values *values, fbx_value *value)
{
    char *at = values->at, *const end = values->end;
    while (at < end && is_separator(*at))
        at++;
    if (at == end)
        return false;
    const char *start = at++;
    if (*start == '"') {
        char *quote = memchr(at, '"', (size_t)(end - at));
        if (!quote)
            return false;
        *value =
            (fbx_value){.is_string = true, .number = NAN, .string = {at, (size_t)(quote - at)}};
        at = quote + 1;
    } else {
        while (at < end && !is_separator(*at))
            at++;
        const fbx_string word = {start, (size_t)(at - start)};
        *value = (fbx_value){.number = parse_word(word), .string = word};
    }
    values->at = at;
    return true;
}

bool fbx_next(fbx_values *values, fbx_value *value)
{
    return values->at != values->end &&
           (values->encoding == FBX_TEXT ? next_text(values, value) : next_binary(values, value));
}

double fbx_next_number(fbx_values *values, double otherwise)
{
    fbx_value value;
    return fbx_next(values, &value) && isfinite(value.number) ? value.number : otherwise;
}

fbx_string fbx_next_string(fbx_values *values)
{
    fbx_value value;
    return fbx_next(values, &value) && value.is_string ? value.string : fbx_string_of("");
}

const fbx_record *fbx_child(const fbx_record *parent, const char *name)
{
    const fbx_string wanted = fbx_string_of(name);
    FBX_FOR_EACH (child, parent)
        if (fbx_equal(child->name, wanted))
            return child;
    return NULL;
}

double fbx_child_number(const fbx_record *parent, const char *name, double otherwise)
{
    fbx_values values = fbx_values_of(fbx_child(parent, name));
    return fbx_next_number(&values, otherwise);
}

fbx_string fbx_child_string(const fbx_record *parent, const char *name)
{
    return fbx_first_string(fbx_values_of(fbx_child(parent, name)));
}

number_array fbx_child_array(const fbx_record *parent, const char *name)
{
    const fbx_record *child = fbx_child(parent, name);
    return child && child->array ? *child->array : (number_array){.type = NUMBER_INT32};
}

// Records.

typedef struct scanner {
    fbx_tree *tree;
    arena *arena;
    char *at, *end;
    uint32_t open[MAX_DEPTH], depth; // The records whose children are being read.
} scanner;

typedef enum scan_result { SCAN_WHOLE, SCAN_CUT_SHORT, SCAN_DAMAGED, SCAN_NO_MEMORY } scan_result;

static bool open_last_record(scanner *scanner)
{
    if (scanner->depth == MAX_DEPTH)
        return false;
    scanner->open[scanner->depth++] = (uint32_t)scanner->tree->records.count - 1;
    return true;
}

static void close_record(scanner *scanner)
{
    const uint32_t index = scanner->open[--scanner->depth];
    scanner->tree->records.items[index].extent = (uint32_t)scanner->tree->records.count - index;
}

// A binary record has its end's offset, its values' count and size, its name, its values, and then
// its children. A record of zeros ends a list of children, and the file's top level.
static scan_result scan_binary(scanner *scanner, fbx_encoding encoding)
{
    fbx_tree *tree = scanner->tree;
    const byte_order order = order_of(encoding);
    const size_t width = tree->version < FIRST_64_BIT_VERSION ? 4 : 8, fixed_size = 3 * width + 1;
    const uint64_t size = (uint64_t)(scanner->end - tree->bytes);
    uint64_t ends[MAX_DEPTH] = {UINT64_MAX};
    for (uint64_t at = HEADER_SIZE;;) {
        while (at >= ends[scanner->depth - 1])
            close_record(scanner);
        char *header = scanner->at = tree->bytes + at;
        if (size - at < fixed_size)
            return at == size && scanner->depth == 1 ? SCAN_WHOLE : SCAN_CUT_SHORT;
        uint64_t end = load_unsigned(header, width, order);
        const uint64_t values_size = load_unsigned(header + 2 * width, width, order);
        const fbx_string name = {header + fixed_size, (uint8_t)header[3 * width]};
        at += fixed_size + name.length;
        if (end == 0 && name.length == 0) {
            if (scanner->depth == 1)
                return SCAN_WHOLE;
            continue;
        }
        // Some writers give no end for a record without children.
        end = end ? end : at + values_size;
        if (end > ends[scanner->depth - 1] || end < at || values_size > end - at)
            return SCAN_DAMAGED;
        if (at + values_size > size)
            return SCAN_CUT_SHORT;
        const fbx_values values = {tree->bytes + at, tree->bytes + at + values_size, encoding};
        if (!ARENA_ADD(scanner->arena, tree->records, (fbx_record){name, values, .extent = 1}))
            return SCAN_NO_MEMORY;
        at += values_size;
        if (!open_last_record(scanner))
            return SCAN_DAMAGED;
        ends[scanner->depth - 1] = end;
    }
}

// Finds the name that ends at `colon`, and starts no earlier than `first`.
static char *find_name(char *colon, const char *first)
{
    char *name = colon;
    while (name > first && !is_separator(name[-1]))
        name--;
    return name;
}

// A text record is `Name: value, value { children }`. The values may run over many lines, so they
// end only at a brace or at the next name. A comment runs from a semicolon to the end of its line,
// and is overwritten with spaces here.
static scan_result scan_text(scanner *scanner)
{
    fbx_tree *tree = scanner->tree;
    fbx_values *unfinished = NULL;
    for (char *at = scanner->at;; at++) {
        const char *first = at;
        scanner->at = at += strcspn(at, ":\"{};");
        if (at >= scanner->end)
            return scanner->depth == 1 ? SCAN_WHOLE : SCAN_CUT_SHORT;
        if (*at == '"') {
            at = memchr(at + 1, '"', (size_t)(scanner->end - at - 1));
            if (!at)
                return SCAN_CUT_SHORT;
        } else if (*at == ';') {
            for (; !is_line_end(*at); at++)
                *at = ' ';
        } else if (*at == ':') {
            char *name = find_name(at, first);
            if (unfinished)
                unfinished->end = name;
            if (!ARENA_ADD(scanner->arena, tree->records,
                           (fbx_record){{name, (size_t)(at - name)},
                                        {at + 1, scanner->end, FBX_TEXT},
                                        .extent = 1}))
                return SCAN_NO_MEMORY;
            unfinished = &tree->records.items[tree->records.count - 1].values;
        } else if (*at) {
            if (unfinished)
                unfinished->end = at;
            if (*at == '{' ? !unfinished || !open_last_record(scanner) : scanner->depth == 1)
                return SCAN_DAMAGED;
            if (*at == '}')
                close_record(scanner);
            unfinished = NULL;
        }
    }
}

static scan_result scan(scanner *scanner)
{
    fbx_tree *tree = scanner->tree;
    if (!ARENA_ADD(scanner->arena, tree->records, (fbx_record){.extent = 1}))
        return SCAN_NO_MEMORY;
    open_last_record(scanner);
    const bool is_binary = strcmp(tree->bytes, MAGIC) == 0;
    scan_result result = SCAN_CUT_SHORT;
    if (!is_binary) {
        result = scan_text(scanner);
    } else if (--scanner->end - tree->bytes >= HEADER_SIZE) { // Reading added a line end.
        const fbx_encoding encoding =
            tree->bytes[ORDER_OFFSET] ? FBX_BIG_ENDIAN : FBX_LITTLE_ENDIAN;
        tree->version =
            (uint32_t)load_unsigned(tree->bytes + VERSION_OFFSET, 4, order_of(encoding));
        result = scan_binary(scanner, encoding);
    }
    while (scanner->depth)
        close_record(scanner);
    if (!is_binary) {
        const fbx_record *header = fbx_child(tree->records.items, "FBXHeaderExtension");
        const double version = fbx_child_number(header, "FBXVersion", 7400);
        tree->version = (uint32_t)CLAMP(version, 0, 1e6);
    }
    return result;
}

// Nothing can be shown without the connections, which come after all the objects.
static bool find_records(fbx_tree *tree, reader *reader, size_t size)
{
    if (strncmp(tree->bytes, MAGIC " ", sizeof MAGIC) == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "has had its zero bytes turned into spaces, as if it were text");
    scanner scanner = {tree, reader->arena, tree->bytes, tree->bytes + size, .depth = 0};
    const scan_result result = scan(&scanner);
    if (result == SCAN_NO_MEMORY)
        return false;
    const fbx_record *root = tree->records.items;
    if (tree->version > 0 && tree->version < FIRST_KNOWN_VERSION)
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "is FBX %.1f, and only 6.1 and later are read; Autodesk's FBX Converter "
                           "updates it",
                           tree->version / 1000.0);
    if (!fbx_child(root, "FBXHeaderExtension") && !fbx_child(root, "Objects") &&
        strcmp(tree->bytes, MAGIC) != 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not FBX 6.1 or later: it has no header");
    if (result == SCAN_WHOLE)
        return true;
    const char *fault = result == SCAN_DAMAGED ? "is damaged" : "is cut short";
    const ptrdiff_t offset = scanner.at - tree->bytes;
    if (!fbx_child(root, "Connections"))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%s at byte %td", fault, offset);
    READER_WARN(reader, TUMBLE_WARNING_SYNTAX, "%s at byte %td; the rest is left out", fault,
                offset);
    return true;
}

// Arrays.

// The type that an array of this name is parsed into, or NUMBER_NONE if nothing uses the array.
static number_type wanted_type(fbx_string name)
{
    static const struct {
        const char *name;
        number_type type;
    } arrays[] = {
        {"Vertices", NUMBER_FLOAT64},
        {"PolygonVertexIndex", NUMBER_INT32},
        {"Normals", NUMBER_FLOAT32},
        {"NormalsIndex", NUMBER_INT32},
        {"UV", NUMBER_FLOAT32},
        {"UVIndex", NUMBER_INT32},
        {"Colors", NUMBER_FLOAT32},
        {"ColorIndex", NUMBER_INT32},
        {"Materials", NUMBER_INT32},
        {"TextureId", NUMBER_INT32},
        {"Smoothing", NUMBER_INT32},
        {"Edges", NUMBER_INT32},
        {"Indexes", NUMBER_INT32},
        {"Weights", NUMBER_FLOAT32},
        {"Transform", NUMBER_FLOAT64},
        {"TransformLink", NUMBER_FLOAT64},
        {"FullWeights", NUMBER_FLOAT64},
        {"KeyTime", NUMBER_INT64},
        {"KeyValueFloat", NUMBER_FLOAT32},
        {"KeyAttrFlags", NUMBER_INT32},
        {"KeyAttrDataFloat", NUMBER_FLOAT64},
        {"KeyAttrRefCount", NUMBER_INT32},
        {"BlendModes", NUMBER_INT32},
    };
    for (size_t i = 0; name.length > 1 && i < COUNT_OF(arrays); i++)
        if (*name.start == *arrays[i].name && fbx_is(name, arrays[i].name))
            return arrays[i].type;
    return NUMBER_NONE;
}

typedef struct array_job {
    const fbx_record *record;
    fbx_values values;
    bool is_damaged;
    // Of a binary array.
    bool is_list, is_deflated;
    number_type type;
    size_t count;
    byte_span stored;
} array_job;

typedef struct decoder {
    arena *arena; // For the jobs, which are not needed afterwards.
    ARENA_LIST(array_job) jobs;
    uint64_t number_count; // That the binary arrays claim.
    struct libdeflate_decompressor *inflaters[POOL_MAX_WORKERS];
    atomic_bool is_out_of_memory;
} decoder;

// Up to decode_arrays(), each function that gives a bool gives false when out of memory.

// Gives the numbers the machine's byte order, and a new type if they are indices.
static bool convert_array(number_array *array, number_type stored, byte_order order)
{
    const bool is_whole = array->type == NUMBER_INT32;
    if (order == ORDER_NATIVE && (stored == NUMBER_INT32 || !is_whole)) {
        array->type = stored;
        return true;
    }
    array->type = is_whole ? NUMBER_INT32 : NUMBER_FLOAT64;
    void *items = memory_allocate(array->count, number_size(array->type));
    for (size_t i = 0; items && i < array->count; i++) {
        const double value =
            load_number((char *)array->items + i * number_size(stored), stored, order);
        if (is_whole)
            ((int32_t *)items)[i] = fabs(value) <= INT32_MAX ? (int32_t)value : -1;
        else
            ((double *)items)[i] = value;
    }
    free(array->items);
    array->items = items;
    return items;
}

// Before version 7, an array is a list of ordinary values. Each takes at least two bytes.
static bool decode_list(array_job *job)
{
    number_array *array = job->record->array;
    double *numbers =
        memory_allocate((size_t)(job->values.end - job->values.at) / 2, sizeof(double));
    if (!numbers)
        return false;
    array->items = numbers;
    for (fbx_value value; fbx_next(&job->values, &value);)
        numbers[array->count++] = value.number;
    return convert_array(array, NUMBER_FLOAT64, ORDER_NATIVE);
}

// Reads a binary array's header. An array whose bytes cannot hold its count is left empty.
static void measure_binary(array_job *job)
{
    const char *header = job->values.at;
    const size_t room = (size_t)(job->values.end - header);
    job->is_list = room < ARRAY_HEADER_SIZE || *header < 'a';
    if (job->is_list)
        return;
    const byte_order order = order_of(job->values.encoding);
    const uint64_t count = load_unsigned(header + 1, 4, order),
                   size = load_unsigned(header + 9, 4, order);
    job->type = type_of_letter(*header);
    job->is_deflated = load_unsigned(header + 5, 4, order) != 0;
    job->stored = bytes_slice((byte_span){(const uint8_t *)header, room}, ARRAY_HEADER_SIZE, size);
    job->is_damaged = job->type == NUMBER_NONE ||
                      count * number_size(job->type) >
                          job->stored.size * (job->is_deflated ? MAX_DEFLATE_RATIO : 1);
    job->count = job->is_damaged ? 0 : (size_t)count;
}

static bool decode_binary(array_job *job, struct libdeflate_decompressor **inflater)
{
    if (job->is_list)
        return decode_list(job);
    if (job->count == 0)
        return true;
    number_array *array = job->record->array;
    const size_t size = job->count * number_size(job->type);
    array->items = memory_allocate(size, 1);
    if (job->is_deflated && !*inflater)
        *inflater = libdeflate_alloc_decompressor();
    if (!array->items || (job->is_deflated && !*inflater))
        return false;
    if (job->is_deflated)
        job->is_damaged =
            libdeflate_zlib_decompress(*inflater, job->stored.bytes, job->stored.size, array->items,
                                       size, NULL) != LIBDEFLATE_SUCCESS;
    else
        memcpy(array->items, job->stored.bytes, size);
    array->count = job->is_damaged ? 0 : job->count;
    return convert_array(array, job->type, order_of(job->values.encoding));
}

static bool decode_text(array_job *job, pool *pool)
{
    number_array *array = job->record->array;
    size_t bad_count = 0;
    const bool has_memory = number_array_parse(array, array->type, job->values.at, job->values.end,
                                               SEPARATED_BY_COMMAS, pool, &bad_count);
    job->is_damaged = bad_count > 0;
    return has_memory;
}

static void decode_job(void *context, uint32_t number, uint32_t worker)
{
    decoder *decoder = context;
    array_job *job = &decoder->jobs.items[number];
    if (job->record->array->items)
        return;
    if (!(job->values.encoding == FBX_TEXT ? decode_text(job, NULL)
                                           : decode_binary(job, &decoder->inflaters[worker])))
        decoder->is_out_of_memory = true;
}

// The longest array starts first, so that the other threads can share the rest meanwhile.
static int compare_jobs(const void *first, const void *second)
{
    const fbx_values *a = &((const array_job *)first)->values,
                     *b = &((const array_job *)second)->values;
    const ptrdiff_t longer = (b->end - b->at) - (a->end - a->at);
    return longer ? (longer > 0) - (longer < 0) : (a->at > b->at) - (a->at < b->at);
}

// Since version 7, a text array is `Name: *count { a: numbers }`. The count is not needed.
static bool list_jobs(decoder *decoder, const fbx_tree *tree, arena *arena)
{
    for (size_t i = 0; i < tree->records.count; i++) {
        fbx_record *record = &tree->records.items[i];
        const number_type type = wanted_type(record->name);
        if (type == NUMBER_NONE || !(record->array = arena_zeroed(arena, 1, sizeof(number_array))))
            continue;
        record->array->type = type;
        array_job job = {.record = record, .values = record->values};
        if (job.values.encoding != FBX_TEXT)
            measure_binary(&job);
        else if (record->extent > 1 && fbx_is(record[1].name, "a"))
            job.values = record[1].values;
        else if (*skip_blanks(job.values.at) == '*')
            job.values.end = job.values.at;
        decoder->number_count += job.count;
        ARENA_ADD(decoder->arena, decoder->jobs, job);
    }
    if (decoder->jobs.count > 0)
        qsort(decoder->jobs.items, decoder->jobs.count, sizeof(array_job), compare_jobs);
    return !arena->has_failed;
}

static bool decode_arrays(fbx_tree *tree, reader *reader)
{
    SCOPED(arena_free) arena scratch = {.parent = reader->arena};
    decoder decoder = {.arena = &scratch};
    if (!list_jobs(&decoder, tree, reader->arena))
        return false;
    // One array may well shrink to a thousandth, but a whole model does not.
    if (decoder.number_count > FREE_NUMBERS + MAX_NUMBERS_PER_BYTE * reader->source.size)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "its arrays claim %" PRIu64
                           " numbers, which is past the limit of %d for each byte of the file",
                           decoder.number_count, MAX_NUMBERS_PER_BYTE);
    if (decoder.jobs.count == 0)
        return true;
    array_job *jobs = decoder.jobs.items, *end = jobs + decoder.jobs.count;
    for (array_job *job = jobs; job < end; job++)
        if (job->values.encoding == FBX_TEXT && job->values.end - job->values.at > LONG_TEXT_SIZE &&
            !decode_text(job, reader->pool))
            decoder.is_out_of_memory = true;
    pool_run(reader->pool, (uint32_t)decoder.jobs.count, decode_job, &decoder);
    for (const array_job *job = jobs; job < end; job++) {
        if (job->record->array->items)
            arena_keep(reader->arena, job->record->array->items);
        if (job->is_damaged)
            READER_WARN(reader, TUMBLE_WARNING_SYNTAX,
                        "the array '%.*s' at byte %td is damaged; what needs it may be missing",
                        (int)job->record->name.length, job->record->name.start,
                        job->record->name.start - tree->bytes);
    }
    for (uint32_t i = 0; i < pool_worker_count(reader->pool); i++)
        libdeflate_free_decompressor(decoder.inflaters[i]);
    return (!decoder.is_out_of_memory && !reader->arena->has_failed) ||
           reader_out_of_memory(reader);
}

bool fbx_tree_read(fbx_tree *tree, reader *reader)
{
    size_t size;
    *tree = (fbx_tree){.bytes = reader_read_whole(reader, true, &size)};
    return tree->bytes && find_records(tree, reader, size) && reader_progress(reader, 0.2) &&
           decode_arrays(tree, reader);
}
