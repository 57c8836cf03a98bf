// What slicers keep beside the model in their projects: names, volumes, filaments and plates.
#pragma once

#include "load/3mf/document.h"

// Adds the settings to a document that has been read. Damaged settings are only a warning.
bool slicer_read_settings(document *document);
