// Looking at a model through the cameras of its files.
#include "camera/camera.h"

#include "math/quaternion.h"
#include "model/model.h"

// In degrees. A camera that states no angle keeps the default.
#define LEAST_FIELD_OF_VIEW 0.01
#define MOST_FIELD_OF_VIEW 179.0

// The camera orbits a point as far ahead as the model's middle, and at least this share of its
// size.
#define NEAREST_TARGET 0.05

tumble_camera tumble_camera_from_model(const tumble_model *model, size_t index)
{
    const tumble_bounds bounds = tumble_model_bounds(model);
    tumble_camera camera = tumble_camera_framing(bounds, 1);
    if (index >= tumble_model_camera_count(model))
        return camera;
    const viewpoint *view = &model->pose.cameras[index];
    tumble_model_up(model, camera.up);
    affine place = transform_or_nothing(model->pose.nodes[view->node]);
    if (view->target) {
        const vector target = transform_or_nothing(model->pose.nodes[view->target - 1]).origin;
        place.z = vector_subtract(place.origin, target);
        place.y = vector_from(camera.up);
    }
    place = affine_rigid(&place);
    quaternion_store(camera.orientation, quaternion_from_axes(place.x, place.y, place.z));
    camera.distance =
        fmax(vector_dot(vector_subtract(place.origin, bounds_center(bounds)), place.z),
             camera.distance * NEAREST_TARGET);
    vector_store(camera.target,
                 vector_subtract(place.origin, vector_scale(place.z, camera.distance)));
    if (view->field_of_view > 0)
        camera.field_of_view =
            CLAMP(degrees(view->field_of_view), LEAST_FIELD_OF_VIEW, MOST_FIELD_OF_VIEW);
    camera.orthographic_height = 2 * view->half_height * view->scale;
    return camera;
}

// A part of a sky box is at least this share of the model's size, and what the box holds is at most
// this share along each axis.
#define LEAST_SKY_SIZE 0.5
#define MOST_SUBJECT_SIZE 0.75

bool camera_is_in_sky_box(const tumble_model *model)
{
    if (tumble_model_camera_count(model) == 0)
        return false;
    const pose *pose = &model->pose;
    const vector whole = bounds_size(pose->bounds);
    tumble_bounds subject = bounds_empty();
    for (const placement *at = pose->placements; at < pose->placements + pose->placement_count;
         at++)
        if (vector_length(bounds_size(at->bounds)) < LEAST_SKY_SIZE * vector_length(whole))
            bounds_add_box(&subject, at->bounds.min, at->bounds.max);
    if (bounds_is_empty(subject))
        return false;
    const vector room =
        vector_subtract(vector_scale(whole, MOST_SUBJECT_SIZE), bounds_size(subject));
    const vector eye = pose->nodes[pose->cameras->node].origin;
    return room.x > 0 && room.y > 0 && room.z > 0 &&
           vector_equal(eye, bounds_clamp(pose->bounds, eye));
}
