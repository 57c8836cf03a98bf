#include "load/merge.h"

#include "base/error.h"
#include "load/reader.h"
#include "os/memory.h"

#include <string.h>

// The sizes of the merged arrays, and which of the optional ones it needs.
typedef struct totals {
    size_t positions, normals, texcoords, materials, textures;
    size_t elements[ELEMENT_KIND_COUNT], runs[ELEMENT_KIND_COUNT];
    bool has_colors, has_diagonals;
} totals;

static totals add_up(const scene *scenes, size_t count)
{
    totals totals = {0};
    for (const scene *scene = scenes; scene < scenes + count; scene++) {
        totals.positions += scene->mesh.position_count;
        totals.normals += scene->mesh.normal_count;
        totals.texcoords += scene->mesh.texcoord_count;
        totals.materials += scene->catalog.material_names.count;
        totals.textures += scene->catalog.texture_count;
        totals.has_colors |= scene->mesh.colors != NULL;
        totals.has_diagonals |= scene->mesh.diagonals != NULL;
        for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
            totals.elements[kind] += scene->mesh.elements[kind].count;
            totals.runs[kind] += scene->mesh.elements[kind].run_count;
        }
    }
    return totals;
}

static void *allocate_if(bool is_needed, size_t count, size_t size, bool *has_memory)
{
    void *items = is_needed ? memory_zeroed(count, size) : NULL;
    *has_memory &= items || !is_needed;
    return items;
}

static bool allocate_scene(scene *scene, const totals *totals)
{
    bool has_memory = true;
    mesh *mesh = &scene->mesh;
    mesh->positions = allocate_if(true, totals->positions, sizeof *mesh->positions, &has_memory);
    mesh->colors =
        allocate_if(totals->has_colors, totals->positions, sizeof(uint32_t), &has_memory);
    mesh->normals =
        allocate_if(totals->normals, totals->normals, sizeof *mesh->normals, &has_memory);
    mesh->texcoords =
        allocate_if(totals->texcoords, totals->texcoords, sizeof *mesh->texcoords, &has_memory);
    mesh->diagonals =
        allocate_if(totals->has_diagonals, totals->elements[TRIANGLES], 1, &has_memory);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        const size_t corners = totals->elements[kind] * corner_count(kind);
        elements->positions = allocate_if(true, corners, sizeof(uint32_t), &has_memory);
        elements->normals = allocate_if(totals->normals, corners, sizeof(uint32_t), &has_memory);
        elements->texcoords =
            allocate_if(totals->texcoords, corners, sizeof(uint32_t), &has_memory);
        elements->runs = allocate_if(true, totals->runs[kind], sizeof(mesh_run), &has_memory);
    }
    scene->catalog.materials = allocate_if(true, totals->materials, sizeof(material), &has_memory);
    scene->catalog.textures = allocate_if(true, totals->textures, sizeof(texture *), &has_memory);
    return has_memory;
}

static void append_items(void *all, size_t first, const void *added, size_t count, size_t size)
{
    if (added && count)
        memcpy((char *)all + first * size, added, count * size);
}

static void append_indices(uint32_t *all, size_t first, const uint32_t *added, size_t count,
                           uint32_t offset)
{
    for (size_t i = 0; all && i < count; i++)
        all[first + i] = added && added[i] != MESH_NO_INDEX ? added[i] + offset : MESH_NO_INDEX;
}

static void append_elements(scene *merged, const mesh *mesh, element_kind kind)
{
    mesh_elements *all = &merged->mesh.elements[kind];
    const mesh_elements *added = &mesh->elements[kind];
    const size_t first = (size_t)all->count * corner_count(kind);
    const size_t count = (size_t)added->count * corner_count(kind);
    const uint32_t *normals =
        added->normals || !mesh->normal_count ? added->normals : added->positions;
    append_indices(all->positions, first, added->positions, count, merged->mesh.position_count);
    append_indices(all->normals, first, normals, count, merged->mesh.normal_count);
    append_indices(all->texcoords, first, added->texcoords, count, merged->mesh.texcoord_count);
    for (uint32_t i = 0; i < added->run_count; i++)
        all->runs[all->run_count++] = (mesh_run){
            .first = all->count + added->runs[i].first,
            .material = (uint32_t)merged->catalog.material_names.count + added->runs[i].material,
            .part = (uint32_t)merged->catalog.part_names.count + added->runs[i].part,
        };
    if (kind == TRIANGLES)
        append_items(merged->mesh.diagonals, all->count, mesh->diagonals, added->count, 1);
    all->count += added->count;
}

static void append_vertices(mesh *all, const mesh *added)
{
    append_items(all->positions, all->position_count, added->positions, added->position_count,
                 sizeof *all->positions);
    append_items(all->colors, all->position_count, added->colors, added->position_count,
                 sizeof *all->colors);
    append_items(all->normals, all->normal_count, added->normals, added->normal_count,
                 sizeof *all->normals);
    append_items(all->texcoords, all->texcoord_count, added->texcoords, added->texcoord_count,
                 sizeof *all->texcoords);
    all->position_count += added->position_count;
    all->normal_count += added->normal_count;
    all->texcoord_count += added->texcoord_count;
}

static bool append_strings(string_list *all, const string_list *added)
{
    for (size_t i = 0; i < added->count; i++)
        if (!string_list_add(all, added->items[i], strlen(added->items[i])))
            return false;
    return true;
}

static bool append_catalog(catalog *all, catalog *added)
{
    append_items(all->materials, all->material_names.count, added->materials,
                 added->material_names.count, sizeof(material));
    append_items(all->textures, all->texture_count, added->textures, added->texture_count,
                 sizeof(texture *));
    all->texture_count += added->texture_count;
    added->texture_count = 0;
    return append_strings(&all->material_names, &added->material_names) &&
           append_strings(&all->part_names, &added->part_names) &&
           append_strings(&all->part_objects, &added->part_objects) &&
           append_strings(&all->warnings, &added->warnings) &&
           append_strings(&all->source_paths, &added->source_paths);
}

bool merge_scenes(scene *merged, scene *scenes, size_t count, tumble_error *error)
{
    if (count == 1) {
        *merged = scenes[0];
        scenes[0] = (scene){0};
        return true;
    }
    const totals totals = add_up(scenes, count);
    const size_t counts[] = {totals.positions,       totals.normals / 3,
                             totals.texcoords,       totals.elements[POINTS],
                             totals.elements[LINES], totals.elements[TRIANGLES]};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > LOAD_MAX_ELEMENTS)
            return error_set(error, TUMBLE_ERROR_LIMIT,
                             "together the files are past the limit of %d vertices or elements",
                             LOAD_MAX_ELEMENTS);
    if (!allocate_scene(merged, &totals))
        return error_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
            append_elements(merged, &scenes[i].mesh, kind);
        append_vertices(&merged->mesh, &scenes[i].mesh);
        mesh_free(&scenes[i].mesh);
        if (!append_catalog(&merged->catalog, &scenes[i].catalog))
            return error_out_of_memory(error);
    }
    return true;
}
