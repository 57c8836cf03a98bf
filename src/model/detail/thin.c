#include "model/detail/thin.h"

#include "model/spacing.h"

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

static void add_cluster(thinner *thinner, const geometry *geometry, const cluster *cluster,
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

bool thin(thinner *thinner, patch *made, const patch *children, mesh *mesh)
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
            add_cluster(thinner, &child->geometry, cluster, 1.0 / made->cell);
    }
    return fill_mesh(mesh, thinner, made->geometry.whole);
}

void thinner_free(thinner *thinner)
{
    free(thinner->bunches.items);
    free(thinner->slots.items);
}
