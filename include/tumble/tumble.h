// libtumble: draws 3D models without a GPU. It opens no window, prints nothing, never exits and
// has no mutable globals, though the libraries that it loads for the rarer images stay loaded. For
// a few model formats it starts an importer program, and waits for that to end.
#ifndef TUMBLE_H
#define TUMBLE_H

#include "camera.h"
#include "detail.h"
#include "inspect.h"
#include "model.h"
#include "pick.h"
#include "pose.h"
#include "render.h"
#include "scene.h"

#endif
