#include "model/detail/simplify.h"

#include "base/list.h"
#include "os/memory.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

// What both ways of making a patch coarser share: a grid of cells, and a hash table to find them.

#define NO_NUMBER UINT32_MAX

// A table of numbers with linear probing, at most half full. Zero is empty.
typedef struct slots {
    uint32_t *items, mask;
    size_t capacity;
} slots;

static inline void slots_clear(const slots *slots)
{
    memset(slots->items, 0xff, ((size_t)slots->mask + 1) * sizeof *slots->items);
}

// Empties it, and makes room for `count` numbers. False is out of memory.
static inline bool slots_reset(slots *slots, size_t count)
{
    size_t size = 16;
    while (size < 2 * count)
        size *= 2;
    uint32_t *items = memory_grow(slots->items, &slots->capacity, size, sizeof *items);
    if (!items)
        return false;
    slots->items = items;
    slots->mask = (uint32_t)size - 1;
    slots_clear(slots);
    return true;
}

static inline uint32_t slots_first(const slots *slots, const void *three_words)
{
    uint32_t words[3];
    memcpy(words, three_words, sizeof words);
    const uint64_t hash = words[0] * 0x9e3779b97f4a7c15u + words[1] * 0xc2b2ae3d27d4eb4fu +
                          words[2] * 0x165667b19e3779f9u;
    return (uint32_t)(hash >> 36) & slots->mask;
}

// The finest level's. A slanting surface meets more cells than its area would fill, so this leaves
// a quarter of the vertices.
static inline float first_cell(double spacing)
{
    return fmaxf((float)(2.4 * spacing), FLT_MIN);
}

static inline void find_cell(int32_t cell[3], const float position[3], double per_cell)
{
    for (int i = 0; i < 3; i++) {
        const double place = position[i] * per_cell;
        cell[i] = (int32_t)(fabs(place) < 1e18 ? (int64_t)place - (place < 0) : 0);
    }
}

