// All that shading needs to know about the triangles under one stamp. It is kept for as long as
// the next stamps show the same ones, so a large triangle is fetched only once.
#pragma once

#include "render/kernels/color.h"
#include "render/kernels/interpolate.h"
#include "render/kernels/studio.h"

// The lanes that share a textured material.
typedef struct textured_lanes {
    mask lanes;
    const material *material;
} textured_lanes;

typedef struct patch {
    ints ids;
    triangles triangles;
    triple normals[3];

    ints surfaces; // What the materials' fields were last fetched for.
    triple diffuse;
    finish finish;
    textured_lanes textured[LANES];
    uint32_t textured_count;
    bool has_normal_map;

    mask has_texcoords;
    mapping mapping;
    triple tangent;    // Along increasing u.
    floats handedness; // -1 where the texture is mirrored.
    triple colors[3];
} patch;

INLINE triple unpack_normal(ints packed)
{
    const uints bits = (uints)packed;
    return (triple){to_floats((ints)(bits << 22) >> 22), to_floats((ints)(bits << 12) >> 22),
                    to_floats((ints)(bits << 2) >> 22)};
}

// Exporters write any Ks with any Ns. A broad highlight is dimmed, as conservation of energy would
// have it, and every surface has a trace of one, which shows form.
INLINE void set_finish(finish *finish, mask lanes, const material *material)
{
    const bool is_shiny = material->specular[0] + material->specular[1] + material->specular[2] > 0;
    const float exponent = !is_shiny || !(material->shininess > 0) ? 24
                           : material->shininess < 8               ? 8
                           : material->shininess < 1000            ? material->shininess
                                                                   : 1000;
    const floats trace = splat(0.02f);
    const triple highlight =
        scale_add(to_linear(splat_triple(material->specular)), splat(exponent / (exponent + 200)),
                  (triple){trace, trace, trace});
    finish->highlight = choose_triple(lanes, highlight, finish->highlight);
    finish->glow = choose_triple(lanes, to_linear(splat_triple(material->emission)), finish->glow);
    // Ns is the exponent for Blinn's half angle, and four times Phong's.
    finish->sharpness = choose(lanes, splat(exponent / (4 * 8)), finish->sharpness);
}

// One round for each distinct surface, of which there is seldom more than one.
static inline void fetch_materials(patch *patch, const frame *frame)
{
    const tumble_model *model = frame->model;
    const bool is_studio = frame->look.shading == TUMBLE_STUDIO;
    patch->surfaces = patch->triangles.surfaces;
    patch->textured_count = 0;
    patch->has_normal_map = false;
    for (uint32_t remaining = ALL_LANES; remaining;) {
        const int32_t surface = patch->surfaces[__builtin_ctz(remaining)];
        const mask lanes = equal(patch->surfaces, splat_int(surface));
        remaining &= ~mask_bits(lanes);

        const material *material = &model->catalog.materials[model->surfaces[surface].material];
        patch->diffuse = choose_triple(lanes, splat_triple(material->diffuse), patch->diffuse);
        patch->finish.opacity = choose(lanes, splat(material->opacity), patch->finish.opacity);
        if (is_studio)
            set_finish(&patch->finish, lanes, material);
        const bool has_normal_map = is_studio && material->normal_map.texture;
        patch->has_normal_map |= has_normal_map;
        if (!material->color_map.texture && !has_normal_map)
            continue;
        textured_lanes *next = patch->textured + patch->textured_count;
        if (patch->textured_count && next[-1].material == material)
            next[-1].lanes |= lanes;
        else
            patch->textured[patch->textured_count++] = (textured_lanes){lanes, material};
    }
}

// Solves edge = du x tangent + dv x bitangent for the triangle's two edges.
INLINE void find_tangents(patch *patch)
{
    const triple *corners = patch->triangles.positions;
    const triple ab = subtract(corners[1], corners[0]), ac = subtract(corners[2], corners[0]);
    const floats *u = patch->mapping.u, *v = patch->mapping.v;
    const floats sign = choose(less(u[0] * v[1], u[1] * v[0]), splat(-1), splat(1));
    patch->tangent = subtract(scale(ab, v[1] * sign), scale(ac, v[0] * sign));
    const mask is_inverted = less(patch->triangles.elements, splat_int(0));
    patch->handedness = choose(is_inverted, -sign, sign);
}

INLINE void fetch_patch(patch *patch, const frame *frame, ints ids)
{
    patch->ids = ids;
    triangles *triangles = &patch->triangles;
    fetch_triangles(triangles, frame, ids);
    for (int32_t i = 0; i < 3; i++)
        patch->normals[i] = unpack_normal(triangles->packed_normals[i]);
    if (!all(equal(triangles->surfaces, patch->surfaces)))
        fetch_materials(patch, frame);
    if (!patch->textured_count && !frame->model->has_vertex_colors)
        return;

    columns paints[3];
    fetch_paints(paints, frame, triangles);
    if (patch->textured_count) {
        patch->has_texcoords = has_bits(triangles->elements, ELEMENT_HAS_TEXCOORDS);
        patch->mapping = map_triangles(triangles, paints);
    }
    if (patch->has_normal_map)
        find_tangents(patch);
    for (int32_t i = 0; frame->model->has_vertex_colors && i < 3; i++) {
        const ints packed = (ints)paints[i].z;
        patch->colors[i] =
            choose_triple(less(packed, splat_int(0)), unpack_color(packed), patch->diffuse);
    }
}
