// Finds how far back the eye must be for a set of points to fit in the picture.
//
// Measure a point from the target along the camera's axes, as (x, y, z). At distance d it is
// inside the right-hand edge when x <= (d - z) tan, that is when d >= z + x / tan. So each edge
// asks for the farthest that any point reaches along one direction.
#include "camera/camera.h"

#include "camera/subject.h"
#include "math/quaternion.h"
#include "model/model.h"

#include <float.h>

// The part of the picture's width or height that the points may span.
static const double FILL = 0.88;
// The eye stays this many times as far from the target as the nearest point is.
static const double CLEARANCE = 1.1;

// A model narrower than this share of what is framed covers a few pixels at most.
static const double TINY = 1.0 / 300;

// The points to be framed.
typedef struct extent {
    vector target, axis; // As the origin and the axis of a reach_measure.
    const subject *subject;
    vector corners[8]; // From the target; used when there is no subject.
} extent;

// The largest dot product of `direction` with any point, and at least 0.
static double reach(const extent *extent, vector direction)
{
    const reach_measure measure = {extent->target, direction, extent->axis};
    if (extent->subject)
        return fmax(0, subject_reach(extent->subject, &measure));
    double farthest = 0;
    for (int i = 0; i < 8; i++)
        farthest = fmax(farthest, point_reach(&measure, extent->corners[i]));
    return farthest;
}

// Along `base` tilted either way by `slope` times `axis`.
static double reach_both_ways(const extent *extent, vector base, vector axis, double slope)
{
    return fmax(reach(extent, vector_add(base, vector_scale(axis, slope))),
                reach(extent, vector_subtract(base, vector_scale(axis, slope))));
}

static void fit(tumble_camera *camera, const extent *extent, double aspect)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const double tangent = FILL * tan(radians(camera->field_of_view) / 2);
    const double distance = fmax(fmax(reach_both_ways(extent, back, up, 1 / tangent),
                                      reach_both_ways(extent, back, right, 1 / (tangent * aspect))),
                                 CLEARANCE * reach(extent, back));
    // A lone point has no size to go by.
    camera->distance =
        distance > 0 ? distance : fmax(1, 1e-6 * vector_length(vector_from(camera->target)));
    if (camera_is_orthographic(camera)) {
        const vector zero = {0, 0, 0};
        const double height = fmax(reach_both_ways(extent, zero, up, 2 / FILL),
                                   reach_both_ways(extent, zero, right, 2 / (FILL * aspect)));
        camera->orthographic_height = height > 1e-9 * distance ? height : camera->distance;
    }
}

tumble_bounds camera_subject_bounds(const tumble_model *model, const bool *hidden_parts)
{
    const subject subject = subject_find(&model->pose, hidden_parts);
    return subject_bounds(&subject);
}

bool camera_subject_is_tiny(const tumble_model *model, const bool *hidden_parts, vector *center,
                            double *radius)
{
    const subject subject = subject_find(&model->pose, hidden_parts);
    const double size = vector_length(bounds_size(subject_bounds(&subject)));
    *center = subject.is_dwarfed ? subject.center : subject.middle_corner;
    *radius = subject.is_dwarfed ? subject.radius : subject.breadth / 2;
    return subject.is_dwarfed || (subject.breadth > 0 && subject.breadth < TINY * size);
}

void camera_fit_shown(tumble_camera *camera, const tumble_model *model, const bool *hidden_parts,
                      double aspect, bool is_turning)
{
    const subject subject = subject_find(&model->pose, hidden_parts);
    const extent extent = {
        .target = vector_from(camera->target),
        .axis = is_turning ? vector_from(camera->up) : (vector){0},
        .subject = &subject,
    };
    fit(camera, &extent, aspect);
}

void tumble_camera_frame_model(tumble_camera *camera, const tumble_model *model,
                               const bool *hidden_parts, double aspect)
{
    vector_store(camera->target, bounds_center(camera_subject_bounds(model, hidden_parts)));
    camera_fit_shown(camera, model, hidden_parts, aspect, false);
}