static inline bool are_same_cell(const int32_t a[3], const int32_t b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// The triangles of some patches, taken out of their clusters and joined up again.

// A place where there are vertices.
typedef struct site {
    float position[3];
    float normal[3]; // The sum of its triangles' normals, each as long as twice its area.
    float area;      // The sum of those lengths.
    uint32_t first_wedge, group;
    // Each edge that leaves it adds a hash of the other end, and each that arrives takes one away.
    // So this is 0 when its triangles close around it.
    uint64_t rim;
} site;

// A vertex with its normal and attributes. A site has several along a crease or a seam.
typedef struct wedge {
    uint32_t normal;
    vertex_attributes attributes;
    float second_texcoord[2];
    uint32_t site, next_at_site;
    uint32_t parent; // In a union-find forest of those that merge.
    uint32_t output; // Its number in the coarser mesh.
} wedge;

typedef struct face {
    uint32_t wedges[3];
    uint32_t material, part;
    bool has_texcoords;
} face;

// Zero is empty.
typedef struct soup {
    LIST_OF(site) sites;
    LIST_OF(wedge) wedges;
    LIST_OF(face) faces;
    slots slots;    // Spare, once the soup is gathered.
    double spacing; // The usual distance between neighbouring sites.
} soup;

static bool make_room(soup *soup, const patch *patches, uint32_t count)
{
    size_t vertex_count = 0, element_count = 0;
    for (const patch *patch = patches; patch < patches + count; patch++) {
        const cluster_range range = geometry_clusters(&patch->geometry);
        for (const cluster *cluster = range.begin; cluster < range.end; cluster++) {
            vertex_count += cluster->vertex_count;
            element_count += cluster->element_count;
        }
    }
    soup->sites.count = soup->wedges.count = soup->faces.count = 0;
    return slots_reset(&soup->slots, vertex_count) && LIST_RESERVE(soup->sites, vertex_count) &&
           LIST_RESERVE(soup->wedges, vertex_count) && LIST_RESERVE(soup->faces, element_count);
}

static uint32_t find_or_add_site(soup *soup, const float from[3])
{
    const float position[3] = {from[0] + 0.0f, from[1] + 0.0f, from[2] + 0.0f}; // No -0.
    uint32_t slot = slots_first(&soup->slots, position);
    for (; soup->slots.items[slot] != NO_NUMBER; slot = (slot + 1) & soup->slots.mask) {
        const float *known = soup->sites.items[soup->slots.items[slot]].position;
        if (known[0] == position[0] && known[1] == position[1] && known[2] == position[2])
            return soup->slots.items[slot];
    }
    soup->sites.items[soup->sites.count] =
        (site){{position[0], position[1], position[2]}, .first_wedge = NO_NUMBER};
    return soup->slots.items[slot] = (uint32_t)soup->sites.count++;
}

static uint32_t find_or_add_wedge(soup *soup, const geometry *geometry, uint32_t vertex)
{
    const uint32_t number = (uint32_t)soup->wedges.count;
    wedge wanted = {geometry->vertices[vertex].normal,
                    .site = find_or_add_site(soup, geometry->vertices[vertex].position),
                    .parent = number, .output = NO_NUMBER};
    if (geometry->attributes)
        wanted.attributes = geometry->attributes[vertex];
    if (geometry->second_texcoords)
        memcpy(wanted.second_texcoord, geometry->second_texcoords[vertex], sizeof(float[2]));
    site *site = &soup->sites.items[wanted.site];
    // The middle of a flat-shaded fan may have any number, and those need not be joined.
    enum { MOST_TRIES = 16 };
    uint32_t known = site->first_wedge;
    for (int i = 0; i < MOST_TRIES && known != NO_NUMBER; i++) {
        if (memcmp((const char *)&soup->wedges.items[known], (const char *)&wanted,
                   offsetof(wedge, site)) == 0)
            return known;
        known = soup->wedges.items[known].next_at_site;
    }
    wanted.next_at_site = site->first_wedge;
    soup->wedges.items[soup->wedges.count++] = wanted;
    return site->first_wedge = number;
}

static uint64_t hash_number(uint64_t number)
{
    number = (number + 1) * 0x9e3779b97f4a7c15u;
    return (number ^ number >> 32) * 0xc2b2ae3d27d4eb4fu;
}

// Returns about the length of its sides.
static float note_triangle(soup *soup, const face *face)
{
    site *sites[3];
    uint64_t hashes[3];
    for (int i = 0; i < 3; i++) {
        sites[i] = &soup->sites.items[soup->wedges.items[face->wedges[i]].site];
        hashes[i] = hash_number(soup->wedges.items[face->wedges[i]].site);
    }
    const vector first = vector_from_floats(sites[0]->position);
    const vector normal =
        vector_cross(vector_subtract(vector_from_floats(sites[1]->position), first),
                     vector_subtract(vector_from_floats(sites[2]->position), first));
    const float area = (float)vector_length(normal);
    for (int i = 0; i < 3; i++) {
        sites[i]->normal[0] += (float)normal.x;
        sites[i]->normal[1] += (float)normal.y;
        sites[i]->normal[2] += (float)normal.z;
        sites[i]->area += area;
        sites[i]->rim += hashes[(i + 1) % 3] - hashes[(i + 2) % 3];
    }
    return sqrtf(area);
}

static void add_cluster(soup *soup, const geometry *geometry, const cluster *cluster)
{
    uint32_t wedges[CLUSTER_MAX_VERTICES];
    for (uint32_t i = 0; i < cluster->vertex_count; i++)
        wedges[i] = find_or_add_wedge(soup, geometry, cluster->first_vertex + i);
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t element = geometry_elements(geometry, cluster)[i];
        const surface *surface = geometry_surface(geometry, cluster, i);
        face *added = &soup->faces.items[soup->faces.count++];
        *added = (face){.material = surface->slot,
                        .part = surface->part,
                        .has_texcoords = element & ELEMENT_HAS_TEXCOORDS};
        for (uint32_t corner = 0; corner < 3; corner++)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it is below vertex_count.
            added->wedges[corner] = wedges[element_corner(element, corner)];
        soup->spacing += note_triangle(soup, added);
    }
}

