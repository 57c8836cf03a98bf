// Draws what the stage's analyses found, apart from the colours that they painted on the model.
#pragma once

#include "overlay/overlay.h"
#include "stage/stage.h"

// Marks the defective edges and faces in the overlay's pane, over the model and faintly through it.
void findings_draw(const stage *stage, overlay *overlay);
void findings_draw_legends(const stage *stage, overlay *overlay);
