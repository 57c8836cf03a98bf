// Everything is first moved into the ray's own axes, in which it runs along z through x = y = 0.
// An edge then has the same value from both its triangles, so no ray slips between them (Woop,
// Benthin and Wald, "Watertight Ray/Triangle Intersection").
#include "inspect/pick.h"

#include <float.h>

typedef struct search {
    const tumble_model *model;
    const tumble_look *look;
    const pick_ray *ray;
    vector start; // About the model's origin.
    vector x_axis, y_axis, z_axis;
    const section *section;
    double best_rank; // The least wins.
    pick_hit *hit;
} search;

// Where the ray meets one element.
typedef struct contact {
    double weights[3]; // Of its corners.
    double rank;
} contact;

static vector to_ray_axes(const search *search, vector point)
{
    const vector offset = vector_subtract(point, search->start);
    return (vector){vector_dot(offset, search->x_axis), vector_dot(offset, search->y_axis),
                    vector_dot(offset, search->z_axis)};
}

static double radius_at(const search *search, double distance)
{
    return search->ray->radius + search->ray->radius_slope * fmax(distance, 0);
}

static bool may_hit_cluster(const search *search, const cluster_bounds *bounds)
{
    const vector center = to_ray_axes(search, vector_from_floats(bounds->center));
    const double size = vector_length(vector_from_floats(bounds->half_size)) +
                        FLT_EPSILON * 2 * vector_length(vector_from_floats(bounds->center));
    const double reach = size * 1.001 + radius_at(search, center.z + size);
    return center.x * center.x + center.y * center.y <= reach * reach && center.z + reach > 0 &&
           center.z - 2 * reach <= search->best_rank;
}

static bool touch_triangle(const search *search, const vector corners[3], contact *contact)
{
    double sum = 0, low = INFINITY, high = -INFINITY;
    for (int i = 0; i < 3; i++) {
        const vector a = corners[(i + 1) % 3], b = corners[(i + 2) % 3];
        const double weight = a.x * b.y - a.y * b.x;
        contact->weights[i] = weight;
        sum += weight;
        low = weight < low ? weight : low;
        high = weight > high ? weight : high;
    }
    // The ray looks along +z, so a front face runs clockwise in x and y.
    const bool is_back = sum > 0;
    if (sum == 0 || (low < 0 && high > 0) || (is_back && search->look->cull_back_faces))
        return false;
    contact->rank = 0;
    for (int i = 0; i < 3; i++) {
        contact->weights[i] /= sum;
        contact->rank += contact->weights[i] * corners[i].z;
    }
    // As in the picture, a front face wins at equal depth.
    if (is_back)
        contact->rank += fabs(contact->rank) * 1e-12;
    return true;
}

// A point is a line of no length.
static bool touch_line(const search *search, const vector corners[3], contact *contact)
{
    const vector a = corners[0], step = vector_subtract(corners[1], a);
    const double squared_length = step.x * step.x + step.y * step.y;
    const double along =
        squared_length > 0 ? -(a.x * step.x + a.y * step.y) / squared_length : step.z < 0;
    const double fraction = fmin(fmax(along, 0), 1);
    const vector nearest = vector_add(a, vector_scale(step, fraction));
    const double miss = sqrt(nearest.x * nearest.x + nearest.y * nearest.y);
    const double radius = radius_at(search, nearest.z);
    // It wins over the surface that it lies on, and over a neighbour that the ray passes farther.
    *contact = (struct contact){{1 - fraction, fraction, 0}, nearest.z - 2 * (radius - miss)};
    return miss <= radius;
}

static int32_t texel_index(double coordinate, int32_t size, bool is_clamped)
{
    const double inside = is_clamped ? fmax(coordinate, 0) : coordinate - floor(coordinate);
    return (int32_t)fmin(inside * size, size - 1);
}

static bool is_hole(const search *search, const cluster *cluster, uint32_t index,
                    const contact *contact)
{
    const tumble_model *model = search->model;
    const uint32_t element = model->elements[cluster->first_element + index];
    const material *material = model_material(model, cluster, index);
    const texture_map *map = &material->color_map;
    if (cluster->kind == CLUSTER_INVISIBLE)
        return true;
    if (!model_has_holes(model, cluster, index))
        return false;
    double u = map->offset[0], v = map->offset[1];
    for (uint32_t i = 0; i < 3; i++) {
        const vertex_paint *paint =
            &model->paints[cluster->first_vertex + element_corner(element, i)];
        u += contact->weights[i] * paint->texcoord[0] * map->scale[0];
        v += contact->weights[i] * paint->texcoord[1] * map->scale[1];
    }
    const mipmap *texture = texture_mipmap(map->texture);
    const int32_t column = texel_index(u, texture->widths[0], map->wrap[0] == WRAP_CLAMP);
    const int32_t row = texel_index(1 - v, texture->heights[0], map->wrap[1] == WRAP_CLAMP);
    return mipmap_texel(texture, 0, column, row) >> 24 < material->alpha_cutoff;
}

