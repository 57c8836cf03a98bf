#pragma once

#include "mesh/split.h"

#define corner_colors_apply split_by_colors
