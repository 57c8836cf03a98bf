// The XML of a package's model files.
#pragma once

#include "load/3mf/document.h"

// Reads the root model file into the document, and then each file that a placement names.
bool model_files_read(document *document);
