// Everything that the command line says. Only the parser writes to the arguments, and their strings
// are the command line's own.
#pragma once

#include "base/arena.h"
#include "options/settings.h"

// 0xAARRGGBB. This grey is light enough for a black model to stand out.
#define DEFAULT_BACKGROUND 0xff50545eu

typedef enum job {
    JOB_WINDOW, // The terminal stands in when there is no display.
    JOB_TERMINAL,
    JOB_PRINT,
    JOB_PICTURES, // --output and the other files, --output-dir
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

typedef enum output_kind {
    PICTURE_OUTPUT,
    DEPTH_OUTPUT,
    NORMALS_OUTPUT,
    IDS_OUTPUT,
    CAMERA_OUTPUT,
    OUTPUT_KINDS
} output_kind;

typedef struct transform_settings {
    bool spreads, normalizes;
    double scale[3];
    double rotation[4]; // Degrees about x, y and z; or an axis, and degrees about that axis.
    bool rotates_about_axis;
    double translation[3], pivot[3];
    double matrix[12]; // The rows of what all that comes to, from transform_find_matrix().
} transform_settings;

typedef struct arguments {
    job job;
    terminal_mode terminal_mode;
    text_list files; // With none, the built-in sample is shown.
    // The bytes of those that are pipes, and of a reference that is. streams_read() sets these.
    const tumble_memory_file *streams;
    size_t stream_count;
    transform_settings transform;
    const char *variant, *scene, *confine; // Or NULL.
    uint32_t *colors;                      // 0xAARRGGBB, for each file in turn.
    size_t color_count;
    const char *environment_path, *reference_path, *cameras_path; // Or NULL. See `assets`.
    bool keeps_faces_only;
    double quality; // As in the load options.
    settings settings;

    // Each of these fields is NULL or 0 unless its flag was given.
    const char *outputs[OUTPUT_KINDS]; // Names or patterns. --output-dir makes them suffixes, and
                                       // asks for a PNG.
    const char *output_folder;
    uint32_t turntable_frames, benchmark_frames;
    double frame_rate; // In frames a second.
    bool reports_info, reports_check, is_json;

    uint32_t width, height;                    // In pixels; in cells for --print.
    bool has_size, has_background, has_ground; // The flag was given.
    tumble_renderer_options renderer; // The count of threads is for loading and checking too.
    arena lists; // Owns the lists that arguments_parse() made. A copy of the struct shares them.
} arguments;

typedef struct camera_list {
    tumble_pinhole *items;
    uint32_t count;
} camera_list;

// What serves every model of a run: the files that flags name, once loaded, and the built-in
// sample. A member is zero when no flag asked for it.
typedef struct assets {
    tumble_environment *environment;        // From --environment.
    tumble_model *reference;                // From --compare.
    camera_list cameras;                    // From --cameras.
    const tumble_memory_file *sample_files; // The sample's model is the first file.
    size_t sample_file_count;
} assets;

arguments arguments_default(void);
void arguments_free(arguments *arguments);

static inline bool arguments_have_outputs(const arguments *arguments)
{
    for (output_kind kind = 0; kind < OUTPUT_KINDS; kind++)
        if (arguments->outputs[kind])
            return true;
    return false;
}

// Gives the flag that asks for numbered frames, or NULL when there is only one.
static inline const char *arguments_series_flag(const arguments *arguments)
{
    return arguments->cameras_path       ? "--cameras"
           : arguments->frame_rate > 0   ? "--fps"
           : arguments->turntable_frames ? "--turntable"
                                         : NULL;
}

// Counts the frames of a series. With --fps the clip decides, and this gives 1.
static inline uint32_t arguments_frame_count(const arguments *arguments, const assets *assets)
{
    if (assets->cameras.count > 0)
        return assets->cameras.count;
    return arguments->turntable_frames ? arguments->turntable_frames : 1;
}

// Gives the settings with which a model is first shown.
settings arguments_settings(const arguments *arguments, const assets *assets);

void transform_find_matrix(transform_settings *transform);

// The result points into the arguments.
tumble_load_options arguments_load_options(const arguments *arguments);
