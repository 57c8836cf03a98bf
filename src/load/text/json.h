// JSON, parsed into one array of nodes whose strings stay in the text. A glTF of many small meshes
// is mostly JSON, and a heap block for each value would take most of its loading.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum json_type {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} json_type;

// The nodes are in the text's order, so a container's first child is the node after the container.
typedef struct json_node {
    const char *name; // Of an object's member; otherwise NULL.
    union {
        double number;
        const char *string;
        size_t count; // Of a container's children.
    };
    uint32_t next; // How many nodes further on the next sibling is, or 0 for the last.
    json_type type;
} json_node;

// The zeros that must follow the text.
enum { JSON_PADDING = 32 };

// Where a text is damaged. `at` is NULL if memory ran out instead, and may be followed only after
// json_read().
typedef struct json_fault {
    const char *at;
    size_t line, column; // From 1.
} json_fault;

// Returns the root, which the caller frees, or NULL. The strings are unescaped within the text, so
// the text must outlive the nodes. Whatever follows the root value is ignored.
json_node *json_read(char *text, size_t size, json_fault *fault);
// The same for a text that needs no padding, and of which the nodes keep a copy.
json_node *json_read_copy(const char *text, size_t size, json_fault *fault);

// Each of the rest takes NULL for a value that is absent.

static inline bool json_is(const json_node *node, json_type type)
{
    return node && node->type == type;
}

// 0 for what is not a container.
static inline size_t json_count(const json_node *node)
{
    return node && node->type >= JSON_ARRAY ? node->count : 0;
}

static inline const json_node *json_first(const json_node *container)
{
    return json_count(container) > 0 ? container + 1 : NULL;
}

static inline const json_node *json_next(const json_node *node)
{
    return node && node->next ? node + node->next : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name that is being declared.
#define JSON_FOR_EACH(child, container)                                                            \
    for (const json_node *child = json_first(container); child; (child) = json_next(child))
// NOLINTEND(bugprone-macro-parentheses)

// The first member of that name, or NULL.
const json_node *json_member(const json_node *object, const char *name);

// It takes time in proportion to `index`.
const json_node *json_element(const json_node *container, size_t index);

// NaN for what is not a number.
static inline double json_number(const json_node *node)
{
    return json_is(node, JSON_NUMBER) ? node->number : NAN;
}

// NULL for what is not a string.
static inline const char *json_string(const json_node *node)
{
    return json_is(node, JSON_STRING) ? node->string : NULL;
}
