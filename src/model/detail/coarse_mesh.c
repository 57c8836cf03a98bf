#include "model/detail/coarse_mesh.h"

#include "os/memory.h"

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

bool coarse_mesh_fill(mesh *mesh, soup *soup, const group *groups, const geometry *whole,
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
