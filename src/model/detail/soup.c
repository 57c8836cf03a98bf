#include "model/detail/soup.h"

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

bool soup_gather(soup *soup, const patch *patches, uint32_t count)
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

void soup_free(soup *soup)
{
    free(soup->sites.items);
    free(soup->wedges.items);
    free(soup->faces.items);
    free(soup->slots.items);
}
