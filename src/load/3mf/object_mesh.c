#include "load/3mf/object_mesh.h"

#include "load/3mf/coating.h"
#include "mesh/corner_colors.h"
#include "os/memory.h"

#include <string.h>

typedef struct maker {
    palette *palette;
    const object *object;
    mesh *mesh;
    array runs[ELEMENT_KIND_COUNT];
    uint32_t *colors[ELEMENT_KIND_COUNT]; // For each corner, once any has one.
    array texcoords;
    size_t skipped_count;
} maker;

span object_triangle_volumes(const document *document, const object *object)
{
    const volume *volumes = document->volumes.items;
    const bool has_ranges =
        object->volumes.count && volumes[object->volumes.first].first_triangle != NO_ID;
    return has_ranges ? object->volumes : (span){0};
}

static bool store_colors(maker *maker, element_kind kind, const coating *coating)
{
    for (element_kind each = LINES; each <= TRIANGLES; each++) {
        if (!maker->colors[each])
            maker->colors[each] =
                memory_zeroed(maker->object->elements[each].corners.count, sizeof(uint32_t[3]));
        if (!maker->colors[each])
            return false;
    }
    memcpy(maker->colors[kind] + (size_t)maker->mesh->elements[kind].count * corner_count(kind),
           coating->colors, corner_count(kind) * sizeof(uint32_t));
    return true;
}

static bool store_texcoords(maker *maker, const coating *coating)
{
    mesh_elements *triangles = &maker->mesh->elements[TRIANGLES];
    const size_t room = maker->object->elements[TRIANGLES].corners.count,
                 first = maker->texcoords.count;
    if (!triangles->texcoords) {
        triangles->texcoords = memory_allocate(room, sizeof(uint32_t[3]));
        if (!triangles->texcoords)
            return false;
        memset(triangles->texcoords, 0xff, room * sizeof(uint32_t[3])); // MESH_NO_INDEX.
    }
    if (!array_extend(&maker->texcoords, 3, sizeof(float[2]), 0))
        return false;
    memcpy((float(*)[2])maker->texcoords.items + first, coating->texcoords,
           sizeof coating->texcoords);
    for (size_t i = 0; i < 3; i++)
        triangles->texcoords[3 * (size_t)triangles->count + i] = (uint32_t)(first + i);
    return true;
}

// Returns false when out of memory.
static bool store_element(maker *maker, element_kind kind, const uint32_t *corners,
                          const coating *coating, uint32_t part)
{
    mesh_elements *elements = &maker->mesh->elements[kind];
    array *runs = &maker->runs[kind];
    mesh_run *run = runs->count ? (mesh_run *)runs->items + runs->count - 1 : NULL;
    if (!run || run->material != coating->material || run->part != part) {
        run = array_push(runs, sizeof *run);
        if (!run)
            return false;
        *run = (mesh_run){elements->count, coating->material, part};
    }
    if ((coating->colors[0] && !store_colors(maker, kind, coating)) ||
        (coating->is_textured && kind == TRIANGLES && !store_texcoords(maker, coating)))
        return false;
    for (uint32_t i = 0; i < corner_count(kind); i++)
        elements->positions[(size_t)elements->count * corner_count(kind) + i] = corners[i];
    elements->count++;
    return true;
}

static bool add_elements(maker *maker, element_kind kind, span range, uint32_t part,
                         uint32_t filament)
{
    static const property_reference none = {NO_ID, {NO_ID, NO_ID, NO_ID}};
    const element_list *list = &maker->object->elements[kind];
    const property_reference *resolved = NULL;
    coating coating;
    for (size_t i = range.first; i < range.first + range.count; i++) {
        const uint32_t *corners = (const uint32_t *)list->corners.items + i * corner_count(kind);
        const uint32_t count = maker->mesh->position_count;
        if (corners[0] >= count || corners[1] >= count || corners[kind] >= count) {
            maker->skipped_count++;
            continue;
        }
        const property_reference *reference =
            i < list->properties.count ? (const property_reference *)list->properties.items + i
                                       : &none;
        if ((!resolved || memcmp(reference, resolved, sizeof *reference) != 0) &&
            !coating_resolve(&coating, maker->palette, maker->object, *reference, filament))
            return false;
        resolved = reference;
        if (!store_element(maker, kind, corners, &coating, part))
            return reader_out_of_memory(maker->palette->document->reader);
    }
    return true;
}

