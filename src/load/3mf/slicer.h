// What slicers keep beside the model in their projects: names, modifiers and filaments.
#pragma once

#include "load/3mf/document.h"

// Adds it to a document that is indexed. Settings that are damaged are only a warning.
bool slicer_read_settings(document *document);
