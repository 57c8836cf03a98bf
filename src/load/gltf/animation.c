#include "load/gltf/animation.h"

#include "load/rigging.h"
#include "model/drive.h"

// KHR_animation_pointer, for what is not a node: the numbers of materials, lights and cameras

// Set the materials, and zero the rest.
typedef struct pointer_tables {
    const gltf_materials *materials;
    // For each item of a collection and each property, one more than the property's first value in
    // the rig, or 0. Each table is NULL until a channel points into that collection.
    uint32_t *firsts[GLTF_COLLECTION_COUNT];
} pointer_tables;

// The properties that one drive combines follow each other, in the order of the drive's values.
typedef struct property {
    const char *path; // From the material, the light or the camera.
    uint32_t width;
    double otherwise; // Each number's default.
    drive drive;      // Only the first of a drive's properties has a `count`.
} property;

#define EXTENSION(name) "extensions/KHR_materials_" name
#define FLOATS(path, width, otherwise, kind, type, member, least, most)                            \
    {                                                                                              \
        path, width, otherwise,                                                                    \
        {                                                                                          \
            kind, offsetof(type, member), width, least, most, 0, 0                                 \
        }                                                                                          \
    }
#define NUMBER(path, otherwise, member, least, most)                                               \
    FLOATS(path, 1, otherwise, DRIVE_MATERIAL, material, member, least, most)
#define SHARE(path, otherwise, member) NUMBER(path, otherwise, pbr.member, 0, 1)
#define AMOUNT(path, otherwise, member) NUMBER(path, otherwise, pbr.member, 0, MAX_FACTOR)
#define COLOR(path, otherwise, member)                                                             \
    FLOATS(path, 3, otherwise, DRIVE_MATERIAL, material, pbr.member, 0, 1)
#define TRANSFORM "/extensions/KHR_texture_transform/"
#define MAPS(path, maps)                                                                           \
    {path TRANSFORM "offset", 2, 0, {DRIVE_MAPS, maps, .count = 5}},                               \
        {path TRANSFORM "scale", 2, .otherwise = 1},                                               \
    {                                                                                              \
        path TRANSFORM "rotation", .width = 1                                                      \
    }
#define MAP(path, map) MAPS(path, 1 << (map))

