// Lends a renderer's threads to what is drawn over its frames.
#pragma once

#include "os/pool.h"

#include <tumble/render.h>

// Only the renderer's one caller may run jobs on the pool, and only between drawings.
pool *renderer_workers(tumble_renderer *renderer);
