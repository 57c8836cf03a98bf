// Draws a model into the caller's memory.
#ifndef TUMBLE_RENDER_H
#define TUMBLE_RENDER_H

#include "camera.h"
#include "detail.h"

// Threads and working memory. One renderer serves one caller at a time; two are independent.
typedef struct tumble_renderer tumble_renderer;

// The light around a model. It never changes once made, so renderers may share it.
typedef struct tumble_environment tumble_environment;

enum { TUMBLE_MAX_EXPOSURE = 32, TUMBLE_CLASS_COUNT = 256 };

typedef enum tumble_cpu {
    TUMBLE_CPU_BEST,
    TUMBLE_CPU_BASELINE, // SSE2 or NEON.
    TUMBLE_CPU_AVX2,
    TUMBLE_CPU_AVX512,
} tumble_cpu;

typedef struct tumble_renderer_options {
    uint32_t threads; // 0 is all cores. The picture does not depend on it.
    tumble_cpu cpu;
    // Called during a long tumble_render, on its thread and at most every 50 ms, with a fraction
    // from 0 to 1. False cancels the drawing, and leaves the image partly written.
    bool (*progress)(void *context, double fraction);
    void *progress_context;
} tumble_renderer_options;

typedef enum tumble_shading {
    TUMBLE_STUDIO,    // Physically based, in the light of an environment.
    TUMBLE_HEADLIGHT, // The base colour x (0.2 + 0.8 |n.l|).
    TUMBLE_UNLIT,     // The base colour.
    TUMBLE_NORMALS,   // (n + 1) / 2, in the scene's axes.
} tumble_shading;

typedef enum tumble_style {
    TUMBLE_SOLID,
    TUMBLE_WIREFRAME,
    TUMBLE_EDGES, // Solid, with its wireframe.
    TUMBLE_POINTS,
    // Solid, with its creases, borders and silhouettes as lines. A CAD model has its own edges.
    TUMBLE_OUTLINE,
} tumble_style;

// Which back faces are left out.
typedef enum tumble_cull {
    TUMBLE_CULL_AUTO, // Those of the materials that the file calls single-sided, as glTF does.
    TUMBLE_CULL_NONE,
    TUMBLE_CULL_BACK, // All of them.
} tumble_cull;

// The built-in environments.
typedef enum tumble_preset {
    TUMBLE_PRESET_STUDIO, // Softboxes in a grey room, which turn with the camera.
    // These skies are fixed in the scene, as a look's own environment is.
    TUMBLE_PRESET_DAYLIGHT,
    TUMBLE_PRESET_SUNSET,
    TUMBLE_PRESET_OVERCAST,
} tumble_preset;

// What becomes of the model's own lights.
typedef enum tumble_lights {
    // Off under a sky or a look's own environment. Otherwise on, and dimmed as a whole where they
    // would burn the picture out.
    TUMBLE_LIGHTS_AUTO,
    TUMBLE_LIGHTS_ON,   // They add to the environment, in glTF's units.
    TUMBLE_LIGHTS_ONLY, // The environment is left out.
    TUMBLE_LIGHTS_OFF,
} tumble_lights;

// One quantity to show in place of the shading.
typedef enum tumble_channel {
    TUMBLE_CHANNEL_NONE,
    TUMBLE_CHANNEL_METALLIC, // These three are greys, from black at 0 to white at 1.
    TUMBLE_CHANNEL_ROUGHNESS,
    TUMBLE_CHANNEL_OCCLUSION,
    TUMBLE_CHANNEL_EMISSION,
    // The rest are lit as by TUMBLE_HEADLIGHT, and are grey where a surface lacks them.
    TUMBLE_CHANNEL_UV,     // A checker, which is redder along u and greener along v.
    TUMBLE_CHANNEL_FACING, // Fronts are blue and backs are red.
    TUMBLE_CHANNEL_PARTS,
    TUMBLE_CHANNEL_HEIGHT,    // Along the camera's `up`.
    TUMBLE_CHANNEL_INTENSITY, // Of a point cloud's returns.
    TUMBLE_CHANNEL_CLASS,     // A point's label, from 0 to 255.
    // These two show the look's `attribute` on a plain material, under the look's own shading.
    TUMBLE_CHANNEL_DEFECTS,
    TUMBLE_CHANNEL_DEVIATION,
} tumble_channel;

