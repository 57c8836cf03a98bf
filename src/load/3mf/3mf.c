// Builds the scene from a package's document. The build is first only counted, so that a few
// components that multiply to billions are refused at once. Then it is walked to list the
// instances, and each mesh is made for the first instance that uses it.

#include "load/3mf/properties.h"
#include "mesh/split.h"

#include <assert.h>
#include <stdio.h>

enum {
    MAX_NESTING = 64,
    MAX_PLACEMENTS = 1000 * 1000,
    NAME_LENGTH = 250,
    ATLAS_PIXELS = 1 << 22, // Shared among the painted meshes.
};

// All that decides an instance's mesh. Instances with equal variants share one.
typedef struct mesh_variant {
    object *object;
    const object *painted; // The object that holds the paints, or NULL.
    uint32_t filament;     // For the elements that have none of their own.
    volume_role role;      // Of the ranges of triangles that are wanted.
    bool is_ghost;
} mesh_variant;

// The object's volumes if they are ranges of its triangles, or none.
static span triangle_volumes(const document *document, const object *object)
{
    const bool has_ranges = object->volumes.count &&
                            document->volumes.items[object->volumes.first].first_triangle != NO_ID;
    return has_ranges ? object->volumes : (span){0};
}

static const volume *volume_of(const document *document, span volumes, size_t index)
{
    assert(index < volumes.count);
    return &document->volumes.items[volumes.first + index];
}

// Making one mesh

typedef struct maker {
    palette *palette;
    mesh_variant variant;
    mesh *mesh;
    arena *scratch;
    size_t run_capacities[ELEMENT_KIND_COUNT];
    uint32_t *colors[ELEMENT_KIND_COUNT]; // For each corner, once any corner has a colour.
    LIST_OF(float[2]) texcoords;
    const paint **paints; // For each triangle, NULL where it is unpainted; or NULL.
    ARENA_LIST(split_triangle) split_triangles;
    uint32_t painting_material; // Valid once there are split triangles.
    size_t skipped_count;
} maker;

