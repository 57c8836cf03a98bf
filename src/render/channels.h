// The quantities that a look can show in place of its shading, and their colours.
#pragma once

#include "model/pose.h"

#include <tumble/render.h>

enum { CHANNEL_SHADES = 256, CHECKER_SQUARES = 16 };

// The value and the colour of a surface that does not have the quantity.
#define CHANNEL_ABSENT (-1000.0f)
#define CHANNEL_ABSENT_COLOR 0xff8a8a8au

static inline bool channel_is_of_materials(tumble_channel channel)
{
    return channel >= TUMBLE_CHANNEL_METALLIC && channel <= TUMBLE_CHANNEL_EMISSION;
}

// Whether the channel has a value at each corner, from 0 to 1, which picks one of the shades.
static inline bool channel_is_of_corners(tumble_channel channel)
{
    return channel >= TUMBLE_CHANNEL_FACING;
}

// These show the look's attribute, and keep the look's shading.
static inline bool channel_is_measured(tumble_channel channel)
{
    return channel >= TUMBLE_CHANNEL_DEFECTS;
}

static inline bool channel_is_of_attribute(tumble_channel channel)
{
    return channel >= TUMBLE_CHANNEL_INTENSITY;
}

static inline attribute_name channel_attribute(tumble_channel channel)
{
    return channel == TUMBLE_CHANNEL_INTENSITY ? ATTRIBUTE_INTENSITY
           : channel == TUMBLE_CHANNEL_CLASS   ? ATTRIBUTE_CLASS
           : channel == TUMBLE_CHANNEL_DEFECTS ? ATTRIBUTE_DEFECT
                                               : ATTRIBUTE_DEVIATION;
}

// The shade for a deviation of 0. There are as many again on each side, which go by the square root
// of the deviation, so that a small change shows beside a large one.
enum { MIDDLE_SHADE = CHANNEL_SHADES / 2 - 1 };

typedef struct channel_scale {
    uint32_t shades[CHANNEL_SHADES];
    // The height's value at a point p of the scene is up . p + offset.
    vector up;
    double offset;
} channel_scale;

void channel_scale_create(channel_scale *scale, const pose *pose, const tumble_camera *camera,
                          const tumble_look *look);