// Replaces what the soup held. False is out of memory.
static bool soup_gather(soup *soup, const patch *patches, uint32_t count)
{
    if (!make_room(soup, patches, count))
        return false;
    soup->spacing = 0;
    for (const patch *patch = patches; patch < patches + count; patch++) {
        const cluster_range range = geometry_clusters(&patch->geometry);
        for (const cluster *cluster = range.begin; cluster < range.end; cluster++)
            add_cluster(soup, &patch->geometry, cluster);
    }
    if (soup->faces.count > 0)
        soup->spacing /= (double)soup->faces.count;
    return true;
}

static void soup_free(soup *soup)
{
    free(soup->sites.items);
    free(soup->wedges.items);
    free(soup->faces.items);
    free(soup->slots.items);
}

// Turns what is left of a soup into a mesh, with the mean of all that each vertex stands for.

// Sites that become one.
typedef struct group {
    vector sum;    // Of their positions.
    vector facing; // The sum of their normals.
    uint32_t count;
    int32_t cell[3];
    float normal[3]; // Of the first.
} group;

// A lone site keeps its position exactly.
static inline vector group_position(const group *group)
{
    return vector_scale(group->sum, 1.0 / group->count);
}

// What the wedges of one vertex add up to.
typedef struct total {
    float normal[3], tangent[3], texcoords[4], color[4];
    double squares; // Of the lengths of its normals and colours, at most 1 along each axis.
    uint32_t count, colored_count, root;
} total;

// Numbers the roots that are in use, too.
static bool fill_elements(mesh *mesh, soup *soup, bool has_attributes)
{
    mesh_elements *elements = &mesh->elements[TRIANGLES];
    elements->count = (uint32_t)soup->faces.count;
    elements->positions = memory_allocate(elements->count, sizeof(uint32_t[3]));
    if (has_attributes)
        elements->texcoords = memory_allocate(elements->count, sizeof(uint32_t[3]));
    if (!elements->positions || (has_attributes && !elements->texcoords))
        return false;
    size_t run_capacity = 0, at = 0;
    for (uint32_t i = 0; i < elements->count; i++) {
        const face *face = &soup->faces.items[i];
        if (!mesh_continue_run(elements, &run_capacity, (mesh_run){i, face->material, face->part}))
            return false;
        for (uint32_t corner = 0; corner < 3; corner++, at++) {
            wedge *root = &soup->wedges.items[soup->wedges.items[face->wedges[corner]].parent];
            if (root->output == NO_NUMBER)
                root->output = mesh->position_count++;
            elements->positions[at] = root->output;
            if (has_attributes)
                elements->texcoords[at] = face->has_texcoords ? root->output : MESH_NO_INDEX;
        }
    }
    return true;
}

static void add_direction(float sum[3], uint32_t packed)
{
    vector_store_floats(sum, vector_add(vector_from_floats(sum), vertex_unpack_normal(packed)));
}

static void add_wedge(total *total, const wedge *wedge, bool has_attributes)
{
    total->root = wedge->parent;
    total->count++;
    add_direction(total->normal, wedge->normal);
    const vector normal = vertex_unpack_normal(wedge->normal);
    total->squares += vector_dot(normal, normal) * (1.0 / (511 * 511));
    if (!has_attributes)
        return;
    add_direction(total->tangent, wedge->attributes.tangent);
    for (int i = 0; i < 2; i++) {
        total->texcoords[i] += wedge->attributes.texcoord[i];
        total->texcoords[2 + i] += wedge->second_texcoord[i];
    }
    total->colored_count += wedge->attributes.color != 0;
    for (int i = 0; i < 4; i++) {
        const float channel = (float)(wedge->attributes.color >> 8 * i & 255);
        total->color[i] += channel;
        total->squares += i < 3 ? channel * channel * (1.0 / (255 * 255)) : 0;
    }
}

