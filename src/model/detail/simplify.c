#include "model/detail/simplify.h"

#include "os/memory.h"

#include <float.h>

// A slanting surface meets more cells than its area would fill, so this leaves a quarter of the
// sites.
static const double CELL_IN_SPACINGS = 2.4;

// Sites merge only if their normals' cosine is above this. So the sides of a wall or a wire stay
// apart, however thin it is.
static const double LEAST_COSINE = 0.2;

// A border must meet the neighbouring patch at whatever level that is drawn. The two sides of a
// doubled sheet close around a site even on a border, and then their normals cancel.
static bool is_pinned(const soup *soup, const site *site)
{
    return soup->kind == TRIANGLES &&
           (site->rim != 0 ||
            !(vector_length(vector_from_floats(site->normal)) > 1e-3 * site->area));
}

static bool may_join(const soup *soup, const group *known, const group *wanted)
{
    return memcmp(known->cell, wanted->cell, sizeof known->cell) == 0 &&
           (soup->kind == POINTS || vector_dot(vector_from_floats(known->normal),
                                               vector_from_floats(wanted->normal)) > LEAST_COSINE);
}

static uint32_t find_or_add_group(simplifier *simplifier, const site *site, double per_cell)
{
    const soup *soup = &simplifier->soup;
    group *groups = simplifier->groups.items, wanted = {.count = 0};
    if (!is_pinned(soup, site)) {
        for (int i = 0; i < 3; i++) {
            const double place = site->position[i] * per_cell;
            wanted.cell[i] = (int32_t)(fabs(place) < 1e18 ? (int64_t)place - (place < 0) : 0);
        }
        vector_store_floats(wanted.normal, vector_normalize(vector_from_floats(site->normal)));
        uint32_t slot = soup_first_slot(soup, wanted.cell);
        for (; soup->slots[slot] != NO_NUMBER; slot = (slot + 1) & soup->slot_mask)
            if (may_join(soup, &groups[soup->slots[slot]], &wanted))
                return soup->slots[slot];
        soup->slots[slot] = (uint32_t)simplifier->groups.count;
    }
    groups[simplifier->groups.count] = wanted;
    return (uint32_t)simplifier->groups.count++;
}

// Returns how far the surface moves.
static double group_sites(simplifier *simplifier, double cell)
{
    const soup *soup = &simplifier->soup;
    soup_clear_slots(soup);
    for (size_t i = 0; i < soup->sites.count; i++) {
        site *site = &soup->sites.items[i];
        site->group = find_or_add_group(simplifier, site, 1 / cell);
        group *group = &simplifier->groups.items[site->group];
        group->sum = vector_add(group->sum, vector_from_floats(site->position));
        group->count++;
    }
    double error = 0;
    for (size_t i = 0; soup->kind == TRIANGLES && i < soup->sites.count; i++) {
        const site *site = &soup->sites.items[i];
        const vector move = vector_subtract(group_position(&simplifier->groups.items[site->group]),
                                            vector_from_floats(site->position));
        const double height =
            fabs(vector_dot(move, vector_normalize(vector_from_floats(site->normal))));
        error = height > error ? height : error;
    }
    return error;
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

// A group's first point stands for the rest of its part and material. The slots are spare by now.
static void collapse_points(soup *soup)
{
    soup_clear_slots(soup);
    size_t kept = 0;
    for (size_t i = 0; i < soup->faces.count; i++) {
        const face point = soup->faces.items[i];
        uint32_t *known = &soup->slots[group_of(soup, point.wedges[0])];
        const face *first = *known == NO_NUMBER ? NULL : &soup->faces.items[*known];
        if (first && first->part == point.part && first->material == point.material) {
            soup->wedges.items[point.wedges[0]].parent = first->wedges[0];
        } else {
            *known = (uint32_t)kept;
            soup->faces.items[kept++] = point;
        }
    }
    soup->faces.count = kept;
}

bool simplify(simplifier *simplifier, patch *made, const patch *children, mesh *mesh)
{
    soup *soup = &simplifier->soup;
    simplifier->groups.count = 0;
    if (!soup_gather(soup, children, made->child_count) ||
        !LIST_RESERVE(simplifier->groups, soup->sites.count))
        return false;
    for (uint32_t i = 0; i < made->child_count; i++) {
        made->cell = fmaxf(made->cell, 2 * children[i].cell);
        made->error = fmaxf(made->error, children[i].error);
    }
    if (made->cell == 0)
        made->cell = fmaxf((float)(CELL_IN_SPACINGS * soup->spacing), FLT_MIN);
    made->error += (float)group_sites(simplifier, made->cell);
    if (soup->kind == TRIANGLES)
        collapse_triangles(soup);
    else
        collapse_points(soup);
    return soup->faces.count == 0 ||
           coarse_mesh_fill(mesh, soup, simplifier->groups.items, made->geometry.whole);
}

void simplifier_free(simplifier *simplifier)
{
    soup_free(&simplifier->soup);
    free(simplifier->groups.items);
}
