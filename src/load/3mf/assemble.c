// The build is first only counted, so that a few components that multiply to billions are refused
// at once. Then it is walked to list the instances, and each mesh is made for the first that uses
// it.
#include "load/3mf/assemble.h"

#include "load/3mf/object_mesh.h"
#include "load/instances.h"
#include "os/memory.h"

#include <stdio.h>
#include <string.h>

enum { MAX_NESTING = 64, MAX_PLACEMENTS = 1000 * 1000, NAME_LENGTH = 250 };

// What an object amounts to, with all its components.
typedef struct tally {
    double placement_count, element_count; // Doubles do not overflow.
    bool is_open, is_known, is_component, has_several_volumes;
    uint32_t height;       // The levels of components below it.
    uint32_t unmade_count; // Of its variants.
} tally;

// Where the walk has got to, and what it has inherited on the way.
typedef struct visit {
    affine transform;
    const char *name, *item_name; // The nearest and the outermost, or NULL.
    bool is_volume;               // The name is that of one of several volumes.
    uint32_t filament;
    object *object;
    uint32_t variant;
} visit;

// An object's mesh in one filament.
typedef struct variant {
    uint32_t mesh;
    bool is_made, is_empty;
} variant;

typedef struct assembler {
    document *document;
    palette palette;
    tally *tallies; // One for each object.
    array visits;
    name_table variant_keys;
} assembler;

static tally *tally_of(const assembler *assembler, const object *object)
{
    return &assembler->tallies[object - (const struct object *)assembler->document->objects.items];
}

static const placement *component_of(const document *document, const object *object, size_t index)
{
    return (const placement *)document->components.items + object->components.first + index;
}

static const volume *volume_of(const document *document, span volumes, size_t index)
{
    return (const volume *)document->volumes.items + volumes.first + index;
}

static size_t element_count(const object *object)
{
    return object->elements[TRIANGLES].corners.count + object->elements[LINES].corners.count;
}

static size_t count_solid_volumes(const document *document, span volumes)
{
    size_t count = 0;
    for (size_t i = 0; i < volumes.count; i++)
        count += volume_of(document, volumes, i)->settings.role == VOLUME_SOLID;
    return count;
}

// Adds what the placed object amounts to onto `sum`.
static bool count_placement(assembler *assembler, const placement *placement, tally *sum,
                            uint32_t depth)
{
    document *document = assembler->document;
    const object *object = document_object(document, placement->object);
    sum->placement_count++;
    if (!object) {
        WARN(document, TUMBLE_WARNING_BAD_INDEX,
             "object %u is placed but not defined; it is left out", (uint32_t)placement->object);
        return true;
    }
    tally *own = tally_of(assembler, object);
    if (own->is_open)
        return reader_fail(document->reader, TUMBLE_ERROR_FORMAT,
                           "object %u is a component of itself", (uint32_t)object->key);
    if (depth + own->height > MAX_NESTING)
        return reader_fail(document->reader, TUMBLE_ERROR_LIMIT,
                           "components are nested past the limit of %d", MAX_NESTING);
    if (!own->is_known) {
        own->is_open = true;
        own->element_count = (double)element_count(object);
        own->placement_count = (double)object_triangle_volumes(document, object).count;
        own->has_several_volumes = count_solid_volumes(document, object->volumes) > 1;
        for (size_t i = 0; i < object->components.count; i++)
            if (!count_placement(assembler, component_of(document, object, i), own, depth + 1))
                return false;
        own->is_open = false;
        own->is_known = true;
    }
    sum->placement_count += own->placement_count;
    sum->element_count += own->element_count;
    sum->height = own->height + 1 > sum->height ? own->height + 1 : sum->height;
    return true;
}

static bool check_size(assembler *assembler)
{
    const document *document = assembler->document;
    tally sum = {0};
    for (size_t i = 0; i < document->items.count; i++)
        if (!count_placement(assembler, (const placement *)document->items.items + i, &sum, 0))
            return false;
    if (sum.placement_count > MAX_PLACEMENTS)
        return reader_fail(document->reader, TUMBLE_ERROR_LIMIT,
                           "its components multiply to %.3g objects, past the limit of %d",
                           sum.placement_count, MAX_PLACEMENTS);
    return reader_check_count(document->reader, (uint64_t)sum.element_count, "triangles");
}

