#include "load/gltf/materials.h"

#include "load/materials.h"
#include "math/srgb.h"
#include "model/drive.h"

#include <stdio.h>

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
    string_list *names = &materials->image_names;
    if (!string_list_add(names, name, strnlen(name, PATH_SIZE - 1)))
        return reader_out_of_memory(reader);
    request.name = names->items[names->count - 1];
    request.named_in =
        gltf_string(gltf_extension(image, GLTF_IMPORT), "namedIn", reader->source.path);
    request.bytes = bytes.bytes;
    request.size = bytes.size;
    return LIST_ADD(materials->requests, request) || reader_out_of_memory(reader);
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
    if (gltf_image_bytes(materials->storage, image, &bytes))
        return queue(materials, image, bytes, request);
    // A download that broke off among its images still has a shape to show.
    reader *reader = info.document->reader;
    if (reader->error->status == TUMBLE_ERROR_MEMORY)
        return false;
    GLTF_WARN(image, TUMBLE_WARNING_UNREADABLE_FILE, "is left out (%s)", reader->error->message);
    *reader->error = (tumble_error){0};
    return true;
}

// One material

#define GLOSSY "KHR_materials_pbrSpecularGlossiness"
#define SPECULAR "KHR_materials_specular"
#define CLEARCOAT "KHR_materials_clearcoat"
#define SHEEN "KHR_materials_sheen"
#define TRANSMISSION "KHR_materials_transmission"
#define VOLUME "KHR_materials_volume"
#define DISPERSION "KHR_materials_dispersion"
#define DIFFUSE_TRANSMISSION "KHR_materials_diffuse_transmission"
#define IRIDESCENCE "KHR_materials_iridescence"
#define ANISOTROPY "KHR_materials_anisotropy"

static float read_fraction(gltf_value object, const char *name, double otherwise)
{
    return (float)fmin(fmax(gltf_number(object, name, otherwise), 0), 1);
}

static float read_amount(gltf_value object, const char *name, double otherwise)
{
    return (float)fmin(fmax(gltf_number(object, name, otherwise), 0), MAX_FACTOR);
}

static float read_scale(gltf_value info)
{
    return (float)fmin(fmax(gltf_number(info, "scale", 1), -MAX_FACTOR), MAX_FACTOR);
}

