// Everything is first moved into the ray's own axes, in which it runs along z through x = y = 0.
// An edge then has the same value from both its triangles, so no ray slips between them (Woop,
// Benthin and Wald, "Watertight Ray/Triangle Intersection").
#include "inspect/pick.h"

#include "model/model.h"
#include "render/look.h"

#include <tumble/pick.h>

// Contacts whose ranks differ by less than this fraction are in one plane.
static const double TIE = 1e-12;

typedef struct search {
    const tumble_look *look;
    const tumble_ray *ray;
    affine axes; // From the ray's origin, with z along the ray.
    const section *section;
    const material *materials;
    double best_rank;    // The least wins.
    uint64_t best_order; // Where that element is in the file. In a tie the later one wins.
    pick_hit *hit;
} search;

// Where the ray meets one element.
typedef struct contact {
    double weights[3]; // Of its corners.
    double rank;
} contact;

static double radius_at(const search *search, double distance)
{
    return search->ray->radius + search->ray->radius_slope * fmax(distance, 0);
}

// It compares the box with the ray along each of the ray's axes.
static bool may_hit_box(void *context, tumble_bounds box)
{
    const search *search = context;
    const vector center = affine_measure(&search->axes, bounds_center(box));
    const double depth = bounds_reach(box, search->axes.z);
    const double slack = radius_at(search, center.z + depth) + 1e-9 * (fabs(center.z) + depth);
    return fabs(center.x) <= bounds_reach(box, search->axes.x) + slack &&
           fabs(center.y) <= bounds_reach(box, search->axes.y) + slack &&
           center.z + depth + slack > 0 && center.z - depth - 2 * slack <= search->best_rank;
}

static bool touch_triangle(const vector corners[3], bool is_mirrored, bool is_culled,
                           contact *contact)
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
    const bool is_back = (sum > 0) != is_mirrored;
    if (sum == 0 || (low < 0 && high > 0) || (is_back && is_culled))
        return false;
    contact->rank = 0;
    for (int i = 0; i < 3; i++) {
        contact->weights[i] /= sum;
        contact->rank += contact->weights[i] * corners[i].z;
    }
    // As in the picture, a front face wins at equal depth.
    if (is_back)
        contact->rank += fabs(contact->rank) * 2 * TIE;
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

static int32_t texel_index(double coordinate, float size, texture_wrap wrap)
{
    const double inside = wrap == WRAP_CLAMP    ? fmax(coordinate, 0)
                          : wrap == WRAP_MIRROR ? fabs(remainder(coordinate, 2))
                                                : coordinate - floor(coordinate);
    return (int32_t)fmin(inside * size, size - 1);
}

static uint32_t texel_alpha(const texture_map *map, double u, double v)
{
    // Only the full size gives the same answer whatever has been drawn. If memory is too short for
    // it, the finest level that there is will do.
    texture_decode((texture *)map->texture, 0, 1);
    const mipmap *mipmap = texture_mipmap(map->texture);
    const double across = u * map->scale[0] + v * map->shear[0] + map->offset[0];
    const double upward = v * map->scale[1] + u * map->shear[1] + map->offset[1];
    const int32_t column = texel_index(across, mipmap->levels[MIP_STORED][0].width, map->wrap[0]);
    const int32_t row = texel_index(1 - upward, mipmap->levels[MIP_STORED][0].height, map->wrap[1]);
    return mipmap_texel(mipmap, 0, column, row) >> 24;
}

static bool is_hole(const material *material, const vertex_attributes *attributes, uint32_t element,
                    const contact *contact)
{
    if (!material_has_holes(material))
        return false;
    double u = 0, v = 0, vertex_alpha = 0;
    for (uint32_t i = 0; i < 3; i++) {
        const vertex_attributes *corner = &attributes[element_corner(element, i)];
        u += contact->weights[i] * corner->texcoord[0];
        v += contact->weights[i] * corner->texcoord[1];
        vertex_alpha += contact->weights[i] * (corner->color ? corner->color >> 24 : 255) / 255;
    }
    const texture_map *map = &material->maps[MAP_BASE_COLOR];
    const double alpha =
        map->texture && element & ELEMENT_HAS_TEXCOORDS ? texel_alpha(map, u, v) : 255;
    return round(material->has_vertex_holes ? alpha * vertex_alpha : alpha) <
           material->alpha_cutoff;
}