// clang-format off
static const property material_properties[] = {
    {"pbrMetallicRoughness/baseColorFactor", 4, 1, {DRIVE_COLOR, .count = 5}},
    {"alphaCutoff", 1, .otherwise = 0.5},
    {"emissiveFactor", 3, 0, {DRIVE_EMISSION, .count = 4}},
    {EXTENSION("emissive_strength/emissiveStrength"), 1, .otherwise = 1},
    {EXTENSION("specular/specularColorFactor"), 3, 1, {DRIVE_REFLECTANCE, .count = 4}},
    {EXTENSION("ior/ior"), 1, .otherwise = 1.5},
    {EXTENSION("volume/attenuationColor"), 3, 1, {DRIVE_VOLUME, .count = 5}},
    {EXTENSION("volume/attenuationDistance"), .width = 1},
    {EXTENSION("volume/thicknessFactor"), .width = 1},
    SHARE("pbrMetallicRoughness/metallicFactor", 1, metallic),
    SHARE("pbrMetallicRoughness/roughnessFactor", 1, roughness),
    SHARE("occlusionTexture/strength", 1, occlusion_strength),
    NUMBER("normalTexture/scale", 1, normal_strength, -MAX_FACTOR, MAX_FACTOR),
    SHARE(EXTENSION("specular/specularFactor"), 1, specular),
    SHARE(EXTENSION("clearcoat/clearcoatFactor"), 0, clearcoat),
    SHARE(EXTENSION("clearcoat/clearcoatRoughnessFactor"), 0, clearcoat_roughness),
    AMOUNT(EXTENSION("clearcoat/clearcoatNormalTexture/scale"), 1, clearcoat_normal_strength),
    COLOR(EXTENSION("sheen/sheenColorFactor"), 0, sheen),
    SHARE(EXTENSION("sheen/sheenRoughnessFactor"), 0, sheen_roughness),
    SHARE(EXTENSION("transmission/transmissionFactor"), 0, transmission),
    AMOUNT(EXTENSION("dispersion/dispersion"), 0, dispersion),
    SHARE(EXTENSION("iridescence/iridescenceFactor"), 0, iridescence),
    AMOUNT(EXTENSION("iridescence/iridescenceIor"), 1.3, film_ior),
    AMOUNT(EXTENSION("iridescence/iridescenceThicknessMinimum"), 100, film_thickness[0]),
    AMOUNT(EXTENSION("iridescence/iridescenceThicknessMaximum"), 400, film_thickness[1]),
    SHARE(EXTENSION("anisotropy/anisotropyStrength"), 0, anisotropy),
    NUMBER(EXTENSION("anisotropy/anisotropyRotation"), 0, pbr.anisotropy_angle, -MAX_FACTOR,
           MAX_FACTOR),
    SHARE(EXTENSION("diffuse_transmission/diffuseTransmissionFactor"), 0, diffuse_transmission),
    COLOR(EXTENSION("diffuse_transmission/diffuseTransmissionColorFactor"), 1,
          diffuse_transmission_color),
    MAP("pbrMetallicRoughness/baseColorTexture", MAP_BASE_COLOR),
    MAPS("pbrMetallicRoughness/metallicRoughnessTexture", 1 << MAP_ROUGHNESS | 1 << MAP_METALLIC),
    MAP("normalTexture", MAP_NORMAL),
    MAP("occlusionTexture", MAP_OCCLUSION),
    MAP("emissiveTexture", MAP_EMISSION),
    MAP(EXTENSION("specular/specularTexture"), MAP_SPECULAR),
    MAP(EXTENSION("specular/specularColorTexture"), MAP_REFLECTANCE),
    MAP(EXTENSION("clearcoat/clearcoatTexture"), MAP_CLEARCOAT),
    MAP(EXTENSION("clearcoat/clearcoatRoughnessTexture"), MAP_CLEARCOAT_ROUGHNESS),
    MAP(EXTENSION("clearcoat/clearcoatNormalTexture"), MAP_CLEARCOAT_NORMAL),
    MAP(EXTENSION("sheen/sheenColorTexture"), MAP_SHEEN),
    MAP(EXTENSION("sheen/sheenRoughnessTexture"), MAP_SHEEN_ROUGHNESS),
    MAP(EXTENSION("transmission/transmissionTexture"), MAP_TRANSMISSION),
    MAP(EXTENSION("volume/thicknessTexture"), MAP_THICKNESS),
    MAP(EXTENSION("iridescence/iridescenceTexture"), MAP_IRIDESCENCE),
    MAP(EXTENSION("iridescence/iridescenceThicknessTexture"), MAP_FILM_THICKNESS),
    MAP(EXTENSION("anisotropy/anisotropyTexture"), MAP_ANISOTROPY),
    MAP(EXTENSION("diffuse_transmission/diffuseTransmissionTexture"), MAP_DIFFUSE_TRANSMISSION),
    MAP(EXTENSION("diffuse_transmission/diffuseTransmissionColorTexture"),
        MAP_DIFFUSE_TRANSMISSION_COLOR),
};
// clang-format on

static const property light_properties[] = {
    FLOATS("color", 3, 1, DRIVE_LAMP, lamp, color, 0, MAX_FACTOR),
    FLOATS("intensity", 1, 1, DRIVE_LAMP, lamp, intensity, 0, MAX_FIXTURE_NUMBER),
    FLOATS("range", 1, 0, DRIVE_LAMP, lamp, range, 0, MAX_FIXTURE_NUMBER),
    FLOATS("spot/innerConeAngle", 1, 0, DRIVE_LAMP, lamp, inner_angle, 0, M_PI / 2),
    FLOATS("spot/outerConeAngle", 1, M_PI / 4, DRIVE_LAMP, lamp, outer_angle, 0, M_PI / 2),
};

static const property camera_properties[] = {
    FLOATS("perspective/yfov", 1, 0, DRIVE_CAMERA, viewpoint, field_of_view, 0, M_PI),
    FLOATS("orthographic/ymag", 1, 0, DRIVE_CAMERA, viewpoint, half_height, 0, MAX_FIXTURE_NUMBER),
};