// Volumes are in the order of their components, and one mesh may be several of them.
static const slicer_settings *settings_of_component(const document *document, const object *object,
                                                    size_t index)
{
    enum { SEARCH_LIMIT = 256 };
    const uint32_t id = (uint32_t)component_of(document, object, index)->object;
    for (size_t i = 0; i < object->volumes.count && i < SEARCH_LIMIT; i++) {
        const volume *volume =
            volume_of(document, object->volumes, (index + i) % object->volumes.count);
        if (volume->object_id == id)
            return &volume->settings;
    }
    return NULL;
}

static bool list_visit(assembler *assembler, visit visit)
{
    document *document = assembler->document;
    if (visit.filament > MAX_FILAMENTS || !document->filament_colors[visit.filament])
        visit.filament = 1;
    char key[48];
    snprintf(key, sizeof key, "%p %u", (const void *)visit.object, visit.filament);
    const size_t known_count = assembler->variant_keys.names.count;
    visit.variant = name_table_add(&assembler->variant_keys, key);
    struct visit *listed =
        visit.variant == NO_NAME ? NULL : array_push(&assembler->visits, sizeof *listed);
    if (!listed)
        return reader_out_of_memory(document->reader);
    *listed = visit;
    // A second copy of a mesh takes as much memory as if the file had held it twice.
    const size_t size = 40 * (visit.object->positions.count + element_count(visit.object));
    return visit.variant < known_count || tally_of(assembler, visit.object)->unmade_count++ == 0 ||
           package_spend(&document->package, size);
}

// `volume` is what a slicer says of this component of its object, or NULL.
static bool walk(assembler *assembler, const placement *placement, const slicer_settings *volume,
                 visit visit)
{
    const document *document = assembler->document;
    object *object = visit.object = document_object(document, placement->object);
    if (!object || (volume && volume->role != VOLUME_SOLID))
        return true;
    visit.transform = affine_multiply(&visit.transform, &placement->transform);
    const slicer_settings *settings = volume ? volume : &object->settings;
    // An object of one volume goes by its own name.
    if (settings->name && (!volume || visit.is_volume || !visit.name))
        visit.name = settings->name;
    visit.item_name = visit.item_name ? visit.item_name : visit.name;
    visit.filament = settings->filament ? settings->filament : visit.filament;
    if (element_count(object) && object->settings.role == VOLUME_SOLID &&
        !list_visit(assembler, visit))
        return false;
    visit.is_volume = tally_of(assembler, object)->has_several_volumes;
    for (size_t i = 0; i < object->components.count; i++)
        if (!walk(assembler, component_of(document, object, i),
                  settings_of_component(document, object, i), visit))
            return false;
    return true;
}

// One of several volumes is called "object/volume".
static bool add_part(const assembler *assembler, const visit *visit, const char *volume_name)
{
    reader *reader = assembler->document->reader;
    if (!visit->name && !volume_name && assembler->visits.count == 1)
        return reader_add_default_part(reader);
    char own[32], name[2 * NAME_LENGTH + 2];
    snprintf(own, sizeof own, "object %u", (uint32_t)visit->object->key);
    const char *item = visit->item_name ? visit->item_name : own;
    if (volume_name)
        snprintf(name, sizeof name, "%.*s/%.*s", NAME_LENGTH, item, NAME_LENGTH, volume_name);
    else
        snprintf(name, sizeof name, "%.*s", NAME_LENGTH, visit->name ? visit->name : own);
    return reader_add_group(reader, name, strlen(name), item, strnlen(item, NAME_LENGTH));
}