static void record_hit(search *search, vector point, uint32_t part, uint32_t material, double rank)
{
    search->best_rank = rank;
    *search->hit = (pick_hit){.point = point,
                              .distance = affine_measure(&search->axes, point).z,
                              .part = part,
                              .material = material};
}

static void record_corner(const search *search, vector corner)
{
    search->hit->corners[search->hit->corner_count++] = corner;
}

static bool beats_best(const search *search, double rank, uint64_t order)
{
    const bool is_tie = fabs(rank - search->best_rank) <= fabs(rank) * TIE;
    return is_tie ? order > search->best_order : rank < search->best_rank;
}

static void weigh_contact(search *search, const placement *placement, const cluster *cluster,
                          uint32_t index, const contact *contact)
{
    const geometry *geometry = placement->geometry;
    const uint64_t order = (uint64_t)placement->first_cluster << 32 |
                           geometry_element_source(geometry, cluster, index);
    if (!beats_best(search, contact->rank, order))
        return;
    const uint32_t element = geometry_elements(geometry, cluster)[index];
    vector corners[3], offset = {0};
    for (uint32_t i = 0; i < 3; i++) {
        corners[i] = placement_position(placement, cluster, element_corner(element, i));
        offset = vector_add(
            offset, vector_scale(vector_subtract(corners[i], corners[0]), contact->weights[i]));
    }
    const vector point = vector_add(corners[0], offset);
    const uint32_t part = placement_part(placement, cluster, index);
    const uint32_t material = placement_material(placement, cluster, index);
    const bool *hidden_parts = search->look->hidden_parts;
    const int32_t class =
        search->look->hidden_classes ? geometry_class(geometry, cluster, index) : -1;
    if (!(affine_measure(&search->axes, point).z > 0) ||
        section_height(&search->section->plane, point) > 0 ||
        (hidden_parts && hidden_parts[part]) ||
        (class >= 0 && search->look->hidden_classes[class]) ||
        (geometry->kind == GEOMETRY_MESH && geometry->mesh.attributes &&
         is_hole(&search->materials[material], geometry->mesh.attributes + cluster->first_vertex,
                 element, contact)))
        return;
    record_hit(search, point, part, material, contact->rank);
    search->best_order = order;
    for (uint32_t i = 0; i < corner_count(cluster_element_kind(cluster)); i++)
        if (section_height(&search->section->plane, corners[i]) <= 0)
            record_corner(search, corners[i]);
}

static bool is_culled(const search *search, uint32_t material)
{
    return look_culls_back_faces(search->look, search->materials[material].is_single_sided);
}

static void search_cluster(void *context, const placement *placement, const cluster *cluster)
{
    search *search = context;
    if (placement->geometry->splats.words && look_draws_splats(search->look))
        return;
    if (cluster->kind == TRIANGLES &&
        search->materials[placement_material(placement, cluster, 0)].opacity <= 0)
        return;
    const geometry *geometry = placement->geometry;
    const bool is_mirrored = placement_is_mirrored(placement);
    vector moved[CLUSTER_MAX_VERTICES];
    for (uint32_t i = 0; i < cluster->vertex_count; i++)
        moved[i] = affine_measure(&search->axes, placement_position(placement, cluster, i));
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t element = geometry_elements(geometry, cluster)[i];
        const vector corners[3] = {moved[element_corner(element, 0)],
                                   moved[element_corner(element, 1)],
                                   moved[element_corner(element, 2)]};
        contact contact;
        if (cluster_element_kind(cluster) == TRIANGLES
                ? touch_triangle(corners, is_mirrored,
                                 is_culled(search, placement_material(placement, cluster, i)),
                                 &contact)
                : touch_line(search, corners, &contact))
            weigh_contact(search, placement, cluster, i, &contact);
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
    record_hit(search, point, (uint32_t)rim->tag, (uint32_t)(rim->tag >> 32), rank);
    record_corner(search, rim->ends[0]);
    record_corner(search, rim->ends[1]);
    search->hit->is_cap = true;
}

