#include "load/gltf/pointer.h"

#include "load/rigging.h"
#include "model/drive.h"
#include "os/memory.h"

#include <string.h>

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

gltf_value gltf_pointer_item(const gltf_document *document, const char *pointer,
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

static bool aim_at(gltf_pointers *pointers, const owner_kind *kind, gltf_value owner, size_t number,
                   track *track)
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

bool gltf_pointers_aim(gltf_pointers *pointers, const char *pointer, track *track)
{
    const gltf_document *document = pointers->materials->document;
    for (const owner_kind *kind = owner_kinds; kind < owner_kinds + COUNT_OF(owner_kinds); kind++) {
        const char *path;
        const gltf_value owner = gltf_pointer_item(document, pointer, kind->collection, &path);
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
static bool add_drives(const gltf_pointers *pointers, const owner_kind *kind, uint32_t source,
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

bool gltf_pointers_add_drives(const gltf_pointers *pointers)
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

void gltf_pointers_free(gltf_pointers *pointers)
{
    for (gltf_collection collection = 0; collection < GLTF_COLLECTION_COUNT; collection++)
        free(pointers->firsts[collection]);
}
