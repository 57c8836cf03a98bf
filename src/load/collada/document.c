#include "load/collada/document.h"

#include "base/hash.h"
#include "load/xml/xml.h"

// Of the file's progress; building its scene is the rest.
#define PARSING_SHARE 0.7

// The allowance of work is so many steps, and so many more for each byte of the file.
enum { WORK_ALLOWANCE = 16 << 20, WORK_PER_BYTE = 8 };

static const char *const ATTRIBUTE_NAMES[DAE_ATTRIBUTE_COUNT] = {
    "count",  "end",    "id",     "input_set", "material", "meter", "method", "name",
    "offset", "opaque", "ref",    "semantic",  "set",      "sid",   "source", "start",
    "stride", "symbol", "target", "texcoord",  "texture",  "type",  "url",
};

// Looking things up

const char *dae_label(const dae_element *element)
{
    return dae_get(element, *dae_get(element, DAE_NAME) ? DAE_NAME : DAE_ID);
}

uint32_t dae_get_index(const dae_element *element, dae_attribute attribute, uint32_t fallback)
{
    const uint32_t index = xml_parse_index(dae_get(element, attribute));
    return index == XML_NO_INDEX ? fallback : index;
}

bool dae_numbers(const dae_element *element, double *numbers, size_t count)
{
    if (!element || element->numbers.count < count || element->numbers.type != NUMBER_FLOAT64)
        return false;
    const double *own = element->numbers.items;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(own[i]))
            return false;
    memcpy(numbers, own, count * sizeof *numbers);
    return true;
}

dae_element *dae_next(dae_document *document, dae_element *element, const char *name)
{
    for (; element && dae_spend(document, 1); element = element->next_sibling)
        if (!name || dae_is(element, name))
            return element;
    return NULL;
}

dae_element *dae_child_with(dae_document *document, const dae_element *parent, const char *name,
                            dae_attribute attribute, const char *value)
{
    DAE_FOR_EACH (child, document, parent, name)
        if (strcmp(dae_get(child, attribute), value) == 0)
            return child;
    return NULL;
}

dae_element *dae_path(dae_document *document, const dae_element *from, const char *path)
{
    char name[32] = "";
    const size_t length = strcspn(path, "/");
    assert(length < sizeof name);
    memcpy(name, path, length);
    DAE_FOR_EACH (child, document, from, name) {
        dae_element *found = path[length] ? dae_path(document, child, path + length + 1) : child;
        if (found)
            return found;
    }
    return NULL;
}

static table_key id_key(const char *name, const char *id)
{
    return (table_key){hash_bytes(HASH_START, name, strlen(name)), id,
                       strnlen(id, DAE_MAX_NAME - 1)};
}

dae_element *dae_find(dae_document *document, const char *name, const char *id)
{
    const table_key key = id_key(name, id + (*id == '#'));
    if (!dae_spend(document, 1 + (strlen(name) + 1 + key.size) / 8))
        return NULL;
    const uint32_t number = key_table_find(&document->ids, key);
    return number == NO_VALUE ? NULL : document->named.items[number];
}

dae_element *dae_source_of(dae_document *document, const dae_element *element, const char *name)
{
    if (element && dae_is(element->source, name))
        return element->source;
    return element ? dae_find(document, name, dae_get(element, DAE_SOURCE)) : NULL;
}

dae_element *dae_input(dae_document *document, const dae_element *parent, const char *semantic)
{
    return dae_source_of(
        document, dae_child_with(document, parent, "input", DAE_SEMANTIC, semantic), "source");
}

dae_values dae_values_of(dae_document *document, const dae_element *source, size_t width)
{
    assert(width > 0);
    const dae_element *accessor = dae_path(document, source, "technique_common/accessor");
    const dae_element *own = dae_child(document, source, "float_array");
    own = own ? own : dae_child(document, source, "int_array");
    const dae_element *array =
        own ? own : dae_find(document, "float_array", dae_get(accessor, DAE_SOURCE));
    // Leading parameters without a name are numbers to pass over, unless none has a name.
    size_t param_count = 0, first_named = SIZE_MAX;
    DAE_FOR_EACH (param, document, accessor, "param") {
        if (*dae_get(param, DAE_NAME))
            first_named = MIN(first_named, param_count);
        param_count++;
    }
    const size_t offset =
        dae_get_index(accessor, DAE_OFFSET, 0) + (first_named == SIZE_MAX ? 0 : first_named);
    const size_t stated_stride = dae_get_index(accessor, DAE_STRIDE, 0);
    dae_values values = {.stride = MAX(stated_stride ? stated_stride : width, param_count)};
    if (!array || array->numbers.count < offset + width)
        return values;
    values.numbers = (double *)array->numbers.items + offset;
    values.number_count = array->numbers.count - offset;
    // Counts are often wrong, so one is believed only where sources share an array.
    if (!own)
        values.number_count = MIN(values.number_count,
                                  values.stride * dae_get_index(accessor, DAE_COUNT, UINT32_MAX));
    values.count =
        values.number_count < width ? 0 : (values.number_count - width) / values.stride + 1;
    return values;
}

