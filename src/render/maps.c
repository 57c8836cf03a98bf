#include "render/maps.h"

#include "render/cap.h"

// Neighbouring rows show the same triangles, so each is set up once and remembered by its id.
enum { CACHE_BITS = 8 };

// Two normals whose cosine is above this differ only by the rounding of a vertex's ten bits.
#define SAME_DIRECTION (1 - 1e-5)

// What a pixel shows.
typedef struct shown {
    int32_t id, part, face;
    bool is_lifted; // The element is a line or a point.
    bool is_flat;   // All of the element has normals[0].
    vector normals[3];
    // A corner's barycentric coordinate is in proportion to its vector's product with (x, y, 1),
    // where x and y are pixels from the view's axis.
    vector weights[3];
} shown;

static const shown NOTHING = {NO_ID, -1, -1, .is_flat = true};

typedef struct resolver {
    const frame *frame;
    const tile *tile;
    bool has_normals;
    const placement *placement; // The latest placement, whose map `for_normals` is.
    affine for_normals;
    shown cache[1 << CACHE_BITS];
} resolver;

// The vertex's x, y and w, before the division.
static vector project(const draw_instance *instance, const vertex *vertex)
{
    const vector offset =
        vector_subtract(vector_from_floats(vertex->position), vector_from_floats(instance->pivot));
    return (vector){vector_dot(vector_from_floats(instance->x), offset) + instance->x[3],
                    vector_dot(vector_from_floats(instance->y), offset) + instance->y[3],
                    vector_dot(vector_from_floats(instance->w), offset) + instance->w[3]};
}

// After Olano and Greer, "Triangle Scan Conversion using 2D Homogeneous Coordinates" (1997). It
// holds for corners behind the eye too, so a clipped triangle is no special case.
static void set_weights(shown *shown, const draw *draw, uint32_t element)
{
    vector corners[3];
    for (uint32_t i = 0; i < 3; i++)
        corners[i] = project(draw->instance, &draw->vertices[element_corner(element, i)]);
    const double sign =
        vector_dot(corners[0], vector_cross(corners[1], corners[2])) < 0 ? -1.0 : 1.0;
    for (int i = 0; i < 3; i++)
        shown->weights[i] =
            vector_scale(vector_cross(corners[(i + 1) % 3], corners[(i + 2) % 3]), sign);
}

// Where the packed normal is only a rounding of the face's normal, returns the face's exact normal.
static vector sharpen(vector normal, const placement *placement, const cluster *cluster,
                      uint32_t element)
{
    vector corners[3];
    for (uint32_t i = 0; i < 3; i++)
        corners[i] = geometry_position(placement->geometry, cluster, element_corner(element, i));
    const vector face = vector_normalize(vector_cross(vector_subtract(corners[1], corners[0]),
                                                      vector_subtract(corners[2], corners[0])));
    const double cosine = vector_dot(face, vector_normalize(normal));
    return fabs(cosine) > SAME_DIRECTION ? vector_scale(face, cosine) : normal;
}

static void set_normals(shown *shown, resolver *resolver, const placement *placement,
                        const draw *draw, uint32_t element)
{
    if (placement != resolver->placement)
        resolver->for_normals = affine_for_normals(&placement->transform);
    resolver->placement = placement;
    uint32_t packed[3];
    for (uint32_t i = 0; i < 3; i++)
        packed[i] = draw->vertices[element_corner(element, i)].normal;
    const bool is_triangle = cluster_element_kind(draw->cluster) == TRIANGLES;
    shown->is_flat = !is_triangle || (packed[0] == packed[1] && packed[0] == packed[2]);
    for (int i = 0; i < (shown->is_flat ? 1 : 3); i++) {
        vector normal = vertex_unpack_normal(packed[i]);
        if (shown->is_flat && is_triangle)
            normal = sharpen(normal, placement, draw->cluster, element);
        normal = vector_normalize(affine_direction(&resolver->for_normals, normal));
        // A line or a point that has no normal faces the camera.
        shown->normals[i] = vector_dot(normal, normal) > 0.5 ? normal : resolver->frame->view.back;
    }
    if (!shown->is_flat)
        set_weights(shown, draw, element);
}

