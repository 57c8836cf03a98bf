// An FBX file, binary or text, is a tree of records. Each record has a name, a list of values and
// children. Both encodings are read into the same tree.
#pragma once

#include "load/reader.h"
#include "load/text/number_array.h"

// Bytes of the file, with no zero after them.
typedef struct fbx_string {
    const char *start;
    size_t length;
} fbx_string;

static inline fbx_string fbx_string_of(const char *text)
{
    return (fbx_string){text, strlen(text)};
}

static inline bool fbx_equal(fbx_string a, fbx_string b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.start, b.start, a.length) == 0);
}

static inline bool fbx_is(fbx_string string, const char *text)
{
    return fbx_equal(string, fbx_string_of(text));
}

static inline table_key fbx_key_of(uint64_t number, fbx_string string)
{
    return (table_key){number, string.start, string.length};
}

typedef enum fbx_encoding { FBX_LITTLE_ENDIAN, FBX_BIG_ENDIAN, FBX_TEXT } fbx_encoding;

// The values of a record that are still to be read, as the file has them.
typedef struct fbx_values {
    char *at, *end;
    fbx_encoding encoding;
} fbx_values;

typedef struct fbx_value {
    bool is_string;
    double number; // NaN for a string. A bare letter, such as a key's mode, gives its ASCII code.
    // An integer's exact identity is these two together: its bits in a binary file, and its digits
    // in a text file.
    uint64_t bits;
    fbx_string string;
} fbx_value;

// A record's descendants follow it directly in the tree's array.
typedef struct fbx_record {
    fbx_string name;
    fbx_values values;
    number_array *array; // NULL unless the name is that of an array which the reader uses.
    uint32_t extent;     // The number of its descendants, plus 1.
} fbx_record;

typedef struct fbx_tree {
    char *bytes;
    uint32_t version;               // 7400 is FBX 7.4.
    ARENA_LIST(fbx_record) records; // The first is a root that holds the file's top level.
} fbx_tree;

// Reads the reader's file and decodes its arrays. Damage after the file's connections is only a
// warning, and a damaged array is left empty. The tree is in the reader's arena.
bool fbx_tree_read(fbx_tree *tree, reader *reader);

// Everything below takes NULL for a record that is absent.

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare.
#define FBX_FOR_EACH(child, parent)                                                                \
    for (const fbx_record *child##_parent = (parent),                                              \
                          *child = child##_parent ? child##_parent + 1 : NULL;                     \
         (child) && (child) < child##_parent + child##_parent->extent; (child) += (child)->extent)

// NOLINTEND(bugprone-macro-parentheses)

// Returns the first child of that name, or NULL.
const fbx_record *fbx_child(const fbx_record *parent, const char *name);

static inline fbx_values fbx_values_of(const fbx_record *record)
{
    return record ? record->values : (fbx_values){0};
}

// Returns false when no value is left.
bool fbx_next(fbx_values *values, fbx_value *value);

// These give `otherwise`, or an empty string, when the next value is missing or of another type.
// The number is finite.
double fbx_next_number(fbx_values *values, double otherwise);
fbx_string fbx_next_string(fbx_values *values);

static inline fbx_string fbx_first_string(fbx_values values)
{
    return fbx_next_string(&values);
}

// The same for the first value of a child.
double fbx_child_number(const fbx_record *parent, const char *name, double otherwise);
fbx_string fbx_child_string(const fbx_record *parent, const char *name);

// Gives an empty array for a child that is missing. Arrays of indices and flags are always aligned
// NUMBER_INT32. The one user of the items may overwrite them.
number_array fbx_child_array(const fbx_record *parent, const char *name);
