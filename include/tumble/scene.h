// Scenes that move. A scene shows models, each any number of times, and copies no geometry.
#ifndef TUMBLE_SCENE_H
#define TUMBLE_SCENE_H

#include "model.h"

// One thread at a time may change a scene, and none may use its model meanwhile.
typedef struct tumble_scene tumble_scene;

// One showing of a model.
typedef struct tumble_object {
    // A model, or a pose's model. It must last for as long as the scene has the object.
    const tumble_model *model;
    // Twelve numbers, the rows of a 3x4 matrix, which are copied. NULL leaves the model in place.
    const double *transform;
    // 0xAARRGGBB, in place of the model's colours; or 0. It only tints a colour map that has alpha,
    // and splats keep their colours.
    uint32_t color;
    // A hidden object casts no shadow, cannot be picked, and is not in the bounds.
    bool is_hidden;
} tumble_object;

typedef enum tumble_light_kind {
    TUMBLE_LIGHT_DIRECTIONAL,
    TUMBLE_LIGHT_POINT,
    TUMBLE_LIGHT_SPOT,
} tumble_light_kind;

// A light as glTF has it, where the scene's unit is a metre. Only the studio shading has lights.
typedef struct tumble_light {
    tumble_light_kind kind;
    double position[3];  // A directional light has none.
    double direction[3]; // The way that the light travels, of any length but 0. A point has none.
    uint32_t color;      // 0xRRGGBB.
    // In lux when directional, and otherwise in candela. Pi lux light a white surface fully.
    float intensity;
    // In degrees from a spot's axis, up to 90: where its light starts to fade, and where it ends.
    float inner_angle, outer_angle;
} tumble_light;

// `up` is for cameras and the ground; NULL takes the first model's. Returns NULL on failure.
TUMBLE_API tumble_scene *tumble_scene_create(const double up[3], tumble_error *error);
// NULL is allowed.
TUMBLE_API void tumble_scene_destroy(tumble_scene *scene);

// Objects are numbered from 0 in the order of adding, as an image's `objects` are.
TUMBLE_API size_t tumble_scene_object_count(const tumble_scene *scene);

// Replaces the object at `index`, or adds one when `index` is the count. A failure changes nothing.
TUMBLE_API tumble_status tumble_scene_set_object(tumble_scene *scene, size_t index,
                                                 const tumble_object *object, tumble_error *error);

// Gives `count` objects from `first` on their transforms, which are twelve numbers each.
TUMBLE_API tumble_status tumble_scene_move(tumble_scene *scene, size_t first, size_t count,
                                           const double *transforms, tumble_error *error);

// The same two for lights. They shine beside the lights of the objects' own files, and in a scene
// that has any, TUMBLE_LIGHTS_AUTO means TUMBLE_LIGHTS_ON.
TUMBLE_API size_t tumble_scene_light_count(const tumble_scene *scene);
TUMBLE_API tumble_status tumble_scene_set_light(tumble_scene *scene, size_t index,
                                                const tumble_light *light, tumble_error *error);

// The scene as it is now, as a model to draw, frame, pick or check. Call this again after any
// change to the scene or to one of its poses. The model belongs to the scene. Its parts are those
// of each object in turn, and its faces are numbered within each object. It has no clips, cameras,
// poses, attributes or levels of detail, and no scene can show it. Returns NULL on failure.
TUMBLE_API const tumble_model *tumble_scene_model(tumble_scene *scene, tumble_error *error);

#endif
