// Makes the bar's buttons and menus from the table of actions.
#pragma once

#include "viewer/state.h"

bar_content menus_content(viewer *viewer);