static void search_cap(search *search)
{
    const double approach = vector_dot(search->section->plane.normal, search->axes.z);
    if (approach == 0 || (approach > 0 && search->look->cull == TUMBLE_CULL_BACK))
        return;
    const double distance =
        -section_height(&search->section->plane, search->axes.origin) / approach;
    if (!(distance > 0 && distance < search->best_rank))
        return;
    const vector point = vector_add(search->axes.origin, vector_scale(search->axes.z, distance));
    if (section_covers(search->section, point))
        record_cap(search, point, distance);
}

// Gaussian splats, which are hit where the ray has lost half of its light to them

// Even this many of the faintest splats take half of the light.
enum { MOST_CONTACTS = 180 };

typedef struct splat_contact {
    double distance; // Along the ray, to where it passes the splat's centre.
    double alpha;
    const placement *placement; // NULL is a miss.
} splat_contact;

typedef struct splat_list {
    splat_contact nearest[MOST_CONTACTS + 1]; // In order. The last place is spare.
    size_t count;
} splat_list;

// The splat's alpha where the ray passes through the most of it. The ray is in the geometry's
// floats, and `offset` runs from the splat's centre to a point on the ray.
static double alpha_along(const splat_table *table, size_t index, vector offset, vector direction)
{
    vector axes[3];
    double scales[3], from[3], along[3];
    const double opacity = splats_shape(table, index, axes, scales);
    const double thinnest = 1e-4 * (scales[0] + scales[1] + scales[2]);
    // In its own axes and scales the splat is a ball, with a standard deviation of 1.
    for (int i = 0; i < 3; i++) {
        from[i] = vector_dot(offset, axes[i]) / fmax(scales[i], thinnest);
        along[i] = vector_dot(direction, axes[i]) / fmax(scales[i], thinnest);
    }
    const vector miss = vector_cross(vector_from(from), vector_normalize(vector_from(along)));
    return opacity * exp(-vector_dot(miss, miss) / 2);
}

static void add_contact(splat_list *list, splat_contact contact)
{
    size_t place = list->count;
    for (; place > 0 && list->nearest[place - 1].distance > contact.distance; place--)
        list->nearest[place] = list->nearest[place - 1];
    list->nearest[place] = contact;
    list->count = MIN(list->count + 1, MOST_CONTACTS);
}

static void list_splats(splat_list *list, const search *search, const placement *placement,
                        double near)
{
    const geometry *geometry = placement->geometry;
    const affine map = placement_from_floats(placement);
    affine inverse;
    if (!affine_invert(&inverse, &map))
        return;
    const vector origin = affine_point(&inverse, search->axes.origin);
    const vector direction = vector_normalize(affine_direction(&inverse, search->axes.z));
    for (size_t first = 0; first < geometry->vertex_count; first += SPLAT_GROUP_SIZE) {
        const float *sphere = geometry->splats.spheres[first / SPLAT_GROUP_SIZE];
        const vector to_group = vector_subtract(vector_from_floats(sphere), origin);
        if (vector_length(vector_cross(to_group, direction)) > sphere[3])
            continue;
        for (size_t i = first; i < MIN(first + SPLAT_GROUP_SIZE, geometry->vertex_count); i++) {
            const vector center = vector_from_floats(geometry->vertices[i].position);
            const vector in_scene = affine_point(&map, center);
            const splat_contact contact = {
                affine_measure(&search->axes, in_scene).z,
                alpha_along(&geometry->splats, i, vector_subtract(origin, center), direction),
                placement};
            if (contact.distance > near * affine_largest_scale(&map) &&
                contact.alpha >= 1.0 / 255 &&
                section_height(&search->section->plane, in_scene) <= 0)
                add_contact(list, contact);
        }
    }
}

