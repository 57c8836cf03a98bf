#include "model/detail/coarse_mesh.h"

#include "os/memory.h"

// What the wedges of one vertex add up to.
typedef struct total {
    float normal[3], tangent[3], texcoords[4], color[4];
    uint32_t count, colored_count, root;
} total;

static bool add_run(mesh_elements *elements, size_t *capacity, uint32_t first, const face *face)
{
    if (first > 0 && face[-1].material == face->material && face[-1].part == face->part)
        return true;
    mesh_run *runs = memory_grow(elements->runs, capacity, elements->run_count + 1, sizeof *runs);
    if (!runs)
        return false;
    elements->runs = runs;
    runs[elements->run_count++] = (mesh_run){first, face->material, face->part};
    return true;
}

// Each point has a root of its own, and they are all in one run.
static bool fill_cloud(mesh *mesh, soup *soup)
{
    for (size_t i = 0; i < soup->faces.count; i++)
        soup->wedges.items[soup->faces.items[i].wedges[0]].output = mesh->position_count++;
    mesh->elements[POINTS].count = mesh->position_count;
    size_t run_capacity = 0;
    return add_run(&mesh->elements[POINTS], &run_capacity, 0, soup->faces.items);
}

// Numbers the roots that are in use, too.
static bool fill_elements(mesh *mesh, soup *soup, bool has_attributes)
{
    mesh_elements *elements = &mesh->elements[soup->kind];
    const uint32_t corners = corner_count(soup->kind);
    elements->count = (uint32_t)soup->faces.count;
    elements->positions = memory_allocate(elements->count, corners * sizeof(uint32_t));
    if (has_attributes)
        elements->texcoords = memory_allocate(elements->count, corners * sizeof(uint32_t));
    if (!elements->positions || (has_attributes && !elements->texcoords))
        return false;
    size_t run_capacity = 0, at = 0;
    for (uint32_t i = 0; i < elements->count; i++) {
        const face *face = &soup->faces.items[i];
        if (!add_run(elements, &run_capacity, i, face))
            return false;
        for (uint32_t corner = 0; corner < corners; corner++, at++) {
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
    if (!has_attributes)
        return;
    add_direction(total->tangent, wedge->attributes.tangent);
    for (int i = 0; i < 2; i++) {
        total->texcoords[i] += wedge->attributes.texcoord[i];
        total->texcoords[2 + i] += wedge->second_texcoord[i];
    }
    total->colored_count += wedge->attributes.color != 0;
    for (int i = 0; i < 4; i++)
        total->color[i] += (float)(wedge->attributes.color >> 8 * i & 255);
}

static void store_attributes(const mesh *mesh, uint32_t number, const total *total,
                             const wedge *root)
{
    for (int i = 0; i < 2; i++) {
        mesh->texcoords[number][i] = total->texcoords[i] / (float)total->count;
        if (mesh->second_texcoords)
            mesh->second_texcoords[number][i] = total->texcoords[2 + i] / (float)total->count;
    }
    // Classes are names, and have no mean.
    if (mesh->has_scalars)
        mesh->texcoords[number][1] = root->attributes.texcoord[1];
    for (int i = 0; mesh->colors && total->colored_count && i < 4; i++)
        mesh->colors[number] |= (uint32_t)lrintf(total->color[i] / (float)total->colored_count)
                                << 8 * i;
    if (mesh->tangents) {
        memcpy(mesh->tangents[number], total->tangent, sizeof total->tangent);
        mesh->tangents[number][3] = root->attributes.tangent >> 31 ? -1 : 1;
    }
}

static void *allocate_if(bool is_wanted, size_t count, size_t size, bool *has_memory)
{
    void *items = is_wanted ? memory_zeroed(count, size) : NULL;
    *has_memory &= items || !is_wanted;
    return items;
}

bool coarse_mesh_fill(mesh *mesh, soup *soup, const group *groups, const geometry *whole)
{
    const bool has_attributes = whole->attributes || whole->point_colors || whole->point_scalars;
    bool has_memory =
        whole->is_cloud ? fill_cloud(mesh, soup) : fill_elements(mesh, soup, has_attributes);
    const uint32_t count = mesh->normal_count = mesh->position_count;
    mesh->texcoord_count = has_attributes ? count : 0;
    mesh->has_scalars = whole->has_scalars;
    mesh->positions = allocate_if(true, count, sizeof *mesh->positions, &has_memory);
    mesh->normals = allocate_if(true, count, sizeof *mesh->normals, &has_memory);
    mesh->texcoords = allocate_if(has_attributes, count, sizeof *mesh->texcoords, &has_memory);
    mesh->colors = allocate_if(whole->has_colors, count, sizeof *mesh->colors, &has_memory);
    mesh->tangents = allocate_if(whole->has_tangents, count, sizeof *mesh->tangents, &has_memory);
    mesh->second_texcoords =
        allocate_if(whole->second_texcoords, count, sizeof *mesh->second_texcoords, &has_memory);
    total *totals = allocate_if(true, count, sizeof *totals, &has_memory);

    const wedge *wedges = soup->wedges.items;
    for (size_t i = 0; has_memory && i < soup->wedges.count; i++)
        if (wedges[wedges[i].parent].output != NO_NUMBER)
            add_wedge(&totals[wedges[wedges[i].parent].output], &wedges[i], has_attributes);
    for (uint32_t i = 0; has_memory && i < count; i++) {
        const wedge *root = &wedges[totals[i].root];
        vector_store(mesh->positions[i],
                     group_position(&groups[soup->sites.items[root->site].group]));
        memcpy(mesh->normals[i], totals[i].normal, sizeof *mesh->normals);
        if (has_attributes)
            store_attributes(mesh, i, &totals[i], root);
    }
    free(totals);
    return has_memory;
}
