// The format itself has only Lambert and Phong materials. Blender puts its physical material into
// Phong's properties, and Maya and 3ds Max add properties of their own.
#include "load/fbx/materials.h"

#include "load/fbx/nodes.h"
#include "load/materials.h"
#include "load/text/base64.h"
#include "math/srgb.h"

#include <stdio.h>

enum { MAX_TEXTURE_DEPTH = 16, BLEND_MULTIPLY = 2, WRAP_MODE_CLAMP = 1 };

// Past any sensible brightness, and safe to multiply in floats.
#define MAX_EMISSION 1e6

static const vector WHITE = {1, 1, 1};

// Textures.

typedef struct fbx_video {
    fbx_string names[2];
    byte_span content; // The embedded image file, or nothing.
} fbx_video;

typedef struct fbx_texture {
    bool is_read;
    const char *name, *other_name; // `name` is NULL when the texture leads to no image.
    byte_span content;
    texture_map placement;
    fbx_string uv_set;
    const struct fbx_texture *multiplier; // A layer that darkens this one, or NULL.
} fbx_texture;

// A text file has the bytes in base64, in one or more strings, which are decoded where they stand.
static byte_span read_content(const fbx_record *video)
{
    fbx_values values = fbx_values_of(fbx_child(video, "Content"));
    if (values.encoding != FBX_TEXT) {
        const fbx_string bytes = fbx_next_string(&values);
        return (byte_span){(const uint8_t *)bytes.start, bytes.length};
    }
    uint8_t *bytes = (uint8_t *)values.at;
    size_t size = 0, added;
    for (fbx_value value; fbx_next(&values, &value) && value.is_string; size += added)
        base64_decode(value.string.start, bytes + size, &added);
    return (byte_span){bytes, size};
}

// Exporters spell the two names in both ways. The first is relative, and the second absolute.
static void read_file_names(const fbx_object *object, fbx_string names[2])
{
    static const char *const spellings[2][2] = {{"RelativeFilename", "RelativeFileName"},
                                                {"FileName", "Filename"}};
    for (int i = 0; i < 2; i++) {
        for (int k = 0; k < 2 && names[i].length == 0; k++)
            names[i] = fbx_child_string(object->record, spellings[i][k]);
        names[i].length = MIN(names[i].length, sizeof(fbx_name));
    }
}

// Of several videos with one file, only one has the content.
static void read_videos(fbx_materials *materials)
{
    FBX_FOR_EACH_OBJECT (video, materials->document, FBX_VIDEO) {
        fbx_video *read = &materials->videos[video->number];
        read->content = read_content(video->record);
        read_file_names(video, read->names);
        for (int i = 0; i < 2; i++)
            if (read->content.size && read->names[i].length)
                key_table_add(materials->document->arena, &materials->videos_by_name,
                              fbx_key_of(0, read->names[i]), video->number);
    }
}

// Texture coordinates are scaled and turned, each about a pivot of its own, and then moved.
static texture_map read_placement(const fbx_document *document, const fbx_object *texture)
{
    const vector scale = fbx_vector(document, texture, "Scaling", 1),
                 scaling_pivot = fbx_vector(document, texture, "TextureScalingPivot", 0),
                 rotation_pivot = fbx_vector(document, texture, "TextureRotationPivot", 0);
    const quaternion turn = fbx_euler_rotation(fbx_vector(document, texture, "Rotation", 0), "xyz");
    const vector scaled_origin = {scaling_pivot.x * (1 - scale.x), scaling_pivot.y * (1 - scale.y),
                                  0};
    const vector origin =
        vector_add(quaternion_rotate(turn, vector_subtract(scaled_origin, rotation_pivot)),
                   vector_add(rotation_pivot, fbx_vector(document, texture, "Translation", 0)));
    const vector axes[2] = {quaternion_rotate(turn, (vector){scale.x, 0, 0}),
                            quaternion_rotate(turn, (vector){0, scale.y, 0})};
    const bool is_swapped = fbx_number(document, texture, "UVSwap", 0) != 0;
    const vector u = axes[is_swapped], v = axes[!is_swapped];
    texture_map map = {.scale = {1, 1}};
    const double size = vector_length(u) + vector_length(v);
    if (size > 0 && size + vector_length(origin) < 1e9)
        map = (texture_map){.scale = {(float)u.x, (float)v.y},
                            .shear = {(float)v.x, (float)u.y},
                            .offset = {(float)origin.x, (float)origin.y}};
    for (int i = 0; i < 2; i++)
        if (fbx_number(document, texture, i ? "WrapModeV" : "WrapModeU", 0) == WRAP_MODE_CLAMP)
            map.wrap[i] = WRAP_CLAMP;
    return map;
}