static bool store_colors(maker *maker, element_kind kind, const resolved_property *resolved)
{
    for (element_kind each = LINES; each <= TRIANGLES; each++) {
        if (!maker->colors[each])
            maker->colors[each] =
                arena_zeroed(maker->scratch, maker->variant.object->elements[each].corners.count,
                             sizeof(uint32_t[3]));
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
    const size_t room = maker->variant.object->elements[TRIANGLES].corners.count,
                 first = maker->texcoords.count;
    if (!triangles->texcoords) {
        triangles->texcoords = memory_allocate(room, sizeof(uint32_t[3]));
        if (!triangles->texcoords)
            return false;
        memset(triangles->texcoords, 0xff, room * sizeof(uint32_t[3])); // MESH_NO_INDEX.
    }
    if (!LIST_APPEND(maker->texcoords, resolved->texcoords, 3))
        return false;
    for (size_t i = 0; i < 3; i++)
        triangles->texcoords[3 * (size_t)triangles->count + i] = (uint32_t)(first + i);
    return true;
}

// Returns false when out of memory.
static bool store_element(maker *maker, element_kind kind, const uint32_t *corners,
                          const resolved_property *resolved, uint32_t part)
{
    mesh_elements *elements = &maker->mesh->elements[kind];
    if (!mesh_continue_run(elements, &maker->run_capacities[kind],
                           (mesh_run){elements->count, resolved->material, part}) ||
        (resolved->colors[0] && !store_colors(maker, kind, resolved)) ||
        (resolved->is_textured && kind == TRIANGLES && !store_texcoords(maker, resolved)))
        return false;
    for (uint32_t i = 0; i < corner_count(kind); i++)
        elements->positions[(size_t)elements->count * corner_count(kind) + i] = corners[i];
    elements->count++;
    return true;
}

// A split triangle's texture coordinates are filled in when the atlas is baked.
static bool resolve_paint(maker *maker, const paint *paint, uint32_t filament,
                          resolved_property *resolved)
{
    const document *document = maker->palette->document;
    *resolved = (resolved_property){0};
    if (!paint_is_split(document, paint))
        return palette_filament(maker->palette, paint_filament(document, paint),
                                &resolved->material);
    if (!maker->split_triangles.count &&
        !palette_add_painting(maker->palette, &maker->painting_material))
        return false;
    *resolved = (resolved_property){maker->painting_material, .is_textured = true};
    const uint32_t color = document->filament_colors[filament_or_first(document, filament)];
    const split_triangle added = {paint, color ? color : DEFAULT_COLOR,
                                  .first_texcoord = (uint32_t)maker->texcoords.count};
    return ARENA_ADD(maker->scratch, maker->split_triangles, added);
}

static bool add_elements(maker *maker, element_kind kind, span range, uint32_t part,
                         uint32_t filament)
{
    const property_reference none = NO_PROPERTY;
    palette *palette = maker->palette;
    const object *object = maker->variant.object;
    const element_list *list = &object->elements[kind];
    const property_reference *last = NULL; // The reference that `resolved` is for.
    resolved_property resolved = {0};
    for (size_t i = range.first; i < range.first + range.count; i++) {
        const uint32_t *corners = list->corners.items[i];
        if (MAX(MAX(corners[0], corners[1]), corners[2]) >= maker->mesh->position_count) {
            maker->skipped_count++;
            continue;
        }
        const property_reference *reference = list->properties.items && i < list->properties.count
                                                  ? &list->properties.items[i]
                                                  : &none;
        const paint *paint = kind == TRIANGLES && maker->paints ? maker->paints[i] : NULL;
        bool is_resolved = true;
        if (paint)
            is_resolved = resolve_paint(maker, paint, filament, &resolved);
        else if (!last || memcmp(reference, last, sizeof *reference) != 0)
            is_resolved = maker->variant.is_ghost
                              ? palette_ghost(palette, &resolved.material)
                              : property_resolve(&resolved, palette, object, *reference, filament);
        last = paint ? NULL : reference;
        if (!is_resolved)
            return false;
        if (!store_element(maker, kind, corners, &resolved, part))
            return reader_out_of_memory(palette->document->reader);
    }
    return true;
}

// Each volume is a part. Triangles in no volume are left out, as the slicer leaves them.
static bool add_triangles(maker *maker)
{
    const document *document = maker->palette->document;
    const mesh_variant *variant = &maker->variant;
    const size_t count = variant->object->elements[TRIANGLES].corners.count;
    const span volumes = triangle_volumes(document, variant->object);
    if (volumes.count == 0)
        return add_elements(maker, TRIANGLES, (span){0, count}, 0, variant->filament);
    size_t room = count; // Ranges that overlap must not overfill the mesh.
    for (uint32_t i = 0, part = 0; i < volumes.count; i++) {
        const volume *volume = volume_of(document, volumes, i);
        if (volume->settings.role != variant->role)
            continue;
        const size_t first = volume->first_triangle, end = MIN(volume->last_triangle + 1ull, count);
        const span range = {first, end > first ? MIN(end - first, room) : 0};
        room -= range.count;
        if (!add_elements(maker, TRIANGLES, range, part++,
                          volume->settings.filament ? volume->settings.filament
                                                    : variant->filament))
            return false;
    }
    return true;
}

// Paint shows only in a project that gives its filaments colours.
static bool index_paints(maker *maker)
{
    const document *document = maker->palette->document;
    const object *painted = maker->variant.painted;
    const size_t count = maker->variant.object->elements[TRIANGLES].corners.count;
    if (!painted || !(document->filament_colors[1] | document->filament_colors[2]))
        return true;
    maker->paints = arena_zeroed(maker->scratch, count, sizeof(const paint *));
    for (size_t i = 0; maker->paints && i < painted->paints.count; i++) {
        const paint *paint = &document->paints.items[painted->paints.first + i];
        if (paint->triangle < count &&
            (paint_is_split(document, paint) || paint_filament(document, paint)))
            maker->paints[paint->triangle] = paint;
    }
    return maker->paints;
}

static bool bake_split_triangles(maker *maker, uint64_t pixel_budget)
{
    document *document = maker->palette->document;
    const size_t count = maker->split_triangles.count;
    if (count == 0)
        return true;
    if (count > ATLAS_MAX_TRIANGLES)
        return reader_fail(document->reader, TUMBLE_ERROR_LIMIT,
                           "a mesh is past the limit of %d triangles that a brush split",
                           ATLAS_MAX_TRIANGLES);
    const mesh *mesh = maker->mesh;
    tumble_bounds bounds = bounds_empty();
    for (uint32_t i = 0; i < mesh->position_count; i++)
        bounds_add_vector(&bounds, vector_from(mesh->positions[i]));
    const double diagonal = vector_length(bounds_size(bounds));
    for (size_t i = 0; i < count; i++) {
        split_triangle *triangle = &maker->split_triangles.items[i];
        const uint32_t *corners =
            maker->variant.object->elements[TRIANGLES].corners.items[triangle->paint->triangle];
        for (int k = 0; k < 3; k++) {
            const vector side = vector_subtract(vector_from(mesh->positions[corners[k]]),
                                                vector_from(mesh->positions[corners[(k + 1) % 3]]));
            const double share = vector_length(side) / diagonal;
            triangle->sides[k] = share > 1e-9 && share < 2 ? share : 1e-9; // NaN too.
        }
    }
    if (!package_spend(&document->package, count * ATLAS_LEAST_CELL_PIXELS))
        return false;
    image atlas;
    if (!painting_bake(&atlas, maker->texcoords.items, document, maker->split_triangles.items,
                       count, pixel_budget))
        return reader_out_of_memory(document->reader);
    return palette_set_atlas(maker->palette, maker->painting_material, atlas);
}

static bool allocate_mesh(mesh *mesh, object *object, bool is_last_use)
{
    const size_t count = object->positions.count;
    mesh->position_count = (uint32_t)count;
    mesh->positions = is_last_use
                          ? LIST_TAKE(object->positions)
                          : memory_copy(object->positions.items, count, sizeof *mesh->positions);
    for (element_kind kind = LINES; kind <= TRIANGLES; kind++)
        mesh->elements[kind].positions = memory_allocate(object->elements[kind].corners.count,
                                                         corner_count(kind) * sizeof(uint32_t));
    return (mesh->positions || !count) && mesh->elements[LINES].positions &&
           mesh->elements[TRIANGLES].positions;
}

// Fills the reader's mesh, which may be left without elements. The last use of an object frees the
// object's geometry.
static bool make_mesh(palette *palette, mesh_variant variant, bool is_last_use,
                      uint64_t atlas_pixels)
{
    reader *reader = palette->document->reader;
    object *object = variant.object;
    mesh *mesh = reader->mesh;
    SCOPED(arena_free) arena scratch = {.parent = reader->arena};
    maker maker = {palette, variant, mesh, .scratch = &scratch};
    const span beams = {0,
                        variant.role == VOLUME_SOLID ? object->elements[LINES].corners.count : 0};
    const bool is_made = reader_check_count(reader, object->positions.count, "vertices") &&
                         ((allocate_mesh(mesh, object, is_last_use) && index_paints(&maker)) ||
                          reader_out_of_memory(reader)) &&
                         add_triangles(&maker) &&
                         add_elements(&maker, LINES, beams, 0, variant.filament) &&
                         bake_split_triangles(&maker, atlas_pixels) &&
                         (!maker.colors[TRIANGLES] || split_by_colors(mesh, maker.colors) ||
                          reader_out_of_memory(reader));
    mesh->texcoord_count = (uint32_t)maker.texcoords.count;
    mesh->texcoords = LIST_TAKE(maker.texcoords);
    if (maker.skipped_count)
        WARN(palette->document, TUMBLE_WARNING_BAD_INDEX,
             "skipped %zu of object %u's triangles or beams, which name a vertex that it lacks",
             maker.skipped_count, (uint32_t)object->key);
    if (is_last_use)
        object_free_geometry(object);
    return is_made;
}

// Counting the build

// What an object amounts to, with all its components.
typedef struct tally {
    double placement_count, element_count; // Doubles do not overflow.
    bool is_open, is_known, is_component, has_several_volumes;
    uint32_t height;       // The levels of components below the object.
    uint32_t unmade_count; // Of the object's mesh variants.
} tally;

// Where the walk has got to, and what it has inherited on the way.
typedef struct visit {
    affine transform;
    const char *name, *item_name; // Of the nearest and the outermost named object, or NULL.
    const char *volume_name;      // Set inside one of several volumes.
    uint32_t plate;
    mesh_variant variant;
    uint32_t variant_number;
} visit;

typedef struct assembler {
    document *document;
    palette palette;
    tally *tallies; // One for each object.
    ARENA_LIST(visit) visits;
    key_table variants;
    uint32_t painted_variant_count, first_plate;
} assembler;

static tally *tally_of(const assembler *assembler, const object *object)
{
    return &assembler->tallies[object - assembler->document->objects.items];
}

static const placement *component_of(const document *document, const object *object, size_t index)
{
    assert(index < object->components.count);
    return &document->components.items[object->components.first + index];
}

static size_t element_count(const object *object)
{
    return object->elements[TRIANGLES].corners.count + object->elements[LINES].corners.count;
}

static size_t count_volumes(const document *document, span volumes, volume_role role)
{
    size_t count = 0;
    for (size_t i = 0; i < volumes.count; i++)
        count += volume_of(document, volumes, i)->settings.role == role;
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
        own->placement_count = (double)triangle_volumes(document, object).count;
        own->has_several_volumes = count_volumes(document, object->volumes, VOLUME_SOLID) > 1;
        for (size_t i = 0; i < object->components.count; i++)
            if (!count_placement(assembler, component_of(document, object, i), own, depth + 1))
                return false;
        own->is_open = false;
        own->is_known = true;
    }
    sum->placement_count += own->placement_count;
    sum->element_count += own->element_count;
    sum->height = MAX(sum->height, own->height + 1);
    return true;
}