typedef struct owner_kind {
    gltf_collection collection;
    const property *properties;
    size_t count;
} owner_kind;

enum { MATERIALS, LIGHTS, CAMERAS };

static const owner_kind owner_kinds[] = {
    [MATERIALS] = {GLTF_MATERIALS, material_properties, COUNT_OF(material_properties)},
    [LIGHTS] = {GLTF_LIGHTS, light_properties, COUNT_OF(light_properties)},
    [CAMERAS] = {GLTF_CAMERAS, camera_properties, COUNT_OF(camera_properties)},
};

// Returns what follows "/word", or NULL if the text does not start so.
static const char *after_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return text && *text == '/' && strncmp(text + 1, word, length) == 0 ? text + 1 + length : NULL;
}

// Splits a pointer such as "/nodes/2/scale" into an item, which is absent unless the pointer leads
// into that collection, and the path that follows.
static gltf_value pointer_item(const gltf_document *document, const char *pointer,
                               gltf_collection collection, const char **path)
{
    const gltf_value absent = gltf_item(document, collection, UINT32_MAX);
    if (collection == GLTF_LIGHTS)
        pointer = after_word(pointer, "extensions/" GLTF_LIGHTS_EXTENSION);
    pointer = after_word(pointer, absent.collection);
    *path = "";
    if (!pointer || *pointer != '/')
        return absent;
    char *end;
    const unsigned long index = strtoul(pointer + 1, &end, 10);
    if (end == pointer + 1 || *end != '/' || index >= UINT32_MAX)
        return absent;
    *path = end + 1;
    return gltf_item(document, collection, (uint32_t)index);
}

static void read_property(double *values, gltf_value owner, const property *property)
{
    const char *name = property->path;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        char word[64] = "";
        assert(slash - name < (ptrdiff_t)sizeof word);
        owner = gltf_member(owner, memcpy(word, name, (size_t)(slash - name)));
    }
    for (uint32_t i = 0; i < property->width; i++)
        values[i] = gltf_number(owner, name, property->otherwise);
    if (property->width > 1)
        gltf_numbers(owner, name, values, (int)property->width);
}

// Adds the values at rest of all the properties that share a drive with property number `wanted`.
static bool add_values(const owner_kind *kind, gltf_value owner, size_t wanted, uint32_t *firsts)
{
    size_t at = wanted;
    while (kind->properties[at].drive.count == 0)
        at--;
    const drive *drive = &kind->properties[at].drive;
    uint32_t first;
    double *values = reader_add_values(owner.document->reader, drive->count, &first);
    if (!values)
        return false;
    for (uint32_t offset = 0; offset < drive->count; offset += kind->properties[at++].width) {
        firsts[at] = first + offset + 1;
        read_property(values + offset, owner, &kind->properties[at]);
    }
    if (drive->kind == DRIVE_COLOR && strcmp(gltf_string(owner, "alphaMode", ""), "MASK") != 0)
        values[4] = 0;
    return true;
}

static bool aim_at(pointer_tables *pointers, const owner_kind *kind, gltf_value owner,
                   size_t number, track *track)
{
    uint32_t **table = &pointers->firsts[kind->collection];
    if (!*table)
        *table =
            memory_zeroed(owner.document->counts[kind->collection], kind->count * sizeof **table);
    if (!*table)
        return reader_out_of_memory(owner.document->reader);
    uint32_t *firsts = *table + owner.index * kind->count;
    if (!firsts[number] && !add_values(kind, owner, number, firsts))
        return false;
    *track = (struct track){NO_NODE, firsts[number] - 1, .width = kind->properties[number].width};
    return true;
}

// Aims the track at what the pointer names. The track is left without a width if that does not
// show, with a warning where that changes the picture.
static bool pointers_aim(pointer_tables *pointers, const char *pointer, track *track)
{
    const gltf_document *document = pointers->materials->document;
    for (const owner_kind *kind = owner_kinds; kind < owner_kinds + COUNT_OF(owner_kinds); kind++) {
        const char *path;
        const gltf_value owner = pointer_item(document, pointer, kind->collection, &path);
        if (strcmp(path, "alphaCutoff") == 0 &&
            strcmp(gltf_string(owner, "alphaMode", ""), "MASK") != 0)
            return true;
        for (size_t i = 0; owner.json && i < kind->count; i++)
            if (strcmp(path, kind->properties[i].path) == 0)
                return aim_at(pointers, kind, owner, i, track);
        // The picture has its own aspect ratio, and no near or far plane.
        if (owner.json && kind->collection == GLTF_CAMERAS)
            return true;
    }
    reader_warn(document->reader, TUMBLE_WARNING_UNSUPPORTED, document->reader->source.path, 0,
                "the animation of '%.200s' is not played", pointer);
    return true;
}

