// Converts UsdPreviewSurface and its textures. MaterialX's surfaces have other names for the same
// inputs, and are read as far as those go.
#include "importers/usd/usd.h"

#include <pxr/usd/usdShade/shader.h>
#include <pxr/usd/usdShade/utils.h>

namespace
{

// The attribute that gives an input its value: an input with a value, or another shader's output.
UsdAttribute source_of(const UsdShadeShader &shader, std::initializer_list<const char *> names)
{
    for (const char *name : names)
        if (const UsdShadeInput input = shader ? shader.GetInput(TfToken(name)) : UsdShadeInput())
            for (const UsdAttribute &source : input.GetValueProducingAttributes())
                return source;
    return {};
}

UsdShadeShader shader_behind(const UsdAttribute &source)
{
    return source && UsdShadeOutput::IsOutput(source) ? UsdShadeShader(source.GetPrim())
                                                      : UsdShadeShader();
}

// Older files have tokens where newer ones have strings.
TfToken word_of(const UsdAttribute &source, UsdTimeCode time)
{
    return value_of(source, time, TfToken(value_of<std::string>(source, time)));
}

glb_wrap wrap_of(const TfToken &mode)
{
    return mode == "mirror"                     ? GLB_MIRROR
           : mode == "clamp" || mode == "black" ? GLB_CLAMP
                                                : GLB_REPEAT;
}

// USD scales, turns and moves coordinates whose v runs upward. glTF's v runs down.
void add_transform(cJSON *info, const UsdShadeShader &shader, UsdTimeCode time)
{
    const GfVec2f scale = value_of(source_of(shader, {"scale"}), time, GfVec2f(1));
    const GfVec2f shift = value_of(source_of(shader, {"translation"}), time, GfVec2f(0));
    const float angle =
        float(GfDegreesToRadians(value_of(source_of(shader, {"rotation"}), time, 0.0f)));
    const GfVec2f offset(shift[0] - std::sin(angle) * scale[1],
                         1 - std::cos(angle) * scale[1] - shift[1]);
    cJSON *transform = json_object_in(json_object_in(info, "extensions"), "KHR_texture_transform");
    json_set_floats(transform, "offset", offset.data(), 2);
    json_set_floats(transform, "scale", scale.data(), 2);
    cJSON_AddNumberToObject(transform, "rotation", angle);
}

void add_swizzle(cJSON *info, const GfVec3f &channels, const GfVec3f &scales, const GfVec3f &biases)
{
    json_set_floats(glb_import_extension(info), "channels", channels.data(), 3);
    json_set_floats(glb_import_extension(info), "scales", scales.data(), 3);
    json_set_floats(glb_import_extension(info), "biases", biases.data(), 3);
}

cJSON *add_material(glb *out, const std::string &name, uint32_t *index)
{
    cJSON *material;
    *index = glb_add(out, GLB_MATERIALS, &material);
    cJSON_AddStringToObject(material, "name", name.c_str());
    // Few writers set doubleSided, and OpenUSD's own viewer draws both sides regardless.
    cJSON_AddTrueToObject(material, "doubleSided");
    return material;
}

void set_color(cJSON *material, const GfVec3f &color, float opacity)
{
    json_set_floats(json_object_in(material, "pbrMetallicRoughness"), "baseColorFactor",
                    GfVec4f(color[0], color[1], color[2], opacity).data(), 4);
}

} // namespace

// One input of a surface: a constant, or a factor times a texture or a primvar.
struct material_writer::input {
    GfVec3f factor;
    UsdShadeShader texture{}; // Or null.
    SdfAssetPath file{};
    int channel = 0;           // Of the texture, for an input that is one number: 0 to 3.
    GfVec4f scale{1}, bias{0}; // Of the texture.
    TfToken primvar{};         // Or empty.
};

