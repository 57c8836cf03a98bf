// The distinct images that a scene names, each found and decoded once.
#pragma once

#include "load/finder.h"
#include "load/image/image.h"
#include "load/image/textures.h"

typedef struct named_image {
    const texture_request *request; // The first that names it.
    const char *path;               // NULL when it is embedded.

    // What it is wanted for. Decoding clears `is_normal_map` if it is not one.
    bool is_color, is_normal_map, keeps_pixels;
    texture *texture; // Of a colour or normal map.
    image image;      // With pixels only if it `keeps_pixels`.
    bool is_shown;

    tumble_status status;
    char *problem;
} named_image;

typedef struct image_set {
    reader *reader;
    finder finder;
    name_table keys; // One for each item: its path or its address.
    named_image *items;
    name_table names;    // As they are written, so that each is looked for once.
    named_image **named; // For each of those.
    _Atomic uint32_t decoded_count;
    _Atomic bool is_cancelled;
} image_set;

// Makes room for `count` requests. False is out of memory; free the set either way.
bool image_set_begin(image_set *set, reader *reader, size_t count);
void image_set_free(image_set *set);

// A file that is missing gives NULL and a warning. False is out of memory.
bool image_set_find(image_set *set, const texture_request *request, named_image **found);

// On all threads. An unreadable image is a warning. Sets the reader's error when it gives false.
bool image_set_decode(image_set *set);
