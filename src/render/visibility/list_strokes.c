// Lists a cluster's lines and points: the model's own, or a triangle's edges or corners in the
// styles that show them.
#include "math/vector.h"
#include "render/passes/stages.h"

// Neighbouring triangles share corners and edges. Those seen lately are remembered, and skipped.
enum { MEMORY_BITS = 9 };

typedef struct lister {
    const raster *raster;
    stroke_list list;
    int32_t recent[1 << MEMORY_BITS];
} lister;

static int32_t stroke_between(uint32_t from, uint32_t to, uint32_t number)
{
    return (int32_t)(from | to << CORNER_BITS | number << STROKE_NUMBER_SHIFT);
}

static void clip_and_draw(const lister *lister, uint32_t from, uint32_t to, uint32_t number)
{
    enum { FIRST = CLUSTER_MAX_VERTICES };
    tile *tile = lister->raster->tile;
    if (!clip_line(lister->raster->frame, tile, from, to, tile->scratch.vertices + FIRST))
        return;
    stroke_list one;
    one.are_points = lister->list.are_points;
    one.count = 1;
    store_ints(one.strokes, splat_int(stroke_between(FIRST, FIRST + 1, number)));
    draw_strokes(lister->raster, &one);
}

INLINE void add_stroke(lister *lister, uint32_t a, uint32_t b, uint32_t number)
{
    const uint32_t from = a < b ? a : b, to = a < b ? b : a;
    if (lister->raster->draw.needs_clipping) {
        const int32_t *cells = lister->raster->tile->scratch.cells;
        if ((cells[from] & cells[to]) >> OUTCODE_SHIFT & OUTSIDE_ONE_PLANE)
            return;
        if ((cells[from] | cells[to]) >> OUTCODE_SHIFT & OUTSIDE_CLIP_VOLUME) {
            clip_and_draw(lister, from, to, number);
            return;
        }
    }
    const int32_t key = stroke_between(from, to, 1);
    int32_t *recent = &lister->recent[(uint32_t)key * 0x9e3779b1u >> (32 - MEMORY_BITS)];
    lister->list.strokes[lister->list.count] = stroke_between(from, to, number);
    lister->list.count += *recent != key;
    *recent = key;
}

static bool is_front_face(const draw *draw, uint32_t element)
{
    const vertex *vertices = draw->vertices;
    const vector a = vector_from_floats(vertices[element_corner(element, 0)].position);
    const vector b = vector_from_floats(vertices[element_corner(element, 1)].position);
    const vector c = vector_from_floats(vertices[element_corner(element, 2)].position);
    const draw_instance *instance = draw->instance;
    const vector to_eye = vector_subtract(
        vector_from_floats(instance->eye),
        vector_scale(vector_subtract(a, vector_from_floats(instance->pivot)), instance->eye[3]));
    return vector_dot(vector_cross(vector_subtract(b, a), vector_subtract(c, a)), to_eye) >= 0;
}

INLINE void add_element(lister *lister, element_kind kind, uint32_t element, uint32_t number)
{
    const uint32_t count = lister->list.are_points || kind == TRIANGLES ? corner_count(kind) : 1;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t corner = element_corner(element, i);
        if (lister->list.are_points)
            add_stroke(lister, corner, corner, number);
        else if (!(element >> (ELEMENT_DIAGONAL_SHIFT + i) & 1))
            add_stroke(lister, corner, element_corner(element, i < 2 ? i + 1 : 0), number);
    }
}

void rasterize_lines_and_points(const raster *raster)
{
    const frame *frame = raster->frame;
    const draw *draw = &raster->draw;
    const element_kind kind = cluster_element_kind(draw->cluster);
    if (kind == POINTS && !draw->needs_clipping && !draw_may_hide_some(draw)) {
        draw_points(raster);
        return;
    }
    lister lister = {raster,
                     .list.are_points = kind == POINTS || frame->look.style == TUMBLE_POINTS};
    for (uint32_t i = 0; i < draw->cluster->element_count; i++) {
        const bool culls = kind == TRIANGLES && frame_material(frame, draw, i)->culls_back_faces;
        if (!draw_hides(draw, i) && (!culls || is_front_face(draw, draw->elements[i])))
            add_element(&lister, kind, draw->elements[i], i);
    }
    draw_strokes(raster, &lister.list);
}