material_writer::input material_writer::read_input(const UsdShadeShader &shader,
                                                   std::initializer_list<const char *> names,
                                                   GfVec3f otherwise) const
{
    const UsdAttribute source = source_of(shader, names);
    UsdShadeShader node = shader_behind(source);
    if (!node)
        return {value_of(source, time, GfVec3f(value_of(source, time, otherwise[0])))};
    input read = {GfVec3f(1)};
    read.primvar = word_of(source_of(node, {"varname", "geomprop"}), time);
    // MaterialX puts nodes that convert or extract between an image and the surface.
    for (int step = 0; step < 4 && node && !node.GetInput(TfToken("file")); step++)
        node = shader_behind(source_of(node, {"in", "in1"}));
    read.file = value_of<SdfAssetPath>(source_of(node, {"file"}), time);
    if (read.file.GetAssetPath().empty())
        return read.primvar.IsEmpty() ? input{otherwise} : read;
    read.texture = node;
    read.scale = value_of(source_of(node, {"scale"}), time, GfVec4f(1));
    read.bias = value_of(source_of(node, {"bias"}), time, GfVec4f(0));
    const std::string output = source.GetBaseName();
    const size_t channel =
        output.size() == 1 ? std::string("rgba").find(output) : std::string::npos;
    read.channel = channel < 4 ? int(channel) : 0;
    // A colour in glTF has no bias, so the factor is the value of the brightest texel.
    const GfVec4f most = read.scale + read.bias;
    read.factor = channel < 4 ? GfVec3f(most[channel]) : GfVec3f(most.data());
    return read;
}

// Gives `owner` a textureInfo called `member` and returns that, if the input has a texture.
cJSON *material_writer::add_texture(surface &made, cJSON *owner, const char *member,
                                    const input &from)
{
    if (!from.texture)
        return nullptr;
    const auto [known, is_new] =
        images.try_emplace(from.file.GetResolvedPath() + from.file.GetAssetPath());
    if (cJSON * image; is_new) {
        known->second = glb_add(out, GLB_IMAGES, &image);
        describe_image(out, image, from.file);
    }
    cJSON *info =
        glb_add_texture(out, owner, member, known->second,
                        wrap_of(word_of(source_of(from.texture, {"wrapS", "uaddressmode"}), time)),
                        wrap_of(word_of(source_of(from.texture, {"wrapT", "vaddressmode"}), time)));

    UsdShadeShader reader = shader_behind(source_of(from.texture, {"st", "texcoord"}));
    if (TfToken kind;
        reader && reader.GetShaderId(&kind) && TfStringContains(kind, "UsdTransform2d")) {
        add_transform(info, reader, time);
        reader = shader_behind(source_of(reader, {"in"}));
    }
    const TfToken name = word_of(source_of(reader, {"varname", "geomprop"}), time);
    if (made.uv_sets.empty() || (made.uv_sets.size() == 1 && made.uv_sets[0] != name))
        made.uv_sets.push_back(name);
    cJSON_AddNumberToObject(info, "texCoord", made.uv_sets[0] != name);
    return info;
}

// Sets the factor and the texture of an input that is one number. glTF reads `channel` for it.
void material_writer::add_number(surface &made, cJSON *factors, cJSON *owner,
                                 const std::string &name, const input &from, int channel)
{
    cJSON *info = add_texture(made, owner, (name + "Texture").c_str(), from);
    const bool is_picked = info && (from.channel != channel || from.bias[from.channel] != 0);
    cJSON_AddNumberToObject(factors, (name + "Factor").c_str(), is_picked ? 1 : from.factor[0]);
    if (is_picked)
        add_swizzle(info, GfVec3f(float(from.channel)), GfVec3f(from.scale[from.channel]),
                    GfVec3f(from.bias[from.channel]));
}

void material_writer::add_color(surface &made, cJSON *material, const UsdShadeShader &shader)
{
    const input color = read_input(shader, {"diffuseColor", "base_color"}, GfVec3f(0.18f));
    const input opacity = read_input(shader, {"opacity", "alpha"}, GfVec3f(1));
    const float threshold = read_input(shader, {"opacityThreshold"}, GfVec3f(0)).factor[0];
    made.colors = color.primvar;
    set_color(material, color.factor, opacity.factor[0]);
    add_texture(made, json_object_in(material, "pbrMetallicRoughness"), "baseColorTexture", color);
    if (opacity.file != color.file || opacity.channel != 3)
        add_texture(made, glb_import_extension(material), "opacityTexture", opacity);
    cJSON_AddStringToObject(material, "alphaMode",
                            threshold > 0                              ? "MASK"
                            : opacity.texture || opacity.factor[0] < 1 ? "BLEND"
                                                                       : "OPAQUE");
    cJSON_AddNumberToObject(material, "alphaCutoff", threshold);
}