// Values on a model's faces or vertices, from tumble_model_map_defects() or
// tumble_model_map_deviation(). Any number of threads may use it.
typedef struct tumble_attribute tumble_attribute;

// NULL is allowed.
TUMBLE_API void tumble_attribute_destroy(tumble_attribute *attribute);

// As 0xRRGGBB, before any lighting. `value` is a part's or a class's number, 1 for a back, a
// deviation from -1 to 1, or else from 0 to 1. Defects are numbered: none, inverted, overhang and
// thin.
TUMBLE_API uint32_t tumble_channel_color(tumble_channel channel, double value);

typedef struct tumble_look { // NOLINT(clang-analyzer-optin.performance.Padding): in reading order.
    tumble_shading shading;
    tumble_style style;
    // 0xAARRGGBB; the default is transparent.
    uint32_t background;
    // In pixels; 0 is 1. Points grow with it.
    float line_width;
    tumble_cull cull;
    // In pixels, up to 64. With 0 it suits the cloud's density and the picture's size.
    float point_size;
    // One sample a pixel and no ambient occlusion: the frame to draw while the camera moves.
    bool draft;

    // These are for the studio.
    bool no_shadows; // Leaves out a still's soft shadows from the strongest light.
    // Darkens the background under the model, along the camera's `up`. A draft's is rougher.
    bool ground_shadow;
    tumble_lights lights;
    float exposure;    // In stops, up to TUMBLE_MAX_EXPOSURE either way.
    float light_angle; // Turns the light anticlockwise about the camera's `up`, in degrees.
    // The environment is fixed in the scene, with its top toward the camera's `up`. With NULL, the
    // preset gives the light.
    const tumble_environment *environment;
    tumble_preset preset;
    // Under any shading, this shows the environment in place of the background.
    bool backdrop;
    float backdrop_blur; // From 0, which is sharp, to 1.

    // One for each of the model's parts, or NULL.
    const bool *hidden_parts;
    // TUMBLE_CLASS_COUNT flags for a cloud's points, or NULL. A point without a class always shows.
    const bool *hidden_classes;
    // A, B, C, D: removes all that has Ax + By + Cz > D, and caps the cut of a closed mesh.
    double section[4];
    // With these levels, what is smaller than a pixel may be left out. They are ignored for another
    // model, and for an image with `faces`. NULL draws every element.
    const tumble_detail *detail;

    double height_range[2]; // The height channel's two ends. Zeros are those of the bounds.
    // What TUMBLE_CHANNEL_DEFECTS or TUMBLE_CHANNEL_DEVIATION shows. It must be of this model.
    const tumble_attribute *attribute;
    tumble_channel channel;
} tumble_look;

enum { TUMBLE_MAX_IMAGE_SIZE = 16384 };

typedef enum tumble_pixel_format {
    TUMBLE_PIXELS_ARGB32, // Each is the number 0xAARRGGBB.
    TUMBLE_PIXELS_RGBA8,  // Each is the bytes red, green, blue and alpha, in that order.
} tumble_pixel_format;

// Any of its arrays may be NULL, but not all. Those other than `pixels` describe one and the same
// surface, the nearest at each pixel's centre even if it is translucent, and are never blended.
typedef struct tumble_image {
    // Not premultiplied, the top row first. Drawing is quicker without them.
    uint32_t *pixels;
    // Distance along the view axis, and 0 where nothing is drawn.
    float *depth;
    uint32_t width, height;
    // Pixels from one row to the next, in every array; 0 is the width.
    size_t stride;
    // x, y and z for each pixel: the unit normal in the scene's axes, or 0 where nothing is drawn.
    // It is the smooth normal of TUMBLE_NORMALS, and is not turned round on a back face. A line or
    // a point that has none faces the camera.
    float *normals;
    // The index for tumble_model_part(), or -1.
    int32_t *parts;
    // The triangle's place in the order that the files or arrays gave, counting each instance; or
    // -1, also for a line, a point or a section's cap.
    int32_t *faces;
    tumble_pixel_format format;
    // The number of a scene's object, or of a model's file, counting from 0; or -1.
    int32_t *objects;
    // NULL, or a picture of the same size, stride and format, in place of the look's background.
    const uint32_t *background;
} tumble_image;