static void read_color(float color[3], gltf_value object, const char *name, double otherwise,
                       double factor, double most)
{
    double given[3] = {otherwise, otherwise, otherwise};
    gltf_numbers(object, name, given, 3);
    for (int i = 0; i < 3; i++)
        color[i] = (float)fmin(fmax(given[i] * factor, 0), most);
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

// Specular-glossiness is a material that is never metal, and may reflect any colour.
static void read_reflection(pbr *pbr, gltf_value place)
{
    const gltf_value glossy = gltf_extension(place, GLOSSY),
                     specular = gltf_extension(place, SPECULAR);
    if (glossy.json) {
        pbr->roughness = 1 - read_fraction(glossy, "glossinessFactor", 1);
        read_color(pbr->reflectance, glossy, "specularFactor", 1, 1, 1);
        return;
    }
    const gltf_value base = gltf_member(place, "pbrMetallicRoughness");
    pbr->metallic = read_fraction(base, "metallicFactor", 1);
    pbr->roughness = read_fraction(base, "roughnessFactor", 1);
    double values[4] = {1, 1, 1,
                        gltf_number(gltf_extension(place, "KHR_materials_ior"), "ior", 1.5)};
    gltf_numbers(specular, "specularColorFactor", values, 3);
    pbr_set_reflectance(pbr, values);
    pbr->specular = read_fraction(specular, "specularFactor", 1);
}

static void read_layers(pbr *pbr, gltf_value place)
{
    const gltf_value coat = gltf_extension(place, CLEARCOAT), sheen = gltf_extension(place, SHEEN);
    pbr->clearcoat = read_fraction(coat, "clearcoatFactor", 0);
    pbr->clearcoat_roughness = read_fraction(coat, "clearcoatRoughnessFactor", 0);
    pbr->clearcoat_normal_strength = read_scale(gltf_member(coat, "clearcoatNormalTexture"));
    read_color(pbr->sheen, sheen, "sheenColorFactor", 0, 1, 1);
    pbr->sheen_roughness = read_fraction(sheen, "sheenRoughnessFactor", 0);
    const gltf_value film = gltf_extension(place, IRIDESCENCE),
                     grain = gltf_extension(place, ANISOTROPY);
    pbr->iridescence = read_fraction(film, "iridescenceFactor", 0);
    pbr->film_ior = read_amount(film, "iridescenceIor", 1.3);
    pbr->film_thickness[0] = read_amount(film, "iridescenceThicknessMinimum", 100);
    pbr->film_thickness[1] = read_amount(film, "iridescenceThicknessMaximum", 400);
    pbr->anisotropy = read_fraction(grain, "anisotropyStrength", 0);
    pbr->anisotropy_angle =
        (float)CLAMP(gltf_number(grain, "anisotropyRotation", 0), -MAX_FACTOR, MAX_FACTOR);
}

// Light is absorbed once, where it leaves a volume for the eye, so the far side is not drawn.
static void read_glass(material *material, gltf_value place)
{
    pbr *pbr = &material->pbr;
    const gltf_value volume = gltf_extension(place, VOLUME);
    double values[5] = {1, 1, 1, gltf_number(volume, "attenuationDistance", 0),
                        gltf_number(volume, "thicknessFactor", 0)};
    gltf_numbers(volume, "attenuationColor", values, 3);
    pbr_set_volume(pbr, values);
    pbr->transmission = read_fraction(gltf_extension(place, TRANSMISSION), "transmissionFactor", 0);
    material->is_single_sided |= pbr->transmission > 0 && pbr->thickness > 0;
    pbr->dispersion = read_amount(gltf_extension(place, DISPERSION), "dispersion", 0);
    const gltf_value diffuse = gltf_extension(place, DIFFUSE_TRANSMISSION);
    pbr->diffuse_transmission = read_fraction(diffuse, "diffuseTransmissionFactor", 0);
    read_color(pbr->diffuse_transmission_color, diffuse, "diffuseTransmissionColorFactor", 1, 1, 1);
}

// Finds the textureInfo of each map that would make a difference.
static void find_pbr_maps(gltf_value infos[MAP_COUNT], const pbr *pbr, gltf_value place)
{
    const gltf_value glossy = gltf_extension(place, GLOSSY),
                     specular = gltf_extension(place, SPECULAR);
    infos[MAP_OCCLUSION] = gltf_member(place, "occlusionTexture");
    if (glossy.json) {
        infos[MAP_REFLECTANCE] = infos[MAP_GLOSSINESS] =
            gltf_member(glossy, "specularGlossinessTexture");
    } else {
        infos[MAP_ROUGHNESS] = infos[MAP_METALLIC] =
            gltf_member(gltf_member(place, "pbrMetallicRoughness"), "metallicRoughnessTexture");
        infos[MAP_SPECULAR] = gltf_member(specular, "specularTexture");
        infos[MAP_REFLECTANCE] = gltf_member(specular, "specularColorTexture");
    }
    const gltf_value imported = gltf_extension(place, GLTF_IMPORT);
    if (imported.json) {
        infos[MAP_ROUGHNESS] = gltf_member(imported, "roughnessTexture");
        infos[MAP_METALLIC] = gltf_member(imported, "metallicTexture");
    }
    if (pbr->emission[0] + pbr->emission[1] + pbr->emission[2] > 0)
        infos[MAP_EMISSION] = gltf_member(place, "emissiveTexture");
    if (pbr->clearcoat > 0) {
        const gltf_value coat = gltf_extension(place, CLEARCOAT);
        infos[MAP_CLEARCOAT] = gltf_member(coat, "clearcoatTexture");
        infos[MAP_CLEARCOAT_ROUGHNESS] = gltf_member(coat, "clearcoatRoughnessTexture");
        infos[MAP_CLEARCOAT_NORMAL] = gltf_member(coat, "clearcoatNormalTexture");
    }
    if (pbr_has_sheen(pbr)) {
        infos[MAP_SHEEN] = gltf_member(gltf_extension(place, SHEEN), "sheenColorTexture");
        infos[MAP_SHEEN_ROUGHNESS] =
            gltf_member(gltf_extension(place, SHEEN), "sheenRoughnessTexture");
    }
    if (pbr->iridescence > 0) {
        const gltf_value film = gltf_extension(place, IRIDESCENCE);
        infos[MAP_IRIDESCENCE] = gltf_member(film, "iridescenceTexture");
        infos[MAP_FILM_THICKNESS] = gltf_member(film, "iridescenceThicknessTexture");
    }
    if (pbr->anisotropy > 0)
        infos[MAP_ANISOTROPY] = gltf_member(gltf_extension(place, ANISOTROPY), "anisotropyTexture");
    if (pbr->diffuse_transmission > 0) {
        const gltf_value diffuse = gltf_extension(place, DIFFUSE_TRANSMISSION);
        infos[MAP_DIFFUSE_TRANSMISSION] = gltf_member(diffuse, "diffuseTransmissionTexture");
        infos[MAP_DIFFUSE_TRANSMISSION_COLOR] =
            gltf_member(diffuse, "diffuseTransmissionColorTexture");
    }
    if (pbr->transmission > 0)
        infos[MAP_TRANSMISSION] =
            gltf_member(gltf_extension(place, TRANSMISSION), "transmissionTexture");
    if (pbr_has_volume(pbr))
        infos[MAP_THICKNESS] = gltf_member(gltf_extension(place, VOLUME), "thicknessTexture");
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
    const gltf_value strength = gltf_extension(place, "KHR_materials_emissive_strength");
    read_color(pbr->emission, place, "emissiveFactor", 0,
               gltf_number(strength, "emissiveStrength", 1), MAX_FACTOR);
    pbr->occlusion_strength = read_fraction(gltf_member(place, "occlusionTexture"), "strength", 1);
    read_reflection(pbr, place);
    read_layers(pbr, place);
    read_glass(material, place);

    const gltf_value normal_info = gltf_member(place, "normalTexture");
    material->normal_strength = read_scale(normal_info);
    bool is_read = request_map(item, materials, normal_info, &material->maps[MAP_NORMAL],
                               plain_map_request(item->number, MAP_NORMAL));
    gltf_value infos[MAP_COUNT] = {0};
    // A clip may raise a factor from 0, and then its map is needed.
    static const struct pbr everything = {.emission = {1},
                                          .clearcoat = 1,
                                          .sheen = {1},
                                          .transmission = 1,
                                          .thickness = 1,
                                          .iridescence = 1,
                                          .anisotropy = 1,
                                          .diffuse_transmission = 1};
    find_pbr_maps(infos, materials->may_be_driven ? &everything : pbr, place);
    for (map_kind map = FIRST_PBR_MAP; is_read && map < MAP_COUNT; map++)
        is_read = request_map(item, materials, infos[map], &material->maps[map],
                              plain_map_request(item->number, map));
    pbr->is_emission_mapped = infos[MAP_EMISSION].json;
    item->needs.tangents = normal_info.json || infos[MAP_CLEARCOAT_NORMAL].json ||
                           gltf_extension(place, ANISOTROPY).json;
    return is_read;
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
    read_color(phong.specular, classic, "specular", 0, 1, 1);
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
        reader_warn(reader, TUMBLE_WARNING_MATERIAL, reader->source.path, 0,
                    "has no variant '%.100s', and is shown without one; it has %s", wanted,
                    index ? known : "none");
    return true;
}

bool gltf_materials_open(gltf_materials *materials, gltf_storage *storage)
{
    const gltf_document *document = storage->document;
    *materials = (gltf_materials){
        .document = document,
        .storage = storage,
        .items = memory_zeroed((size_t)document->counts[GLTF_MATERIALS] + 1, sizeof(gltf_material)),
    };
    GLTF_FOR_EACH (name, gltf_member(gltf_root(document), "extensionsUsed"))
        materials->may_be_driven |= json_is(name.json, JSON_STRING) &&
                                    strcmp(name.json->string, "KHR_animation_pointer") == 0;
    return materials->items ? choose_variant(materials) : reader_out_of_memory(document->reader);
}

void gltf_materials_close(gltf_materials *materials)
{
    LIST_FREE(materials->requests);
    string_list_free(&materials->image_names);
    free(materials->items);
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
           reader_add_material(reader, name, strlen(name), material);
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
