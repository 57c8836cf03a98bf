// The intensities and classes of a scene's points.
#pragma once

#include "model/scene.h"

// A reader leaves the file's own numbers, with NaN for none. This puts them as mesh.h says, on one
// scale for all the files, and describes them in the metadata.
void scalars_finish(scene *scene);
