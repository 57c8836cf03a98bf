#include "render/shading/stamp.h"

// A texture lookup whose addresses are known. Lookups are queued and then made together, so that
// their cache misses overlap.
typedef struct request {
    lookup lookup;
    mask lanes;
    triple *result;
    floats *alpha;   // NULL when it is not wanted.
    bool is_product; // With what `result` holds.
} request;

enum { QUEUE_SIZE = 128 / LANES };

typedef struct queue {
    request requests[QUEUE_SIZE];
    uint32_t count;
} queue;

static void make_lookups(queue *queue)
{
    for (const request *request = queue->requests; request < queue->requests + queue->count;
         request++) {
        const texels texels = sample(&request->lookup);
        const ints red_blue = (ints)texels.red_blue, alpha_green = (ints)texels.alpha_green;
        const triple bytes = {to_floats(red_blue >> 16), to_floats(alpha_green & 255),
                              to_floats(red_blue & 255)};
        triple color = scale(bytes, splat(1.0f / 255));
        if (request->is_product)
            color = multiply(color, *request->result);
        *request->result = choose_triple(request->lanes, color, *request->result);
        if (request->alpha)
            *request->alpha = choose(request->lanes, to_floats(alpha_green >> 16) * (1.0f / 255),
                                     *request->alpha);
    }
    queue->count = 0;
}

INLINE request *add_request(queue *queue, mask lanes, triple *result)
{
    if (queue->count == QUEUE_SIZE)
        make_lookups(queue);
    request *request = &queue->requests[queue->count++];
    request->lanes = lanes;
    request->result = result;
    request->alpha = NULL;
    request->is_product = false;
    return request;
}

INLINE void request_color(queue *queue, stamp *stamp, const material *material, mask lanes)
{
    request *request = add_request(queue, lanes, &stamp->color);
    plan_trilinear(&request->lookup, &material->color_map, &stamp->texture_spot);
    request->is_product = material->is_tinted;
    if (!material->alpha_blend)
        return;
    if (!stamp->alpha_blend)
        stamp->alpha = splat(1);
    stamp->alpha_blend = true;
    request->alpha = &stamp->alpha;
}

INLINE void request_textures(queue *queue, const frame *frame, stamp *stamp,
                             const material *material, mask lanes)
{
    if (material->color_map.texture)
        request_color(queue, stamp, material, lanes);
    if (!frame->has_bumps || !material->normal_map.texture)
        return;
    if (!stamp->is_bumped)
        stamp->bump = (triple){splat(0.5f), splat(0.5f), splat(1)};
    stamp->is_bumped = true;
    // One mip level will do: a step in the bumps' sharpness does not show.
    plan_bilinear(&add_request(queue, lanes, &stamp->bump)->lookup, &material->normal_map,
                  &stamp->texture_spot);
}

INLINE triple fetch_diffuse(const frame *frame, const ints *surfaces)
{
    triple color = {0};
    mask lanes;
    for (uint32_t remaining = ALL_LANES; remaining;) {
        const material *material = next_material(frame, surfaces, &remaining, &lanes);
        color = choose_triple(lanes, splat_triple(material->diffuse), color);
    }
    return color;
}

void paint_stamps(const frame *frame, stamp *stamps, uint32_t count)
{
    queue queue;
    queue.count = 0;
    triple color = {0};
    ints painted_surfaces = splat_int(-1);
    for (stamp *stamp = stamps; stamp < stamps + count; stamp++) {
        const identities *seen = stamp->seen;
        if (!all(equal(seen->surfaces, painted_surfaces))) {
            color = fetch_diffuse(frame, &seen->surfaces);
            painted_surfaces = seen->surfaces;
        }
        stamp->color = frame->model->has_vertex_colors
                           ? scale_add(color, stamp->uncolored, stamp->color)
                           : color;
        stamp->is_bumped = stamp->alpha_blend = false;
        if (!stamp->is_textured)
            continue;
        const mask has_texcoords = has_bits(seen->elements, ELEMENT_HAS_TEXCOORDS);
        for (uint32_t remaining = mask_bits(has_texcoords); remaining;) {
            mask lanes;
            const material *material = next_material(frame, &seen->surfaces, &remaining, &lanes);
            request_textures(&queue, frame, stamp, material, lanes & has_texcoords);
        }
    }
    make_lookups(&queue);
}
