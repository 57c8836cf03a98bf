// The distinct images that a scene names, each found and decoded once.
#pragma once

#include "load/finder.h"
#include "load/image.h"
#include "load/textures.h"

typedef struct picture {
    const texture_request *request; // The first that names it.
    const char *path;               // NULL when it is embedded.

    // What it is wanted for. Decoding clears `is_normal_map` if it is not one.
    bool is_color, is_normal_map, is_ingredient;
    texture *texture; // Of a colour or normal map.
    image image;      // Kept for an ingredient.
    bool is_shown;

    tumble_status status;
    char *problem;
} picture;

typedef struct picture_set {
    reader *reader;
    finder finder;
    name_table keys; // One for each item: its path or its address.
    picture *items;
    name_table names; // As they are written, so that each is looked for once.
    picture **named;  // For each of those.
    _Atomic uint32_t decoded_count;
    _Atomic bool is_cancelled;
} picture_set;

// Makes room for `count` requests. False is out of memory; free the set either way.
bool pictures_begin(picture_set *set, reader *reader, size_t count);
void pictures_free(picture_set *set);

// A file that is missing gives NULL and a warning. False is out of memory.
bool pictures_find(picture_set *set, const texture_request *request, picture **found);

// On all threads. An unreadable image is a warning. Sets the reader's error when it gives false.
bool pictures_decode(picture_set *set);
