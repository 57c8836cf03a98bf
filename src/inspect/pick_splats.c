#include "inspect/pick_splats.h"

// Even this many of the faintest splats take half of the light.
enum { MOST_CONTACTS = 180 };

typedef struct search {
    vector origin, direction;
    const section_plane *section;
    splat_contact nearest[MOST_CONTACTS + 1]; // In order. The last place is spare.
    size_t count;
} search;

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

static void add_contact(search *search, splat_contact contact)
{
    size_t place = search->count;
    for (; place > 0 && search->nearest[place - 1].distance > contact.distance; place--)
        search->nearest[place] = search->nearest[place - 1];
    search->nearest[place] = contact;
    search->count = MIN(search->count + 1, MOST_CONTACTS);
}

static void search_placement(search *search, const placement *placement, double near)
{
    const geometry *geometry = placement->geometry;
    const affine map = placement_from_floats(placement);
    affine inverse;
    if (!affine_invert(&inverse, &map))
        return;
    const vector origin = affine_point(&inverse, search->origin);
    const vector direction = vector_normalize(affine_direction(&inverse, search->direction));
    for (size_t first = 0; first < geometry->vertex_count; first += SPLAT_GROUP_SIZE) {
        const float *sphere = geometry->splats.spheres[first / SPLAT_GROUP_SIZE];
        const vector to_group = vector_subtract(vector_from_floats(sphere), origin);
        if (vector_length(vector_cross(to_group, direction)) > sphere[3])
            continue;
        for (size_t i = first; i < MIN(first + SPLAT_GROUP_SIZE, geometry->vertex_count); i++) {
            const vector center = vector_from_floats(geometry->vertices[i].position);
            const vector in_scene = affine_point(&map, center);
            const splat_contact contact = {
                vector_dot(vector_subtract(in_scene, search->origin), search->direction),
                alpha_along(&geometry->splats, i, vector_subtract(origin, center), direction),
                placement};
            if (contact.distance > near * affine_largest_scale(&map) &&
                contact.alpha >= 1.0 / 255 && section_height(search->section, in_scene) <= 0)
                add_contact(search, contact);
        }
    }
}

splat_contact pick_splats(const pose *pose, vector origin, vector direction,
                          const section_plane *section, const bool *hidden_parts)
{
    // A picture leaves out the splats just before the eye, unless it is a close-up of those.
    for (int is_close_up = 0; is_close_up < 2; is_close_up++) {
        search search = {origin, direction, section, .count = 0};
        for (uint32_t i = 0; i < pose->placement_count; i++) {
            const placement *placement = &pose->placements[i];
            if (placement->geometry->splats.words &&
                !(hidden_parts && hidden_parts[placement->first_part]))
                search_placement(&search, placement, is_close_up ? 0 : SPLAT_NEAR_DISTANCE);
        }
        double clear = 1;
        for (size_t i = 0; i < search.count; i++)
            if ((clear *= 1 - search.nearest[i].alpha) <= 0.5)
                return search.nearest[i];
    }
    return (splat_contact){0};
}