static void store_attributes(const mesh *mesh, uint32_t number, const total *total,
                             const wedge *root)
{
    for (int i = 0; i < 2; i++) {
        mesh->texcoords[number][i] = total->texcoords[i] / (float)total->count;
        if (mesh->second_texcoords)
            mesh->second_texcoords[number][i] = total->texcoords[2 + i] / (float)total->count;
    }
    for (int i = 0; mesh->colors && total->colored_count && i < 4; i++)
        mesh->colors[number] |= (uint32_t)lrintf(total->color[i] / (float)total->colored_count)
                                << 8 * i;
    if (mesh->tangents) {
        memcpy(mesh->tangents[number], total->tangent, sizeof total->tangent);
        mesh->tangents[number][3] = root->attributes.tangent >> 31 ? -1 : 1;
    }
}

// The sum of the squared distances of a vertex's wedges from their mean.
static double scatter_of(const total *total)
{
    const vector normal = vector_scale(vector_from_floats(total->normal), 1.0 / 511);
    const vector color = vector_scale(vector_from_floats(total->color), 1.0 / 255);
    return total->squares - (vector_dot(normal, normal) + vector_dot(color, color)) / total->count;
}

// Each wedge's parent is a root. The mesh gets the kinds of attribute that `whole` has. `variance`
// is as in a patch. False is out of memory; free the mesh either way.
static bool coarse_mesh_fill(mesh *mesh, soup *soup, const group *groups, const geometry *whole,
                             double *variance)
{
    const bool has_attributes = whole->attributes;
    bool has_memory = fill_elements(mesh, soup, has_attributes);
    const uint32_t count = mesh->normal_count = mesh->position_count;
    mesh->texcoord_count = has_attributes ? count : 0;
    mesh->positions = memory_zeroed_if(true, count, sizeof *mesh->positions, &has_memory);
    mesh->normals = memory_zeroed_if(true, count, sizeof *mesh->normals, &has_memory);
    mesh->texcoords = memory_zeroed_if(has_attributes, count, sizeof *mesh->texcoords, &has_memory);
    mesh->colors = memory_zeroed_if(whole->has_colors, count, sizeof *mesh->colors, &has_memory);
    mesh->tangents =
        memory_zeroed_if(whole->has_tangents, count, sizeof *mesh->tangents, &has_memory);
    mesh->second_texcoords = memory_zeroed_if(whole->second_texcoords, count,
                                              sizeof *mesh->second_texcoords, &has_memory);
    total *totals = memory_zeroed_if(true, count, sizeof *totals, &has_memory);

    const wedge *wedges = soup->wedges.items;
    for (size_t i = 0; has_memory && i < soup->wedges.count; i++)
        if (wedges[wedges[i].parent].output != NO_NUMBER)
            add_wedge(&totals[wedges[wedges[i].parent].output], &wedges[i], has_attributes);
    double scatter = 0;
    for (uint32_t i = 0; has_memory && i < count; i++) {
        scatter += scatter_of(&totals[i]);
        const wedge *root = &wedges[totals[i].root];
        vector_store(mesh->positions[i],
                     group_position(&groups[soup->sites.items[root->site].group]));
        memcpy(mesh->normals[i], totals[i].normal, sizeof *mesh->normals);
        if (has_attributes)
            store_attributes(mesh, i, &totals[i], root);
    }
    *variance = fmax(scatter, 0) / (double)soup->wedges.count;
    free(totals);
    return has_memory;
}

// Makes a coarser mesh by merging the vertices in each cell of a grid, after Rossignac and Borrel,
// "Multi-resolution 3D Approximations for Rendering Complex Scenes" (1993). It takes linear time.

