#include "load/gltf/materials.h"

#include "load/materials.h"
#include "math/srgb.h"
#include "model/rig.h"

#include <stdio.h>

// The numbers of materials, lights and cameras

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
static const gltf_property material_properties[] = {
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
    NUMBER(EXTENSION("clearcoat/clearcoatNormalTexture/scale"), 1, pbr.clearcoat_normal_strength,
           -MAX_FACTOR, MAX_FACTOR),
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

static const gltf_property light_properties[] = {
    FLOATS("color", 3, 1, DRIVE_LAMP, lamp, color, 0, MAX_FACTOR),
    FLOATS("intensity", 1, 1, DRIVE_LAMP, lamp, intensity, 0, MAX_FIXTURE_NUMBER),
    FLOATS("range", 1, 0, DRIVE_LAMP, lamp, range, 0, MAX_FIXTURE_NUMBER),
    FLOATS("spot/innerConeAngle", 1, 0, DRIVE_LAMP, lamp, inner_angle, 0, M_PI / 2),
    FLOATS("spot/outerConeAngle", 1, M_PI / 4, DRIVE_LAMP, lamp, outer_angle, 0, M_PI / 2),
};

static const gltf_property camera_properties[] = {
    FLOATS("perspective/yfov", 1, 0, DRIVE_CAMERA, viewpoint, field_of_view, 0, M_PI),
    FLOATS("orthographic/ymag", 1, 0, DRIVE_CAMERA, viewpoint, half_height, 0, MAX_FIXTURE_NUMBER),
};

const gltf_property_list gltf_properties[GLTF_COLLECTION_COUNT] = {
    [GLTF_MATERIALS] = {material_properties, COUNT_OF(material_properties)},
    [GLTF_LIGHTS] = {light_properties, COUNT_OF(light_properties)},
    [GLTF_CAMERAS] = {camera_properties, COUNT_OF(camera_properties)},
};

// Follows each name of the path that ends in a slash before `end`.
static gltf_value follow_path(gltf_value object, const char *path, const char *end)
{
    for (const char *slash; object.json && (slash = memchr(path, '/', (size_t)(end - path)));
         path = slash + 1) {
        char name[64] = "";
        assert(slash - path < (ptrdiff_t)sizeof name);
        object = gltf_member(object, memcpy(name, path, (size_t)(slash - path)));
    }
    return object;
}

void gltf_read_drive(double *values, gltf_value owner, const gltf_property *first)
{
    const double *end = values + first->drive.count;
    for (const gltf_property *property = first; values < end; values += property++->width) {
        const char *slash = strrchr(property->path, '/'),
                   *name = slash ? slash + 1 : property->path;
        const gltf_value holder = follow_path(owner, property->path, name);
        for (uint32_t i = 0; i < property->width; i++)
            values[i] = gltf_number(holder, name, property->otherwise);
        if (property->width > 1)
            gltf_numbers(holder, name, values, (int)property->width);
    }
}

enum { MAX_DRIVE_VALUES = 5 };

void gltf_read_light(lamp *lamp, gltf_value light)
{
    for (size_t i = 0; i < COUNT_OF(light_properties); i++) {
        double values[MAX_DRIVE_VALUES];
        gltf_read_drive(values, light, &light_properties[i]);
        drive_apply(&light_properties[i].drive, values, NULL, lamp, NULL);
    }
}

// Textures

// OpenGL's numbers.
enum { NEAREST = 9728, CLAMP_TO_EDGE = 33071, MIRRORED_REPEAT = 33648 };

static gltf_value transform_of(gltf_value info)
{
    return gltf_extension(info, "KHR_texture_transform");
}

// Which of a primitive's sets of texture coordinates a textureInfo object asks for.
static uint32_t uv_set_of(gltf_value info)
{
    const double set =
        gltf_number(transform_of(info), "texCoord", gltf_number(info, "texCoord", 0));
    return set > 0 && set < UINT32_MAX ? (uint32_t)set : 0;
}

static texture_wrap wrap_of(gltf_value sampler, const char *name)
{
    const double mode = gltf_number(sampler, name, 0);
    return mode == CLAMP_TO_EDGE ? WRAP_CLAMP : mode == MIRRORED_REPEAT ? WRAP_MIRROR : WRAP_REPEAT;
}

static void place_map(texture_map *map, gltf_value transform)
{
    double values[5] = {0, 0, 1, 1, gltf_number(transform, "rotation", 0)};
    gltf_numbers(transform, "offset", values, 2);
    gltf_numbers(transform, "scale", values + 2, 2);
    texture_map_place(map, values);
}

static swizzle read_swizzle(gltf_value given)
{
    double channels[3] = {0, 1, 2}, scales[3] = {1, 1, 1}, biases[3] = {0};
    gltf_numbers(given, "channels", channels, 3);
    gltf_numbers(given, "scales", scales, 3);
    gltf_numbers(given, "biases", biases, 3);
    swizzle read = {.is_set = given.json};
    for (int i = 0; i < 3; i++) {
        read.channels[i] = (uint8_t)fmin(fmax(channels[i], 0), 3);
        read.scales[i] = (float)CLAMP(scales[i], -255, 255);
        read.biases[i] = (float)CLAMP(biases[i], -255, 255);
    }
    return read;
}

// The core image is a PNG or a JPEG, which every build decodes, and which has lost no more than an
// extension's copy of it. Without one, the extension's WebP, AVIF, KTX2 or DDS is taken.
static gltf_value find_image(gltf_value texture)
{
    gltf_value source = gltf_member(texture, "source");
    GLTF_FOR_EACH (extension, gltf_member(texture, "extensions"))
        source = source.json ? source : gltf_member(extension, "source");
    return gltf_lookup(source, GLTF_IMAGES);
}

static bool queue(gltf_materials *materials, gltf_value image, byte_span bytes,
                  texture_request request)
{
    reader *reader = image.document->reader;
    char numbered[32];
    snprintf(numbered, sizeof numbered, "images[%u]", image.index);
    const char *name = gltf_string(image, bytes.bytes ? "name" : "uri", "");
    name = *name ? name : numbered;
    request.name = arena_text(reader->arena, name, PATH_SIZE - 1);
    request.named_in =
        gltf_string(gltf_extension(image, GLTF_IMPORT), "namedIn", reader->source.path);
    request.bytes = bytes.bytes;
    request.size = bytes.size;
    return ARENA_ADD(reader->arena, materials->requests, request);
}

// Sets up `map` as a textureInfo object says, and queues its image, for which `request` gives the
// material and the role. An image that cannot be had is a warning.
static bool request_texture(gltf_materials *materials, gltf_value info, texture_map *map,
                            texture_request request)
{
    assert(info.json);
    const gltf_value texture = gltf_lookup(gltf_member(info, "index"), GLTF_TEXTURES),
                     image = find_image(texture);
    if (!image.json) {
        GLTF_WARN(info, TUMBLE_WARNING_BAD_INDEX, "has a %s that leads to no image; it is left out",
                  info.json->name);
        return true;
    }
    const gltf_value sampler = gltf_lookup(gltf_member(texture, "sampler"), GLTF_SAMPLERS);
    map->wrap[0] = wrap_of(sampler, "wrapS");
    map->wrap[1] = wrap_of(sampler, "wrapT");
    map->is_nearest = gltf_number(sampler, "magFilter", 0) == NEAREST;
    place_map(map, transform_of(info));
    if (request.role == TEXTURE_PLAIN)
        request.swizzle = read_swizzle(gltf_extension(info, GLTF_IMPORT));

    byte_span bytes;
    if (gltf_image_bytes(image, &bytes))
        return queue(materials, image, bytes, request);
    // A download that broke off among its images still has a shape to show.
    reader *reader = info.document->reader;
    if (reader->error->status == TUMBLE_ERROR_MEMORY || reader->arena->has_failed)
        return false;
    GLTF_WARN(image, TUMBLE_WARNING_UNREADABLE_FILE, "is left out (%s)", reader->error->message);
    *reader->error = (tumble_error){0};
    return true;
}

// One material

#define GLOSSY "KHR_materials_pbrSpecularGlossiness"

static void read_color(float color[3], gltf_value object, const char *name, double otherwise)
{
    double given[3] = {otherwise, otherwise, otherwise};
    gltf_numbers(object, name, given, 3);
    for (int i = 0; i < 3; i++)
        color[i] = (float)CLAMP(given[i], 0, 1);
}

// `color` is red, green, blue and alpha, with room for a cutoff.
static void read_alpha_mode(material *material, gltf_value place, double color[5])
{
    const char *mode = gltf_string(place, "alphaMode", "OPAQUE");
    material->is_opacity_coverage = true;
    material->alpha_blend = strcmp(mode, "BLEND") == 0;
    material->alpha_cutoff = 1;
    color[4] = strcmp(mode, "MASK") == 0 ? gltf_number(place, "alphaCutoff", 0.5) : 0;
    material_set_color(material, color);
}

// Sets all the numbers but the base colour, and finds the textureInfo of each map.
static void read_properties(material *material, gltf_value infos[MAP_COUNT], gltf_value place)
{
    for (size_t i = 0; i < COUNT_OF(material_properties); i++) {
        const gltf_property *property = &material_properties[i];
        if (property->drive.kind == DRIVE_MAPS) {
            const gltf_value info =
                follow_path(place, property->path, strstr(property->path, TRANSFORM) + 1);
            for (uint32_t maps = property->drive.field; maps; maps &= maps - 1)
                infos[__builtin_ctz(maps)] = info;
        } else if (property->drive.count && property->drive.kind != DRIVE_COLOR) {
            double values[MAX_DRIVE_VALUES];
            gltf_read_drive(values, place, property);
            drive_apply(&property->drive, values, material, NULL, NULL);
        }
    }
}

// Specular-glossiness is a material that is never metal, and may reflect any colour.
static void read_glossy(pbr *pbr, gltf_value infos[MAP_COUNT], gltf_value glossy)
{
    pbr->metallic = 0;
    pbr->specular = 1;
    pbr->ior = material_default().pbr.ior;
    pbr->roughness = 1 - saturate((float)fmin(gltf_number(glossy, "glossinessFactor", 1), 1));
    read_color(pbr->reflectance, glossy, "specularFactor", 1);
    infos[MAP_ROUGHNESS] = infos[MAP_METALLIC] = infos[MAP_SPECULAR] = (gltf_value){0};
    infos[MAP_REFLECTANCE] = infos[MAP_GLOSSINESS] =
        gltf_member(glossy, "specularGlossinessTexture");
}

// Drops the maps whose factor is 0.
static void drop_idle_maps(gltf_value infos[MAP_COUNT], const pbr *pbr)
{
    const bool is_idle[MAP_COUNT] = {
        [MAP_EMISSION] = pbr->emission[0] + pbr->emission[1] + pbr->emission[2] == 0,
        [MAP_CLEARCOAT] = pbr->clearcoat == 0,
        [MAP_CLEARCOAT_ROUGHNESS] = pbr->clearcoat == 0,
        [MAP_CLEARCOAT_NORMAL] = pbr->clearcoat == 0,
        [MAP_SHEEN] = !pbr_has_sheen(pbr),
        [MAP_SHEEN_ROUGHNESS] = !pbr_has_sheen(pbr),
        [MAP_TRANSMISSION] = pbr->transmission == 0,
        [MAP_THICKNESS] = !pbr_has_volume(pbr),
        [MAP_IRIDESCENCE] = pbr->iridescence == 0,
        [MAP_FILM_THICKNESS] = pbr->iridescence == 0,
        [MAP_ANISOTROPY] = pbr->anisotropy == 0,
        [MAP_DIFFUSE_TRANSMISSION] = pbr->diffuse_transmission == 0,
        [MAP_DIFFUSE_TRANSMISSION_COLOR] = pbr->diffuse_transmission == 0,
    };
    for (map_kind map = 0; map < MAP_COUNT; map++)
        infos[map].json = is_idle[map] ? NULL : infos[map].json;
}

// The first two sets of texture coordinates that a material's maps ask for become its mesh's two.
static bool request_map(gltf_material *item, gltf_materials *materials, gltf_value info,
                        texture_map *map, texture_request request)
{
    if (!info.json)
        return true;
    gltf_needs *needs = &item->needs;
    const uint32_t set = uv_set_of(info);
    // A mesh's variants share its two sets, so there the first set is kept for a base colour map.
    if (needs->uv_set_count == 0 && request.role == TEXTURE_PLAIN &&
        info.document->reader->scene->metadata.variant_names.count > 0)
        needs->uv_sets[needs->uv_set_count++] = 0;
    if (needs->uv_set_count == 0 || (needs->uv_set_count == 1 && set != needs->uv_sets[0]))
        needs->uv_sets[needs->uv_set_count++] = set;
    map->is_on_second_set = set != needs->uv_sets[0];
    if (!map->is_on_second_set || set == needs->uv_sets[1])
        return request_texture(materials, info, map, request);
    GLTF_WARN(info, TUMBLE_WARNING_UNSUPPORTED,
              "has its %s on a third set of texture coordinates; it is left out", info.json->name);
    return true;
}

static bool read_pbr(material *material, gltf_material *item, gltf_materials *materials,
                     gltf_value place)
{
    pbr *pbr = &material->pbr;
    gltf_value infos[MAP_COUNT] = {0};
    read_properties(material, infos, place);
    const gltf_value glossy = gltf_extension(place, GLOSSY),
                     imported = gltf_extension(place, GLTF_IMPORT);
    if (glossy.json)
        read_glossy(pbr, infos, glossy);
    if (imported.json) {
        infos[MAP_ROUGHNESS] = gltf_member(imported, "roughnessTexture");
        infos[MAP_METALLIC] = gltf_member(imported, "metallicTexture");
    }
    // A clip may raise a factor from 0, and then its map is needed.
    if (!materials->may_be_driven)
        drop_idle_maps(infos, pbr);
    // Light is absorbed once, where it leaves a volume for the eye, so the far side is not drawn.
    material->is_single_sided |= pbr->transmission > 0 && pbr->thickness > 0;
    pbr->is_emission_mapped = infos[MAP_EMISSION].json;
    item->needs.tangents = infos[MAP_NORMAL].json || infos[MAP_CLEARCOAT_NORMAL].json ||
                           gltf_extension(place, "KHR_materials_anisotropy").json;
    for (map_kind map = MAP_NORMAL; map < MAP_COUNT; map++)
        if (!request_map(item, materials, infos[map], &material->maps[map],
                         plain_map_request(item->number, map)))
            return false;
    return true;
}

// An importer's older formats have MTL's kind of material: a texture replaces the colour and its
// alpha cuts holes, and the highlight is Phong's.
static bool read_classic(material *material, gltf_material *item, gltf_materials *materials,
                         gltf_value classic)
{
    material->is_tinted = false;
    material->pbr.metallic = 0;
    material->pbr.roughness = material_default().pbr.roughness;
    phong phong = {.shininess = (float)CLAMP(gltf_number(classic, "shininess", 0), 0, MAX_FACTOR)};
    read_color(phong.specular, classic, "specular", 0);
    pbr_from_phong(&material->pbr, &phong);
    return request_map(item, materials, gltf_member(classic, "bumpTexture"),
                       &material->maps[MAP_NORMAL],
                       (texture_request){.material = item->number, .role = TEXTURE_NORMAL});
}

// Fills in `material` and all of `item` but its number, and queues its textures. An absent `place`
// is the format's default material.
static bool read_material(material *material, gltf_material *item, gltf_materials *materials,
                          gltf_value place)
{
    // An importer's surfaces without a material look as they do in other formats.
    if (!place.json && gltf_extension(gltf_root(place.document), GLTF_IMPORT).json) {
        *material = material_colorless();
        return true;
    }
    const gltf_value glossy = gltf_extension(place, GLOSSY);
    const gltf_value base = glossy.json ? glossy : gltf_member(place, "pbrMetallicRoughness");
    double color[5] = {1, 1, 1, 1};
    gltf_numbers(base, glossy.json ? "diffuseFactor" : "baseColorFactor", color, 4);
    *material = material_default();
    for (int i = 0; i < 3; i++)
        material->base_color[i] = srgb_from_linear((float)fmin(fmax(color[i], 0), 1));
    material->opacity = (float)fmin(fmax(color[3], 0), 1);
    material->is_tinted = true;
    material->is_colorless = !place.json;
    material->is_single_sided = !gltf_boolean(place, "doubleSided", false);
    material->pbr.is_unlit = gltf_extension(place, "KHR_materials_unlit").json;
    const gltf_value imported = gltf_extension(place, GLTF_IMPORT);
    const bool is_classic = gltf_member(imported, "shininess").json;
    if (!is_classic)
        read_alpha_mode(material, place, color);
    item->needs.alpha = !is_classic && material->alpha_cutoff > 0;
    const gltf_value info = gltf_member(base, glossy.json ? "diffuseTexture" : "baseColorTexture");
    return request_map(item, materials, info, &material->maps[MAP_BASE_COLOR],
                       (texture_request){.material = item->number}) &&
           (material->pbr.is_unlit || read_pbr(material, item, materials, place)) &&
           // The mask is laid on the colour map, and so needs no placement of its own.
           request_map(item, materials, gltf_member(imported, "opacityTexture"), &(texture_map){0},
                       (texture_request){.material = item->number, .role = TEXTURE_MASK}) &&
           (!is_classic || read_classic(material, item, materials, imported));
}

// The materials of primitives, and their variants

#define VARIANTS "KHR_materials_variants"

// A variant that the file lacks is a warning, since several files may share the options.
static bool choose_variant(gltf_materials *materials)
{
    reader *reader = materials->document->reader;
    const char *wanted = reader->options->variant;
    char known[256] = "";
    uint32_t index = 0, *chosen = &reader->scene->variant;
    GLTF_FOR_EACH (variant, gltf_member(gltf_extension(gltf_root(materials->document), VARIANTS),
                                        "variants")) {
        const char *name = gltf_string(variant, "name", "");
        if (!string_list_add(&reader->scene->metadata.variant_names, name, strlen(name)))
            return reader_out_of_memory(reader);
        if (wanted && !*chosen && strcmp(name, wanted) == 0)
            *chosen = index + 1;
        const size_t length = strlen(known);
        snprintf(known + length, sizeof known - length, "%s'%s'", index++ ? ", " : "", name);
    }
    if (wanted && !*chosen)
        READER_WARN(reader, TUMBLE_WARNING_MATERIAL,
                    "has no variant '%.100s', and is shown without one; it has %s", wanted,
                    index ? known : "none");
    return true;
}

bool gltf_materials_open(gltf_materials *materials, const gltf_document *document)
{
    *materials = (gltf_materials){.document = document};
    materials->items =
        arena_zeroed(document->reader->arena, (size_t)document->counts[GLTF_MATERIALS] + 1,
                     sizeof(gltf_material));
    GLTF_FOR_EACH (name, gltf_member(gltf_root(document), "extensionsUsed"))
        materials->may_be_driven |= json_is(name.json, JSON_STRING) &&
                                    strcmp(name.json->string, "KHR_animation_pointer") == 0;
    return materials->items && choose_variant(materials);
}

static gltf_value mappings_of(gltf_value primitive)
{
    return gltf_member(gltf_extension(primitive, VARIANTS), "mappings");
}

static gltf_material *item_for(const gltf_materials *materials, gltf_value place)
{
    return &materials
                ->items[place.json ? place.index : materials->document->counts[GLTF_MATERIALS]];
}

static bool add_material(gltf_materials *materials, gltf_value place)
{
    reader *reader = materials->document->reader;
    gltf_material *item = item_for(materials, place);
    item->is_added = true;
    item->number = (uint32_t)reader->scene->metadata.material_names.count;
    material material;
    const char *name = gltf_string(place, "name", "");
    name = *name ? name : DEFAULT_MATERIAL_NAME;
    return read_material(&material, item, materials, place) &&
           reader_add_material(reader, name, material);
}

// `owner` is a primitive, or one of its mappings.
static gltf_material *material_of(const gltf_materials *materials, gltf_value owner)
{
    return item_for(materials, gltf_lookup(gltf_member(owner, "material"), GLTF_MATERIALS));
}

static bool use_material(gltf_materials *materials, gltf_value owner)
{
    const gltf_value reference = gltf_member(owner, "material"),
                     place = gltf_lookup(reference, GLTF_MATERIALS);
    if (reference.json && !place.json)
        GLTF_WARN(owner, TUMBLE_WARNING_BAD_INDEX,
                  "names a material past the file's %u; the default is shown",
                  materials->document->counts[GLTF_MATERIALS]);
    return item_for(materials, place)->is_added || add_material(materials, place);
}

bool gltf_materials_use(gltf_materials *materials, gltf_value primitive)
{
    bool is_added = use_material(materials, primitive);
    GLTF_FOR_EACH (mapping, mappings_of(primitive))
        is_added = is_added && use_material(materials, mapping);
    return is_added;
}

// Returns one more than the index of a mapping's variant, or 0 if the file lacks that variant.
static uint32_t variant_number(gltf_value variant)
{
    const double index = json_number(variant.json);
    const size_t count = variant.document->reader->scene->metadata.variant_names.count;
    return index >= 0 && index < (double)count ? (uint32_t)index + 1 : 0;
}

// Returns false if the two disagree on a set of texture coordinates, and then `all` keeps its own.
static bool add_needs(gltf_needs *all, const gltf_needs *added)
{
    bool agree = true;
    for (uint32_t i = 0; i < added->uv_set_count; i++) {
        if (i == all->uv_set_count)
            all->uv_sets[all->uv_set_count++] = added->uv_sets[i];
        agree &= all->uv_sets[i] == added->uv_sets[i];
    }
    all->tangents |= added->tangents;
    all->alpha |= added->alpha;
    return agree;
}

// The material that is shown at loading comes first, so that it always gets its own sets.
gltf_needs gltf_materials_needs(const gltf_materials *materials, gltf_value primitive)
{
    const uint32_t chosen = materials->document->reader->scene->variant;
    gltf_needs needs = {0};
    GLTF_FOR_EACH (mapping, mappings_of(primitive))
        GLTF_FOR_EACH (variant, gltf_member(mapping, "variants"))
            if (chosen && variant_number(variant) == chosen)
                needs = material_of(materials, mapping)->needs;
    bool agree = add_needs(&needs, &material_of(materials, primitive)->needs);
    GLTF_FOR_EACH (mapping, mappings_of(primitive))
        agree &= add_needs(&needs, &material_of(materials, mapping)->needs);
    if (!agree)
        GLTF_WARN(primitive, TUMBLE_WARNING_UNSUPPORTED,
                  "has variants with other sets of %s; those are right only when chosen at loading",
                  "texture coordinates");
    return needs;
}

static uint32_t bound_material(const gltf_materials *materials, gltf_value owner, bool has_alphas)
{
    assert(material_of(materials, owner)->is_added);
    const uint32_t number = material_of(materials, owner)->number;
    material *material = &materials->document->reader->scene->metadata.materials[number];
    material->has_vertex_holes |=
        has_alphas && material->alpha_cutoff > 0 && !material->alpha_blend;
    return number;
}

bool gltf_materials_bind(const gltf_materials *materials, gltf_value first, uint32_t count,
                         bool has_alphas, uint32_t *bindings)
{
    reader *reader = materials->document->reader;
    gltf_value primitive = first;
    for (uint32_t slot = 0; slot < count; slot++, primitive = gltf_next(primitive)) {
        // The tables lie end to end, so a table may be added a slot at a time.
        const uint32_t material = bound_material(materials, primitive, has_alphas);
        if (!reader_add_bindings(reader, &material, 1, slot == 0 ? bindings : &(uint32_t){0}))
            return false;
        GLTF_FOR_EACH (mapping, mappings_of(primitive)) {
            const uint32_t other = bound_material(materials, mapping, has_alphas);
            GLTF_FOR_EACH (variant, gltf_member(mapping, "variants"))
                if (variant_number(variant) &&
                    !LIST_ADD(
                        reader->scene->variant_bindings,
                        (variant_binding){variant_number(variant) - 1, *bindings, slot, other}))
                    return reader_out_of_memory(reader);
        }
    }
    return true;
}
