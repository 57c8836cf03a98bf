// How a model is shown. The command line gives the first settings, and a viewer changes its copy.
// Their strings and lists belong to the arguments that they came from.
#pragma once

#include "camera/camera.h"
#include "math/circle.h"

#include <tumble/inspect.h>
#include <tumble/pose.h>
#include <tumble/render.h>

typedef struct optional_number {
    bool is_set;
    double value;
} optional_number;

typedef struct optional_point {
    bool is_set;
    double value[3];
} optional_point;

typedef struct text_list {
    const char **items;
    size_t count;
} text_list;

// What is not set is worked out from the model. The direction of view is the eye's, unless a named
// view replaces it; then the azimuth and the elevation each replace their part.
typedef struct view_settings {
    double up[3];
    bool is_up_automatic; // Each model then brings its own: see settings_take_up().
    optional_point eye, target;
    bool has_named_view;
    camera_view named_view;
    optional_number azimuth, elevation;
    double roll, field_of_view;
    bool is_orthographic;
    optional_number orthographic_height;
    bool is_quad;
} view_settings;

typedef struct label {
    double position[3];
    const char *text;
} label;

// With two points it measures their distance, and with three the circle through them.
typedef struct ruler {
    double points[3][3];
    size_t point_count; // It is 0 when there is no ruler.
} ruler;

// Returns false unless the ruler has three points that are not in line.
static inline bool ruler_circle(const ruler *ruler, circle *circle)
{
    return ruler->point_count == 3 &&
           circle_through(circle, vector_from(ruler->points[0]), vector_from(ruler->points[1]),
                          vector_from(ruler->points[2]));
}

// What --check and --defects look for.
typedef struct check_settings {
    optional_number tolerance, max_overhang, min_wall;
} check_settings;

// Which frames may leave out what is smaller than a pixel. The first two are as --detail names
// them.
typedef enum detail_rule { DETAIL_AUTO, DETAIL_FULL, DETAIL_WHILE_MOVING } detail_rule;

typedef struct settings {
    view_settings view;
    bool is_spinning;
    // A clip's name or "#2", or NULL. With a time and no name it is the first clip.
    const char *animation;
    optional_number time;
    tumble_look look; // Its `hidden_parts` is NULL: see settings_hidden_parts().
    detail_rule detail;
    text_list hide, only; // These are globs.
    bool shows_grid, shows_axes, shows_skeleton, shows_defects;
    check_settings check;
    const tumble_model *reference; // Borrowed. The surface that --compare measures to, or NULL.
    label *labels;
    size_t label_count;
    ruler ruler;
} settings;

// With --up auto, sets the up axis to the model's own.
void settings_take_up(settings *settings, const tumble_model *model);

// The result may point to `overhang`, which this fills in.
tumble_check_options settings_check_options(const check_settings *check, const double up[3],
                                            uint32_t threads, tumble_overhang *overhang);

// Gives --up's name for the axis that is nearest this direction.
const char *settings_axis_name(const double direction[3]);

// Gives the camera that the flags describe, framing what shows where they leave that open. While
// it spins, the model stays in the picture all the way round. `playing` is the pose whose
// clip is framed in place of the model, or NULL.
tumble_camera settings_camera(const settings *settings, const tumble_model *model,
                              const bool *hidden_parts, tumble_pose *playing, double aspect);

// Gives the flags that lead to this camera, whatever the model.
view_settings settings_view_of(const tumble_camera *camera);

// Applies --hide and --only. `hidden` has an entry for each of the model's parts.
void settings_hidden_parts(const settings *settings, const tumble_model *model, bool *hidden);

// Finds the clip that --animation or --time asks for, or else TUMBLE_NO_CLIP. It fails when the
// model has none of that name.
bool settings_find_clip(const settings *settings, const tumble_model *model, size_t *clip,
                        tumble_error *error);

enum { CLIP_NUMBER_SIZE = 24 };

// Gives what --animation takes for that clip: its name if that is exact, or else `number`, filled
// in with its place.
const char *settings_name_clip(const tumble_model *model, size_t clip,
                               char number[CLIP_NUMBER_SIZE]);