// One thread's memory, which it uses for patch after patch. Zero is ready.
typedef struct simplifier {
    soup soup;
    LIST_OF(group) groups;
} simplifier;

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

static bool simplify(simplifier *simplifier, patch *made, const patch *children, mesh *mesh)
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

static void simplifier_free(simplifier *simplifier)
{
    soup_free(&simplifier->soup);
    free(simplifier->groups.items);
}

// Makes a coarser cloud, with one point for each cell of a grid.

// The points of one surface in one cell. The first gives what has no mean.
typedef struct bunch {
    int32_t cell[3];
    uint32_t material, part;
    uint32_t count, colored_count;
    float first[3], offsets[3]; // The second is the sum of the others' offsets from it.
    float normal[3], color[4], texcoord[2];
    bool has_texcoords;
} bunch;

// One thread's memory, which it uses for patch after patch. Zero is ready.
typedef struct thinner {
    LIST_OF(bunch) bunches;
    slots slots;
} thinner;

static bunch *find_or_add_bunch(thinner *thinner, const bunch *wanted)
{
    const slots *slots = &thinner->slots;
    uint32_t slot = slots_first(slots, wanted->cell);
    for (; slots->items[slot] != NO_NUMBER; slot = (slot + 1) & slots->mask) {
        bunch *known = &thinner->bunches.items[slots->items[slot]];
        if (are_same_cell(known->cell, wanted->cell) && known->material == wanted->material &&
            known->part == wanted->part)
            return known;
    }
    slots->items[slot] = (uint32_t)thinner->bunches.count++;
    return memcpy(&thinner->bunches.items[slots->items[slot]], wanted, sizeof *wanted);
}

static void add_point(bunch *bunch, const geometry *geometry, uint32_t number)
{
    const vertex *vertex = &geometry->vertices[number];
    const vertex_attributes attributes = geometry_attributes(geometry, number);
    if (bunch->count++ == 0) {
        memcpy(bunch->first, vertex->position, sizeof bunch->first);
        memcpy(bunch->texcoord, attributes.texcoord, sizeof bunch->texcoord);
    }
    for (int i = 0; i < 3; i++)
        bunch->offsets[i] += vertex->position[i] - bunch->first[i];
    if (vertex->normal)
        vector_store_floats(bunch->normal, vector_add(vector_from_floats(bunch->normal),
                                                      vertex_unpack_normal(vertex->normal)));
    bunch->colored_count += attributes.color != 0;
    for (int i = 0; i < 4; i++)
        bunch->color[i] += (float)(attributes.color >> 8 * i & 255);
    // An intensity has a mean. A class is only a name, and a texture may have a seam.
    if (geometry->has_scalars)
        bunch->texcoord[0] += (attributes.texcoord[0] - bunch->texcoord[0]) / (float)bunch->count;
}

static void thin_cluster(thinner *thinner, const geometry *geometry, const cluster *cluster,
                         double per_cell)
{
    const uint32_t *elements = geometry_elements(geometry, cluster);
    bunch wanted = {.count = 0};
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t number = cluster->first_vertex + element_corner(elements[i], 0);
        const surface *surface = geometry_surface(geometry, cluster, i);
        find_cell(wanted.cell, geometry->vertices[number].position, per_cell);
        wanted.material = surface->slot;
        wanted.part = surface->part;
        wanted.has_texcoords = elements[i] & ELEMENT_HAS_TEXCOORDS;
        add_point(find_or_add_bunch(thinner, &wanted), geometry, number);
    }
}