// `source` is the owner's index in the file, and `owner` is its number in the scene.
static bool add_drives(const pointer_tables *pointers, const owner_kind *kind, uint32_t source,
                       size_t owner)
{
    reader *reader = pointers->materials->document->reader;
    const uint32_t *table = pointers->firsts[kind->collection];
    for (size_t i = 0; table && i < kind->count; i++) {
        drive drive = kind->properties[i].drive;
        const uint32_t first = table[source * kind->count + i];
        drive.owner = (uint32_t)owner;
        drive.first_value = first - 1;
        if (first && drive.count && !LIST_ADD(reader->scene->rig.drives, drive))
            return reader_out_of_memory(reader);
    }
    return true;
}

// Adds the drives from the tracks' values to their owners, once every track is aimed.
static bool pointers_add_drives(const pointer_tables *pointers)
{
    const gltf_document *document = pointers->materials->document;
    const rig *rig = &document->reader->scene->rig;
    bool is_added = true;
    for (uint32_t i = 0; is_added && i < document->counts[GLTF_MATERIALS]; i++) {
        const gltf_material *item = &pointers->materials->items[i];
        is_added =
            !item->is_added || add_drives(pointers, &owner_kinds[MATERIALS], i, item->number);
    }
    for (size_t i = 0; is_added && i < rig->lamps.count; i++)
        is_added = add_drives(pointers, &owner_kinds[LIGHTS], rig->lamps.items[i].source, i);
    for (size_t i = 0; is_added && i < rig->cameras.count; i++)
        is_added = add_drives(pointers, &owner_kinds[CAMERAS], rig->cameras.items[i].source, i);
    return is_added;
}

static void pointers_free(pointer_tables *pointers)
{
    for (gltf_collection collection = 0; collection < GLTF_COLLECTION_COUNT; collection++)
        free(pointers->firsts[collection]);
}

// Nodes, skins and morph weights

static bool read_matrix(gltf_value node, affine *matrix)
{
    double columns[16];
    if (!gltf_numbers(node, "matrix", columns, 16))
        return false;
    *matrix = (affine){vector_from(columns), vector_from(columns + 4), vector_from(columns + 8),
                       vector_from(columns + 12)};
    return true;
}

// Gives a node's transform at rest as ten values, also if the file has a matrix.
static void read_trs(gltf_value node, double trs[TRS_SIZE])
{
    affine matrix = affine_identity();
    const bool has_matrix = read_matrix(node, &matrix);
    trs_from_affine(trs, &matrix);
    if (has_matrix)
        return;
    gltf_numbers(node, "translation", trs + TRS_TRANSLATION, 3);
    gltf_numbers(node, "rotation", trs + TRS_ROTATION, 4);
    gltf_numbers(node, "scale", trs + TRS_SCALE, 3);
}

affine gltf_node_transform(gltf_value node)
{
    affine matrix;
    if (read_matrix(node, &matrix))
        return matrix;
    double trs[TRS_SIZE];
    read_trs(node, trs);
    return trs_to_affine(trs);
}

// Returns "" for a channel's target that does not use KHR_animation_pointer.
static const char *pointer_of(gltf_value target)
{
    return gltf_string(gltf_extension(target, "KHR_animation_pointer"), "pointer", "");
}

// Finds the node that a channel drives, which may be absent, and the path to its property.
static gltf_value find_target(gltf_value target, const char **path)
{
    if (*pointer_of(target))
        return pointer_item(target.document, pointer_of(target), GLTF_NODES, path);
    *path = gltf_string(target, "path", "");
    return gltf_lookup(gltf_member(target, "node"), GLTF_NODES);
}

