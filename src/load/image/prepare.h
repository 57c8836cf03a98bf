// Reads one image that a scene names, and decodes no more of it than loading has to.
#pragma once

#include "load/image/image.h"
#include "load/image/request.h"

#include <tumble/model.h>

// What the materials want of an image.
typedef struct image_uses {
    bool as_is;           // It is a map of some material.
    bool as_color;        // Some such map holds sRGB.
    bool for_alpha;       // Its alpha decides how triangles are drawn, which the model has to know.
    bool in_masking;      // It is a mask, or has one, and the two are to be combined.
    bool if_normals;      // It is a normal map if its pixels look like one.
    uint32_t placeholder; // The colour that stands in for it until it is decoded.
} image_uses;

typedef struct prepared_image {
    // The size is 0 after a failure. Only an image for masking keeps its pixels.
    image image;
    texture *texture;        // For `as_is`.
    texture *normal_texture; // For `if_normals`; NULL if it is known to be something else.
} prepared_image;

// Runs on any thread. `path` is NULL for an embedded image, and `image_count` is how many the scene
// has. An error's message reads on from the image's name. Free the result either way.
bool image_prepare(prepared_image *prepared, const texture_request *request, const char *path,
                   image_uses uses, size_t image_count, const tumble_load_options *options,
                   tumble_error *error);

void prepared_image_free(prepared_image *prepared);
