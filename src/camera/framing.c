// Finds how far back the eye must be for a set of points to fit in the picture.
//
// Measure a point from the target along the camera's axes, as (x, y, z). At distance d it is
// inside the right-hand edge when x <= (d - z) tan, that is when d >= z + x / tan. So each edge
// asks for the farthest that any point reaches along one direction.
#include "camera/camera.h"
#include "math/quaternion.h"
#include "model/model.h"

// The part of the picture's width or height that the points may span.
static const double FILL = 0.88;
// The eye stays this many times as far from the target as the nearest point is.
static const double CLEARANCE = 1.1;

// Points and the directions to measure them along.
typedef struct extent {
    vector up;
    bool is_turning; // Each point stands for the circle that it sweeps about `up`.
    const tumble_model *model;
    vector origin;     // The model's, from the target.
    vector corners[8]; // From the target; used when there is no model.
} extent;

static double point_reach(const extent *extent, vector point, vector direction)
{
    if (!extent->is_turning)
        return vector_dot(point, direction);
    return vector_dot(point, extent->up) * vector_dot(direction, extent->up) +
           vector_length(vector_cross(point, extent->up)) *
               vector_length(vector_cross(direction, extent->up));
}

static double cluster_reach(const extent *extent, uint32_t index, vector direction)
{
    const cluster *cluster = &extent->model->clusters[index];
    const vertex *vertices = &extent->model->vertices[cluster->first_vertex];
    double farthest = -INFINITY;
    for (uint32_t i = 0; i < cluster->vertex_count; i++) {
        const vector point = vector_add(extent->origin, vector_from_floats(vertices[i].position));
        farthest = fmax(farthest, point_reach(extent, point, direction));
    }
    return farthest;
}

static double model_reach(const extent *extent, vector direction)
{
    const tumble_model *model = extent->model;
    const double length = vector_length(direction);
    double farthest = 0;
    // Clusters are sorted through space. A sample of them first lets the full pass skip most.
    for (uint32_t stride = 64; stride > 0; stride /= 64) {
        for (uint32_t i = 0; i < model->cluster_count; i += stride) {
            const cluster_bounds *bounds = &model->cluster_bounds[i];
            const vector center = vector_add(extent->origin, vector_from_floats(bounds->center));
            if (point_reach(extent, center, direction) + bounds->radius * length > farthest)
                farthest = fmax(farthest, cluster_reach(extent, i, direction));
        }
    }
    return farthest;
}

// The largest dot product of `direction` with any point, and at least 0.
static double reach(const extent *extent, vector direction)
{
    if (extent->model)
        return model_reach(extent, direction);
    double farthest = 0;
    for (int i = 0; i < 8; i++)
        farthest = fmax(farthest, point_reach(extent, extent->corners[i], direction));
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

void camera_fit_model(tumble_camera *camera, const tumble_model *model, double aspect,
                      bool is_turning)
{
    const extent extent = {
        .up = vector_from(camera->up),
        .is_turning = is_turning,
        .model = model,
        .origin = vector_subtract(vector_from(model->origin), vector_from(camera->target)),
    };
    fit(camera, &extent, aspect);
}

void tumble_camera_frame(tumble_camera *camera, tumble_bounds bounds, double aspect)
{
    const vector low = vector_from(bounds.min);
    const vector half = vector_scale(vector_subtract(vector_from(bounds.max), low), 0.5);
    vector_store(camera->target, vector_add(low, half));
    extent extent = {0};
    for (int i = 0; i < 8; i++)
        extent.corners[i] =
            (vector){i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z};
    fit(camera, &extent, aspect);
}

tumble_camera tumble_camera_framing(tumble_bounds bounds, double aspect)
{
    tumble_camera camera = {.up = {0, 1, 0}, .field_of_view = 45};
    camera_set_angles(&camera, camera_view_angles(VIEW_THREE_QUARTER));
    tumble_camera_frame(&camera, bounds, aspect);
    return camera;
}