// Gives NULL for an empty name.
static const char *keep_name(const fbx_document *document, fbx_string name)
{
    const fbx_name text = fbx_name_of(name);
    return *text.text ? arena_text(document->arena, text.text, sizeof text.text) : NULL;
}

// 3ds Max's OSL bitmaps have their file among the shader's parameters.
static fbx_string find_shader_file(const fbx_document *document, const fbx_object *texture)
{
    static const char ending[] = "|Filename";
    const size_t length = strlen(ending);
    FBX_FOR_EACH (property, texture->properties) {
        const fbx_string name = fbx_first_string(property->values);
        if (name.length > length && memcmp(name.start + name.length - length, ending, length) == 0)
            return fbx_first_string(fbx_property(document, texture, name));
    }
    return fbx_string_of("");
}

static void read_image(fbx_materials *materials, const fbx_object *object, fbx_texture *texture)
{
    const fbx_document *document = materials->document;
    const fbx_object *video = fbx_first_input(object, FBX_VIDEO);
    const fbx_video own = video ? materials->videos[video->number] : (fbx_video){0};
    fbx_string names[2] = {0};
    read_file_names(object, names);
    texture->content = own.content;
    for (int i = 0; i < 2; i++) {
        names[i] = names[i].length ? names[i] : own.names[i];
        const uint32_t alike = key_table_find(&materials->videos_by_name, fbx_key_of(0, names[i]));
        if (texture->content.size == 0 && alike != NO_VALUE)
            texture->content = materials->videos[alike].content;
    }
    if (names[0].length == 0)
        names[0] = names[1].length         ? names[1]
                   : texture->content.size ? fbx_string_of("embedded")
                                           : find_shader_file(document, object);
    texture->placement = read_placement(document, object);
    texture->uv_set = fbx_first_string(fbx_property(document, object, fbx_string_of("UVSet")));
    texture->name = keep_name(document, names[0]);
    texture->other_name = keep_name(document, names[1]);
}

// A texture with no image of its own is a stack of layers from the bottom up, or a node of a
// shader's graph. Either shows the first image that leads into it.
// NOLINTNEXTLINE(misc-no-recursion): MAX_TEXTURE_DEPTH bounds the depth.
static void read_texture(fbx_materials *materials, const fbx_object *object, uint32_t depth)
{
    fbx_texture *texture = &materials->textures[object->number];
    if (texture->is_read || depth == MAX_TEXTURE_DEPTH)
        return;
    texture->is_read = true;
    read_image(materials, object, texture);
    const number_array modes = fbx_child_array(object->record, "BlendModes");
    size_t layer = 0, unused_count = 0;
    FBX_FOR_EACH_INPUT (link, object, FBX_TEXTURE) {
        read_texture(materials, link->source, depth + 1);
        const fbx_texture *input = &materials->textures[link->source->number];
        const bool multiplies =
            layer < modes.count && number_array_at(&modes, layer) == BLEND_MULTIPLY;
        if (input->name && !texture->name)
            *texture = *input;
        else if (input->name && multiplies && !texture->multiplier)
            texture->multiplier = input;
        else
            unused_count += input->name && fbx_is(object->record->name, "LayeredTexture");
        layer++;
    }
    if (unused_count)
        FBX_WARN(materials->document, object, TUMBLE_WARNING_UNSUPPORTED,
                 "is a layered texture, and %zu of its upper layers are not shown", unused_count);
}

// The shaders of Maya and 3ds Max.

typedef enum input {
    BASE_COLOR,
    BASE_WEIGHT,
    METALLIC,
    ROUGHNESS,
    IS_GLOSSINESS, // Where this is 1, ROUGHNESS runs the other way.
    EMISSION_COLOR,
    EMISSION_WEIGHT,
    OPACITY,
    NORMAL,
    OCCLUSION,
    SPECULAR_WEIGHT,
    SPECULAR_COLOR, // Of a material that is never metal: all that it reflects head on.
    REFRACTIVE_INDEX,
    TRANSMISSION,
    TRANSMISSION_COLOR,
    COAT,
    COAT_ROUGHNESS,
    SHEEN_COLOR,
    SHEEN_WEIGHT,
    SHEEN_ROUGHNESS,
    INPUT_COUNT,
} input;