static void find_animated_weights(gltf_rig *rig)
{
    const gltf_document *document = rig->storage->document;
    for (uint32_t i = 0; i < document->counts[GLTF_ANIMATIONS]; i++) {
        GLTF_FOR_EACH (channel, gltf_member(gltf_item(document, GLTF_ANIMATIONS, i), "channels")) {
            const char *path;
            const gltf_value node = find_target(gltf_member(channel, "target"), &path);
            if (node.json && strcmp(path, "weights") == 0)
                rig->nodes[node.index].has_animated_weights = true;
        }
    }
}

bool gltf_rig_open(gltf_rig *rig, gltf_storage *storage)
{
    const gltf_document *document = storage->document;
    *rig = (gltf_rig){storage, memory_zeroed(document->counts[GLTF_NODES], sizeof *rig->nodes),
                      memory_zeroed(document->counts[GLTF_SKINS], sizeof *rig->skins)};
    if (!rig->nodes || !rig->skins)
        return reader_out_of_memory(document->reader);
    find_animated_weights(rig);
    return true;
}

void gltf_rig_close(gltf_rig *rig)
{
    free(rig->nodes);
    free(rig->skins);
}

static bool add_joint(gltf_rig *rig, gltf_value reference, const gltf_accessor *inverse_binds,
                      uint32_t place)
{
    gltf_value node;
    float stored[16] = {[0] = 1, [5] = 1, [10] = 1};
    if (!gltf_follow(reference, GLTF_NODES, &node))
        return false;
    if (inverse_binds->place.json)
        gltf_accessor_read(inverse_binds, (gltf_selection){&place, 1}, stored, 16);
    const affine inverse_bind = {vector_from_floats(stored), vector_from_floats(stored + 4),
                                 vector_from_floats(stored + 8), vector_from_floats(stored + 12)};
    return reader_add_joint(node.document->reader, rig->nodes[node.index].scene_node,
                            &inverse_bind);
}

bool gltf_rig_skin(gltf_rig *rig, gltf_value skin, gltf_span *joints)
{
    gltf_span *span = &rig->skins[skin.index];
    const gltf_value references = gltf_member(skin, "joints");
    if (span->count == 0) {
        gltf_accessor inverse_binds;
        if (!gltf_accessor_open(&inverse_binds, rig->storage,
                                gltf_member(skin, "inverseBindMatrices"), 16) ||
            !gltf_accessor_require(&inverse_binds, (uint32_t)json_count(references.json)))
            return false;
        span->first = (uint32_t)skin.document->reader->scene->rig.joints.count;
        GLTF_FOR_EACH (reference, references)
            if (!add_joint(rig, reference, &inverse_binds, span->count++))
                return false;
    }
    *joints = *span;
    return true;
}

static uint32_t count_targets(gltf_value mesh)
{
    int most = 0;
    GLTF_FOR_EACH (primitive, gltf_member(mesh, "primitives")) {
        const int count = (int)json_count(gltf_member(primitive, "targets").json);
        most = MAX(most, count);
    }
    return (uint32_t)most;
}

// Returns whether any weight is other than 0.
static bool read_weights(double *weights, uint32_t count, gltf_value owner, gltf_value mesh)
{
    const gltf_value own = gltf_member(owner, "weights");
    gltf_value weight = gltf_first(own.json ? own : gltf_member(mesh, "weights"));
    bool has_any = false;
    for (uint32_t i = 0; i < count && weight.json; i++, weight = gltf_next(weight)) {
        const double number = json_number(weight.json);
        weights[i] = fabs(number) < MESH_MAX_COORDINATE ? number : 0;
        has_any |= weights[i] != 0;
    }
    return has_any;
}

// The names are a convention among exporters, and no part of the specification.
static bool list_morphs(gltf_value mesh, gltf_span weights)
{
    reader *reader = mesh.document->reader;
    gltf_value name = gltf_first(gltf_member(gltf_member(mesh, "extras"), "targetNames"));
    for (uint32_t i = 0; i < weights.count; i++, name = name.json ? gltf_next(name) : name) {
        const char *text = json_string(name.json);
        if (!rig_add_morph(&reader->scene->rig, weights.first + i, text ? text : ""))
            return reader_out_of_memory(reader);
    }
    return true;
}

