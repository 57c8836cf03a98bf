// Small pictures of models, which threads draw in the order that a frame asks for them. A fixed
// number are kept. Large files have a thread to themselves, and so hold up no small file.
#pragma once

#include "options/arguments.h"

typedef struct thumbnails thumbnails;

// Neither pointer is set while the picture is awaited. Both last until the next thumbnails_begin().
typedef struct thumbnail {
    const uint32_t *pixels; // A square of the frame's `side`.
    const char *failure;
} thumbnail;

// Borrows the arguments. `background` is 0xAARRGGBB. Returns NULL when memory or threads run out.
thumbnails *thumbnails_create(const arguments *arguments, uint32_t background);
// Passing NULL does nothing.
void thumbnails_destroy(thumbnails *thumbnails);

// A frame asks for its pictures between these two calls, the most urgent first. Work on any other
// picture is cancelled.
void thumbnails_begin(thumbnails *thumbnails, uint32_t side);
// Returns true while any of the pictures is awaited.
bool thumbnails_end(thumbnails *thumbnails);

thumbnail thumbnails_get(thumbnails *thumbnails, const char *path);
// Asks for one model turned by some degrees. Gives the latest such picture, or NULL.
const uint32_t *thumbnails_get_turned(thumbnails *thumbnails, const char *path, double degrees);

// Tells whether a picture has been finished since the last frame.
bool thumbnails_have_news(thumbnails *thumbnails);
// Has each file's state on disk looked at again, so that a changed file is drawn again.
void thumbnails_refresh(thumbnails *thumbnails);