// A material has the first of these whose `sign` is among its properties.
typedef struct shader {
    const char *prefix, *sign;
    // For each input: the property with its value, and the property that its texture is connected
    // to. Either may be NULL.
    struct {
        const char *value, *map;
    } inputs[INPUT_COUNT];
} shader;

static const shader shaders[] = {
    // Arnold's and Maya's standard surface.
    {"Maya|",
     "specularRoughness",
     {[BASE_COLOR] = {"baseColor", "baseColor"},
      [BASE_WEIGHT] = {"base", NULL},
      [METALLIC] = {"metalness", "metalness"},
      [ROUGHNESS] = {"specularRoughness", "specularRoughness"},
      [EMISSION_COLOR] = {"emissionColor", "emissionColor"},
      [EMISSION_WEIGHT] = {"emission", NULL},
      [OPACITY] = {"opacity", "opacity"},
      [NORMAL] = {NULL, "normalCamera"},
      [SPECULAR_WEIGHT] = {"specular", NULL},
      [REFRACTIVE_INDEX] = {"specularIOR", NULL},
      [TRANSMISSION] = {"transmission", NULL},
      [TRANSMISSION_COLOR] = {"transmissionColor", NULL},
      [COAT] = {"coat", NULL},
      [COAT_ROUGHNESS] = {"coatRoughness", NULL},
      [SHEEN_COLOR] = {"sheenColor", NULL},
      [SHEEN_WEIGHT] = {"sheen", NULL},
      [SHEEN_ROUGHNESS] = {"sheenRoughness", NULL}}},
    // Maya's Stingray PBS.
    {"Maya|",
     "use_color_map",
     {[BASE_COLOR] = {"base_color", "TEX_color_map"},
      [METALLIC] = {"metallic", "TEX_metallic_map"},
      [ROUGHNESS] = {"roughness", "TEX_roughness_map"},
      [EMISSION_COLOR] = {"emissive", "TEX_emissive_map"},
      [EMISSION_WEIGHT] = {"emissive_intensity", NULL},
      [OPACITY] = {"opacity", NULL},
      [NORMAL] = {NULL, "TEX_normal_map"},
      [OCCLUSION] = {NULL, "TEX_ao_map"}}},
    // 3ds Max's physical material.
    {"3dsMax|Parameters|",
     "trans_ior",
     {[BASE_COLOR] = {"base_color", "base_color_map"},
      [BASE_WEIGHT] = {"base_weight", NULL},
      [METALLIC] = {"metalness", "metalness_map"},
      [ROUGHNESS] = {"roughness", "roughness_map"},
      [IS_GLOSSINESS] = {"roughness_inv", NULL},
      [EMISSION_COLOR] = {"emit_color", "emit_color_map"},
      [EMISSION_WEIGHT] = {"emission", NULL},
      [OPACITY] = {NULL, "cutout_map"},
      [NORMAL] = {NULL, "bump_map"},
      [SPECULAR_WEIGHT] = {"reflectivity", NULL},
      [REFRACTIVE_INDEX] = {"trans_ior", NULL},
      [TRANSMISSION] = {"transparency", NULL},
      [TRANSMISSION_COLOR] = {"trans_color", NULL},
      [COAT] = {"coating", NULL},
      [COAT_ROUGHNESS] = {"coat_roughness", NULL}}},
    // 3ds Max's OpenPBR.
    {"3dsMax|Parameters|",
     "base_metalness",
     {[BASE_COLOR] = {"base_color", "base_color_map"},
      [BASE_WEIGHT] = {"base_weight", NULL},
      [METALLIC] = {"base_metalness", "base_metalness_map"},
      [ROUGHNESS] = {"specular_roughness", "specular_roughness_map"},
      [EMISSION_COLOR] = {"emission_color", "emission_color_map"},
      [EMISSION_WEIGHT] = {"emission_weight", NULL},
      [OPACITY] = {"geometry_opacity", "geometry_opacity_map"},
      [NORMAL] = {NULL, "bump_map"},
      [SPECULAR_WEIGHT] = {"specular_weight", NULL},
      [REFRACTIVE_INDEX] = {"specular_ior", NULL},
      [TRANSMISSION] = {"transmission_weight", NULL},
      [TRANSMISSION_COLOR] = {"transmission_color", NULL},
      [COAT] = {"coat_weight", NULL},
      [COAT_ROUGHNESS] = {"coat_roughness", NULL},
      [SHEEN_COLOR] = {"fuzz_color", NULL},
      [SHEEN_WEIGHT] = {"fuzz_weight", NULL},
      [SHEEN_ROUGHNESS] = {"fuzz_roughness", NULL}}},
    // 3ds Max's glTF material.
    {"3dsMax|main|",
     "alphaMode",
     {[BASE_COLOR] = {"baseColor", "baseColorMap"},
      [METALLIC] = {"metalness", "metalnessMap"},
      [ROUGHNESS] = {"roughness", "roughnessMap"},
      [EMISSION_COLOR] = {"emissionColor", "emissionMap"},
      [OPACITY] = {NULL, "AlphaMap"},
      [NORMAL] = {NULL, "normalMap"},
      [OCCLUSION] = {NULL, "ambientOcclusionMap"}}},
    // 3ds Max's two PBR materials: specular-glossiness, and metallic-roughness.
    {"3dsMax|main|",
     "glossiness",
     {[BASE_COLOR] = {"baseColor", "base_color_map"},
      [ROUGHNESS] = {"glossiness", "glossiness_map"},
      [IS_GLOSSINESS] = {"useGlossiness", NULL},
      [EMISSION_COLOR] = {"emit_color", "emit_color_map"},
      [OPACITY] = {NULL, "opacity_map"},
      [NORMAL] = {NULL, "norm_map"},
      [OCCLUSION] = {NULL, "ao_map"},
      [SPECULAR_COLOR] = {"Specular", "specular_map"}}},
    {"3dsMax|main|",
     "metalness",
     {[BASE_COLOR] = {"baseColor", "base_color_map"},
      [METALLIC] = {"metalness", "metalness_map"},
      [ROUGHNESS] = {"roughness", "Roughness_Map"},
      [IS_GLOSSINESS] = {"useGlossiness", NULL},
      [EMISSION_COLOR] = {"emit_color", "emit_color_map"},
      [OPACITY] = {NULL, "opacity_map"},
      [NORMAL] = {NULL, "norm_map"},
      [OCCLUSION] = {NULL, "ao_map"}}},
};

