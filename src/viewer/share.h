// Takes the view elsewhere, as a command or as a picture.
#pragma once

#include "viewer/state.h"

void share_command(viewer *viewer);
void share_picture(viewer *viewer);
