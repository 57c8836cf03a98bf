// The distinct images that a scene names, each found and read once.
#pragma once

#include "base/name_table.h"
#include "load/image/prepare.h"
#include "load/reader.h"

typedef struct named_image {
    const texture_request *request; // The first that names it.
    const char *path;               // NULL when it is embedded.

    image_uses uses;
    prepared_image prepared;

    tumble_status status;
    char *problem;
} named_image;

typedef struct image_set {
    reader *reader;
    name_table keys; // One for each item: its path or its address.
    named_image *items;
    name_table names;    // The names as they are written, so that each is looked for once.
    named_image **named; // What was found for each of those names.
    _Atomic uint32_t prepared_count;
    _Atomic bool is_cancelled;
} image_set;

// Makes room for `count` requests. Returns false when out of memory; free the set either way.
bool image_set_begin(image_set *set, reader *reader, size_t count);
void image_set_free(image_set *set);

// A file that is missing gives NULL and a warning. Returns false when out of memory.
bool image_set_find(image_set *set, const texture_request *request, named_image **found);

// Prepares each image for its `uses`, on all threads. An unreadable one is a warning. Sets the
// reader's error when it returns false.
bool image_set_prepare(image_set *set);