static const shown *look_up(resolver *resolver, int32_t id)
{
    shown *shown = &resolver->cache[(uint32_t)id * 0x9e3779b1u >> (32 - CACHE_BITS)];
    if (shown->id == id)
        return shown;
    const frame *frame = resolver->frame;
    const uint32_t entry = resolver->tile->draws[id >> CLUSTER_BITS];
    const uint32_t number = (uint32_t)id % CLUSTER_MAX_ELEMENTS;
    const draw draw = draw_list_get(&frame->list, entry);
    const placement *placement = draw.instance->placement;
    shown->id = id;
    shown->part = (int32_t)placement_part(placement, draw.cluster, number);
    shown->is_lifted = cluster_element_kind(draw.cluster) != TRIANGLES;
    shown->face =
        shown->is_lifted ? -1 : (int32_t)placement_triangle(placement, draw.cluster, number);
    if (resolver->has_normals)
        set_normals(shown, resolver, placement, &draw, draw.elements[number]);
    return shown;
}

// A pixel can lie just outside its triangle, by snapping or by the width of a wire. Such a pixel
// takes the normal of the nearest edge.
static vector normal_at(const shown *shown, const view *view, int32_t x, int32_t y)
{
    if (shown->is_flat)
        return shown->normals[0];
    const vector pixel = {x - (double)view->axis_x / SUBPIXELS,
                          y - (double)view->axis_y / SUBPIXELS, 1};
    vector sum = {0};
    for (int i = 0; i < 3; i++) {
        const double weight = vector_dot(shown->weights[i], pixel);
        sum = vector_add(sum, vector_scale(shown->normals[i], weight > 0 ? weight : 0));
    }
    const double length = vector_length(sum);
    return length > 0 ? vector_scale(sum, 1 / length) : shown->normals[0];
}

static float distance_at(const frame *frame, const shown *shown, float depth)
{
    const view *view = &frame->view;
    const float lift = shown->is_lifted ? frame->line_lift : 0;
    if (depth <= NO_DEPTH)
        return 0;
    return view->is_orthographic ? (depth - lift) * view->distance_scale + view->distance_offset
                                 : view->distance_scale * (1 + lift) / depth;
}

static inline void write_pixel(const frame *frame, const target *target, const shown *shown,
                               int32_t x, int32_t y, float depth)
{
    const size_t index = (size_t)y * target->stride + (size_t)x;
    if (target->parts)
        target->parts[index] = shown->part;
    if (target->faces)
        target->faces[index] = shown->face;
    if (has_lifted_distances(frame, target))
        target->distances[index] = distance_at(frame, shown, depth);
    if (target->normals)
        vector_store_floats(target->normals + 3 * index, normal_at(shown, &frame->view, x, y));
}

void maps_resolve(const frame *frame, const target *target, const tile *tile)
{
    resolver resolver;
    resolver.frame = frame;
    resolver.tile = tile;
    resolver.has_normals = target->normals;
    resolver.placement = NULL;
    for (size_t i = 0; i < COUNT_OF(resolver.cache); i++)
        resolver.cache[i].id = NO_ID;
    shown cap = {.face = -1, .is_flat = true, .normals = {frame->section.normal}};
    for (int32_t y = 0; y < tile->height; y++)
        for (int32_t x = 0; x < tile->width; x++) {
            const int32_t index = PIXEL_INDEX(x, y);
            const shown *shown = &NOTHING;
            if (tile->ids[index] != NO_ID) {
                shown = look_up(&resolver, tile->ids[index]);
            } else if (tile->depths[index] > NO_DEPTH) {
                cap.part = (int32_t)cap_part_at(frame->cap, tile->x + x, tile->y + y);
                shown = &cap;
            }
            write_pixel(frame, target, shown, tile->x + x, tile->y + y, tile->depths[index]);
        }
}

void maps_clear(const frame *frame, const target *target, const tile *tile)
{
    for (int32_t y = tile->y; y < tile->y + tile->height; y++)
        for (int32_t x = tile->x; x < tile->x + tile->width; x++)
            write_pixel(frame, target, &NOTHING, x, y, NO_DEPTH);
}