// Triangles in no volume are left out, as the slicer leaves them, and none is in two.
static bool add_triangles(maker *maker, uint32_t filament)
{
    const document *document = maker->palette->document;
    const size_t count = maker->object->elements[TRIANGLES].corners.count;
    const span volumes = object_triangle_volumes(document, maker->object);
    if (volumes.count == 0)
        return add_elements(maker, TRIANGLES, (span){0, count}, 0, filament);
    size_t room = count;
    for (uint32_t i = 0, part = 0; i < volumes.count; i++) {
        const volume *volume = (const struct volume *)document->volumes.items + volumes.first + i;
        if (volume->settings.role != VOLUME_SOLID)
            continue;
        const size_t end = volume->last_triangle < count ? volume->last_triangle + 1 : count;
        span range = {volume->first_triangle,
                      end > volume->first_triangle ? end - volume->first_triangle : 0};
        range.count = range.count < room ? range.count : room;
        room -= range.count;
        if (!add_elements(maker, TRIANGLES, range, part++,
                          volume->settings.filament ? volume->settings.filament : filament))
            return false;
    }
    return true;
}

static bool allocate_mesh(mesh *mesh, object *object, bool is_last_use)
{
    const size_t count = object->positions.count;
    mesh->position_count = (uint32_t)count;
    if (is_last_use)
        mesh->positions = array_take(&object->positions, sizeof *mesh->positions);
    else if (count && (mesh->positions = memory_allocate(count, sizeof *mesh->positions)))
        memcpy(mesh->positions, object->positions.items, count * sizeof *mesh->positions);
    for (element_kind kind = LINES; kind <= TRIANGLES; kind++)
        mesh->elements[kind].positions = memory_allocate(object->elements[kind].corners.count,
                                                         corner_count(kind) * sizeof(uint32_t));
    return (mesh->positions || !count) && mesh->elements[LINES].positions &&
           mesh->elements[TRIANGLES].positions;
}

bool object_mesh_make(palette *palette, object *object, uint32_t filament, bool is_last_use)
{
    document *document = palette->document;
    reader *reader = document->reader;
    mesh *mesh = reader->mesh;
    if (!reader_check_count(reader, object->positions.count, "vertices"))
        return false;
    if (!allocate_mesh(mesh, object, is_last_use))
        return reader_out_of_memory(reader);
    maker maker = {.palette = palette, .object = object, .mesh = mesh};
    const bool is_made =
        add_triangles(&maker, filament) &&
        add_elements(&maker, LINES, (span){0, object->elements[LINES].corners.count}, 0,
                     filament) &&
        (!maker.colors[TRIANGLES] || corner_colors_apply(mesh, maker.colors) ||
         reader_out_of_memory(reader));
    mesh->texcoord_count = (uint32_t)maker.texcoords.count;
    mesh->texcoords = array_take(&maker.texcoords, sizeof *mesh->texcoords);
    for (element_kind kind = LINES; kind <= TRIANGLES; kind++) {
        mesh->elements[kind].run_count = (uint32_t)maker.runs[kind].count;
        mesh->elements[kind].runs = array_take(&maker.runs[kind], sizeof(mesh_run));
        free(maker.colors[kind]);
    }
    if (maker.skipped_count)
        WARN(document, TUMBLE_WARNING_BAD_INDEX,
             "skipped %zu of object %u's triangles or beams, which name a vertex that it lacks",
             maker.skipped_count, (uint32_t)object->key);
    if (is_last_use)
        object_free_geometry(object);
    return is_made;
}
