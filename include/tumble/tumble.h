// libtumble: draws 3D models without a GPU. It opens no window, prints nothing, never exits and
// has no mutable globals, though its use of other libraries is process-wide: it starts SDL2_image
// once, and lets Assimp read one file at a time.
#ifndef TUMBLE_H
#define TUMBLE_H

#include "camera.h"
#include "detail.h"
#include "inspect.h"
#include "model.h"
#include "pick.h"
#include "pose.h"
#include "render.h"

#endif
