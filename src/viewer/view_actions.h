// The actions that move the camera.
#pragma once

#include "viewer/state.h"

void view_turn(viewer *viewer, int direction);
void view_zoom(viewer *viewer, int steps);
void view_show_side(viewer *viewer, int view);
void view_show_three_quarter(viewer *viewer, int view);
void view_toggle_projection(viewer *viewer, int unused);
void view_toggle_quad(viewer *viewer, int unused);
void view_toggle_trackball(viewer *viewer, int unused);
void view_reset(viewer *viewer, int unused);
void view_switch_up_axis(viewer *viewer, int unused);
void view_frame_all(viewer *viewer, int unused);
void view_fly_step(viewer *viewer, int way);
