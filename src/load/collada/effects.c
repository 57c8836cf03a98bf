// Only the common profile is read: Lambert, Phong, Blinn and constant shading, with the extras that
// exporters agree on.
#include "load/collada/effects.h"

#include "base/text.h"
#include "load/materials.h"
#include "load/xml/xml.h"
#include "math/srgb.h"

#define NOT_CONVERTED UINT32_MAX

// One material while it is converted.
typedef struct conversion {
    dae_effects *effects;
    dae_document *document;
    // Where parameters and extras are looked for, from the inside out. Any may be NULL.
    const dae_element *instance, *technique, *profile, *effect;
    const dae_element *shader; // The <phong>, <lambert> or the like.
    material material;
    dae_material converted;
} conversion;

// Parameters

static const dae_element *find_parameter(const conversion *from, const char *sid)
{
    const dae_element *scopes[] = {from->technique, from->profile, from->effect};
    const dae_element *found =
        dae_child_with(from->document, from->instance, "setparam", DAE_REF, sid);
    for (size_t i = 0; !found && i < COUNT_OF(scopes); i++)
        found = dae_child_with(from->document, scopes[i], "newparam", DAE_SID, sid);
    return found;
}

static const dae_element *find_extra(const conversion *from, const char *path)
{
    const dae_element *scopes[] = {from->technique, from->profile, from->effect};
    const dae_element *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(scopes); i++)
        found = dae_path(from->document, scopes[i], path);
    return found;
}

// The element with the numbers of one of the shader's properties, or NULL.
static const dae_element *find_value(const conversion *from, const char *property)
{
    const dae_element *holder = dae_child(from->document, from->shader, property);
    const dae_element *param = dae_child(from->document, holder, "param");
    if (param)
        holder = find_parameter(from, dae_get(param, DAE_REF));
    DAE_FOR_EACH (child, from->document, holder, NULL)
        if (child->numbers.count)
            return child;
    return NULL;
}

// Leaves `rgba` as it was when the shader gives no colour. The alpha is optional.
static bool get_color(const conversion *from, const char *property, float rgba[4])
{
    const dae_element *value = find_value(from, property);
    double numbers[4] = {0, 0, 0, 1};
    if (!dae_numbers(value, numbers, 4) && !dae_numbers(value, numbers, 3))
        return false;
    for (int i = 0; i < 4; i++)
        rgba[i] = (float)CLAMP(numbers[i], 0, 1);
    return true;
}

static float get_number(const conversion *from, const char *property, float fallback)
{
    double number;
    return dae_numbers(find_value(from, property), &number, 1) ? (float)CLAMP(number, 0, 1e6)
                                                               : fallback;
}

// Textures

// A texture as an effect uses it.
typedef struct sampler {
    const dae_element *texture; // NULL when the property has none.
    dae_element *image;         // NULL when the file lacks the image.
    texture_map map;
} sampler;

// Maya's and 3ds Max's exporters place a texture with extras.
static float get_placement(const conversion *from, const dae_element *texture, const char *path,
                           float fallback)
{
    const char *text = dae_text(dae_path(from->document, texture, path));
    const double value = strnlen(text, DAE_MAX_NAME) < DAE_MAX_NAME ? xml_parse_number(text) : NAN;
    return fabs(value) < MESH_MAX_COORDINATE ? (float)value : fallback;
}

// In 1.4 a texture names a sampler, which names a surface, which names an image. In 1.5 there is no
// surface, and many exporters skip the sampler too.
static sampler find_sampler(const conversion *from, const dae_element *property)
{
    dae_document *document = from->document;
    sampler found = {dae_child(document, property, "texture"), .map = {.scale = {1, 1}}};
    if (!found.texture)
        return found;
    const char *name = dae_get(found.texture, DAE_TEXTURE);
    const dae_element *state = dae_child(document, find_parameter(from, name), "sampler2D");
    const dae_element *instance = dae_child(document, state, "instance_image");
    if (state)
        name =
            instance ? dae_get(instance, DAE_URL) : dae_text(dae_child(document, state, "source"));
    const dae_element *surface =
        dae_path(document, find_parameter(from, name), "surface/init_from");
    found.image = dae_find(document, "image", surface ? dae_text(surface) : name);

    found.map.is_nearest =
        strcmp(dae_text(dae_child(document, state, "magfilter")), "NEAREST") == 0;
    static const char *const names[2][4] = {
        {"wrap_s", "extra/technique/repeatU", "extra/technique/offsetU", "extra/technique/mirrorU"},
        {"wrap_t", "extra/technique/repeatV", "extra/technique/offsetV", "extra/technique/mirrorV"},
    };
    for (int axis = 0; axis < 2; axis++) {
        const char *wrap = dae_text(dae_child(document, state, names[axis][0]));
        found.map.scale[axis] = get_placement(from, found.texture, names[axis][1], 1);
        found.map.offset[axis] = get_placement(from, found.texture, names[axis][2], 0);
        if (strcmp(wrap, "MIRROR") == 0 ||
            get_placement(from, found.texture, names[axis][3], 0) == 1)
            found.map.wrap[axis] = WRAP_MIRROR;
        else if (strcmp(wrap, "CLAMP") == 0 || strcmp(wrap, "BORDER") == 0)
            found.map.wrap[axis] = WRAP_CLAMP;
    }
    return found;
}

