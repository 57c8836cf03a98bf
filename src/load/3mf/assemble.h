// Makes the scene from a document: an instance for each mesh that the build reaches.
#pragma once

#include "load/3mf/document.h"

// Leaves the scene without instances when the build has nothing to show.
bool assemble_scene(document *document);