// From an equirectangular picture of linear red, green and blue, with its top row first. With y up,
// its middle is +x and three quarters across is +z. The pixels are copied.
TUMBLE_API tumble_environment *tumble_environment_create(const float *pixels, uint32_t width,
                                                         uint32_t height, tumble_error *error);

// The same, from a Radiance file (.hdr) or an EXR.
TUMBLE_API tumble_environment *tumble_environment_load(const char *path, tumble_error *error);

// NULL is allowed.
TUMBLE_API void tumble_environment_destroy(tumble_environment *environment);

// Fails when the build or the processor lacks `options->cpu`. `options` may be NULL.
TUMBLE_API tumble_renderer *tumble_renderer_create(const tumble_renderer_options *options,
                                                   tumble_error *error);

// NULL is allowed.
TUMBLE_API void tumble_renderer_destroy(tumble_renderer *renderer);

// The instruction set in use; never TUMBLE_CPU_BEST.
TUMBLE_API tumble_cpu tumble_renderer_cpu(const tumble_renderer *renderer);

// Writes every pixel of `image`. `look` may be NULL. Gives TUMBLE_OK; TUMBLE_ERROR_MEMORY; or
// TUMBLE_ERROR_ARGUMENT for a NULL argument, an image that is
// empty or too large, an unknown shading or style, a number that is not finite, or a camera whose
// orientation or lens means nothing. tumble_renderer_error() then says which.
TUMBLE_API tumble_status tumble_render(tumble_renderer *renderer, const tumble_model *model,
                                       const tumble_camera *camera, const tumble_look *look,
                                       const tumble_image *image);

// tumble_render for each of `count` cameras and its image, with a view on each thread. That is far
// quicker for small pictures on many cores. It stops at the first failure.
TUMBLE_API tumble_status tumble_render_views(tumble_renderer *renderer, const tumble_model *model,
                                             const tumble_camera *cameras, const tumble_look *look,
                                             const tumble_image *images, uint32_t count);

// How the renderer's last drawing ended, in words. It is never NULL, and lasts until the next.
TUMBLE_API const tumble_error *tumble_renderer_error(const tumble_renderer *renderer);

// tumble_render in steps of about one frame each, for a window that must stay responsive. Call it
// with `*step` at 0, and then with the same arguments until `*step` is 0 again. Every step leaves
// a whole picture, and the last leaves tumble_render's. Only the first writes the other arrays. To
// give up, stop calling; any other drawing with this renderer does so too.
TUMBLE_API tumble_status tumble_render_step(tumble_renderer *renderer, const tumble_model *model,
                                            const tumble_camera *camera, const tumble_look *look,
                                            const tumble_image *image, uint32_t *step);

// A step of a huge model can itself be long. `wants_stop`, or NULL for none, is asked many times
// during each, on the calling thread. Once it says true the step gives TUMBLE_ERROR_CANCELLED, and
// leaves the pixels and `*step` ready for another try. tumble_render never asks.
TUMBLE_API void tumble_renderer_interrupt_steps(tumble_renderer *renderer,
                                                bool (*wants_stop)(void *context), void *context);

// By default, drawing waits for any texture that it has to decode. A streaming renderer draws with
// what there is, and decodes the rest on other threads. The model may be destroyed meanwhile.
TUMBLE_API void tumble_renderer_stream_textures(tumble_renderer *renderer, bool streams);

typedef enum tumble_texture_state {
    TUMBLE_TEXTURES_COMPLETE, // The last frame is as good as it will get.
    TUMBLE_TEXTURES_PENDING,  // Some are being decoded: ask again soon.
    TUMBLE_TEXTURES_ARRIVED,  // Some have come since the last frame began: draw it again.
} tumble_texture_state;

// For a streaming renderer. It never waits.
TUMBLE_API tumble_texture_state tumble_renderer_texture_state(const tumble_renderer *renderer);

#endif
