// Everything that the command line says. Its strings are the command line's own.
#pragma once

#include "camera/camera.h"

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

typedef enum job {
    JOB_WINDOW, // Or the terminal, when there is no display.
    JOB_TERMINAL,
    JOB_PRINT,
    JOB_PICTURES, // --output, --depth, --camera, --output-dir
    JOB_BENCHMARK,
    JOB_REPORT, // --info, --check or both
    JOB_HELP,
    JOB_VERSION,
} job;

typedef enum terminal_mode {
    TERMINAL_AUTO,
    TERMINAL_ASCII,
    TERMINAL_BLOCKS,
    TERMINAL_SIXEL,
    TERMINAL_KITTY,
} terminal_mode;

// What is not set is worked out from the model. The direction of view is the eye's, unless a named
// view replaces it; then the azimuth and the elevation each replace their part.
typedef struct view_settings {
    double up[3];
    optional_point eye, target;
    bool has_named_view;
    camera_view named_view;
    optional_number azimuth, elevation;
    double roll, field_of_view;
    bool is_orthographic;
    optional_number orthographic_height;
    bool is_quad;
} view_settings;

typedef struct transform_settings {
    double scale[3];
    double rotation[4]; // Degrees about x, y and z; or an axis and degrees about it.
    bool rotates_about_axis;
    double translation[3], pivot[3];
} transform_settings;

typedef struct label {
    double position[3];
    const char *text;
} label;

typedef struct settings {
    job job;
    terminal_mode terminal_mode;
    text_list files; // None is the built-in sample.
    const char *output, *depth_output, *camera_output, *output_folder; // NULL when not asked for.
    uint32_t turntable_frames, benchmark_frames;                       // 0 when not asked for.
    bool reports_info, reports_check, is_json;

    view_settings view;
    transform_settings transform;
    bool is_spinning;

    uint32_t width, height;
    bool has_size, has_background; // Whether the user gave them, or they are the defaults.
    tumble_look look;              // Without `hidden_parts`: see settings_hidden_parts().
    text_list hide, only;          // Globs.
    bool shows_grid, shows_axes, shows_defects;
    label *labels;
    size_t label_count;
    bool has_ruler;
    double ruler[2][3];

    tumble_renderer_options renderer; // Its `threads` is for loading too.
} settings;

settings settings_default(void);
// Frees the lists that options_parse() made. A copy of the struct shares them.
void settings_free(settings *settings);

static inline bool settings_has_outputs(const settings *settings)
{
    return settings->output || settings->depth_output || settings->camera_output ||
           settings->output_folder;
}

static inline uint32_t settings_frame_count(const settings *settings)
{
    return settings->turntable_frames ? settings->turntable_frames : 1;
}

// The camera that the flags describe, framing the model where they leave that open. With a
// turntable, a benchmark or --spin the model stays in the picture all the way round.
tumble_camera settings_camera(const settings *settings, const tumble_model *model, double aspect);

// The reverse: flags that give this camera whatever the model.
view_settings settings_view_of(const tumble_camera *camera);

// The threads and the model transform. The result points to `matrix`, which this fills in.
tumble_load_options settings_load_options(const settings *settings, double matrix[12]);

// Applies --hide and --only. `hidden` has an entry for each of the model's parts.
void settings_hidden_parts(const settings *settings, const tumble_model *model, bool *hidden);
