// A glTF's lights and cameras, and the choice among its scenes.
#pragma once

#include "load/gltf/document.h"

// Lists the file's scenes, and finds the scene that the load options name, or else the default.
// Without a name the scene may be absent.
bool gltf_choose_scene(const gltf_document *document, gltf_value *scene);

// Adds the light and the camera that the file's node has, if any, at one of the scene's nodes.
bool gltf_add_fixtures(gltf_value node, uint32_t scene_node);