static bool check_size(assembler *assembler)
{
    const document *document = assembler->document;
    tally sum = {0};
    for (size_t i = 0; i < document->items.count; i++)
        if (!count_placement(assembler, &document->items.items[i], &sum, 0))
            return false;
    if (sum.placement_count > MAX_PLACEMENTS)
        return reader_fail(document->reader, TUMBLE_ERROR_LIMIT,
                           "its components multiply to %.3g objects, past the limit of %d",
                           sum.placement_count, MAX_PLACEMENTS);
    return reader_check_count(document->reader, (uint64_t)sum.element_count, "triangles");
}

// Walking the build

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
    mesh_variant *variant = &visit.variant;
    variant->filament = variant->is_ghost ? 1 : filament_or_first(document, variant->filament);
    variant->painted = variant->is_ghost ? NULL : variant->painted;
    const uintptr_t key[] = {(uintptr_t)variant->object, (uintptr_t)variant->painted,
                             variant->filament, variant->role, variant->is_ghost};
    const uint32_t known_count = assembler->variants.count;
    visit.variant_number = key_table_add(document->arena, &assembler->variants,
                                         (table_key){0, key, sizeof key}, known_count);
    if (!ARENA_ADD(document->arena, assembler->visits, visit))
        return false;
    assembler->first_plate = MIN(assembler->first_plate, visit.plate);
    if (visit.variant_number < known_count)
        return true;
    assembler->painted_variant_count += variant->painted != NULL;
    // A second copy of a mesh takes as much memory as if the file had held the mesh twice.
    const size_t size = 40 * (variant->object->positions.count + element_count(variant->object) +
                              (variant->painted ? variant->painted->paints.count : 0));
    return tally_of(assembler, variant->object)->unmade_count++ == 0 ||
           package_spend(&document->package, size);
}