// One material, as it is converted.
typedef struct conversion {
    const fbx_document *document;
    const fbx_object *object;
    const shader *shader; // NULL for Lambert and Phong.
    material material;
    const fbx_object *textures[INPUT_COUNT];
} conversion;

// A shader's property has its prefix, and then its name in up to two pieces.
static fbx_name property_name(const shader *shader, const char *name, const char *rest)
{
    fbx_name whole;
    snprintf(whole.text, sizeof whole.text, "%s%s%s", shader->prefix, name, rest);
    return whole;
}

static const shader *find_shader(const fbx_document *document, const fbx_object *object)
{
    for (const shader *shader = shaders; shader < shaders + COUNT_OF(shaders); shader++)
        if (fbx_has_property(document, object, property_name(shader, shader->sign, "").text))
            return shader;
    return NULL;
}

static vector shader_vector(const conversion *from, input input, double otherwise)
{
    const char *name = from->shader->inputs[input].value;
    return name ? fbx_vector(from->document, from->object,
                             property_name(from->shader, name, "").text, otherwise)
                : (vector){otherwise, otherwise, otherwise};
}

static float fraction(double value)
{
    return (float)CLAMP(value, 0, 1);
}

static float shader_fraction(const conversion *from, input input, double otherwise)
{
    return fraction(shader_vector(from, input, otherwise).x);
}

static void store_color(float rgb[3], vector color, double weight, double most)
{
    double channels[3];
    vector_store(channels, vector_scale(color, weight));
    for (int i = 0; i < 3; i++)
        rgb[i] = (float)CLAMP(channels[i], 0, most);
}

// A map that is switched off stays connected. 3ds Max's switch is "bump_map_on", and Stingray's is
// "use_normal_map" for "TEX_normal_map".
static const fbx_object *shader_texture(const conversion *from, const char *name)
{
    const fbx_name on = strncmp(name, "TEX_", 4) == 0
                            ? property_name(from->shader, "use_", name + 4)
                            : property_name(from->shader, name, "_on");
    if (fbx_number(from->document, from->object, on.text, 1) == 0)
        return NULL;
    return fbx_property_texture(from->document, from->object,
                                property_name(from->shader, name, "").text);
}

