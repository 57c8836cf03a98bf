// Merges the vertices or points in each voxel of a grid, after Rossignac and Borrel,
// "Multi-resolution 3D Approximations for Rendering Complex Scenes" (1993).
#include "model/simplify.h"

#include "base/arena.h"

#include <float.h>

#include <string.h>

// Voxels, a hash table to find them, and the mean of their colours

#define NO_NUMBER UINT32_MAX

// A table of numbers with linear probing, at most half full. Zero is empty.
typedef struct hash_table {
    ARENA_LIST(uint32_t) slots;
    uint32_t mask;
} hash_table;

static void hash_table_clear(const hash_table *table)
{
    memset(table->slots.items, 0xff, ((size_t)table->mask + 1) * sizeof *table->slots.items);
}

// Empties the table, and makes room for `count` numbers. False is out of memory.
static bool hash_table_reset(arena *arena, hash_table *table, size_t count)
{
    size_t size = 16;
    while (size < 2 * count)
        size *= 2;
    if (!ARENA_RESERVE(arena, table->slots, size))
        return false;
    table->mask = (uint32_t)size - 1;
    hash_table_clear(table);
    return true;
}

static uint32_t hash_table_first(const hash_table *table, const void *three_words)
{
    uint32_t words[3];
    memcpy(words, three_words, sizeof words);
    const uint64_t hash = words[0] * 0x9e3779b97f4a7c15u + words[1] * 0xc2b2ae3d27d4eb4fu +
                          words[2] * 0x165667b19e3779f9u;
    return (uint32_t)(hash >> 36) & table->mask;
}

// The finest level's voxel size. A slanting surface meets more voxels than its area would fill, so
// this leaves a quarter of the vertices.
static float first_voxel_size(double spacing)
{
    return fmaxf((float)(2.4 * spacing), FLT_MIN);
}

static void find_voxel(int32_t voxel[3], const float position[3], double per_voxel)
{
    for (int i = 0; i < 3; i++) {
        const double place = position[i] * per_voxel;
        voxel[i] = (int32_t)(fabs(place) < 1e18 ? (int64_t)place - (place < 0) : 0);
    }
}

