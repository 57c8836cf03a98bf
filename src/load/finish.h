// What follows every reader, to make its scene fit to be built into a model.
#pragma once

#include "load/reader.h"

// Lists the skeleton's bones, converts the unit, applies the options' transform, drops the
// instances that cannot be drawn, and completes the warnings. Fails if nothing is left to draw.
bool reader_finish(reader *reader);