// These shaders' colours are linear.
static void convert_shader(conversion *from)
{
    material *to = &from->material;
    pbr *pbr = &to->pbr;
    for (input input = 0; input < INPUT_COUNT; input++) {
        const char *name = from->shader->inputs[input].map;
        const fbx_object *texture = name ? shader_texture(from, name) : NULL;
        from->textures[input] = texture ? texture : from->textures[input];
    }
    if (fbx_number(from->document, from->object, "Maya|use_opacity_map", 0) != 0)
        from->textures[OPACITY] = from->textures[BASE_COLOR];
    pbr->metallic = shader_fraction(from, METALLIC, 0);
    pbr->transmission = shader_fraction(from, TRANSMISSION, 0) * (1 - pbr->metallic);
    // Glass has a colour of its own here, where the scene's material has one colour for all.
    const vector base =
        vector_add(vector_scale(shader_vector(from, BASE_COLOR, 0.8),
                                shader_fraction(from, BASE_WEIGHT, 1) * (1 - pbr->transmission)),
                   vector_scale(shader_vector(from, TRANSMISSION_COLOR, 1), pbr->transmission));
    store_color(to->base_color, base, 1, 1);
    pbr->roughness = shader_fraction(from, ROUGHNESS, pbr->roughness);
    if (shader_vector(from, IS_GLOSSINESS, 0).x == 1) {
        pbr->roughness = 1 - pbr->roughness;
        from->textures[ROUGHNESS] = NULL;
    }
    const double index = fmax(shader_vector(from, REFRACTIVE_INDEX, 1.5).x, 1);
    const double head_on = pow((index - 1) / (index + 1), 2);
    store_color(pbr->reflectance,
                from->textures[SPECULAR_COLOR] ? WHITE
                                               : shader_vector(from, SPECULAR_COLOR, head_on),
                1, 1);
    pbr->specular = shader_fraction(from, SPECULAR_WEIGHT, 1);
    const double strength = shader_vector(from, EMISSION_WEIGHT, 1).x;
    if (strength <= 0)
        from->textures[EMISSION_COLOR] = NULL;
    store_color(pbr->emission,
                from->textures[EMISSION_COLOR] ? WHITE : shader_vector(from, EMISSION_COLOR, 0),
                strength, MAX_EMISSION);
    pbr->clearcoat = shader_fraction(from, COAT, 0);
    pbr->clearcoat_roughness = shader_fraction(from, COAT_ROUGHNESS, 0);
    store_color(pbr->sheen, shader_vector(from, SHEEN_COLOR, 0),
                shader_fraction(from, SHEEN_WEIGHT, 0), 1);
    pbr->sheen_roughness = shader_fraction(from, SHEEN_ROUGHNESS, 0);
    to->opacity = shader_fraction(from, OPACITY, 1);
    to->is_opacity_coverage = true;
}

// Lambert and Phong.

static double number_of(const conversion *from, const char *name, double otherwise)
{
    return fbx_number(from->document, from->object, name, otherwise);
}

static bool states(const conversion *from, const char *name)
{
    return fbx_has_property(from->document, from->object, name);
}

// Version 6 may have only the product of a colour and its factor, as "Diffuse".
static vector color_of(const conversion *from, const char *name, const char *short_name,
                       double otherwise)
{
    const bool is_short = !states(from, name) && states(from, short_name);
    return fbx_vector(from->document, from->object, is_short ? short_name : name, otherwise);
}

static const fbx_object *texture_of(const conversion *from, const char *name,
                                    const char *other_name)
{
    const fbx_object *texture = fbx_property_texture(from->document, from->object, name);
    return texture ? texture : fbx_property_texture(from->document, from->object, other_name);
}

// Maya leaves the factor at 1 and sets the colour, 3ds Max leaves the colour white and sets the
// factor, and Blender sets the factor and repeats the base colour. Most also write the result.
static double read_opacity(const conversion *from)
{
    if (states(from, "Opacity"))
        return number_of(from, "Opacity", 1);
    const vector color = fbx_vector(from->document, from->object, "TransparentColor", 1);
    const bool has_color = from->document->blender_version == 0 && states(from, "TransparentColor");
    return 1 - number_of(from, "TransparencyFactor", has_color) *
                   (has_color ? (color.x + color.y + color.z) / 3 : 1);
}

