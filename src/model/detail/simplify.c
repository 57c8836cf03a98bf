#include "model/detail/simplify.h"

// Sites merge only if their normals' cosine is above this. So the sides of a wall or a wire stay
// apart, however thin it is.
static const double LEAST_COSINE = 0.2;

// Where normals and colours stray less than this from their means, a cell loses less than its width
// of shading. A mean can hide a thin line, so that is trusted only so far.
static const float SEEN_DEVIATION = 0.15f, LEAST_BLUR = 0.5f;

// A border must meet the neighbouring patch at whatever level that is drawn. The two sides of a
// doubled sheet close around a site even on a border, and then their normals cancel.
static bool is_pinned(const site *site)
{
    return site->rim != 0 || !(vector_length(vector_from_floats(site->normal)) > 1e-3 * site->area);
}

static bool may_join(const group *known, const group *wanted)
{
    return are_same_cell(known->cell, wanted->cell) &&
           vector_dot(vector_from_floats(known->normal), vector_from_floats(wanted->normal)) >
               LEAST_COSINE;
}

static uint32_t find_or_add_group(simplifier *simplifier, const site *site, double per_cell)
{
    const slots *slots = &simplifier->soup.slots;
    group *groups = simplifier->groups.items, wanted = {.count = 0};
    if (!is_pinned(site)) {
        find_cell(wanted.cell, site->position, per_cell);
        vector_store_floats(wanted.normal, vector_normalize(vector_from_floats(site->normal)));
        uint32_t slot = slots_first(slots, wanted.cell);
        for (; slots->items[slot] != NO_NUMBER; slot = (slot + 1) & slots->mask)
            if (may_join(&groups[slots->items[slot]], &wanted))
                return slots->items[slot];
        slots->items[slot] = (uint32_t)simplifier->groups.count;
    }
    groups[simplifier->groups.count] = wanted;
    return (uint32_t)simplifier->groups.count++;
}

// Returns how far any site is from the plane of its group.
static double group_sites(simplifier *simplifier, double cell)
{
    const soup *soup = &simplifier->soup;
    slots_clear(&soup->slots);
    for (size_t i = 0; i < soup->sites.count; i++) {
        site *site = &soup->sites.items[i];
        site->group = find_or_add_group(simplifier, site, 1 / cell);
        group *group = &simplifier->groups.items[site->group];
        group->sum = vector_add(group->sum, vector_from_floats(site->position));
        group->facing = vector_add(group->facing, vector_from_floats(site->normal));
        group->count++;
    }
    double square = 0;
    for (size_t i = 0; i < soup->sites.count; i++) {
        const site *site = &soup->sites.items[i];
        const group *group = &simplifier->groups.items[site->group];
        const double height =
            vector_dot(group->facing,
                       vector_subtract(group_position(group), vector_from_floats(site->position)));
        const double length = vector_dot(group->facing, group->facing);
        square = height * height > square * length ? height * height / length : square;
    }
    return sqrt(square);
}

static uint32_t find_root(wedge *wedges, uint32_t number)
{
    while (wedges[number].parent != number)
        number = wedges[number].parent = wedges[wedges[number].parent].parent;
    return number;
}

static uint32_t group_of(const soup *soup, uint32_t wedge)
{
    return soup->sites.items[soup->wedges.items[wedge].site].group;
}

// Wedges merge only along an edge that collapses. No edge crosses a crease or a seam, so those
// stay.
static void collapse_triangles(soup *soup)
{
    wedge *wedges = soup->wedges.items;
    size_t kept = 0;
    for (size_t i = 0; i < soup->faces.count; i++) {
        const face face = soup->faces.items[i];
        bool has_collapsed = false;
        for (int corner = 0; corner < 3; corner++) {
            const uint32_t from = face.wedges[corner], to = face.wedges[(corner + 1) % 3];
            if (group_of(soup, from) != group_of(soup, to))
                continue;
            const uint32_t root = find_root(wedges, from);
            wedges[find_root(wedges, to)].parent = root;
            has_collapsed = true;
        }
        soup->faces.items[kept] = face;
        kept += !has_collapsed;
    }
    soup->faces.count = kept;
    for (uint32_t i = 0; i < soup->wedges.count; i++)
        wedges[i].parent = find_root(wedges, i);
}

bool simplify(simplifier *simplifier, patch *made, const patch *children, mesh *mesh)
{
    soup *soup = &simplifier->soup;
    simplifier->groups.count = 0;
    if (!soup_gather(soup, children, made->child_count) ||
        !LIST_RESERVE(simplifier->groups, soup->sites.count))
        return false;
    if (made->cell == 0)
        made->cell = first_cell(soup->spacing);
    made->error += (float)group_sites(simplifier, made->cell);
    collapse_triangles(soup);
    double variance = 0;
    if (soup->faces.count > 0 &&
        !coarse_mesh_fill(mesh, soup, simplifier->groups.items, made->geometry.whole, &variance))
        return false;
    made->variance += (float)variance;
    made->blur = made->cell * fminf(fmaxf(sqrtf(made->variance) / SEEN_DEVIATION, LEAST_BLUR), 1);
    return true;
}

void simplifier_free(simplifier *simplifier)
{
    soup_free(&simplifier->soup);
    free(simplifier->groups.items);
}
