#include "load/gltf/fixtures.h"

#include "load/rigging.h"
#include "model/drive.h"

#include <string.h>

// "#2" is the second scene, unless there are fewer.
static uint32_t find_scene(const string_list *names, const char *wanted)
{
    char *end = NULL;
    const unsigned long place = *wanted == '#' ? strtoul(wanted + 1, &end, 10) : 0;
    if (place - 1 < names->count && *end == '\0')
        return (uint32_t)place - 1;
    uint32_t index = 0;
    while (index < names->count && strcmp(names->items[index], wanted) != 0)
        index++;
    return index;
}

bool gltf_choose_scene(const gltf_document *document, gltf_value *scene)
{
    reader *reader = document->reader;
    const uint32_t count = document->counts[GLTF_SCENES];
    string_list *names = &reader->scene->metadata.scene_names;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = gltf_string(gltf_item(document, GLTF_SCENES, i), "name", "");
        if (!string_list_add(names, name, strlen(name)))
            return reader_out_of_memory(reader);
    }
    const char *wanted = reader->options->scene;
    if (wanted) {
        const uint32_t index = find_scene(names, wanted);
        if (index == count)
            return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "has no scene '%.100s' among its %u",
                               wanted, count);
        *scene = gltf_item(document, GLTF_SCENES, index);
        if (!gltf_first(gltf_member(*scene, "nodes")).json)
            return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "has nothing in its scene '%.100s'",
                               wanted);
    } else {
        // A default scene with no nodes gives way to the first scene that has any.
        *scene = gltf_lookup(gltf_member(gltf_root(document), "scene"), GLTF_SCENES);
        for (uint32_t i = 0; i < count && !gltf_first(gltf_member(*scene, "nodes")).json; i++)
            *scene = gltf_item(document, GLTF_SCENES, i);
    }
    reader->scene->metadata.shown_scene = scene->json ? scene->index : 0;
    return true;
}

static float read_number(gltf_value object, const char *name, double otherwise, double most)
{
    return (float)fmin(fmax(gltf_number(object, name, otherwise), 0), most);
}

static bool add_lamp(gltf_value node, gltf_value light, uint32_t scene_node)
{
    const char *type = gltf_string(light, "type", "");
    const gltf_value spot = gltf_member(light, "spot");
    lamp lamp = {
        .node = scene_node,
        .kind = strcmp(type, "directional") == 0 ? LAMP_DIRECTIONAL
                : strcmp(type, "spot") == 0      ? LAMP_SPOT
                                                 : LAMP_POINT,
        .intensity = read_number(light, "intensity", 1, MAX_FIXTURE_NUMBER),
        .range = read_number(light, "range", 0, MAX_FIXTURE_NUMBER),
        .inner_angle = read_number(spot, "innerConeAngle", 0, M_PI / 2),
        .outer_angle = read_number(spot, "outerConeAngle", M_PI / 4, M_PI / 2),
    };
    if (lamp.kind == LAMP_POINT && strcmp(type, "point") != 0) {
        GLTF_WARN(node, TUMBLE_WARNING_UNSUPPORTED,
                  "has a light of the unknown type '%.40s'; it is left out", type);
        return true;
    }
    double color[3] = {1, 1, 1};
    gltf_numbers(light, "color", color, 3);
    for (int i = 0; i < 3; i++)
        lamp.color[i] = (float)fmin(fmax(color[i], 0), MAX_FACTOR);
    lamp.source = light.index;
    return reader_add_lamp(node.document->reader, gltf_string(light, "name", ""), lamp);
}

static bool add_camera(gltf_value camera, uint32_t scene_node)
{
    const bool is_orthographic = strcmp(gltf_string(camera, "type", ""), "orthographic") == 0;
    const viewpoint viewpoint = {
        .node = scene_node,
        .source = camera.index,
        .field_of_view = read_number(gltf_member(camera, "perspective"), "yfov", 0, M_PI),
        .half_height =
            is_orthographic
                ? (float)fmin(fabs(gltf_number(gltf_member(camera, "orthographic"), "ymag", 1)),
                              MAX_FIXTURE_NUMBER)
                : 0,
    };
    return reader_add_camera(camera.document->reader, gltf_string(camera, "name", ""), viewpoint);
}

bool gltf_add_fixtures(gltf_value node, uint32_t scene_node)
{
    const gltf_value light_index =
                         gltf_member(gltf_extension(node, GLTF_LIGHTS_EXTENSION), "light"),
                     camera_index = gltf_member(node, "camera");
    const gltf_value light = gltf_lookup(light_index, GLTF_LIGHTS),
                     camera = gltf_lookup(camera_index, GLTF_CAMERAS);
    if ((light_index.json && !light.json) || (camera_index.json && !camera.json))
        GLTF_WARN(node, TUMBLE_WARNING_BAD_INDEX, "names a %s that the file lacks",
                  camera_index.json && !camera.json ? "camera" : "light");
    return (!light.json || add_lamp(node, light, scene_node)) &&
           (!camera.json || add_camera(camera, scene_node));
}
