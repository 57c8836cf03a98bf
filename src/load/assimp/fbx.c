// An FBX file, in either of its encodings, is a tree of records that each have a name and values.
#include "load/assimp/fbx.h"

#include "load/text/number.h"
#include "os/path.h"

#include <math.h>
#include <stdio.h>

typedef struct span {
    const char *start, *end;
} span;

// Of a record's values, only these two matter here.
typedef struct record {
    span name, first_text;
    double last_number;
} record;

typedef struct scanner {
    fbx_extras *extras;
    char object[PATH_SIZE]; // The name of the last Model or Deformer.
    bool is_in_model, is_out_of_memory;
    size_t offset_size; // In the binary encoding.
} scanner;

static bool is(span text, const char *word)
{
    const size_t length = strlen(word);
    return (size_t)(text.end - text.start) == length && memcmp(text.start, word, length) == 0;
}

// Maya calls a channel "blendShape1.smile", and its shape "smile".
static const char *shape_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && !(dot[1] >= '0' && dot[1] <= '9') ? dot + 1 : name;
}

static void add_weight(scanner *scanner, double weight)
{
    fbx_extras *extras = scanner->extras;
    const uint32_t number = name_table_add(&extras->shapes, shape_name(scanner->object));
    scanner->is_out_of_memory |= number == NO_NAME || (number == extras->weights.count &&
                                                       !LIST_ADD(extras->weights, weight));
}

// A name is "Model::door" as text, and "door", a zero byte and more in binary.
static void take_name(scanner *scanner, span name)
{
    const size_t length = (size_t)(name.end - name.start);
    snprintf(scanner->object, sizeof scanner->object, "%.*s",
             (int)(length < PATH_SIZE ? length : PATH_SIZE - 1), name.start);
    const char *colons = scanner->offset_size ? NULL : strstr(scanner->object, "::");
    if (colons)
        memmove(scanner->object, colons + 2, strlen(colons + 2) + 1);
}

static void visit(scanner *scanner, const record *record)
{
    if (is(record->name, "Model") || is(record->name, "Deformer")) {
        scanner->is_in_model = is(record->name, "Model");
        take_name(scanner, record->first_text);
    } else if (is(record->name, "DeformPercent") && isfinite(record->last_number)) {
        add_weight(scanner, record->last_number / 100);
    } else if (scanner->is_in_model && is(record->name, "P") &&
               is(record->first_text, "Visibility") && record->last_number == 0) {
        scanner->is_out_of_memory |=
            name_table_add(&scanner->extras->hidden_nodes, scanner->object) == NO_NAME;
    }
}

static uint64_t little_endian(const char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | (uint8_t)bytes[size];
    return value;
}

// Each value starts with a letter for its type. It stops at one that these records do not have.
static void read_binary_values(record *record, span values)
{
    for (const char *at = values.start; values.end - at >= 5;) {
        const char type = *at++;
        const uint64_t size = type == 'S'                  ? 4 + little_endian(at, 4)
                              : type == 'D' || type == 'L' ? 8
                                                           : 4;
        if (!strchr("SDLI", type) || size > (uint64_t)(values.end - at))
            return;
        if (type == 'S' && !*record->first_text.start)
            record->first_text = size > 4 ? (span){at + 4, at + size} : record->first_text;
        if (type == 'D')
            memcpy(&record->last_number, &(uint64_t){little_endian(at, 8)}, sizeof(double));
        at += size;
    }
}

static record empty_record(span name)
{
    static const char none[] = "";
    return (record){name, {none, none}, NAN};
}

// A record starts with its end's offset, its values' count and size, and its name. Its children
// follow its values, so going on from there meets every record in order.
static void scan_binary(scanner *scanner, span file)
{
    enum { VERSION_OFFSET = 23, HEADER_SIZE = 27, FIRST_64_BIT_VERSION = 7500 };
    const size_t width = scanner->offset_size =
        little_endian(file.start + VERSION_OFFSET, 4) < FIRST_64_BIT_VERSION ? 4 : 8;
    for (const char *at = file.start + HEADER_SIZE; file.end - at > (ptrdiff_t)(3 * width + 256);) {
        const char *name = at + 3 * width + 1, *values = name + (uint8_t)name[-1];
        const uint64_t size = little_endian(at + 2 * width, width);
        record record = empty_record((span){name, values});
        if (size > (uint64_t)(file.end - values) || is(record.name, "Connections"))
            return;
        at = values + size;
        read_binary_values(&record, (span){values, at});
        visit(scanner, &record);
    }
}

// A record is a line such as: P: "Visibility", "Visibility", "", "A",0
static void scan_text(scanner *scanner, const char *line)
{
    for (const char *end; *line; line = end + (*end != '\0')) {
        end = line + strcspn(line, "\n");
        line += strspn(line, " \t");
        const char *colon = memchr(line, ':', (size_t)(end - line));
        if (!colon)
            continue;
        record record = empty_record((span){line, colon});
        const char *quote = memchr(colon, '"', (size_t)(end - colon));
        if (quote)
            record.first_text = (span){quote + 1, quote + 1 + strcspn(quote + 1, "\"\n")};
        const char *last = end;
        while (last > colon + 1 && last[-1] != ',')
            last--;
        number_parse_any(last + strspn(last, " \t"), &record.last_number);
        visit(scanner, &record);
    }
}

bool fbx_extras_read(fbx_extras *extras, reader *reader)
{
    *extras = (fbx_extras){.is_fbx = path_has_extension(reader->source.path, ".fbx")};
    size_t size;
    tumble_error error = {0};
    char *bytes = extras->is_fbx ? source_read_whole(&reader->source, false, &size, &error) : NULL;
    scanner scanner = {.extras = extras, .is_out_of_memory = error.status == TUMBLE_ERROR_MEMORY};
    if (bytes && strcmp(bytes, "Kaydara FBX Binary  ") == 0)
        scan_binary(&scanner, (span){bytes, bytes + size});
    else if (bytes)
        scan_text(&scanner, bytes);
    free(bytes);
    return !scanner.is_out_of_memory || reader_out_of_memory(reader);
}

void fbx_extras_free(fbx_extras *extras)
{
    name_table_free(&extras->hidden_nodes);
    name_table_free(&extras->shapes);
    free(extras->weights.items);
}

bool fbx_is_hidden(const fbx_extras *extras, const char *node)
{
    return name_table_find(&extras->hidden_nodes, node) != NO_NAME;
}

double fbx_shape_weight(const fbx_extras *extras, const char *shape)
{
    const uint32_t number = name_table_find(&extras->shapes, shape_name(shape));
    return number == NO_NAME ? 0 : extras->weights.items[number];
}