static sampler sampler_of(const conversion *from, const char *property)
{
    return find_sampler(from, dae_child(from->document, from->shader, property));
}

// The name of the image's file, or "".
static const char *image_file(dae_document *document, const dae_element *image)
{
    const dae_element *origin = dae_child(document, image, "init_from");
    const dae_element *reference = dae_child(document, origin, "ref");
    const char *name = dae_text(reference ? reference : origin);
    return strnlen(name, PATH_SIZE) < PATH_SIZE ? name : "";
}

// An embedded image is hexadecimal text. It is decoded in place, and the memo is its size in bytes.
static void decode_hex(dae_element *element)
{
    size_t digit_count = 0;
    for (const char *at = element->text; *at && digit_count / 2 < UINT32_MAX; at++) {
        const int digit = hex_digit(*at);
        char *byte = &element->text[digit_count / 2];
        if (digit >= 0)
            *byte = (char)(digit_count++ % 2 ? *byte | digit : digit << 4);
    }
    element->memo = (uint32_t)(digit_count / 2);
    element->text = element->memo ? element->text : NULL;
}

static void request_image(conversion *to, const sampler *sampler, texture_request request)
{
    dae_document *document = to->document;
    request.material = to->converted.number;
    request.named_in = document->reader->source.path;
    request.name = image_file(document, sampler->image);
    dae_element *hex = dae_path(document, sampler->image, "init_from/hex");
    hex = hex ? hex : dae_child(document, sampler->image, "data");
    if (hex && hex->text && !hex->memo)
        decode_hex(hex);
    if (hex && hex->memo) {
        request.name = dae_label(sampler->image);
        request.bytes = hex->text;
        request.size = hex->memo;
    } else if (!*request.name) {
        DAE_WARN(document, TUMBLE_WARNING_MISSING_FILE,
                 "texture '%.300s' has no image; it is left out",
                 dae_get(sampler->texture, DAE_TEXTURE));
        return;
    }
    ARENA_ADD(document->arena, to->effects->requests, request);
}

// The first map that is added chooses the mesh's first set of texture coordinates.
static void add_map(conversion *to, const sampler *sampler, map_kind map, texture_role role)
{
    if (!sampler->texture)
        return;
    const char *name = dae_get(sampler->texture, DAE_TEXCOORD),
               **names = to->converted.texcoord_names;
    const bool is_second = names[0] && *name && strcmp(names[0], name) != 0;
    names[is_second] = names[is_second] ? names[is_second] : name;
    to->material.maps[map] = sampler->map;
    to->material.maps[map].is_on_second_set = is_second;
    request_image(to, sampler, (texture_request){.role = role, .map = map});
}

static void add_mask(conversion *to, const sampler *mask)
{
    const char **names = to->converted.texcoord_names;
    names[0] = names[0] ? names[0] : dae_get(mask->texture, DAE_TEXCOORD);
    request_image(
        to, mask,
        (texture_request){.role = TEXTURE_MASK, .has_placement = true, .placement = mask->map});
}

// Transparency

// These programs state no mode, and mean the opposite of the default: a transparency of 0 is solid.
static bool inverts_transparency(const dae_document *document)
{
    static const char *const tools[] = {"FBX COLLADA", "Blender v:", "Google SketchUp", "VCGLib"};
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (text_starts_caseless(document->tool, tools[i]))
            return true;
    return false;
}

static float find_opacity(const conversion *from, const char *mode)
{
    float color[4] = {1, 1, 1, 1};
    get_color(from, "transparent", color);
    if (!*mode && color[3] == 1 && inverts_transparency(from->document))
        mode = "RGB_ZERO";
    const float luminance = 0.212671f * color[0] + 0.715160f * color[1] + 0.072169f * color[2];
    const float amount = saturate(get_number(from, "transparency", 1)) *
                         (text_starts_caseless(mode, "RGB") ? luminance : color[3]);
    return strstr(mode, "ZERO") ? 1 - amount : amount;
}

static void convert_transparency(conversion *to, const sampler *diffuse)
{
    dae_document *document = to->document;
    material *material = &to->material;
    const dae_element *transparent = dae_child(document, to->shader, "transparent");
    const sampler mask = find_sampler(to, transparent);
    if (mask.texture) {
        material->alpha_blend = true;
        material->is_opacity_coverage = true;
        material->alpha_cutoff = 1;
        material->opacity = 1;
        const char *file = image_file(document, mask.image);
        const bool is_own_alpha =
            mask.image == diffuse->image ||
            (*file && strcmp(file, image_file(document, diffuse->image)) == 0);
        if (!is_own_alpha)
            add_mask(to, &mask);
        return;
    }
    if (transparent || find_value(to, "transparency")) {
        material->opacity = find_opacity(to, dae_get(transparent, DAE_OPAQUE));
        // The effect has said how solid it is, whatever the image's alpha holds. But Blender writes
        // a lone <transparency> for the materials that do use their image's alpha.
        if (transparent || !to->document->is_from_blender)
            material->alpha_cutoff = 0;
    }
    // Exporters disagree on which end of the scale is solid, and nobody means invisible.
    if (material->opacity < 0.004f || material->opacity > 0.996f)
        material->opacity = 1;
}