const char *dae_names_of(dae_document *document, const dae_element *source)
{
    static const char *const kinds[] = {"Name_array", "IDREF_array", "SIDREF_array"};
    const dae_element *array = NULL;
    for (size_t i = 0; !array && i < COUNT_OF(kinds); i++)
        array = dae_child(document, source, kinds[i]);
    return dae_text(array);
}

bool dae_next_name(dae_document *document, const char **list, char name[DAE_MAX_NAME])
{
    const char *start = *list + strspn(*list, " \t\r\n");
    const size_t length = strcspn(start, " \t\r\n"), kept = MIN(length, DAE_MAX_NAME - 1);
    const bool can_pay = dae_spend(document, 1 + (size_t)(start + length - *list) / 8);
    *list = start + length;
    memcpy(name, start, kept);
    name[kept] = 0;
    return length > 0 && can_pay;
}

// Building the tree

typedef struct parser {
    dae_document *document;
    uint32_t element_count;
    dae_element *open;       // The innermost element that has not ended.
    dae_element *last_child; // Of that element so far.
} parser;

static dae_element *create_element(arena *arena, const xml_tag *tag)
{
    const char *values[DAE_ATTRIBUTE_COUNT] = {0};
    size_t lengths[DAE_ATTRIBUTE_COUNT] = {0};
    const size_t name_length = strnlen(tag->name, DAE_MAX_NAME - 1);
    size_t size = name_length + 1;
    for (const char *const *pair = tag->attributes; *pair; pair += 2)
        for (size_t i = 0; i < DAE_ATTRIBUTE_COUNT; i++)
            if (ATTRIBUTE_NAMES[i][0] == pair[0][0] && strcmp(ATTRIBUTE_NAMES[i], pair[0]) == 0) {
                values[i] = pair[1];
                lengths[i] = strnlen(pair[1], DAE_MAX_NAME - 1);
                size += lengths[i] + 1;
            }
    dae_element *element = arena_zeroed(arena, sizeof *element + size, 1);
    if (!element)
        return NULL;
    memcpy(element->strings, tag->name, name_length);
    for (size_t i = 0, offset = name_length + 1; i < DAE_ATTRIBUTE_COUNT; i++)
        if (values[i]) {
            element->attributes[i] = (uint16_t)offset;
            memcpy(element->strings + offset, values[i], lengths[i]);
            offset += lengths[i] + 1;
        }
    return element;
}

static bool start_element(void *context, const xml_tag *tag)
{
    parser *parser = context;
    dae_document *document = parser->document;
    if (!reader_check_count(document->reader, parser->element_count, "XML elements"))
        return false;
    dae_element *element = create_element(document->arena, tag);
    if (!element)
        return false;
    element->number = parser->element_count++;
    element->parent = parser->open;
    if (parser->last_child)
        parser->last_child->next_sibling = element;
    else
        *(parser->open ? &parser->open->first_child : &document->root) = element;
    parser->open = element;
    parser->last_child = NULL;

    const bool is_vertex = strcmp(dae_get(element, DAE_SEMANTIC), "VERTEX") == 0;
    if (dae_is(element, "input"))
        element->source = dae_source_of(document, element, is_vertex ? "vertices" : "source");
    else if (dae_is(element, "channel"))
        element->source = dae_source_of(document, element, "sampler");
    const char *id = dae_get(element, DAE_ID);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers.
    if (*id && ARENA_ADD(document->arena, document->named, element))
        key_table_set(document->arena, &document->ids, id_key(element->strings, id),
                      (uint32_t)document->named.count - 1);
    return true;
}

// A word that is no number becomes NaN or -1, which costs whatever uses it.
static bool parse_numbers(const parser *parser, const xml_tag *tag, number_type type,
                          number_array *numbers)
{
    reader *reader = parser->document->reader;
    size_t bad_count = 0;
    return number_array_parse(numbers, type, tag->text, tag->text + tag->length,
                              SEPARATED_BY_BLANKS, reader->pool, &bad_count) ||
           reader_out_of_memory(reader);
}

