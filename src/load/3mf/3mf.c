#include "load/3mf/3mf.h"
#include "load/3mf/properties.h"

#include "load/3mf/3mf.h"
#include "load/3mf/properties.h"
#include "load/3mf/slicer.h"
#include "load/3mf/xml.h"
#include "load/instances.h"
#include "mesh/corner_colors.h"
#include "os/memory.h"

#include <stdio.h>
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

static span object_triangle_volumes(const document *document, const object *object)
{
    const volume *volumes = document->volumes.items;
    const bool has_ranges =
        object->volumes.count && volumes[object->volumes.first].first_triangle != NO_ID;
    return has_ranges ? object->volumes : (span){0};
}

static bool store_colors(maker *maker, element_kind kind, const resolved_property *resolved)
{
    for (element_kind each = LINES; each <= TRIANGLES; each++) {
        if (!maker->colors[each])
            maker->colors[each] =
                memory_zeroed(maker->object->elements[each].corners.count, sizeof(uint32_t[3]));
        if (!maker->colors[each])
            return false;
    }
    memcpy(maker->colors[kind] + (size_t)maker->mesh->elements[kind].count * corner_count(kind),
           resolved->colors, corner_count(kind) * sizeof(uint32_t));
    return true;
}

static bool store_texcoords(maker *maker, const resolved_property *resolved)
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
    memcpy((float(*)[2])maker->texcoords.items + first, resolved->texcoords,
           sizeof resolved->texcoords);
    for (size_t i = 0; i < 3; i++)
        triangles->texcoords[3 * (size_t)triangles->count + i] = (uint32_t)(first + i);
    return true;
}

// Returns false when out of memory.
static bool store_element(maker *maker, element_kind kind, const uint32_t *corners,
                          const resolved_property *resolved, uint32_t part)
{
    mesh_elements *elements = &maker->mesh->elements[kind];
    array *runs = &maker->runs[kind];
    mesh_run *run = runs->count ? (mesh_run *)runs->items + runs->count - 1 : NULL;
    if (!run || run->material != resolved->material || run->part != part) {
        run = array_push(runs, sizeof *run);
        if (!run)
            return false;
        *run = (mesh_run){elements->count, resolved->material, part};
    }
    if ((resolved->colors[0] && !store_colors(maker, kind, resolved)) ||
        (resolved->is_textured && kind == TRIANGLES && !store_texcoords(maker, resolved)))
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
    const property_reference *last = NULL;
    resolved_property resolved;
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
        if ((!last || memcmp(reference, last, sizeof *reference) != 0) &&
            !property_resolve(&resolved, maker->palette, maker->object, *reference, filament))
            return false;
        last = reference;
        if (!store_element(maker, kind, corners, &resolved, part))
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

static bool object_mesh_make(palette *palette, object *object, uint32_t filament, bool is_last_use)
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

// The build is first only counted, so that a few components that multiply to billions are refused
// at once. Then it is walked to list the instances, and each mesh is made for the first that uses
// it.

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

static bool assemble_scene(document *document)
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

// Finds the root model file, reads the package into a document, and builds the scene from that.

static bool note_relationship(void *context, attribute_list attributes)
{
    document *document = context;
    const char *type = strrchr(attribute_text(attributes, "Type"), '/');
    if (document->root == NO_ENTRY && type && strcmp(type, "/3dmodel") == 0)
        document->root = package_find(&document->package, attribute_text(attributes, "Target"));
    return true;
}

// Leaves it as NO_ENTRY when the package has no model file.
static bool find_root(document *document)
{
    enum { TOP, RELATIONSHIPS, LEAF };
    static const xml_rule rules[] = {
        {TOP, "Relationships", RELATIONSHIPS, NULL, NULL},
        {RELATIONSHIPS, "Relationship", LEAF, note_relationship, NULL},
        {0},
    };
    package *package = &document->package;
    const uint32_t relationships = package_find(package, "_rels/.rels");
    if (relationships != NO_ENTRY && !xml_read(package, relationships, rules, document, NULL) &&
        !document_forgive(document, "the model is looked for by its name"))
        return false;
    if (document->root == NO_ENTRY)
        document->root = package_find(package, "3D/3dmodel.model");
    if (document->root == NO_ENTRY)
        document->root = package_find_ending(package, ".model", 0);
    return true;
}

static bool explain_emptiness(const document *document)
{
    const package *package = &document->package;
    reader *reader = document->reader;
    const string_list *warnings = &reader->scene->metadata.warnings;
    if (package_find_ending(package, ".gcode", 0) != NO_ENTRY ||
        package_find_ending(package, ".bgcode", 0) != NO_ENTRY)
        return reader_fail(
            reader, TUMBLE_ERROR_FORMAT,
            "holds only sliced G-code, and no model; save the project from the slicer instead");
    if (document->root == NO_ENTRY)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a ZIP archive with no 3MF model in it");
    // A warning would be lost with the scene, and the first one usually names the cause.
    if (warnings->count)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no usable geometry (%s)",
                           warnings->items[0]);
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no geometry");
}

static bool read_document(document *document)
{
    if (!find_root(document))
        return false;
    if (document->root == NO_ENTRY)
        return explain_emptiness(document);
    if (!model_files_read(document))
        return false;
    document_index(document);
    metadata *metadata = &document->reader->scene->metadata;
    metadata->frame = (file_frame){.up = {0, 0, 1}, .unit = document->unit};
    return slicer_read_settings(document) && assemble_scene(document) &&
           (metadata->part_names.count || explain_emptiness(document));
}

bool three_mf_read(reader *reader)
{
    document document = {.reader = reader, .root = NO_ENTRY};
    const bool is_read =
        package_open(&document.package, reader, &reader->source) && read_document(&document);
    document_free(&document);
    return is_read;
}
