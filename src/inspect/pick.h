// What a ray meets first: the model as the picture shows it.
#pragma once

#include "model/section.h"

#include <tumble/pick.h>

typedef struct pick_hit {
    vector point;    // On the model, also where the ray only passed near a line or a point.
    double distance; // Along the ray, in the scene's units.
    uint32_t part, material;
    // The corners of the element that was hit, from the file's own numbers, without any that the
    // section removes. On a cap they are the ends of the nearest stretch of rim.
    vector corners[3];
    uint32_t corner_count;
    bool is_cap;
} pick_hit;

// Honours the look's hidden parts, culling and section with its cap, and passes through the holes
// of cut-out textures. False is a miss.
bool pick(const tumble_model *model, const tumble_look *look, const tumble_ray *ray, pick_hit *hit);

// The same for many rays, which then share the work of finding the section.
typedef struct picker {
    const struct pose *pose;
    const tumble_look *look;
    section section;
} picker;

// The model and the look must outlive the picker. False is out of memory; close the picker either
// way.
bool picker_open(picker *picker, const tumble_model *model, const tumble_look *look);
bool picker_cast(const picker *picker, const tumble_ray *ray, pick_hit *hit);
void picker_close(picker *picker);