// An object's negative ranges of triangles are a mesh of their own.
static bool list_mesh_visits(assembler *assembler, visit visit)
{
    const document *document = assembler->document;
    const span volumes = triangle_volumes(document, visit.variant.object);
    if (!list_visit(assembler, visit))
        return false;
    visit.variant.role = VOLUME_NEGATIVE;
    visit.variant.is_ghost = true;
    return !count_volumes(document, volumes, VOLUME_NEGATIVE) || list_visit(assembler, visit);
}

// `volume` is what a slicer says of this component of `parent`, or NULL.
static bool walk(assembler *assembler, const placement *placement, const object *parent,
                 const slicer_settings *volume, visit visit)
{
    const document *document = assembler->document;
    object *object = visit.variant.object = document_object(document, placement->object);
    if (!object)
        return true;
    const slicer_settings *settings = volume ? volume : &object->settings;
    if (settings->role == VOLUME_MODIFIER)
        return true;
    const bool is_negative =
        settings->role == VOLUME_NEGATIVE || placement->role == VOLUME_NEGATIVE;
    const char *name = settings->name ? settings->name : object->settings.name;
    // An object of one solid volume goes by the object's name.
    if (is_negative || (volume && tally_of(assembler, parent)->has_several_volumes))
        visit.volume_name = name;
    else if (name && (!volume || !visit.name))
        visit.name = name;
    visit.item_name = visit.item_name ? visit.item_name : visit.name;
    visit.transform = affine_multiply(&visit.transform, &placement->transform);
    visit.variant.is_ghost |= is_negative;
    visit.variant.filament = settings->filament ? settings->filament : visit.variant.filament;
    if (object->paints.count)
        visit.variant.painted = object;
    if (element_count(object) && !list_mesh_visits(assembler, visit))
        return false;
    for (size_t i = 0; i < object->components.count; i++)
        if (!walk(assembler, component_of(document, object, i), object,
                  settings_of_component(document, object, i), visit))
            return false;
    return true;
}