bool gltf_rig_weights(gltf_rig *rig, gltf_value owner, gltf_value mesh, gltf_span *earlier,
                      gltf_span *weights)
{
    gltf_rigged_node *node = owner.json == mesh.json ? NULL : &rig->nodes[owner.index];
    *weights = node && node->weights.count ? node->weights : (gltf_span){0, count_targets(mesh)};
    if (weights->count == 0 || (node && node->weights.count))
        return true;
    struct rig *all = &mesh.document->reader->scene->rig;
    double *values = reader_add_values(mesh.document->reader, weights->count, &weights->first);
    if (!values)
        return false;
    const bool has_any = read_weights(values, weights->count, owner, mesh) ||
                         mesh.document->reader->options->flags & TUMBLE_LOAD_ALL_MORPHS;
    if (node && node->has_animated_weights) {
        node->weights = *weights;
    } else if (!has_any || (earlier->count && memcmp(values, all->values.items + earlier->first,
                                                     weights->count * sizeof *values) == 0)) {
        all->values.count = weights->first;
        *weights = has_any ? *earlier : (gltf_span){0};
        return true;
    } else {
        *earlier = *weights;
    }
    return list_morphs(mesh, *weights);
}

// Gives the first of a node's ten values.
static bool find_trs_values(gltf_rig *rig, gltf_value node, uint32_t *first_value)
{
    gltf_span *span = &rig->nodes[node.index].trs;
    if (span->count == 0) {
        double *trs = reader_add_values(node.document->reader, TRS_SIZE, &span->first);
        if (!trs)
            return false;
        span->count = TRS_SIZE;
        read_trs(node, trs);
    }
    *first_value = span->first;
    return true;
}

// Clips

// Keys that are mostly zero are stored as sparse accessors, whose zeros take no room in the file.
// All of a file's clips may have this many, which is 128 MB.
enum { MAX_IMPLIED_ZEROS = 1 << 25 };

typedef struct clip_reader {
    gltf_rig *rig;
    reader *reader;
    // For each accessor, one more than where its numbers are among the scene's keys, or 0. Most
    // channels of a clip share their times.
    uint32_t *first_keys;
    LIST_OF(gltf_value) samplers; // Of the animation that is being read.
    pointer_tables pointers;
    uint64_t implied_zero_count;
} clip_reader;

static bool count_implied_zeros(clip_reader *clips, const gltf_accessor *accessor)
{
    const uint64_t count =
        accessor->start ? 0
                        : (uint64_t)(accessor->count - accessor->sparse_count) * accessor->width;
    if (clips->implied_zero_count + count > MAX_IMPLIED_ZEROS)
        return gltf_fail(accessor->place, "has %u elements, and no 'bufferView' to hold them",
                         accessor->count);
    clips->implied_zero_count += count;
    return true;
}

static bool read_keys(clip_reader *clips, gltf_value sampler, const char *name, uint32_t width,
                      uint32_t *first, uint32_t *count)
{
    gltf_accessor accessor;
    if (!gltf_accessor_open(&accessor, clips->rig->storage, gltf_member(sampler, name), width))
        return false;
    if (accessor.count == 0 || accessor.width != width)
        return gltf_fail(sampler, "has a sampler whose '%s' is missing or of the wrong type", name);
    *count = accessor.count;
    uint32_t *known = &clips->first_keys[accessor.place.index];
    if (*known == 0) {
        const size_t size = (size_t)accessor.count * width;
        float *keys = count_implied_zeros(clips, &accessor)
                          ? reader_add_keys(clips->reader, size, first)
                          : NULL;
        if (!keys)
            return false;
        gltf_accessor_read(&accessor, (gltf_selection){.count = accessor.count}, keys, width);
        for (size_t i = 0; i < size; i++)
            keys[i] = isfinite(keys[i]) ? keys[i] : (*known = UINT32_MAX, 0.0f);
        *known = *known ? *known : *first + 1;
    }
    *first = *known - 1;
    return *known != UINT32_MAX || gltf_fail(accessor.place, "has a key that is not a number");
}