// What an element's text is.
enum { TEXT, REALS, INTEGERS, OUTLINE, HOLE };

static bool end_element(void *context, const xml_tag *tag)
{
    parser *parser = context;
    dae_element *element = parser->last_child = parser->open;
    parser->open = element->parent;
    if (tag->length == 0)
        return true;
    if (tag->variant != TEXT)
        return parse_numbers(parser, tag, tag->variant == REALS ? NUMBER_FLOAT64 : NUMBER_INT32,
                             &element->numbers) &&
               arena_keep(parser->document->arena, element->numbers.items);
    size_t length = tag->length;
    while (length > 0 && (unsigned char)tag->text[length - 1] <= ' ')
        length--;
    element->text = arena_text(parser->document->arena, tag->text, length);
    return element->text;
}

// Adds a <p> or an <h> to the primitive that is open.
static bool end_indices(void *context, const xml_tag *tag)
{
    const parser *parser = context;
    reader *reader = parser->document->reader;
    if (tag->length == 0)
        return true;
    if (!parser->open->indices)
        parser->open->indices = arena_zeroed(reader->arena, 1, sizeof(dae_indices));
    dae_indices *indices = parser->open->indices;
    number_array list;
    if (!indices || !parse_numbers(parser, tag, NUMBER_INT32, &list))
        return false;
    if (indices->values.items) {
        ARENA_APPEND(reader->arena, indices->values, list.items, list.count);
        free(list.items);
    } else {
        indices->values.items = arena_keep(reader->arena, list.items);
        indices->values.count = indices->values.room = list.count;
    }
    if (list.count > INT32_MAX)
        return reader_check_count(reader, list.count, "indices");
    parser->document->has_indices = true;
    const int32_t length = (int32_t)list.count;
    return ARENA_ADD(reader->arena, indices->lengths, tag->variant == HOLE ? -length : length);
}

enum { TOP, ANY, POLYGON_WITH_HOLES, LEAF };

#define ELEMENT(name, content)                                                                     \
    {                                                                                              \
        ANY, name, ANY, start_element, end_element, content                                        \
    }

static const xml_rule rules[] = {
    {TOP, "COLLADA", ANY, start_element, end_element, TEXT},
    {ANY, "p", LEAF, NULL, end_indices, OUTLINE},
    {ANY, "ph", .kind = POLYGON_WITH_HOLES},
    {POLYGON_WITH_HOLES, "p", LEAF, NULL, end_indices, OUTLINE},
    {POLYGON_WITH_HOLES, "h", LEAF, NULL, end_indices, HOLE},
    ELEMENT("v", INTEGERS),
    ELEMENT("vcount", INTEGERS),
    ELEMENT("float_array", REALS),
    ELEMENT("int_array", REALS),
    ELEMENT("color", REALS),
    ELEMENT("float", REALS),
    ELEMENT("float3", REALS),
    ELEMENT("float4", REALS),
    ELEMENT("bind_shape_matrix", REALS),
    ELEMENT("matrix", REALS),
    ELEMENT("translate", REALS),
    ELEMENT("rotate", REALS),
    ELEMENT("scale", REALS),
    ELEMENT("lookat", REALS),
    ELEMENT("skew", REALS),
    ELEMENT("xfov", REALS),
    ELEMENT("yfov", REALS),
    ELEMENT("xmag", REALS),
    ELEMENT("ymag", REALS),
    ELEMENT("aspect_ratio", REALS),
    ELEMENT(XML_ANY_NAME, TEXT),
    {0},
};

bool dae_document_read(dae_document *document)
{
    reader *reader = document->reader;
    document->work_left = WORK_ALLOWANCE + WORK_PER_BYTE * (int64_t)reader->source.size;
    parser parser = {.document = document};
    const xml_input input = {reader, .size = reader->source.size, .progress_end = PARSING_SHARE};
    if (!xml_read(&input, rules, &parser) &&
        !(document->has_indices && reader_forgive(reader, "only what comes before is shown")))
        return false;
    document->tool =
        dae_text(dae_path(document, document->root, "asset/contributor/authoring_tool"));
    document->is_from_blender = strstr(document->tool, "Blender");
    document->is_from_sketchup = strstr(document->tool, "SketchUp");
    return document->root ||
           reader_fail(reader, TUMBLE_ERROR_FORMAT, "is XML, but has no COLLADA element");
}