// Leaves out the splats that are nearer than `near`, in their geometry's unit.
static splat_contact find_splat(const search *search, const pose *pose, double near)
{
    const bool *hidden_parts = search->look->hidden_parts;
    splat_list list = {.count = 0};
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const placement *placement = &pose->placements[i];
        if (placement->geometry->splats.words &&
            !(hidden_parts && hidden_parts[placement->first_part]))
            list_splats(&list, search, placement, near);
    }
    double clear = 1;
    for (size_t i = 0; i < list.count; i++)
        if ((clear *= 1 - list.nearest[i].alpha) <= 0.5)
            return list.nearest[i];
    return (splat_contact){0};
}

static void search_splats(search *search, const pose *pose)
{
    // A picture leaves out the splats just before the eye, unless it is a close-up of those.
    splat_contact contact = find_splat(search, pose, SPLAT_NEAR_DISTANCE);
    if (!contact.placement)
        contact = find_splat(search, pose, 0);
    if (!contact.placement || contact.distance >= search->best_rank)
        return;
    const vector point =
        vector_add(search->axes.origin, vector_scale(search->axes.z, contact.distance));
    record_hit(search, point, contact.placement->first_part, *contact.placement->materials,
               contact.distance);
    record_corner(search, point);
}

// Casting rays

bool picker_open(picker *picker, const tumble_model *model, const tumble_look *look)
{
    *picker = (struct picker){.pose = &model->pose, .look = look};
    return section_find(&picker->section, picker->pose, look->section, look->hidden_parts);
}

bool picker_cast(const picker *picker, const tumble_ray *ray, pick_hit *hit)
{
    const vector z_axis = vector_normalize(vector_from(ray->direction)),
                 x_axis = vector_perpendicular(z_axis);
    search search = {
        .look = picker->look,
        .ray = ray,
        .axes = {x_axis, vector_cross(z_axis, x_axis), z_axis, vector_from(ray->origin)},
        .section = &picker->section,
        .materials = picker->pose->scene->metadata.materials,
        .best_rank = INFINITY,
        .hit = hit,
    };
    pose_visit_clusters(picker->pose, may_hit_box, search_cluster, &search);
    search_cap(&search);
    if (picker->pose->splat_count && look_draws_splats(picker->look))
        search_splats(&search, picker->pose);
    return search.best_rank < INFINITY;
}

void picker_close(picker *picker)
{
    section_free(&picker->section);
}

bool pick(const tumble_model *model, const tumble_look *look, const tumble_ray *ray, pick_hit *hit)
{
    picker picker;
    const bool is_hit = picker_open(&picker, model, look) && picker_cast(&picker, ray, hit);
    picker_close(&picker);
    return is_hit;
}

// The public call, which checks its arguments

static bool is_meaningful(const tumble_ray *ray)
{
    const double length = vector_length(vector_from(ray->direction));
    return length > 0 && ray->radius >= 0 && ray->radius_slope >= 0 &&
           isfinite(length + vector_length(vector_from(ray->origin)) + ray->radius +
                    ray->radius_slope);
}

tumble_status tumble_model_pick(const tumble_model *model, const tumble_look *look,
                                const tumble_ray *ray, tumble_hit *hit)
{
    const tumble_look plain = {0};
    look = look ? look : &plain;
    if (!model || !ray || !hit || !is_meaningful(ray) || !look_check(look, NULL))
        return TUMBLE_ERROR_ARGUMENT;
    *hit = (tumble_hit){0};

    picker picker;
    pick_hit found;
    const bool has_memory = picker_open(&picker, model, look);
    if (has_memory && picker_cast(&picker, ray, &found)) {
        *hit = (tumble_hit){.is_hit = true,
                            .is_cap = found.is_cap,
                            .distance = found.distance,
                            .part = found.part,
                            .material = found.material,
                            .object = model_object_of_part(model, found.part)};
        vector_store(hit->point, found.point);
    }
    picker_close(&picker);
    return has_memory ? TUMBLE_OK : TUMBLE_ERROR_MEMORY;
}