// Since 2.80, Blender writes its Principled BSDF into Phong's properties.
static void convert_principled(conversion *from, double shininess)
{
    material *to = &from->material;
    to->pbr.metallic = fraction(number_of(from, "ReflectionFactor", 0));
    to->pbr.roughness = shininess < 0 ? to->pbr.roughness : fraction(1 - sqrt(shininess) / 10);
    store_color(to->pbr.reflectance, WHITE, 0.16 * number_of(from, "SpecularFactor", 0.25), 1);
    to->is_opacity_coverage = true;
    from->textures[METALLIC] =
        fbx_property_texture(from->document, from->object, "ReflectionFactor");
    from->textures[ROUGHNESS] = texture_of(from, "ShininessExponent", "Shininess");
    if (number_of(from, "EmissiveFactor", 1) <= 0)
        from->textures[EMISSION_COLOR] = NULL;
}

static void convert_classic(conversion *from)
{
    material *to = &from->material;
    const double diffuse_factor = number_of(from, "DiffuseFactor", 1);
    store_color(to->base_color, color_of(from, "DiffuseColor", "Diffuse", 0.8),
                diffuse_factor > 0 ? diffuse_factor : 1, 1);
    store_color(to->pbr.emission, color_of(from, "EmissiveColor", "Emissive", 0),
                number_of(from, "EmissiveFactor", 1), MAX_EMISSION);
    for (int i = 0; !from->document->has_linear_colors && i < 3; i++)
        to->pbr.emission[i] = srgb_to_linear(to->pbr.emission[i]);
    to->opacity = fraction(read_opacity(from));
    const double shininess = number_of(from, "ShininessExponent", number_of(from, "Shininess", -1));
    // A Lambert material has no highlight of its own, though the template that it shares may have.
    const bool is_phong =
        states(from, "SpecularColor") || states(from, "Specular") || states(from, "Shininess");
    if (from->document->blender_version >= 2.795) {
        convert_principled(from, shininess);
    } else if (is_phong) {
        phong phong = {.shininess = (float)CLAMP(shininess, 0, 1e6)};
        store_color(phong.specular, color_of(from, "SpecularColor", "Specular", 0),
                    number_of(from, "SpecularFactor", 1), 1);
        pbr_from_phong(&to->pbr, &phong);
    }
}

static void convert(conversion *from)
{
    material *to = &from->material;
    from->textures[BASE_COLOR] = texture_of(from, "DiffuseColor", "Diffuse");
    from->textures[OPACITY] = texture_of(from, "TransparentColor", "TransparencyFactor");
    from->textures[NORMAL] = texture_of(from, "NormalMap", "Bump");
    from->textures[EMISSION_COLOR] = texture_of(from, "EmissiveColor", "EmissiveFactor");
    from->shader = find_shader(from->document, from->object);
    if (from->shader)
        convert_shader(from);
    else
        convert_classic(from);
    for (int i = 0; (from->shader || from->document->has_linear_colors) && i < 3; i++)
        to->base_color[i] = srgb_from_linear(to->base_color[i]);
    // Exporters disagree on which end of the scale is solid, and nobody means invisible.
    to->opacity = to->opacity > 0 ? to->opacity : 1;
}

// Maps.

// The first two sets of texture coordinates that a material's maps ask for become its mesh's two.
static void request_map(fbx_materials *materials, material *to, fbx_surface *surface,
                        const fbx_texture *texture, texture_request request)
{
    if (!texture)
        return;
    const bool is_first_set =
        surface->uv_set_count == 0 || fbx_equal(texture->uv_set, surface->uv_sets[0]);
    if (surface->uv_set_count == !is_first_set)
        surface->uv_sets[surface->uv_set_count++] = texture->uv_set;
    if (request.role == TEXTURE_MASK && surface->has_color_map) {
        request.has_placement = true;
        request.placement = texture->placement;
    } else {
        to->maps[request.map] = texture->placement;
        to->maps[request.map].is_on_second_set = !is_first_set;
    }
    request.material = surface->material;
    request.name = texture->name;
    request.other_name = texture->other_name;
    request.named_in = materials->document->reader->source.path;
    request.bytes = texture->content.size ? texture->content.bytes : NULL;
    request.size = texture->content.size;
    ARENA_ADD(materials->document->arena, materials->requests, request);
}