// Materials

// Constant shading shows its emission alone. SketchUp's edges have their colour in <transparent>.
static const char *base_property(const conversion *from)
{
    if (!dae_is(from->shader, "constant") || dae_child(from->document, from->shader, "diffuse"))
        return "diffuse";
    return dae_child(from->document, from->shader, "emission") ? "emission" : "transparent";
}

static void convert_shader(conversion *to)
{
    material *material = &to->material;
    pbr *pbr = &material->pbr;
    pbr->is_unlit = dae_is(to->shader, "constant");
    const sampler diffuse = sampler_of(to, base_property(to));
    const sampler emissive = sampler_of(to, "emission"), specular = sampler_of(to, "specular");
    const dae_element *relief = find_extra(to, "extra/technique/bump");
    const sampler bump = find_sampler(to, relief ? relief : find_extra(to, "extra/bump"));
    float base[4] = {0, 0, 0, 1}, emission[4] = {0}, highlight[4] = {0};
    // An effect with only an emission has no diffuse colour.
    const bool has_base =
        get_color(to, base_property(to), base) || (emissive.texture && !diffuse.texture);
    get_color(to, "emission", emission);
    get_color(to, "specular", highlight);
    phong phong = {.shininess = get_number(to, "shininess", 0)};
    for (int i = 0; i < 3; i++) {
        if (has_base)
            material->base_color[i] =
                to->document->is_from_blender ? srgb_from_linear(base[i]) : base[i];
        if (!pbr->is_unlit)
            pbr->emission[i] =
                to->document->is_from_blender ? emission[i] : srgb_to_linear(emission[i]);
        phong.specular[i] = specular.texture ? 1 : highlight[i];
    }
    material->opacity = base[3];
    pbr_from_phong(pbr, &phong);
    pbr->is_emission_mapped = emissive.texture && !pbr->is_unlit;
    add_map(to, &diffuse, MAP_BASE_COLOR, TEXTURE_COLOR);
    convert_transparency(to, &diffuse);
    if (pbr->is_unlit)
        return;
    add_map(to, &bump, MAP_NORMAL, TEXTURE_NORMAL);
    add_map(to, &emissive, MAP_EMISSION, TEXTURE_PLAIN);
    add_map(to, &specular, MAP_REFLECTANCE, TEXTURE_PLAIN);
}

// Collada itself draws both sides of every face.
static bool is_single_sided(const conversion *from)
{
    const char *stated = dae_text(find_extra(from, "extra/technique/double_sided"));
    return *stated == '0' || text_equals_caseless(stated, "false");
}

static bool convert_material(conversion *to, const dae_element *element, bool hides_backs)
{
    dae_document *document = to->document;
    to->instance = dae_child(document, element, "instance_effect");
    to->effect = dae_find(document, "effect", dae_get(to->instance, DAE_URL));
    to->profile = dae_child(document, to->effect, "profile_COMMON");
    to->technique = dae_child(document, to->profile, "technique");
    static const char *const shaders[] = {"phong", "lambert", "blinn", "constant"};
    for (size_t i = 0; !to->shader && i < COUNT_OF(shaders); i++)
        to->shader = dae_child(document, to->technique, shaders[i]);
    const char *name = dae_label(element);
    if (!to->shader)
        DAE_WARN(document, TUMBLE_WARNING_UNSUPPORTED,
                 "material '%.300s' has no effect in the common profile; it is left plain", name);
    to->material = to->shader ? material_default() : material_colorless();
    to->material.is_single_sided = hides_backs || is_single_sided(to);
    convert_shader(to);
    return reader_add_material(document->reader, name, to->material);
}

bool dae_effects_convert(dae_effects *effects, dae_element *element, bool hides_backs,
                         dae_material *converted)
{
    dae_document *document = effects->document;
    reader *reader = document->reader;
    uint32_t *memo = element ? &element->memo : &effects->default_memo;
    if (*memo == 0) {
        if (!ARENA_EXTEND(document->arena, effects->materials, 2))
            return false;
        *memo = (uint32_t)effects->materials.count - 1;
        effects->materials.items[*memo - 1] = effects->materials.items[*memo] =
            (dae_material){.number = NOT_CONVERTED};
    }
    dae_material *known = &effects->materials.items[*memo - 1 + (element && hides_backs)];
    if (known->number == NOT_CONVERTED) {
        conversion conversion = {effects, document,
                                 .converted.number =
                                     (uint32_t)reader->scene->metadata.material_names.count};
        if (!(element ? convert_material(&conversion, element, hides_backs)
                      : reader_add_default_material(reader)))
            return false;
        *known = conversion.converted;
    }
    *converted = *known;
    return true;
}
