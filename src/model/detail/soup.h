// The triangles or points of some patches, taken out of their clusters and joined up again.
#pragma once

#include "base/list.h"
#include "model/detail/patch.h"

#include <string.h>

#define NO_NUMBER UINT32_MAX

// A place where there are vertices. Each point has its own.
typedef struct site {
    float position[3];
    float normal[3]; // The sum of its triangles' normals, each as long as twice its area.
    float area;      // The sum of those lengths.
    uint32_t first_wedge, group;
    // Each edge that leaves it adds a hash of the other end, and each that arrives takes one away.
    // So this is 0 when its triangles close around it.
    uint64_t rim;
} site;

// A vertex with its normal and attributes. A site has several along a crease or a seam.
typedef struct wedge {
    uint32_t normal;
    vertex_attributes attributes;
    float second_texcoord[2];
    uint32_t site, next_at_site;
    uint32_t parent; // In a union-find forest of those that merge.
    uint32_t output; // Its number in the coarser mesh.
} wedge;

// A triangle, or a point that repeats its wedge.
typedef struct face {
    uint32_t wedges[3];
    uint32_t material, part;
    bool has_texcoords;
} face;

// Zero is empty.
typedef struct soup {
    element_kind kind;
    LIST_OF(site) sites;
    LIST_OF(wedge) wedges;
    LIST_OF(face) faces;
    // A hash table of numbers, at most half full. Once the soup is gathered, it is spare.
    uint32_t *slots;
    size_t slot_capacity;
    uint32_t slot_mask;
    double spacing; // The usual distance between neighbouring sites.
} soup;

// Replaces what the soup held. False is out of memory.
bool soup_gather(soup *soup, const patch *patches, uint32_t count);
void soup_clear_slots(const soup *soup);
void soup_free(soup *soup);

static inline uint32_t soup_first_slot(const soup *soup, const void *three_words)
{
    uint32_t words[3];
    memcpy(words, three_words, sizeof words);
    const uint64_t hash = words[0] * 0x9e3779b97f4a7c15u + words[1] * 0xc2b2ae3d27d4eb4fu +
                          words[2] * 0x165667b19e3779f9u;
    return (uint32_t)(hash >> 36) & soup->slot_mask;
}