static void request_maps(fbx_materials *materials, conversion *from, fbx_surface *surface)
{
    const fbx_texture *textures[INPUT_COUNT] = {0};
    for (input input = 0; input < INPUT_COUNT; input++) {
        const fbx_object *object = from->textures[input];
        if (object)
            read_texture(materials, object, 0);
        if (object && materials->textures[object->number].name)
            textures[input] = &materials->textures[object->number];
    }
    material *to = &from->material;
    const fbx_texture *color = textures[BASE_COLOR], *mask = textures[OPACITY];
    surface->has_color_map = color;
    // Games keep other things in a colour texture's alpha, so it counts only where it is connected.
    to->alpha_cutoff = mask != NULL;
    to->alpha_blend = mask;
    to->is_opacity_coverage |= mask != NULL;
    to->opacity = mask ? 1 : to->opacity;
    to->pbr.is_emission_mapped = textures[EMISSION_COLOR];
    if (color && mask && strcmp(color->name, mask->name) == 0)
        mask = NULL;
    const fbx_texture *occlusion =
        textures[OCCLUSION] || !color ? textures[OCCLUSION] : color->multiplier;
    // A bump map may hold heights or normals, and only its pixels can tell.
    const bool is_surely_normals =
        from->object &&
        from->textures[NORMAL] == texture_of(from, "NormalMap", "Maya|TEX_normal_map");
    const texture_request normals = {.role = is_surely_normals ? TEXTURE_PLAIN : TEXTURE_NORMAL,
                                     .map = MAP_NORMAL};
    request_map(materials, to, surface, color, (texture_request){.role = TEXTURE_COLOR});
    request_map(materials, to, surface, mask, (texture_request){.role = TEXTURE_MASK});
    request_map(materials, to, surface, textures[NORMAL], normals);
    const struct {
        const fbx_texture *texture;
        map_kind map;
    } others[] = {{textures[ROUGHNESS], MAP_ROUGHNESS},
                  {textures[METALLIC], MAP_METALLIC},
                  {textures[SPECULAR_COLOR], MAP_REFLECTANCE},
                  {textures[EMISSION_COLOR], MAP_EMISSION},
                  {occlusion, MAP_OCCLUSION}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        request_map(materials, to, surface, others[i].texture, plain_map_request(0, others[i].map));
}

static bool add_surface(fbx_materials *materials, const fbx_object *object,
                        const fbx_object *const textures[POLYGON_MAP_COUNT])
{
    static const input inputs[POLYGON_MAP_COUNT] = {BASE_COLOR, OPACITY, NORMAL, EMISSION_COLOR};
    reader *reader = materials->document->reader;
    conversion from = {materials->document, object,
                       .material = object ? material_default() : material_colorless()};
    if (object)
        convert(&from);
    for (int i = 0; i < POLYGON_MAP_COUNT; i++)
        if (!from.textures[inputs[i]])
            from.textures[inputs[i]] = textures[i];
    fbx_surface surface = {.material = (uint32_t)reader->scene->metadata.material_names.count};
    request_maps(materials, &from, &surface);
    const fbx_name name = fbx_name_of(
        object && object->name.length ? object->name : fbx_string_of(DEFAULT_MATERIAL_NAME));
    return ARENA_ADD(reader->arena, materials->surfaces, surface) &&
           reader_add_material(reader, name.text, from.material);
}

bool fbx_materials_use(fbx_materials *materials, const fbx_object *material,
                       const fbx_object *const textures[POLYGON_MAP_COUNT], fbx_surface *surface)
{
    const fbx_object *color = textures[POLYGON_COLOR];
    const uint64_t key =
        (uint64_t)(material ? material->number + 1 : 0) << 32 | (color ? color->number + 1 : 0);
    const uint32_t count = (uint32_t)materials->surfaces.count;
    const uint32_t index = key_table_add(materials->document->arena,
                                         &materials->surfaces_by_objects, number_key(key), count);
    if (index == NO_VALUE || (index == count && !add_surface(materials, material, textures)))
        return false;
    *surface = materials->surfaces.items[index];
    return true;
}

bool fbx_materials_open(fbx_materials *materials, const fbx_document *document)
{
    *materials = (fbx_materials){
        .document = document,
        .textures =
            arena_zeroed(document->arena, document->counts[FBX_TEXTURE], sizeof(fbx_texture)),
        .videos = arena_zeroed(document->arena, document->counts[FBX_VIDEO], sizeof(fbx_video)),
    };
    if (document->arena->has_failed)
        return false;
    read_videos(materials);
    return true;
}