// Adding the instances

// One of several volumes is called "object/volume".
static bool add_part(const assembler *assembler, const visit *visit, const char *volume_name)
{
    reader *reader = assembler->document->reader;
    if (!volume_name && visit->variant.is_ghost)
        volume_name = "negative part";
    if (!visit->name && !volume_name && assembler->visits.count == 1)
        return reader_add_default_part(reader);
    char own[32], item[NAME_LENGTH + 1], name[2 * NAME_LENGTH + 2];
    snprintf(own, sizeof own, "object %u", (uint32_t)visit->variant.object->key);
    snprintf(item, sizeof item, "%s", visit->item_name ? visit->item_name : own);
    if (volume_name)
        snprintf(name, sizeof name, "%s/%.*s", item, NAME_LENGTH, volume_name);
    else
        snprintf(name, sizeof name, "%.*s", NAME_LENGTH, visit->name ? visit->name : own);
    return reader_add_group(reader, name, item);
}

static bool add_parts(const assembler *assembler, const visit *visit)
{
    const document *document = assembler->document;
    const span volumes = triangle_volumes(document, visit->variant.object);
    const volume_role role = visit->variant.role;
    if (role == VOLUME_SOLID && count_volumes(document, volumes, role) <= 1)
        return add_part(assembler, visit, visit->volume_name);
    for (size_t i = 0; i < volumes.count; i++) {
        const slicer_settings *settings = &volume_of(document, volumes, i)->settings;
        if (settings->role == role && !add_part(assembler, visit, settings->name))
            return false;
    }
    return true;
}

typedef struct made_mesh {
    uint32_t number; // In the scene.
    bool is_made, is_empty;
} made_mesh;