static bool add_parts(const assembler *assembler, const visit *visit)
{
    const document *document = assembler->document;
    const span volumes = object_triangle_volumes(document, visit->object);
    if (count_solid_volumes(document, volumes) <= 1)
        return add_part(assembler, visit,
                        visit->is_volume && visit->name != visit->item_name ? visit->name : NULL);
    for (size_t i = 0; i < volumes.count; i++) {
        const slicer_settings *settings = &volume_of(document, volumes, i)->settings;
        if (settings->role == VOLUME_SOLID && !add_part(assembler, visit, settings->name))
            return false;
    }
    return true;
}

static bool make_variant(assembler *assembler, const visit *visit, variant *variant)
{
    reader *reader = assembler->document->reader;
    const bool is_last_use = --tally_of(assembler, visit->object)->unmade_count == 0;
    if (!object_mesh_make(&assembler->palette, visit->object, visit->filament, is_last_use))
        return false;
    variant->is_made = true;
    variant->is_empty =
        !reader->mesh->elements[TRIANGLES].count && !reader->mesh->elements[LINES].count;
    if (variant->is_empty)
        mesh_free(reader->mesh);
    return variant->is_empty || reader_add_mesh(reader, &variant->mesh);
}

static bool add_instances(assembler *assembler)
{
    reader *reader = assembler->document->reader;
    variant *variants = memory_zeroed(assembler->variant_keys.names.count, sizeof *variants);
    if (!variants)
        return reader_out_of_memory(reader);
    bool is_added = true;
    for (size_t i = 0; is_added && i < assembler->visits.count; i++) {
        const visit *visit = (const struct visit *)assembler->visits.items + i;
        variant *variant = &variants[visit->variant];
        is_added = variant->is_made || make_variant(assembler, visit, variant);
        if (!is_added || variant->is_empty)
            continue;
        const uint32_t first_part = (uint32_t)reader->scene->metadata.part_names.count;
        uint32_t node;
        is_added = add_parts(assembler, visit) &&
                   reader_add_node(reader, NO_NODE, &visit->transform, &node) &&
                   reader_add_instance(reader, variant->mesh, node, first_part);
    }
    free(variants);
    return is_added;
}

// Some programs write their objects and forget to build them.
static bool build_everything(assembler *assembler)
{
    document *document = assembler->document;
    for (size_t i = 0; i < document->components.count; i++) {
        const object *used =
            document_object(document, ((const placement *)document->components.items)[i].object);
        if (used)
            tally_of(assembler, used)->is_component = true;
    }
    for (size_t i = 0; i < document->objects.count; i++) {
        if (assembler->tallies[i].is_component)
            continue;
        placement *item = document_push(document, &document->items, sizeof *item);
        if (!item)
            return false;
        *item = (placement){((const object *)document->objects.items)[i].key, affine_identity()};
    }
    if (document->items.count)
        WARN(document, TUMBLE_WARNING_SYNTAX, "its build is empty; every object is shown");
    return true;
}

static void warn_of_negative_volumes(document *document)
{
    size_t count = 0;
    for (size_t i = 0; i < document->volumes.count; i++)
        count += volume_of(document, (span){0}, i)->settings.role == VOLUME_NEGATIVE;
    if (count)
        WARN(document, TUMBLE_WARNING_UNSUPPORTED, "%zu negative volume%s not cut out of the shape",
             count, count == 1 ? " is" : "s are");
}

bool assemble_scene(document *document)
{
    assembler assembler = {.document = document,
                           .palette.document = document,
                           .tallies = memory_zeroed(document->objects.count, sizeof(tally))};
    if (!assembler.tallies)
        return reader_out_of_memory(document->reader);
    warn_of_negative_volumes(document);
    bool is_done =
        (document->items.count || build_everything(&assembler)) && check_size(&assembler);
    for (size_t i = 0; is_done && i < document->items.count; i++)
        is_done = walk(&assembler, (const placement *)document->items.items + i, NULL,
                       (visit){.transform = affine_identity()});
    is_done = is_done && add_instances(&assembler) && palette_finish(&assembler.palette);
    palette_free(&assembler.palette);
    name_table_free(&assembler.variant_keys);
    array_free(&assembler.visits);
    free(assembler.tallies);
    return is_done;
}
