// The point of the model that a click means.
#pragma once

#include "overlay/pane.h"

// Finds a vertex within `reach` pixels of x, y, exactly as the file has it; or else the surface
// there. Returns false when there is neither, and then `point` is as it was.
bool snap_to_model(const tumble_model *model, const tumble_look *look, const pane *pane, double x,
                   double y, double reach, vector *point);
