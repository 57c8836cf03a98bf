// Walking through a model: an eye that stays above the floor, climbs steps and stops at walls.
#pragma once

#include "stage/stage.h"

// A zeroed walker takes its measure from the camera at its first step.
typedef struct walker {
    double height; // Of the eye above the feet, in the scene's units. The whole body goes by this.
    // How far the eye still has to sink, or if negative to rise, after a change of level.
    double lag;
    vector eye; // Where the walker left the eye. An eye that is elsewhere is measured anew.
} walker;

// Tells whether the eye is over a floor, at about the height of a person.
bool walker_is_standing(const stage *stage, const tumble_camera *camera);
// Stands the camera on an open floor, looking level along the longest view from there.
void walker_enter(const stage *stage, tumble_camera *camera);
// Gives stage_camera(), or with --walk and no --eye the view from such a floor.
tumble_camera walker_first_camera(const stage *stage, double aspect);
// Stands the camera on what a ray has hit. Returns false, and does nothing, if that is no floor.
bool walker_stand_on(walker *walker, const stage *stage, tumble_camera *camera,
                     const pick_hit *floor);

// Walks to the right and forward, and grows taller, all in heights of the eye.
void walker_move(walker *walker, const stage *stage, tumble_camera *camera, double right,
                 double forward, double taller);
// Lets the eye catch up with the feet for this long.
void walker_settle(walker *walker, tumble_camera *camera, double seconds);
