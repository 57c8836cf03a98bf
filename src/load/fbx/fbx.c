// The reader goes from the file's tree of records to its objects and their connections, and places
// the models as nodes. It reads each mesh when a model first shows it, and last bakes the clips.
#include "load/fbx/deformers.h"
#include "load/fbx/polygons.h"
#include "load/materials.h"
#include "load/rigging.h"

enum { FREE_BINDINGS = 1 << 22 };

// What the scene has of one of the file's meshes.
typedef struct made_mesh {
    bool is_read;
    uint32_t mesh, deformer; // As in an instance.
    fbx_slot *slots;
    size_t slot_count; // 0 when the mesh has no polygons.
} made_mesh;

typedef ARENA_LIST(const fbx_object *) object_list;

typedef struct builder {
    reader *reader;
    fbx_document document;
    fbx_animation animation;
    fbx_nodes nodes;
    fbx_materials materials;
    fbx_deformers deformers;
    made_mesh *meshes; // For each mesh object, by its number.

    // For the model that is being shown: its inputs, and what each slot of its mesh gets.
    object_list model_materials, model_textures;
    ARENA_LIST(fbx_surface) surfaces;
    ARENA_LIST(uint32_t) bindings;
} builder;

static void list_inputs(arena *arena, object_list *list, const fbx_object *model, fbx_kind kind)
{
    list->count = 0;
    FBX_FOR_EACH_INPUT (link, model, kind)
        // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers.
        ARENA_ADD(arena, *list, link->source);
}