static void store_point(const mesh *mesh, uint32_t number, const bunch *bunch)
{
    for (int i = 0; i < 3; i++)
        mesh->positions[number][i] = bunch->first[i] + bunch->offsets[i] / (float)bunch->count;
    if (mesh->normals)
        memcpy(mesh->normals[number], bunch->normal, sizeof bunch->normal);
    if (mesh->texcoords)
        memcpy(mesh->texcoords[number], bunch->texcoord, sizeof bunch->texcoord);
    if (mesh->elements[POINTS].texcoords)
        mesh->elements[POINTS].texcoords[number] = bunch->has_texcoords ? number : MESH_NO_INDEX;
    for (int i = 0; mesh->colors && bunch->colored_count && i < 4; i++)
        mesh->colors[number] |= (uint32_t)(bunch->color[i] / (float)bunch->colored_count + 0.5f)
                                << 8 * i;
}

static bool fill_mesh(mesh *mesh, const thinner *thinner, const geometry *whole)
{
    mesh_elements *points = &mesh->elements[POINTS];
    const uint32_t count = points->count = mesh->position_count = (uint32_t)thinner->bunches.count;
    mesh->normal_count = whole->has_bare_points ? 0 : count;
    mesh->texcoord_count = whole->attributes || whole->has_scalars ? count : 0;
    mesh->has_scalars = whole->has_scalars;
    bool has_memory = whole->is_cloud || mesh_index_points(mesh);
    mesh->positions = memory_zeroed_if(true, count, sizeof *mesh->positions, &has_memory);
    mesh->normals = memory_zeroed_if(mesh->normal_count, count, sizeof *mesh->normals, &has_memory);
    mesh->texcoords =
        memory_zeroed_if(mesh->texcoord_count, count, sizeof *mesh->texcoords, &has_memory);
    mesh->colors = memory_zeroed_if(whole->has_colors, count, sizeof *mesh->colors, &has_memory);
    points->texcoords = memory_zeroed_if(whole->attributes, count, sizeof(uint32_t), &has_memory);
    size_t run_capacity = 0;
    for (uint32_t i = 0; has_memory && i < count; i++) {
        const bunch *bunch = &thinner->bunches.items[i];
        has_memory =
            mesh_continue_run(points, &run_capacity, (mesh_run){i, bunch->material, bunch->part});
        store_point(mesh, i, bunch);
    }
    return has_memory;
}

// As simplify(), for a patch of points.
static bool thin(thinner *thinner, patch *made, const patch *children, mesh *mesh)
{
    size_t count = 0;
    for (uint32_t i = 0; i < made->child_count; i++)
        count += geometry_count_elements(&children[i].geometry);
    thinner->bunches.count = 0;
    if (!slots_reset(&thinner->slots, count) || !LIST_RESERVE(thinner->bunches, count))
        return false;
    if (made->cell == 0)
        made->cell = first_cell(point_spacing(&children->geometry));
    made->blur = made->cell;
    for (const patch *child = children; child < children + made->child_count; child++) {
        const cluster_range range = geometry_clusters(&child->geometry);
        for (const cluster *cluster = range.begin; cluster < range.end; cluster++)
            thin_cluster(thinner, &child->geometry, cluster, 1.0 / made->cell);
    }
    return fill_mesh(mesh, thinner, made->geometry.whole);
}

static void thinner_free(thinner *thinner)
{
    free(thinner->bunches.items);
    free(thinner->slots.items);
}

struct simplify_scratch {
    simplifier simplifier;
    thinner thinner;
};

simplify_scratch *simplify_scratch_create(void)
{
    return memory_zeroed(1, sizeof(simplify_scratch));
}

void simplify_scratch_destroy(simplify_scratch *scratch)
{
    if (!scratch)
        return;
    simplifier_free(&scratch->simplifier);
    thinner_free(&scratch->thinner);
    free(scratch);
}

bool simplify_patch(simplify_scratch *scratch, patch *made, const patch *children, mesh *mesh)
{
    return made->geometry.whole->clusters[made->region->first_cluster].kind == POINTS
               ? thin(&scratch->thinner, made, children, mesh)
               : simplify(&scratch->simplifier, made, children, mesh);
}
