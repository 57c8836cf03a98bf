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

// In degrees, from the top of the picture to its bottom.
#define DEFAULT_VIEW_ANGLE 45

// The model decides whatever is not set. The direction of view comes from the eye, or from a named
// view if there is one. An azimuth or an elevation then replaces that one angle.
typedef struct view_settings {
    double up[3];         // A unit vector along an axis.
    bool is_up_automatic; // Each model brings its own up axis: see settings_take_up().
    optional_point eye, target;
    bool has_named_view;
    camera_view named_view;
    optional_number azimuth, elevation; // In degrees.
    double roll, field_of_view;         // In degrees.
    bool is_orthographic;
    optional_number orthographic_height; // In the model's units.
    bool is_quad;
    const char
        *camera; // The name of one of the file's cameras, or "#2", in place of all the above.
} view_settings;

typedef struct label {
    double position[3];
    const char *text;
} label;

// A ruler measures the distance between two points, or the circle through three.
typedef struct ruler {
    double points[3][3];
    size_t point_count; // 0, 2 or 3. There is no ruler at 0.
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
    optional_number tolerance, min_wall; // In the model's units.
    optional_number max_overhang;        // In degrees from upright.
    optional_number max_deviation;       // In the model's units. It is for --compare.
} check_settings;

// Which side of --compare is /dev/null. In place of an empty model, the reference is shown.
typedef enum empty_side { NEITHER_IS_EMPTY, REFERENCE_IS_EMPTY, MODEL_IS_EMPTY } empty_side;

// Which frames may leave out what is smaller than a pixel. The first two are as --detail names
// them.
typedef enum detail_rule { DETAIL_AUTO, DETAIL_FULL, DETAIL_WHILE_MOVING } detail_rule;

typedef struct settings {
    view_settings view;
    bool is_spinning;
    bool is_walking;      // The eye stays above the floor, and out of walls.
    bool is_side_by_side; // Each of two to four files has a pane. This overrides the quad view.
    // A clip's name or "#2", or NULL. A time with no name means the first clip.
    const char *animation;
    optional_number time; // In seconds.
    double speed;         // Of playback, where 1 is the clip's own.
    text_list morphs;     // Each is NAME=WEIGHT, or #2=WEIGHT.
    tumble_look look;     // The look's `hidden_parts` stays NULL: see settings_hidden_parts().
    detail_rule detail;
    text_list hide, only;                    // Globs over the parts' names.
    bool hidden_classes[TUMBLE_CLASS_COUNT]; // stage_look() points the look's to these.
    bool shows_grid, shows_axes, shows_skeleton, shows_defects;
    check_settings check;
    const tumble_model *reference; // Borrowed. The surface that --compare measures to, or NULL.
    empty_side empty_side;         // With one, `reference` is NULL.
    label *labels;
    size_t label_count;
    ruler ruler;
} settings;

static inline bool settings_compare(const settings *settings)
{
    return settings->reference || settings->empty_side;
}

// With --up auto, sets the up axis to the model's own.
void settings_take_up(settings *settings, const tumble_model *model);

// The result may point to `overhang`, which this fills in.
tumble_check_options settings_check_options(const check_settings *check, const double up[3],
                                            uint32_t threads, tumble_overhang *overhang);

// Gives --up's name for the axis that is nearest this direction.
const char *settings_axis_name(const double direction[3]);

// Gives the camera that the flags describe, framing what shows where they leave that open. A
// spinning model stays in the picture all the way round. `playing` is the pose whose
// clip is framed in place of the model, or NULL.
tumble_camera settings_camera(const settings *settings, const tumble_model *model,
                              const bool *hidden_parts, tumble_pose *playing, double aspect);

// Tells whether any flag places the camera or sets its lens, other than --use-camera.
bool view_is_given(const view_settings *view);

// Finds the file's camera that --use-camera names, or from which a sky box is seen. `*number` is
// one more than its index, or 0 for none. Fails when the model has no camera of that name.
bool settings_find_camera(const settings *settings, const tumble_model *model, size_t *number,
                          tumble_error *error);

// Gives the flags that lead to this camera, whatever the model.
view_settings settings_view_of(const tumble_camera *camera);

// Applies --hide and --only. `hidden` has an entry for each of the model's parts.
void settings_hidden_parts(const settings *settings, const tumble_model *model, bool *hidden);

// Finds the clip that --animation or --time asks for, or else TUMBLE_NO_CLIP. Fails when the
// model has no clip of that name.
bool settings_find_clip(const settings *settings, const tumble_model *model, size_t *clip,
                        tumble_error *error);

// Applies --morph. Fails when the model has no morph target of one of the names.
bool settings_hold_morphs(const settings *settings, tumble_pose *pose, tumble_error *error);

enum { CLIP_NUMBER_SIZE = 24 };

// Gives what --animation takes for that clip: its name if that is exact, or else `number`, filled
// in with its place.
const char *settings_name_clip(const tumble_model *model, size_t clip,
                               char number[CLIP_NUMBER_SIZE]);