static bool are_same_voxel(const int32_t a[3], const int32_t b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// Vertices without a colour do not count toward the mean.
typedef struct color_sum {
    float channels[4]; // Blue, green, red and alpha, each in levels from 0 to 255.
    uint32_t count;
} color_sum;

static void color_sum_add(color_sum *sum, uint32_t color)
{
    sum->count += color != 0;
    for (int i = 0; i < 4; i++)
        sum->channels[i] += (float)(color >> 8 * i & 255);
}

static uint32_t color_sum_mean(const color_sum *sum)
{
    uint32_t color = 0;
    for (int i = 0; sum->count && i < 4; i++)
        color |= (uint32_t)lrintf(sum->channels[i] / (float)sum->count) << 8 * i;
    return color;
}

// The soup: the triangles of some patches, taken out of their clusters and joined up again

// A place where there are vertices.
typedef struct site {
    float position[3];
    float normal[3]; // The sum of the site's triangles' normals, each of twice its area.
    float area;      // The sum of those normals' lengths.
    uint32_t first_wedge, merger;
    // Each edge that leaves the site adds a hash of its other end, and each edge that arrives
    // subtracts one. So the rim is 0 when the site's triangles close around it.
    uint64_t rim;
} site;

// A vertex with its normal and attributes. A site has several along a crease or a seam.
typedef struct wedge {
    uint32_t normal;
    vertex_attributes attributes;
    float second_texcoord[2];
    uint32_t site, next_at_site;
    uint32_t parent; // In a union-find forest of the wedges that merge.
    uint32_t output; // The root wedge's vertex in the coarser mesh.
} wedge;

typedef struct face {
    uint32_t wedges[3];
    uint32_t slot, part;
    bool has_texcoords;
} face;

// Zero is empty.
typedef struct soup {
    arena arena; // For the soup's lists, and those of the scratch around the soup.
    ARENA_LIST(site) sites;
    ARENA_LIST(wedge) wedges;
    ARENA_LIST(face) faces;
    hash_table table; // Finds sites, and later mergers or bunches.
    double spacing;   // The usual distance between neighbouring sites.
} soup;

static bool reset_soup(soup *soup, const patch *patches, uint32_t count)
{
    size_t vertex_count = 0, element_count = 0;
    for (const patch *patch = patches; patch < patches + count; patch++) {
        const cluster_range range = geometry_clusters(&patch->geometry.view);
        for (const cluster *cluster = range.begin; cluster < range.end; cluster++) {
            vertex_count += cluster->vertex_count;
            element_count += cluster->element_count;
        }
    }
    soup->sites.count = soup->wedges.count = soup->faces.count = 0;
    return hash_table_reset(&soup->arena, &soup->table, vertex_count) &&
           ARENA_RESERVE(&soup->arena, soup->sites, vertex_count) &&
           ARENA_RESERVE(&soup->arena, soup->wedges, vertex_count) &&
           ARENA_RESERVE(&soup->arena, soup->faces, element_count);
}

static uint32_t find_or_add_site(soup *soup, const float from[3])
{
    const float position[3] = {from[0] + 0.0f, from[1] + 0.0f, from[2] + 0.0f}; // No -0.
    uint32_t slot = hash_table_first(&soup->table, position);
    for (; soup->table.slots.items[slot] != NO_NUMBER; slot = (slot + 1) & soup->table.mask) {
        const float *known = soup->sites.items[soup->table.slots.items[slot]].position;
        if (known[0] == position[0] && known[1] == position[1] && known[2] == position[2])
            return soup->table.slots.items[slot];
    }
    soup->sites.items[soup->sites.count] =
        (site){{position[0], position[1], position[2]}, .first_wedge = NO_NUMBER};
    return soup->table.slots.items[slot] = (uint32_t)soup->sites.count++;
}

static uint32_t find_or_add_wedge(soup *soup, const geometry *geometry, uint32_t vertex)
{
    const uint32_t number = (uint32_t)soup->wedges.count;
    wedge wanted = {geometry->vertices[vertex].normal,
                    .site = find_or_add_site(soup, geometry->vertices[vertex].position),
                    .parent = number, .output = NO_NUMBER};
    wanted.attributes = geometry_attributes(geometry, vertex);
    if (geometry->mesh.second_texcoords)
        memcpy(wanted.second_texcoord, geometry->mesh.second_texcoords[vertex], sizeof(float[2]));
    site *site = &soup->sites.items[wanted.site];
    // The middle of a flat-shaded fan may have any number of wedges, which need not be joined.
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

// Adds the face to its sites' sums, and returns the rough length of its sides.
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
        *added = (face){.slot = surface->slot,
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
    if (!reset_soup(soup, patches, count))
        return false;
    soup->spacing = 0;
    for (const patch *patch = patches; patch < patches + count; patch++) {
        const cluster_range range = geometry_clusters(&patch->geometry.view);
        for (const cluster *cluster = range.begin; cluster < range.end; cluster++)
            add_cluster(soup, &patch->geometry.view, cluster);
    }
    if (soup->faces.count > 0)
        soup->spacing /= (double)soup->faces.count;
    return true;
}

// From what is left of a soup to a mesh, in which each vertex is the mean of all that it stands for

// Sites that merge into one vertex.
typedef struct merger {
    vector sum;    // The sum of the sites' positions.
    vector facing; // The sum of the sites' normals.
    uint32_t count;
    int32_t voxel[3];
    float normal[3]; // The first site's unit normal.
} merger;

// A lone site keeps its position exactly.
static vector merger_position(const merger *merger)
{
    return vector_scale(merger->sum, 1.0 / merger->count);
}

// What the wedges of one vertex add up to.
typedef struct wedge_sum {
    float normal[3], tangent[3], texcoords[4];
    color_sum color;
    double squares; // Of the lengths of its normals and colours, at most 1 along each axis.
    uint32_t count, root;
} wedge_sum;

// Fills in the mesh's triangles, and numbers the root wedges that the triangles use.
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
        if (!mesh_continue_run(elements, &run_capacity, (mesh_run){i, face->slot, face->part}))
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

static void add_wedge(wedge_sum *sum, const wedge *wedge, bool has_attributes)
{
    sum->root = wedge->parent;
    sum->count++;
    add_direction(sum->normal, wedge->normal);
    const vector normal = vertex_unpack_normal(wedge->normal);
    sum->squares += vector_dot(normal, normal) * (1.0 / (511 * 511));
    if (!has_attributes)
        return;
    add_direction(sum->tangent, wedge->attributes.tangent);
    for (int i = 0; i < 2; i++) {
        sum->texcoords[i] += wedge->attributes.texcoord[i];
        sum->texcoords[2 + i] += wedge->second_texcoord[i];
    }
    color_sum own = {0};
    color_sum_add(&own, wedge->attributes.color);
    color_sum_add(&sum->color, wedge->attributes.color);
    const vector color = vector_scale(vector_from_floats(own.channels), 1.0 / 255);
    sum->squares += vector_dot(color, color);
}

static void store_attributes(const mesh *mesh, uint32_t number, const wedge_sum *sum,
                             const wedge *root)
{
    for (int i = 0; i < 2; i++) {
        mesh->texcoords[number][i] = sum->texcoords[i] / (float)sum->count;
        if (mesh->second_texcoords)
            mesh->second_texcoords[number][i] = sum->texcoords[2 + i] / (float)sum->count;
    }
    if (mesh->colors)
        mesh->colors[number] = color_sum_mean(&sum->color);
    if (mesh->tangents) {
        memcpy(mesh->tangents[number], sum->tangent, sizeof sum->tangent);
        mesh->tangents[number][3] = root->attributes.tangent >> 31 ? -1 : 1;
    }
}

// The sum of the squared distances of a vertex's wedges from their mean.
static double scatter_of(const wedge_sum *sum)
{
    const vector normal = vector_scale(vector_from_floats(sum->normal), 1.0 / 511);
    const vector color = vector_scale(vector_from_floats(sum->color.channels), 1.0 / 255);
    return sum->squares - (vector_dot(normal, normal) + vector_dot(color, color)) / sum->count;
}

// Each wedge's parent is a root. The mesh gets the kinds of attribute that `whole` has. `variance`
// is as in a patch. False is out of memory; free the mesh either way.
static bool coarse_mesh_fill(mesh *mesh, soup *soup, const merger *mergers, const geometry *whole,
                             double *variance)
{
    const bool has_attributes = whole->mesh.attributes;
    bool has_memory = fill_elements(mesh, soup, has_attributes);
    const uint32_t count = mesh->normal_count = mesh->position_count;
    mesh->texcoord_count = has_attributes ? count : 0;
    mesh->positions = memory_zeroed_if(true, count, sizeof *mesh->positions, &has_memory);
    mesh->normals = memory_zeroed_if(true, count, sizeof *mesh->normals, &has_memory);
    mesh->texcoords = memory_zeroed_if(has_attributes, count, sizeof *mesh->texcoords, &has_memory);
    mesh->colors = memory_zeroed_if(whole->has_colors, count, sizeof *mesh->colors, &has_memory);
    mesh->tangents =
        memory_zeroed_if(whole->has_tangents, count, sizeof *mesh->tangents, &has_memory);
    mesh->second_texcoords = memory_zeroed_if(whole->mesh.second_texcoords, count,
                                              sizeof *mesh->second_texcoords, &has_memory);
    SCOPED_FREE wedge_sum *sums = memory_zeroed_if(true, count, sizeof *sums, &has_memory);

    const wedge *wedges = soup->wedges.items;
    for (size_t i = 0; has_memory && i < soup->wedges.count; i++)
        if (wedges[wedges[i].parent].output != NO_NUMBER)
            add_wedge(&sums[wedges[wedges[i].parent].output], &wedges[i], has_attributes);
    double scatter = 0;
    for (uint32_t i = 0; has_memory && i < count; i++) {
        scatter += scatter_of(&sums[i]);
        const wedge *root = &wedges[sums[i].root];
        vector_store(mesh->positions[i],
                     merger_position(&mergers[soup->sites.items[root->site].merger]));
        memcpy(mesh->normals[i], sums[i].normal, sizeof *mesh->normals);
        if (has_attributes)
            store_attributes(mesh, i, &sums[i], root);
    }
    *variance = fmax(scatter, 0) / (double)soup->wedges.count;
    return has_memory;
}

// Merging triangles' vertices

// The points of one surface in one voxel. The first point gives what has no mean: a class is only a
// name, and a texture may have a seam.
typedef struct bunch {
    int32_t voxel[3];
    uint32_t slot, part, count;
    int32_t class; // Each class is thinned by itself, so that hiding one leaves no holes in
                   // another.
    float first[3], offsets[3]; // The first point, and the sum of the others' offsets from it.
    float normal[3], texcoord[2], attributes[MESH_ATTRIBUTE_COUNT];
    color_sum color;
    bool has_texcoords;
} bunch;

struct simplify_scratch {
    soup soup;
    ARENA_LIST(merger) mergers;
    ARENA_LIST(bunch) bunches;
    ARENA_LIST(splat_sum) splat_sums; // For each bunch.
};

// Sites merge only if their normals' cosine is above this. So the sides of a wall or a wire stay
// apart, however thin it is.
static const double LEAST_COSINE = 0.2;

// Where normals and colours stray less than this from their means, a voxel loses less than its
// width of shading. A mean can hide a thin line, so that is trusted only so far.
static const float SEEN_DEVIATION = 0.15f, LEAST_BLUR = 0.5f;

// A border must meet the neighbouring patch at whatever level that is drawn. The two sides of a
// doubled sheet close around a site even on a border, and then their normals cancel.
static bool is_pinned(const site *site)
{
    return site->rim != 0 || !(vector_length(vector_from_floats(site->normal)) > 1e-3 * site->area);
}

static bool may_join(const merger *known, const merger *wanted)
{
    return are_same_voxel(known->voxel, wanted->voxel) &&
           vector_dot(vector_from_floats(known->normal), vector_from_floats(wanted->normal)) >
               LEAST_COSINE;
}

static uint32_t find_or_add_merger(simplify_scratch *scratch, const site *site, double per_voxel)
{
    const hash_table *table = &scratch->soup.table;
    merger *mergers = scratch->mergers.items, wanted = {.count = 0};
    if (!is_pinned(site)) {
        find_voxel(wanted.voxel, site->position, per_voxel);
        vector_store_floats(wanted.normal, vector_normalize(vector_from_floats(site->normal)));
        uint32_t slot = hash_table_first(table, wanted.voxel);
        for (; table->slots.items[slot] != NO_NUMBER; slot = (slot + 1) & table->mask)
            if (may_join(&mergers[table->slots.items[slot]], &wanted))
                return table->slots.items[slot];
        table->slots.items[slot] = (uint32_t)scratch->mergers.count;
    }
    mergers[scratch->mergers.count] = wanted;
    return (uint32_t)scratch->mergers.count++;
}

// Returns how far any site is from the plane of its merger.
static double merge_sites(simplify_scratch *scratch, double voxel)
{
    const soup *soup = &scratch->soup;
    hash_table_clear(&soup->table);
    for (size_t i = 0; i < soup->sites.count; i++) {
        site *site = &soup->sites.items[i];
        site->merger = find_or_add_merger(scratch, site, 1 / voxel);
        merger *merger = &scratch->mergers.items[site->merger];
        merger->sum = vector_add(merger->sum, vector_from_floats(site->position));
        merger->facing = vector_add(merger->facing, vector_from_floats(site->normal));
        merger->count++;
    }
    double square = 0;
    for (size_t i = 0; i < soup->sites.count; i++) {
        const site *site = &soup->sites.items[i];
        const merger *merger = &scratch->mergers.items[site->merger];
        const double height =
            vector_dot(merger->facing, vector_subtract(merger_position(merger),
                                                       vector_from_floats(site->position)));
        const double length = vector_dot(merger->facing, merger->facing);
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

static uint32_t merger_of(const soup *soup, uint32_t wedge)
{
    return soup->sites.items[soup->wedges.items[wedge].site].merger;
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
            if (merger_of(soup, from) != merger_of(soup, to))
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

static bool simplify(simplify_scratch *scratch, patch *made, const patch *children, mesh *mesh)
{
    soup *soup = &scratch->soup;
    scratch->mergers.count = 0;
    if (!soup_gather(soup, children, made->child_count) ||
        !ARENA_RESERVE(&soup->arena, scratch->mergers, soup->sites.count))
        return false;
    if (made->voxel_size == 0)
        made->voxel_size = first_voxel_size(soup->spacing);
    made->error += (float)merge_sites(scratch, made->voxel_size);
    collapse_triangles(soup);
    double variance = 0;
    if (soup->faces.count > 0 &&
        !coarse_mesh_fill(mesh, soup, scratch->mergers.items, made->whole, &variance))
        return false;
    made->variance += (float)variance;
    made->blur =
        made->voxel_size * fminf(fmaxf(sqrtf(made->variance) / SEEN_DEVIATION, LEAST_BLUR), 1);
    return true;
}

// Thinning points, to one for each voxel

static bunch *find_or_add_bunch(simplify_scratch *scratch, const bunch *wanted)
{
    const hash_table *table = &scratch->soup.table;
    uint32_t slot = hash_table_first(table, wanted->voxel);
    for (; table->slots.items[slot] != NO_NUMBER; slot = (slot + 1) & table->mask) {
        bunch *known = &scratch->bunches.items[table->slots.items[slot]];
        if (are_same_voxel(known->voxel, wanted->voxel) && known->slot == wanted->slot &&
            known->part == wanted->part && known->class == wanted->class)
            return known;
    }
    table->slots.items[slot] = (uint32_t)scratch->bunches.count++;
    return memcpy(&scratch->bunches.items[table->slots.items[slot]], wanted, sizeof *wanted);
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
        add_direction(bunch->normal, vertex->normal);
    color_sum_add(&bunch->color, attributes.color);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++) {
        const float *values = geometry->named_attributes[name];
        if (values)
            bunch->attributes[name] +=
                (values[number] - bunch->attributes[name]) / (float)bunch->count;
    }
}

static void thin_cluster(simplify_scratch *scratch, const geometry *geometry,
                         const cluster *cluster, double per_voxel)
{
    const uint32_t *elements = geometry_elements(geometry, cluster);
    bunch wanted = {.count = 0};
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t number = cluster->first_vertex + element_corner(elements[i], 0);
        const surface *surface = geometry_surface(geometry, cluster, i);
        find_voxel(wanted.voxel, geometry->vertices[number].position, per_voxel);
        wanted.slot = surface->slot;
        wanted.part = surface->part;
        wanted.class = geometry_class(geometry, cluster, i);
        wanted.has_texcoords = elements[i] & ELEMENT_HAS_TEXCOORDS;
        add_point(find_or_add_bunch(scratch, &wanted), geometry, number);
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
    if (mesh->elements[POINTS].positions)
        mesh->elements[POINTS].positions[number] = number;
    if (mesh->elements[POINTS].texcoords)
        mesh->elements[POINTS].texcoords[number] = bunch->has_texcoords ? number : MESH_NO_INDEX;
    if (mesh->colors)
        mesh->colors[number] = color_sum_mean(&bunch->color);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        if (mesh->attributes[name])
            mesh->attributes[name][number] = bunch->attributes[name];
}

static bool fill_mesh(mesh *mesh, const simplify_scratch *scratch, const geometry *whole)
{
    mesh_elements *points = &mesh->elements[POINTS];
    const uint32_t count = (uint32_t)scratch->bunches.count;
    const bool is_cloud = whole->kind == GEOMETRY_CLOUD;
    mesh_plan plan = {count, .element_counts[POINTS] = is_cloud ? 0 : count,
                      .has_normals = !whole->has_bare_points,
                      .has_texcoords = !is_cloud && whole->mesh.attributes,
                      .has_colors = whole->has_colors};
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        plan.has_attributes[name] = whole->named_attributes[name];
    bool has_memory = mesh_allocate(mesh, &plan);
    points->count = mesh->position_count = count;
    size_t run_capacity = 0;
    for (uint32_t i = 0; has_memory && i < count; i++) {
        const bunch *bunch = &scratch->bunches.items[i];
        has_memory =
            mesh_continue_run(points, &run_capacity, (mesh_run){i, bunch->slot, bunch->part});
        store_point(mesh, i, bunch);
    }
    return has_memory;
}

// Gaussian splats

// A level keeps about this share of its children's splats.
static const double SPLAT_SHARE = 0.3;
// The pixel filter's standard deviation, in voxels, where a level is usually seen.
static const double SPLAT_BLUR = 0.12;
// A splat with a larger standard deviation than this, in voxels, is merged with no other.
static const float LARGEST_MERGED = 1.5f;

// Puts the splats of each voxel in one bunch, but each large splat in a bunch by itself.
// With `sums` it also adds up each bunch.
static void bunch_splats(simplify_scratch *scratch, const patch *made, const patch *children,
                         splat_sum *sums, double blur)
{
    scratch->bunches.count = 0;
    hash_table_clear(&scratch->soup.table);
    const float most = LARGEST_MERGED * made->voxel_size;
    for (const patch *child = children; child < children + made->child_count; child++) {
        const geometry *geometry = &child->geometry.view;
        const cluster_range range = geometry_clusters(geometry);
        if (!range.begin)
            continue;
        const uint32_t end = range.end[-1].first_vertex + range.end[-1].vertex_count;
        for (uint32_t i = range.begin->first_vertex; i < end; i++) {
            const float *position = geometry->vertices[i].position;
            bunch wanted = {.voxel = {(int32_t)scratch->bunches.count}};
            wanted.slot = splats_size(&geometry->splats, i) < most;
            if (wanted.slot)
                find_voxel(wanted.voxel, position, 1.0 / made->voxel_size);
            const bunch *found = find_or_add_bunch(scratch, &wanted);
            if (sums)
                splat_sum_add(&sums[found - scratch->bunches.items], &geometry->splats, i,
                              vector_from_floats(position), blur);
        }
    }
}

// Splats vary so much in size and spacing that the voxels' size is found by trial.
static void choose_splat_voxels(simplify_scratch *scratch, patch *made, const patch *children,
                                size_t count)
{
    enum { MOST_TRIALS = 12 };
    if (made->voxel_size == 0)
        made->voxel_size = first_voxel_size(geometry_point_spacing(&children->geometry.view));
    else
        made->voxel_size *= 0.7f;
    for (int trial = 1;; trial++) {
        bunch_splats(scratch, made, children, NULL, 0);
        const double excess = (double)scratch->bunches.count / (SPLAT_SHARE * (double)count + 8);
        if (excess < 1.1 || trial == MOST_TRIALS)
            break;
        made->voxel_size *= (float)pow(excess, 0.6);
    }
    made->blur = made->voxel_size;
}

static bool merge_splats(simplify_scratch *scratch, patch *made, const patch *children,
                         size_t child_splats, mesh *mesh)
{
    choose_splat_voxels(scratch, made, children, child_splats);
    const splat_table *whole = &made->whole->splats;
    const uint32_t count = (uint32_t)scratch->bunches.count;
    size_t run_capacity = 0;
    if (!ARENA_RESERVE(&scratch->soup.arena, scratch->splat_sums, count) ||
        !mesh_allocate(mesh, &(mesh_plan){.vertex_count = count, .has_colors = true}) ||
        !splats_allocate(&mesh->splats, count, whole->degree) ||
        !mesh_continue_run(&mesh->elements[POINTS], &run_capacity, (mesh_run){0}))
        return false;
    mesh->splats.is_antialiased = whole->is_antialiased;
    mesh->splats.is_linear = whole->is_linear;
    // In the antialiased mode the filter adds nothing to what a splat hides.
    const double blur = (whole->is_antialiased ? 1e-3 : SPLAT_BLUR) * made->voxel_size;
    splat_sum *sums = memset(scratch->splat_sums.items, 0, count * sizeof *sums);
    bunch_splats(scratch, made, children, sums, blur);
    for (uint32_t i = 0; i < count; i++) {
        const gaussian merged = splat_sum_merge(&sums[i], blur);
        const uint32_t number = mesh->position_count;
        vector_store(mesh->positions[number], vector_from_floats(merged.position));
        mesh->colors[number] = splats_point_color(whole, &merged);
        mesh->position_count += splats_store(&mesh->splats, number, &merged);
    }
    mesh->elements[POINTS].count = mesh->position_count;
    return true;
}

static bool thin(simplify_scratch *scratch, patch *made, const patch *children, mesh *mesh)
{
    size_t count = 0;
    for (uint32_t i = 0; i < made->child_count; i++)
        count += geometry_count_elements(&children[i].geometry.view);
    scratch->bunches.count = 0;
    if (!hash_table_reset(&scratch->soup.arena, &scratch->soup.table, count) ||
        !ARENA_RESERVE(&scratch->soup.arena, scratch->bunches, count))
        return false;
    if (made->whole->splats.words)
        return merge_splats(scratch, made, children, count, mesh);
    if (made->voxel_size == 0)
        made->voxel_size = first_voxel_size(geometry_point_spacing(&children->geometry.view));
    made->blur = made->voxel_size;
    for (const patch *child = children; child < children + made->child_count; child++) {
        const cluster_range range = geometry_clusters(&child->geometry.view);
        for (const cluster *cluster = range.begin; cluster < range.end; cluster++)
            thin_cluster(scratch, &child->geometry.view, cluster, 1.0 / made->voxel_size);
    }
    return fill_mesh(mesh, scratch, made->whole);
}

void simplify_scratch_destroy(simplify_scratch *scratch)
{
    if (scratch)
        arena_free(&scratch->soup.arena);
    free(scratch);
}

bool simplify_patch(simplify_scratch **kept, patch *made, const patch *children, mesh *mesh)
{
    simplify_scratch *scratch = *kept = *kept ? *kept : memory_zeroed(1, sizeof *scratch);
    if (!scratch)
        return false;
    return made->whole->clusters[made->region->first_cluster].kind == POINTS
               ? thin(scratch, made, children, mesh)
               : simplify(scratch, made, children, mesh);
}
