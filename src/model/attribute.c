#include "model/attribute.h"

#include <assert.h>

static size_t count_values(const pose *pose, const placement *placement, attribute_name name)
{
    if (placement_is_ghost(pose, placement))
        return 0;
    return name == ATTRIBUTE_DEFECT ? geometry_count_elements(placement->geometry)
                                    : (size_t)placement->geometry->vertex_count +
                                          placement->geometry->element_counts[TRIANGLES];
}

tumble_attribute *attribute_create(const pose *pose, const geometry_storage *geometries,
                                   attribute_name name)
{
    assert(name >= MESH_ATTRIBUTE_COUNT);
    size_t total = 0;
    for (uint32_t i = 0; i < pose->placement_count; i++)
        total += count_values(pose, &pose->placements[i], name);
    tumble_attribute *attribute = memory_zeroed(1, sizeof *attribute);
    if (!attribute)
        return NULL;
    *attribute = (tumble_attribute){name, geometries,
                                    memory_zeroed(pose->scene->instance_count, sizeof(float *)),
                                    .values = memory_zeroed(total, sizeof(float))};
    if (!attribute->instance_values || !attribute->values) {
        tumble_attribute_destroy(attribute);
        return NULL;
    }
    float *next = attribute->values;
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const size_t count = count_values(pose, &pose->placements[i], name);
        attribute->instance_values[pose->placements[i].instance] = count ? next : NULL;
        next += count;
    }
    return attribute;
}

void tumble_attribute_destroy(tumble_attribute *attribute)
{
    if (!attribute)
        return;
    free(attribute->instance_values);
    free(attribute->values);
    box_tree_free(&attribute->pieces.tree);
    mesh_free(&attribute->pieces.mesh);
    free(attribute->pieces.is_thin);
    LIST_FREE(attribute->field.faces);
    box_tree_free(&attribute->field.tree);
    mesh_free(&attribute->field.surface);
    free(attribute);
}

typedef struct piece_search {
    const mesh *pieces;
    vector point;
    uint32_t piece;
    bool is_found;
} piece_search;

static bool may_hold_point(void *context, const box_node *node)
{
    const piece_search *search = context;
    return !search->is_found && vector_equal(bounds_clamp(node->box, search->point), search->point);
}

static void try_piece(void *context, uint32_t piece)
{
    piece_search *search = context;
    const triangle_frame frame = triangle_frame_of(search->pieces, piece);
    const vector offset = vector_subtract(search->point, frame.corner);
    const double area = triangle_cross(&frame).z;
    const double u = vector_cross(offset, frame.sides[1]).z / area,
                 v = vector_cross(frame.sides[0], offset).z / area;
    if (!search->is_found && offset.z == 0 && u >= 0 && v >= 0 && u + v <= 1) {
        search->piece = piece;
        search->is_found = true;
    }
}

face_defect attribute_defect_at(const tumble_attribute *defects, float value, float u, float v,
                                uint32_t *last_piece)
{
    const uint32_t face = (uint32_t)value / FACE_DEFECT_COUNT;
    const face_defect whole = (uint32_t)value % FACE_DEFECT_COUNT;
    if (face == 0 || whole > FACE_THIN)
        return whole;
    // A pixel may lie a little outside its face.
    const double margin = 1e-6, inside_u = fmax(u, margin), inside_v = fmax(v, margin);
    const double scale = fmin(1, (1 - margin) / (inside_u + inside_v));
    piece_search search = {&defects->pieces.mesh,
                           .point = {scale * inside_u, scale * inside_v, face - 1}};
    try_piece(&search, *last_piece);
    box_tree_visit(&defects->pieces.tree, &search, may_hold_point, try_piece);
    *last_piece = search.piece;
    return search.is_found && defects->pieces.is_thin[search.piece] ? FACE_THIN : whole;
}

float deviation_field_value(const deviation_field *field, double distance)
{
    if (fabs(distance) <= field->tolerance)
        return 0;
    const double share = fabs(distance) < field->scale ? fabs(distance) / field->scale : 1;
    const double size = field->is_stepped ? MAX(share, LEAST_STEPPED_DEVIATION) : share;
    return (float)(field->is_removed || distance < 0 ? -size : size);
}

void deviation_field_measure(const deviation_field *field, uint32_t lanes, float *values,
                             const float *u, const float *v, uint32_t *guess)
{
    packet packet;
    packet.count = 0;
    packet.guess = *guess;
    for (uint32_t rest = lanes; rest; rest &= rest - 1) {
        const int lane = __builtin_ctz(rest);
        // A pixel may lie a little outside its face.
        const double a = u[lane] > 0 ? MIN(u[lane], 1) : 0, b = v[lane] > 0 ? MIN(v[lane], 1) : 0;
        const double shrink = a + b > 1 ? 1 / (a + b) : 1;
        packet.points[packet.count] =
            triangle_point(&field->faces.items[(size_t)values[lane] - 1], a * shrink, b * shrink);
        packet.enough[packet.count++] = field->tolerance;
    }
    packet_measure(&packet, &field->tree);
    *guess = packet.guess;
    for (uint32_t rest = lanes, i = 0; rest; rest &= rest - 1)
        values[__builtin_ctz(rest)] = deviation_field_value(field, packet.distances[i++]);
}