// The model's first material stands in for one that it lacks.
static bool bind_slots(builder *builder, const fbx_object *model, const fbx_slot *slots,
                       size_t count)
{
    arena *arena = builder->reader->arena;
    object_list *materials = &builder->model_materials, *textures = &builder->model_textures;
    builder->surfaces.count = builder->bindings.count = 0;
    // A real file spends more than a byte on connecting each material to each model.
    if (builder->reader->scene->bindings.count + count >
        FREE_BINDINGS + builder->reader->source.size)
        return reader_fail(builder->reader, TUMBLE_ERROR_LIMIT,
                           "its models ask for more materials than the file has bytes");
    list_inputs(arena, materials, model, FBX_MATERIAL);
    list_inputs(arena, textures, model, FBX_TEXTURE);
    if (!ARENA_EXTEND(arena, builder->surfaces, count) ||
        !ARENA_EXTEND(arena, builder->bindings, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const size_t place =
            (size_t)slots[i].material < materials->count ? (size_t)slots[i].material : 0;
        const fbx_object *material = materials->count ? materials->items[place] : NULL;
        const fbx_object *maps[POLYGON_MAP_COUNT] = {0};
        for (int map = 0; map < POLYGON_MAP_COUNT; map++)
            if ((size_t)slots[i].textures[map] < textures->count)
                maps[map] = textures->items[slots[i].textures[map]];
        if (!fbx_materials_use(&builder->materials, material, maps, &builder->surfaces.items[i]))
            return false;
        builder->bindings.items[i] = builder->surfaces.items[i].material;
    }
    return true;
}

static bool make_mesh(builder *builder, const fbx_object *model, const fbx_object *geometry,
                      uint32_t node, made_mesh *made)
{
    reader *reader = builder->reader;
    const fbx_name name = fbx_name_of(model->name);
    SCOPED(arena_free) arena scratch = {.parent = reader->arena};
    SCOPED(mesh_builder_free) mesh_builder shape = {.reader = reader, .name = name.text};
    fbx_polygons polygons;
    deformer deformer;
    if (!fbx_polygons_open(&polygons, reader, &scratch, geometry->record))
        return false;
    *made = (made_mesh){true, .slots = polygons.slots.items, .slot_count = polygons.slots.count};
    if (made->slot_count == 0)
        return true;
    if (!bind_slots(builder, model, made->slots, made->slot_count) ||
        !fbx_polygons_build(&polygons, builder->surfaces.items, &shape) ||
        !fbx_deformers_read(&builder->deformers, model, geometry, node, &deformer) ||
        !mesh_builder_finish(&shape))
        return false;
    const bool is_rigid = deformation_is_rigid(&reader->mesh->deformation);
    if (!reader_add_mesh(reader, &made->mesh))
        return false;
    deformer.mesh = made->mesh;
    return is_rigid || reader_add_deformer(reader, deformer, &made->deformer);
}

static bool show_mesh(builder *builder, const fbx_node *node, const fbx_object *geometry)
{
    reader *reader = builder->reader;
    made_mesh own = {0},
              *made = geometry->kind == FBX_MESH ? &builder->meshes[geometry->number] : &own;
    instance instance = {.node = node->scaled,
                         .first_part = (uint32_t)reader->scene->metadata.part_names.count};
    const affine geometric = fbx_geometric_transform(&builder->document, node->model),
                 identity = affine_identity();
    const bool is_moved = !affine_equal(&geometric, &identity);
    if ((is_moved && !reader_add_node(reader, node->scaled, &geometric, &instance.node)) ||
        (!made->is_read && !make_mesh(builder, node->model, geometry, instance.node, made)))
        return false;
    if (made->slot_count == 0)
        return true;
    instance.mesh = made->mesh;
    instance.deformer = made->deformer;
    const fbx_name name =
        fbx_name_of(node->model->name.length ? node->model->name : fbx_string_of("unnamed"));
    return bind_slots(builder, node->model, made->slots, made->slot_count) &&
           reader_add_bindings(reader, builder->bindings.items, (uint32_t)made->slot_count,
                               &instance.bindings) &&
           reader_add_part(reader, name.text) && reader_place(reader, instance);
}

// Returns the object that holds the model's mesh, or NULL. Before version 7 that is the model.
static const fbx_object *geometry_of(const fbx_object *model)
{
    const fbx_object *geometry = fbx_first_input(model, FBX_MESH);
    return geometry || !fbx_child(model->record, "PolygonVertexIndex") ? geometry : model;
}

static bool note_unshown(const builder *builder, const fbx_object *model)
{
    static const struct {
        const char *subtype, *words; // With no words, it is a surface, which gets a warning.
    } kinds[] = {
        {"Light", "lights"},    {"NurbsCurve", "curves"},   {"Line", "curves"}, {"Nurb", NULL},
        {"NurbsSurface", NULL}, {"TrimNurbsSurface", NULL}, {"Patch", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!fbx_is(model->subtype, kinds[i].subtype))
            continue;
        if (kinds[i].words)
            return reader_ignore(builder->reader, kinds[i].words);
        FBX_WARN(&builder->document, model, TUMBLE_WARNING_UNSUPPORTED,
                 "is a curved surface (%s), which is not shown; export it as polygons",
                 kinds[i].subtype);
    }
    return true;
}

// Returns the vertical angle in radians, or 0. The aperture mode says which numbers are meant.
static double field_of_view(const fbx_document *document, const fbx_object *lens)
{
    enum { BOTH_WAYS, HORIZONTAL, VERTICAL, FOCAL_LENGTH };
    const double mode = fbx_number(document, lens, "ApertureMode", VERTICAL);
    const double height = fbx_number(document, lens, "FilmHeight", 0.612); // In inches.
    const double aspect = fbx_number(document, lens, "FilmWidth", 0.816) / height;
    double angle =
        radians(fbx_number(document, lens, mode == BOTH_WAYS ? "FieldOfViewY" : "FieldOfView", 0));
    if (mode == HORIZONTAL)
        angle = 2 * atan(tan(angle / 2) / aspect);
    else if (mode == FOCAL_LENGTH)
        angle = 2 * atan(height * 25.4 / 2 / fbx_number(document, lens, "FocalLength", 0));
    return angle > 0 && angle < M_PI ? angle : 0;
}

// An FBX camera looks along +x. From version 7 its lens is an object of its own. The "Producer"
// cameras are the viewports of the program that wrote the file.
static bool add_camera(builder *builder, const fbx_node *node)
{
    const fbx_document *document = &builder->document;
    const fbx_name name = fbx_name_of(node->model->name);
    if (strncmp(name.text, "Producer ", strlen("Producer ")) == 0)
        return true;
    const fbx_object *own = fbx_first_input(node->model, FBX_LENS), *lens = own ? own : node->model;
    viewpoint camera = {.field_of_view = (float)field_of_view(document, lens)};
    FBX_FOR_EACH_INPUT (link, node->model, FBX_MODEL) {
        const fbx_node *target = &builder->nodes.items[link->source->number];
        if (fbx_is(link->property, "LookAtProperty") && target->model)
            camera.target = target->unscaled + 1;
    }
    // Blender writes the picture's whole width as the zoom, and Maya a thirtieth of the width.
    if (fbx_number(document, lens, "CameraProjectionType", 0) == 1) {
        const double width =
            fbx_number(document, lens, "OrthoZoom", 1) * (document->blender_version > 0 ? 1 : 30);
        const double aspect = fbx_number(document, lens, "FilmAspectRatio", 1);
        camera.half_height = (float)fmin(fabs(width / 2 / fmax(aspect, 1)), MAX_FIXTURE_NUMBER);
    }
    const affine turn = {.x = {0, 0, 1}, .y = {0, 1, 0}, .z = {-1, 0, 0}};
    return reader_add_node(builder->reader, node->scaled, &turn, &camera.node) &&
           reader_add_camera(builder->reader, name.text, camera);
}

// A file in which every mesh is hidden shows them all.
static bool show_models(builder *builder)
{
    const fbx_nodes *nodes = &builder->nodes;
    bool is_any_visible = false;
    for (uint32_t i = 0; i < nodes->count; i++)
        is_any_visible |= !nodes->order[i]->is_hidden && !nodes->order[i]->is_left_out &&
                          geometry_of(nodes->order[i]->model);
    bool is_shown = true;
    for (uint32_t i = 0; is_shown && i < nodes->count; i++) {
        const fbx_node *node = nodes->order[i];
        const fbx_object *geometry = geometry_of(node->model);
        if (fbx_is(node->model->subtype, "Camera"))
            is_shown = add_camera(builder, node);
        else if (!geometry)
            is_shown = note_unshown(builder, node->model);
        else if (node->is_left_out || (node->is_hidden && is_any_visible))
            is_shown = reader_ignore(builder->reader, node->is_left_out ? "coarser levels of detail"
                                                                        : "hidden objects");
        else
            is_shown = show_mesh(builder, node, geometry) &&
                       reader_progress(builder->reader, 0.6 + 0.4 * i / nodes->count);
    }
    return is_shown;
}

// A clip lasts as long as its author set, even where its keys end sooner.
static bool add_clips(builder *builder)
{
    reader *reader = builder->reader;
    const rig *rig = &reader->scene->rig;
    baker baker = {.reader = reader};
    for (size_t i = 0; i < builder->animation.clips.count; i++) {
        const fbx_clip *clip = &builder->animation.clips.items[i];
        if (!clip->has_keys)
            continue;
        if (!reader_add_clip(reader, fbx_name_of(clip->name).text) ||
            !fbx_nodes_bake(&builder->nodes, clip, &baker) ||
            !fbx_deformers_bake(&builder->deformers, clip, &baker))
            return false;
        rig->clips.items[rig->clips.count - 1].seconds = (float)(clip->stop - clip->start);
    }
    return true;
}

// The unit is given in centimetres.
static file_frame read_frame(const fbx_document *document)
{
    const fbx_object *settings = &document->settings;
    const double axis = fbx_number(document, settings, "UpAxis", 1);
    double up[3] = {0};
    up[axis == 0   ? 0
       : axis == 2 ? 2
                   : 1] = fbx_number(document, settings, "UpAxisSign", 1) < 0 ? -1 : 1;
    return (file_frame){
        .up = vector_from(up),
        .unit = unit_of_length(fbx_number(document, settings, "UnitScaleFactor", 0) / 100)};
}

bool fbx_read(reader *reader)
{
    builder builder = {.reader = reader, .deformers.nodes = &builder.nodes};
    const fbx_document *document = &builder.document;
    if (!fbx_document_read(&builder.document, reader))
        return false;
    reader->scene->metadata.frame = read_frame(document);
    builder.meshes = arena_zeroed(reader->arena, document->counts[FBX_MESH], sizeof(made_mesh));
    return reader_progress(reader, 0.6) && fbx_animation_read(&builder.animation, document) &&
           fbx_nodes_read(&builder.nodes, &builder.animation) &&
           fbx_materials_open(&builder.materials, document) && show_models(&builder) &&
           add_clips(&builder) &&
           textures_load_replacing(reader, builder.materials.requests.items,
                                   builder.materials.requests.count);
}