static bool add_instance(assembler *assembler, const visit *visit, made_mesh *made)
{
    reader *reader = assembler->document->reader;
    if (!made->is_made) {
        const bool is_last_use = --tally_of(assembler, visit->variant.object)->unmade_count == 0;
        if (!make_mesh(&assembler->palette, visit->variant, is_last_use,
                       ATLAS_PIXELS / MAX(assembler->painted_variant_count, 1)))
            return false;
        *made = (made_mesh){.is_made = true, .is_empty = !mesh_element_count(reader->mesh)};
        if (made->is_empty)
            mesh_free(reader->mesh);
        else if (!reader_add_mesh(reader, &made->number))
            return false;
    }
    if (made->is_empty)
        return true;
    instance added = {.mesh = made->number,
                      .first_part = (uint32_t)reader->scene->metadata.part_names.count,
                      .is_ghost = visit->variant.is_ghost,
                      .is_aside = visit->plate != assembler->first_plate};
    reader->scene->metadata.is_shape_partial |= added.is_ghost;
    return add_parts(assembler, visit) &&
           reader_add_node(reader, NO_NODE, &visit->transform, &added.node) &&
           reader_place(reader, added);
}

// Ghosts come last, so that the checks, which leave them out, number the other triangles alike.
static bool add_instances(assembler *assembler)
{
    made_mesh *meshes =
        arena_zeroed(assembler->document->arena, assembler->variants.count, sizeof *meshes);
    for (int ghosts = 0; meshes && ghosts < 2; ghosts++)
        for (size_t i = 0; i < assembler->visits.count; i++) {
            const visit *visit = &assembler->visits.items[i];
            if (visit->variant.is_ghost == ghosts &&
                !add_instance(assembler, visit, &meshes[visit->variant_number]))
                return false;
        }
    return meshes;
}

// Some programs write their objects and forget to build them.
static void build_everything(assembler *assembler)
{
    document *document = assembler->document;
    for (size_t i = 0; i < document->components.count; i++) {
        const object *used = document_object(document, document->components.items[i].object);
        if (used)
            tally_of(assembler, used)->is_component = true;
    }
    for (size_t i = 0; i < document->objects.count; i++) {
        const placement item = {document->objects.items[i].key, .transform = affine_identity()};
        if (!assembler->tallies[i].is_component)
            ARENA_ADD(document->arena, document->items, item);
    }
    if (document->items.count)
        WARN(document, TUMBLE_WARNING_SYNTAX, "its build is empty; every object is shown");
}

// Leaves the scene without instances when the build has nothing to show.
static bool assemble_scene(document *document)
{
    assembler assembler = {document, .palette.document = document, .first_plate = NO_ID};
    assembler.tallies = arena_zeroed(document->arena, document->objects.count, sizeof(tally));
    if (!assembler.tallies)
        return false;
    if (document->items.count == 0)
        build_everything(&assembler);
    bool is_done = check_size(&assembler);
    for (size_t i = 0; is_done && i < document->items.count; i++) {
        const placement *item = &document->items.items[i];
        is_done =
            walk(&assembler, item, NULL, NULL, (visit){affine_identity(), .plate = item->plate});
    }
    return is_done && add_instances(&assembler) &&
           textures_load(document->reader, assembler.palette.requests.items,
                         assembler.palette.requests.count);
}

// Fails when the package itself shows why it has no geometry. Any other empty scene is refused
// later.
static bool explain_emptiness(const document *document)
{
    const package *package = &document->package;
    reader *reader = document->reader;
    if (package_find_ending(package, ".gcode", 0) != NO_ENTRY ||
        package_find_ending(package, ".bgcode", 0) != NO_ENTRY)
        return reader_fail(
            reader, TUMBLE_ERROR_FORMAT,
            "holds only sliced G-code, and no model; save the project from the slicer instead");
    return document->root != NO_ENTRY ||
           reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a ZIP archive with no 3MF model in it");
}

bool three_mf_read(reader *reader)
{
    SCOPED(document_free) document document = {reader, .arena = reader->arena};
    reader->scene->metadata.frame.up = (vector){0, 0, 1};
    return package_open(&document.package, reader, &reader->source) && document_read(&document) &&
           (document.root == NO_ENTRY ||
            (slicer_read_settings(&document) && assemble_scene(&document))) &&
           (reader->scene->metadata.part_names.count || explain_emptiness(&document));
}
