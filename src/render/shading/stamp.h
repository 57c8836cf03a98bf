// Shading takes a few stamps at a time through four short loops, rather than each stamp through
// one long one. Each step waits on loads and divisions, and only in a short loop can the processor
// see far enough ahead to get on with the next stamp meanwhile.
#pragma once

#include "render/shading/barycentrics.h"

#define interpolate_stamps KERNEL(interpolate_stamps)
#define paint_stamps KERNEL(paint_stamps)
#define light_stamps KERNEL(light_stamps)

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that they are filled in.
typedef struct stamp {
    int32_t index; // In the tile's planes.
    int32_t x, y;  // In the picture.
    mask is_covered;
    // Its triangles. A stamp that shows the same ones as the last shares that one's.
    const identities *seen;
    identities own;

    // From interpolate_stamps().
    triple normal; // Of any length.
    floats side;   // Negative where the normal points out of the side that is not seen.
    bool is_textured;
    texture_spot texture_spot;
    triple tangent;    // Along increasing u.
    floats handedness; // -1 where the texture is mirrored.
    floats outline;    // How much of the pixel an edge covers.
    floats uncolored;  // The weight of the corners that have no vertex colour to put in `color`.

    // From paint_stamps().
    triple color;
    bool is_bumped, alpha_blend;
    triple bump;  // The normal map's colour.
    floats alpha; // The colour map's, where that fades the material.
} stamp;

// What varies across a triangle: normals, texture coordinates and vertex colours.
void interpolate_stamps(const frame *frame, stamp *stamps, uint32_t count);

// The base colour, from materials and textures.
void paint_stamps(const frame *frame, stamp *stamps, uint32_t count);

// Writes the finished pixels into `colors`, at each stamp's index.
void light_stamps(const frame *frame, const stamp *stamps, uint32_t count, uint32_t background,
                  uint32_t *colors);