void material_writer::add_finish(surface &made, cJSON *material, const UsdShadeShader &shader)
{
    cJSON *base = json_object_in(material, "pbrMetallicRoughness"),
          *own = glb_import_extension(material);
    cJSON *extensions = json_object_in(material, "extensions");
    enum { RED, GREEN, BLUE };
    add_number(made, base, own, "roughness",
               read_input(shader, {"roughness", "specular_roughness"}, GfVec3f(0.5f)), GREEN);
    const bool is_specular = read_input(shader, {"useSpecularWorkflow"}, GfVec3f(0)).factor[0] != 0;
    const input metallic =
        read_input(shader, {"metallic", "metalness", "base_metalness"}, GfVec3f(0));
    add_number(made, base, own, "metallic", is_specular ? input{GfVec3f(0)} : metallic, BLUE);
    add_number(made, own, material, "occlusion", read_input(shader, {"occlusion"}, GfVec3f(1)),
               RED);

    const input emission = read_input(shader, {"emissiveColor", "emissive"}, GfVec3f(0));
    json_set_floats(material, "emissiveFactor", emission.factor.data(), 3);
    add_texture(made, material, "emissiveTexture", emission);
    // Many writers leave out the usual scale of 2 and bias of -1. A negative scale is always meant.
    const input normal = read_input(shader, {"normal", "geometry_normal"}, GfVec3f(0));
    if (cJSON *info = add_texture(made, material, "normalTexture", normal);
        info && std::min(normal.scale[0], normal.scale[1]) < 0)
        add_swizzle(info, {0, 1, 2}, GfVec3f(normal.scale.data()) / 2,
                    (GfVec3f(normal.bias.data()) + GfVec3f(1)) / 2);

    cJSON_AddNumberToObject(json_object_in(extensions, "KHR_materials_ior"), "ior",
                            read_input(shader, {"ior", "specular_IOR"}, GfVec3f(1.5f)).factor[0]);
    cJSON_AddNumberToObject(
        json_object_in(extensions, "KHR_materials_transmission"), "transmissionFactor",
        read_input(shader, {"transmission", "transmission_weight"}, GfVec3f(0)).factor[0]);
    cJSON *coat = json_object_in(extensions, "KHR_materials_clearcoat");
    add_number(made, coat, coat, "clearcoat", read_input(shader, {"clearcoat", "coat"}, GfVec3f(0)),
               RED);
    add_number(made, coat, coat, "clearcoatRoughness",
               read_input(shader, {"clearcoatRoughness", "coat_roughness"}, GfVec3f(0.01f)), GREEN);
}

const surface &material_writer::surface_of(const UsdShadeMaterial &material)
{
    const auto [entry, is_new] = surfaces.try_emplace(material.GetPath());
    surface &made = entry->second;
    if (!is_new)
        return made;
    UsdShadeShader shader = material ? material.ComputeSurfaceSource() : UsdShadeShader();
    if (material && !shader)
        shader = material.ComputeSurfaceSource(TfTokenVector{TfToken("mtlx")});
    if (TfToken kind; shader && shader.GetShaderId(&kind) &&
                      (kind == "UsdPreviewSurface" || TfStringStartsWith(kind, "ND_"))) {
        cJSON *json = add_material(out, material.GetPrim().GetName(), &made.material);
        add_color(made, json, shader);
        add_finish(made, json, shader);
        return made;
    }
    made.colors = TfToken("displayColor");
    if (material && !material.GetPrim().GetChildren().empty())
        warn_once("has materials that are only for other renderers; their shapes have their "
                  "display colours");
    return made;
}

uint32_t material_writer::plain_material(const GfVec4f &color)
{
    const float opacity = color[3];
    const auto [entry, is_new] =
        plain_materials.try_emplace({color[0], color[1], color[2], opacity});
    if (is_new) {
        cJSON *material = add_material(out, "displayColor", &entry->second);
        set_color(material, GfVec3f(color.data()), opacity);
        cJSON_AddStringToObject(material, "alphaMode", opacity < 1 ? "BLEND" : "OPAQUE");
        cJSON_AddNumberToObject(json_object_in(material, "pbrMetallicRoughness"), "metallicFactor",
                                0);
        cJSON_AddNumberToObject(json_object_in(material, "pbrMetallicRoughness"), "roughnessFactor",
                                0.5);
    }
    return entry->second;
}