// Leaves the track without a width if it drives nothing that shows.
static bool aim_track(clip_reader *clips, gltf_value target, track *track)
{
    const char *path;
    gltf_value node = find_target(target, &path);
    const gltf_value reference = gltf_member(target, "node");
    const bool is_pointer = *pointer_of(target);
    if (is_pointer && (!node.json || strchr(path, '/')))
        return pointers_aim(&clips->pointers, pointer_of(target), track);
    if (!is_pointer && !reference.json)
        return true;
    if (!is_pointer && !gltf_follow(reference, GLTF_NODES, &node))
        return false;
    if (strcmp(path, "weights") == 0) {
        const gltf_span weights = clips->rig->nodes[node.index].weights;
        *track = (struct track){NO_NODE, weights.first, .width = weights.count};
        return true;
    }
    track->node = clips->rig->nodes[node.index].scene_node;
    if (strcmp(path, "rotation") == 0)
        track->offset = TRS_ROTATION;
    else if (strcmp(path, "scale") == 0)
        track->offset = TRS_SCALE;
    else if (strcmp(path, "translation") != 0)
        return gltf_fail(target, "drives the unknown path '%.40s'", path);
    track->width = track->offset == TRS_ROTATION ? 4 : 3;
    return find_trs_values(clips->rig, node, &track->first_value);
}

static bool read_channel(clip_reader *clips, gltf_value channel)
{
    track track = {0};
    uint64_t number;
    if (!aim_track(clips, gltf_member(channel, "target"), &track) ||
        !gltf_size(channel, "sampler", &number))
        return false;
    if (track.width == 0)
        return true;
    if (number >= clips->samplers.count)
        return gltf_fail(channel, "has a channel whose sampler does not exist");
    const gltf_value sampler = clips->samplers.items[number];
    const char *name = gltf_string(sampler, "interpolation", "LINEAR");
    track.interpolation = strcmp(name, "STEP") == 0          ? INTERPOLATION_STEP
                          : strcmp(name, "CUBICSPLINE") == 0 ? INTERPOLATION_CUBIC
                                                             : INTERPOLATION_LINEAR;
    // Weights are stored one by one.
    const char *path;
    find_target(gltf_member(channel, "target"), &path);
    const uint32_t width = strcmp(path, "weights") == 0 ? 1 : track.width;
    uint32_t output_count = 0;
    if (!read_keys(clips, sampler, "input", 1, &track.first_time, &track.key_count) ||
        !read_keys(clips, sampler, "output", width, &track.first_output, &output_count))
        return false;
    const uint64_t needed = (uint64_t)track.key_count * (track.width / width) *
                            (track.interpolation == INTERPOLATION_CUBIC ? 3 : 1);
    if (output_count < needed)
        return gltf_fail(sampler, "has a sampler with too few values for its %u keys",
                         track.key_count);
    return reader_add_track(clips->reader, track);
}

static bool read_animation(clip_reader *clips, gltf_value animation)
{
    clips->samplers.count = 0;
    GLTF_FOR_EACH (sampler, gltf_member(animation, "samplers"))
        if (!LIST_ADD(clips->samplers, sampler))
            return reader_out_of_memory(clips->reader);
    if (!reader_add_clip(clips->reader, gltf_string(animation, "name", "")))
        return false;
    GLTF_FOR_EACH (channel, gltf_member(animation, "channels"))
        if (!read_channel(clips, channel) &&
            !reader_forgive(clips->reader, "that part of a clip is not played"))
            return false;
    return true;
}

bool gltf_clips_read(gltf_rig *rig, const gltf_materials *materials)
{
    const gltf_document *document = rig->storage->document;
    clip_reader clips = {rig, document->reader, .pointers.materials = materials,
                         .first_keys =
                             memory_zeroed(document->counts[GLTF_ACCESSORS], sizeof(uint32_t))};
    if (!clips.first_keys)
        return reader_out_of_memory(clips.reader);
    bool is_read = true;
    for (uint32_t i = 0; is_read && i < document->counts[GLTF_ANIMATIONS]; i++)
        is_read = read_animation(&clips, gltf_item(document, GLTF_ANIMATIONS, i));
    is_read = is_read && pointers_add_drives(&clips.pointers);
    pointers_free(&clips.pointers);
    free(clips.first_keys);
    free(clips.samplers.items);
    return is_read;
}