tumble_camera tumble_camera_framing_model(const tumble_model *model, double aspect)
{
    tumble_camera camera = tumble_camera_framing(tumble_model_bounds(model), aspect);
    double up[3];
    tumble_model_up(model, up);
    tumble_camera_set_up(&camera, up);
    if (model) {
        tumble_camera_frame_model(&camera, model, NULL, aspect);
        camera_enter_place(&camera, model);
    }
    return camera;
}

void tumble_camera_frame(tumble_camera *camera, tumble_bounds bounds, double aspect)
{
    const vector half = vector_scale(bounds_size(bounds), 0.5);
    vector_store(camera->target, vector_add(vector_from(bounds.min), half));
    extent extent = {0};
    for (int i = 0; i < 8; i++)
        extent.corners[i] =
            (vector){i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z};
    fit(camera, &extent, aspect);
}

// Takes a pose through evenly spaced moments of a clip, and then puts the pose back.
typedef struct tour {
    tumble_pose *pose;
    size_t clip, clip_before;
    double seconds, seconds_before;
    int step, last_step;
} tour;

// The margin of the picture takes what passes between two moments. A large model gets fewer.
static tour tour_of(tumble_pose *pose, size_t clip)
{
    enum { MOMENTS_A_SECOND = 30, LEAST_STEPS = 12, MOST_STEPS = 240, VERTEX_BUDGET = 20000000 };
    const tumble_model *model = &pose->model;
    clip = clip < tumble_model_clip_count(model) ? clip : TUMBLE_NO_CLIP;
    const double seconds = tumble_model_clip(model, clip).seconds;
    const double most = fmin(MOST_STEPS, VERTEX_BUDGET / (double)model->pose.vertex_count);
    const int steps = (int)fmax(LEAST_STEPS, fmin(ceil(seconds * MOMENTS_A_SECOND), most));
    return (tour){pose, clip, pose->clip, seconds, pose->seconds, .last_step = steps};
}

// Returns false once the pose is back.
static bool tour_advance(tour *tour)
{
    const bool goes_on = tour->step <= tour->last_step;
    if (goes_on)
        tumble_pose_set(tour->pose, tour->clip, tour->seconds * tour->step++ / tour->last_step);
    else
        tumble_pose_set(tour->pose, tour->clip_before, tour->seconds_before);
    return goes_on;
}

tumble_bounds tumble_pose_clip_bounds(tumble_pose *pose, size_t clip, const bool *hidden_parts)
{
    if (!pose)
        return (tumble_bounds){0};
    tumble_bounds bounds = bounds_empty();
    for (tour tour = tour_of(pose, clip); tour_advance(&tour);) {
        const tumble_bounds now = camera_subject_bounds(&pose->model, hidden_parts);
        bounds_add_box(&bounds, now.min, now.max);
    }
    return bounds;
}

tumble_bounds camera_clip_bounds(tumble_pose *pose, const bool *hidden_parts)
{
    return tumble_pose_clip_bounds(pose, pose->clip, hidden_parts);
}

void camera_fit_clip(tumble_camera *camera, tumble_pose *pose, const bool *hidden_parts,
                     double aspect, bool is_turning)
{
    camera->distance = 0;
    camera->orthographic_height = camera_is_orthographic(camera) ? DBL_MIN : 0;
    for (tour tour = tour_of(pose, pose->clip); tour_advance(&tour);) {
        tumble_camera now = *camera;
        camera_fit_shown(&now, &pose->model, hidden_parts, aspect, is_turning);
        camera->distance = fmax(camera->distance, now.distance);
        camera->orthographic_height = fmax(camera->orthographic_height, now.orthographic_height);
    }
}

tumble_camera tumble_camera_framing(tumble_bounds bounds, double aspect)
{
    tumble_camera camera = {.up = {0, 1, 0}, .field_of_view = 45};
    camera_set_angles(&camera, camera_view_angles(VIEW_THREE_QUARTER));
    tumble_camera_frame(&camera, bounds, aspect);
    return camera;
}