static void record_hit(search *search, vector point, const surface *surface, double rank)
{
    search->best_rank = rank;
    *search->hit = (pick_hit){
        .point = vector_add(point, vector_from(search->model->origin)),
        .distance = to_ray_axes(search, point).z,
        .part = surface->part,
        .material = surface->material,
    };
}

static void record_corner(const search *search, vector corner)
{
    pick_hit *hit = search->hit;
    hit->corners[hit->corner_count++] = vector_add(corner, vector_from(search->model->origin));
}

static void weigh_contact(search *search, const cluster *cluster, uint32_t index,
                          const contact *contact)
{
    const tumble_model *model = search->model;
    const uint32_t element = model->elements[cluster->first_element + index];
    vector corners[3], point = {0};
    for (uint32_t i = 0; i < 3; i++) {
        const vertex *vertex = &model->vertices[cluster->first_vertex + element_corner(element, i)];
        corners[i] = vector_from_floats(vertex->position);
        point = vector_add(point, vector_scale(corners[i], contact->weights[i]));
    }
    const surface *surface = model_surface(model, cluster, index);
    const bool *hidden_parts = search->look->hidden_parts;
    if (!(to_ray_axes(search, point).z > 0) || section_height(&search->section->plane, point) > 0 ||
        (hidden_parts && hidden_parts[surface->part]) || is_hole(search, cluster, index, contact))
        return;
    record_hit(search, point, surface, contact->rank);
    for (uint32_t i = 0; i < corner_count(cluster_element_kind(cluster)); i++)
        if (section_height(&search->section->plane, corners[i]) <= 0)
            record_corner(search, corners[i]);
}

static void search_cluster(search *search, const cluster *cluster)
{
    const tumble_model *model = search->model;
    vector moved[CLUSTER_MAX_VERTICES];
    for (uint32_t i = 0; i < cluster->vertex_count; i++) {
        const vertex *vertex = &model->vertices[cluster->first_vertex + i];
        moved[i] = to_ray_axes(search, vector_from_floats(vertex->position));
    }
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t element = model->elements[cluster->first_element + i];
        const vector corners[3] = {moved[element_corner(element, 0)],
                                   moved[element_corner(element, 1)],
                                   moved[element_corner(element, 2)]};
        contact contact;
        const bool touches = cluster_element_kind(cluster) == TRIANGLES
                                 ? touch_triangle(search, corners, &contact)
                                 : touch_line(search, corners, &contact);
        if (touches && contact.rank < search->best_rank)
            weigh_contact(search, cluster, i, &contact);
    }
}

static vector nearest_on_segment(const loop_segment *segment, vector point)
{
    const vector step = vector_subtract(segment->ends[1], segment->ends[0]);
    const double along =
        vector_dot(vector_subtract(point, segment->ends[0]), step) / vector_dot(step, step);
    return vector_add(segment->ends[0], vector_scale(step, fmin(fmax(along, 0), 1)));
}

// The cap belongs to the surface whose rim is nearest.
static void record_cap(search *search, vector point, double rank)
{
    const section *section = search->section;
    const loop_segment *rim = section->segments;
    double least = INFINITY;
    for (size_t i = 0; i < section->segment_count; i++) {
        const loop_segment *segment = &section->segments[i];
        const double gap =
            vector_length(vector_subtract(nearest_on_segment(segment, point), point));
        if (gap < least) {
            least = gap;
            rim = segment;
        }
    }
    record_hit(search, point, &search->model->surfaces[rim->tag], rank);
    record_corner(search, rim->ends[0]);
    record_corner(search, rim->ends[1]);
    search->hit->is_cap = true;
}

static void search_cap(search *search)
{
    const double approach = vector_dot(search->section->plane.normal, search->z_axis);
    if (approach == 0 || (approach > 0 && search->look->cull_back_faces))
        return;
    const double distance = -section_height(&search->section->plane, search->start) / approach;
    if (!(distance > 0 && distance < search->best_rank))
        return;
    const vector point = vector_add(search->start, vector_scale(search->z_axis, distance));
    if (section_covers(search->section, point))
        record_cap(search, point, distance);
}

bool pick_with_section(const tumble_model *model, const tumble_look *look, const section *section,
                       const pick_ray *ray, pick_hit *hit)
{
    const vector z_axis = vector_normalize(ray->direction), x_axis = vector_perpendicular(z_axis);
    search search = {
        .model = model,
        .look = look,
        .ray = ray,
        .start = vector_subtract(ray->origin, vector_from(model->origin)),
        .x_axis = x_axis,
        .y_axis = vector_cross(z_axis, x_axis),
        .z_axis = z_axis,
        .section = section,
        .best_rank = INFINITY,
        .hit = hit,
    };
    for (uint32_t i = 0; i < model->cluster_count; i++)
        if (may_hit_cluster(&search, &model->cluster_bounds[i]))
            search_cluster(&search, &model->clusters[i]);
    search_cap(&search);
    return search.best_rank < INFINITY;
}

bool pick(const tumble_model *model, const tumble_look *look, const pick_ray *ray, pick_hit *hit)
{
    section section = {0};
    const bool is_hit = section_find(&section, model, look->section, look->hidden_parts) &&
                        pick_with_section(model, look, &section, ray, hit);
    section_free(&section);
    return is_hit;
}
