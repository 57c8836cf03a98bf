// What a look means, for everything that has to agree with the picture.
#pragma once

#include <string.h>
#include <tumble/render.h>

// The brightness that the headlight gives a surface that is seen edge on.
#define HEADLIGHT_AMBIENT 0.2f

// Returns false when the look is meaningless, and then `error`, which may be NULL, says why.
bool look_check(const tumble_look *look, tumble_error *error);

// Whether the style draws a triangle's inside, rather than its edges or corners.
static inline bool look_is_filled(const tumble_look *look)
{
    return look->style != TUMBLE_WIREFRAME && look->style != TUMBLE_POINTS;
}

// Whether faces get the studio's physically based shading. Wires and dots are only roughly lit.
static inline bool look_is_physical(const tumble_look *look)
{
    return look->shading == TUMBLE_STUDIO && look_is_filled(look);
}

// Otherwise the light is the studio preset's, and turns with the camera.
static inline bool look_has_fixed_light(const tumble_look *look)
{
    return look->environment || look->preset != TUMBLE_PRESET_STUDIO;
}

// Otherwise splats are drawn as points, at their centres.
static inline bool look_draws_splats(const tumble_look *look)
{
    return look_is_filled(look) && look->shading != TUMBLE_NORMALS && !look->channel;
}

static inline bool look_culls_back_faces(const tumble_look *look, bool is_single_sided)
{
    return look->cull == TUMBLE_CULL_BACK || (look->cull == TUMBLE_CULL_AUTO && is_single_sided);
}
