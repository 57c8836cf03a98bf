#include "load/gltf/textures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// OpenGL's numbers.
enum { NEAREST = 9728, CLAMP_TO_EDGE = 33071, MIRRORED_REPEAT = 33648 };

static gltf_value transform_of(gltf_value info)
{
    return gltf_extension(info, "KHR_texture_transform");
}

uint32_t gltf_uv_set(gltf_value info)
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

static float bounded(double value)
{
    return (float)fmax(fmin(value, 1e9), -1e9);
}

// The extension scales, rotates and then offsets coordinates whose v runs down the image. Ours runs
// up, so v becomes 1 - v before that and after it.
static void place_map(texture_map *map, gltf_value transform)
{
    double offset[2] = {0, 0}, scale[2] = {1, 1};
    gltf_numbers(transform, "offset", offset, 2);
    gltf_numbers(transform, "scale", scale, 2);
    const double angle = gltf_number(transform, "rotation", 0), cosine = cos(angle),
                 sine = sin(angle);
    map->scale[0] = bounded(cosine * scale[0]);
    map->shear[0] = bounded(-sine * scale[1]);
    map->offset[0] = bounded(offset[0] + sine * scale[1]);
    map->scale[1] = bounded(cosine * scale[1]);
    map->shear[1] = bounded(sine * scale[0]);
    map->offset[1] = bounded(1 - offset[1] - cosine * scale[1]);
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

static bool queue(gltf_textures *textures, gltf_value image, gltf_bytes bytes,
                  texture_request request)
{
    reader *reader = image.document->reader;
    char numbered[32];
    snprintf(numbered, sizeof numbered, "images[%u]", image.index);
    const char *name = gltf_string(image, bytes.start ? "name" : "uri", "");
    name = *name ? name : numbered;
    texture_request *queued = string_list_add(&textures->names, name, strnlen(name, PATH_SIZE - 1))
                                  ? array_push(&textures->requests, sizeof request)
                                  : NULL;
    if (!queued)
        return reader_out_of_memory(reader);
    request.name = textures->names.items[textures->names.count - 1];
    request.named_in = reader->source.path;
    request.bytes = bytes.start;
    request.size = bytes.size;
    *queued = request;
    return true;
}

bool gltf_textures_request(gltf_textures *textures, gltf_value info, texture_map *map,
                           texture_request request)
{
    if (!info.json)
        return true;
    const gltf_value texture = gltf_lookup(gltf_member(info, "index"), GLTF_TEXTURES),
                     image = find_image(texture);
    if (!image.json) {
        GLTF_WARN(info, TUMBLE_WARNING_BAD_INDEX, "has a %s that leads to no image; it is left out",
                  info.json->string);
        return true;
    }
    const gltf_value sampler = gltf_lookup(gltf_member(texture, "sampler"), GLTF_SAMPLERS);
    map->wrap[0] = wrap_of(sampler, "wrapS");
    map->wrap[1] = wrap_of(sampler, "wrapT");
    map->is_nearest = gltf_number(sampler, "magFilter", 0) == NEAREST;
    place_map(map, transform_of(info));

    gltf_bytes bytes;
    if (gltf_image_bytes(textures->storage, image, &bytes))
        return queue(textures, image, bytes, request);
    // A download that broke off among its images still has a shape to show.
    reader *reader = info.document->reader;
    if (reader->error->status == TUMBLE_ERROR_MEMORY)
        return false;
    GLTF_WARN(image, TUMBLE_WARNING_UNREADABLE_FILE, "is left out (%s)", reader->error->message);
    *reader->error = (tumble_error){0};
    return true;
}

bool gltf_textures_load(const gltf_textures *textures)
{
    return textures_load(textures->storage->document->reader, textures->requests.items,
                         textures->requests.count);
}

void gltf_textures_free(gltf_textures *textures)
{
    array_free(&textures->requests);
    string_list_free(&textures->names);
}
