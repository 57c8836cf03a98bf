// A Collada file as a tree of elements, in which the lists of numbers are already parsed.
//
// Every function that looks something up accepts NULL for an element and then finds nothing, so a
// path through a broken file needs one test, at its end.
#pragma once

#include "load/reader.h"
#include "load/text/number_array.h"

// The attributes that are kept.
// clang-format off
typedef enum dae_attribute {
    DAE_COUNT, DAE_END, DAE_ID, DAE_INPUT_SET, DAE_MATERIAL, DAE_METER, DAE_METHOD, DAE_NAME,
    DAE_OFFSET, DAE_OPAQUE, DAE_REF, DAE_SEMANTIC, DAE_SET, DAE_SID, DAE_SOURCE, DAE_START,
    DAE_STRIDE, DAE_SYMBOL, DAE_TARGET, DAE_TEXCOORD, DAE_TEXTURE, DAE_TYPE, DAE_URL,
    DAE_ATTRIBUTE_COUNT,
} dae_attribute;
// clang-format on

// The <p> and <h> lists of one primitive, end to end. A mesh may have millions of these lists, so
// they are not elements of the tree.
typedef struct dae_indices {
    ARENA_LIST(int32_t) values;  // A word that is no index is -1.
    ARENA_LIST(int32_t) lengths; // Of each list, in values. A hole's length is negated.
} dae_indices;

typedef struct dae_element {
    struct dae_element *parent, *first_child, *next_sibling;
    // For an <input> or a <channel>, its source if that came earlier. Some exporters use the same
    // ids in every mesh, and mean the latest.
    struct dae_element *source;
    char *text; // Without the blanks around it; or NULL for none.
    number_array
        numbers; // In place of the text: int32 for <v> and <vcount>, and otherwise doubles.
    dae_indices *indices; // For a primitive that has any.
    uint32_t number;      // The element's place in the file, from 0.
    // Starts as 0. The module that converts this kind of element notes here what it became.
    uint32_t memo;
    uint16_t attributes[DAE_ATTRIBUTE_COUNT]; // Offsets into `strings`; 0 is absent.
    char strings[]; // The element's name, and then the attributes' values.
} dae_element;

// Set the reader and the arena, and zero the rest.
typedef struct dae_document {
    reader *reader;
    arena *arena; // The reader's.
    dae_element *root;
    key_table
        ids; // From an element's name and id together: exporters reuse an id across libraries.
    ARENA_LIST(dae_element *) named; // The elements that have ids.
    const char *tool;                // The program that wrote the file, or "".
    bool is_from_blender;            // Then the colours are linear.
    bool is_from_sketchup;
    bool has_indices;  // Some primitive has indices.
    int64_t work_left; // See dae_spend().
} dae_document;

// A document whose XML is damaged keeps what came before the damage, with a warning.
bool dae_document_read(dae_document *document);

// Elements refer to each other freely, so a small file can ask for any amount of work. Each step of
// a search and each number that is copied is paid from an allowance that grows with the file. Once
// the allowance is spent this gives false and searches find nothing, and in the end the file is
// refused.
static inline bool dae_spend(dae_document *document, uint64_t steps)
{
    if (document->work_left >= 0)
        document->work_left -= (int64_t)MIN(steps, INT64_MAX / 2);
    return document->work_left >= 0;
}

#define DAE_WARN(document, ...) READER_WARN((document)->reader, __VA_ARGS__)

static inline bool dae_is(const dae_element *element, const char *name)
{
    return element && strcmp(element->strings, name) == 0;
}

// These give "" for what is absent.
static inline const char *dae_get(const dae_element *element, dae_attribute attribute)
{
    const uint16_t offset = element ? element->attributes[attribute] : 0;
    return offset ? element->strings + offset : "";
}

static inline const char *dae_text(const dae_element *element)
{
    return element && element->text ? element->text : "";
}

// The element's name attribute, or else its id.
const char *dae_label(const dae_element *element);

// The attribute as a whole number, or `fallback`.
uint32_t dae_get_index(const dae_element *element, dae_attribute attribute, uint32_t fallback);

// Copies the element's first `count` doubles, unless it has fewer or one is not finite.
bool dae_numbers(const dae_element *element, double *numbers, size_t count);

// The first of `element` and its later siblings that has the name. NULL matches any name.
dae_element *dae_next(dae_document *document, dae_element *element, const char *name);

static inline dae_element *dae_child(dae_document *document, const dae_element *parent,
                                     const char *name)
{
    return parent ? dae_next(document, parent->first_child, name) : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name being declared.
#define DAE_FOR_EACH(child, document, parent, name)                                                \
    for (dae_element *child = dae_child(document, parent, name); child;                            \
         child = dae_next(document, child->next_sibling, name))
// NOLINTEND(bugprone-macro-parentheses)

// The first child of that name whose attribute has the value.
dae_element *dae_child_with(dae_document *document, const dae_element *parent, const char *name,
                            dae_attribute attribute, const char *value);

// The first element at the end of a path of names, such as "asset/unit".
dae_element *dae_path(dae_document *document, const dae_element *from, const char *path);

// The element of that name which has the id. The id may start with "#", as in a URL.
dae_element *dae_find(dae_document *document, const char *name, const char *id);

// What an <input> or <channel> refers to, which is an element of that name.
dae_element *dae_source_of(dae_document *document, const dae_element *element, const char *name);

// The <source> of the parent's <input> with that semantic.
dae_element *dae_input(dae_document *document, const dae_element *parent, const char *semantic);

// A <source>'s numbers, as its accessor lays them out. Value i starts at numbers[i * stride].
typedef struct dae_values {
    double *numbers;
    size_t number_count, count, stride;
} dae_values;

// `width` is how many numbers a value must have to be counted, and the stride if none is stated.
dae_values dae_values_of(dae_document *document, const dae_element *source, size_t width);

// The text of a <source>'s list of names or ids.
const char *dae_names_of(dae_document *document, const dae_element *source);

enum { DAE_MAX_NAME = 1024 };

// Copies the list's next name, and moves `*list` past it. Returns false at the list's end.
bool dae_next_name(dae_document *document, const char **list, char name[DAE_MAX_NAME]);
