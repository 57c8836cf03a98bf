// Shows what a comparison's reference has and the model lacks, as a blue veil over the picture.
#pragma once

#include "overlay/overlay.h"
#include "stage/stage.h"

// Draws in the overlay's pane, whose frame has depths. `look` is the one that drew the model there.
// It does nothing unless the stage shows a comparison in which something was removed.
bool removed_draw(const stage *stage, const tumble_look *look, overlay *overlay,
                  tumble_error *error);
