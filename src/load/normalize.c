#include "load/normalize.h"

#include "base/error.h"

// The geometry keeps the file's numbers as floats, and their squares must not round to nothing.
#define MIN_DIAGONAL 1e-15

// A model that is one point is only centred.
static bool normalize(tumble_model *model, const double *rows, pool *pool, tumble_error *error)
{
    const tumble_bounds bounds = model->pose.bounds;
    const double diagonal = vector_length(bounds_size(bounds));
    if (diagonal > 0 && diagonal < MIN_DIAGONAL)
        return error_set(error, TUMBLE_ERROR_LIMIT, "is too small to normalize: under %g across",
                         MIN_DIAGONAL);
    const double scale = diagonal > 0 ? 1 / diagonal : 1;
    const affine fit = {
        {scale, 0, 0}, {0, scale, 0}, {0, 0, scale}, vector_scale(bounds_center(bounds), -scale)};
    const affine then = rows ? affine_from_rows(rows) : affine_identity();
    if (!(vector_length(then.x) + vector_length(then.y) + vector_length(then.z) +
              vector_length(then.origin) <=
          MESH_MAX_COORDINATE))
        return error_set(error, TUMBLE_ERROR_LIMIT, "the transform is not a number or is past %g",
                         MESH_MAX_COORDINATE);
    const affine transform = affine_multiply(&then, &fit);
    scene_transform(&model->scene, &transform);
    pose_free(&model->pose);
    return pose_create(&model->pose, &model->scene, model->geometries, pool) ||
           error_out_of_memory(error);
}

tumble_model *normalize_build(scene *scene, const tumble_load_options *options, pool *pool,
                              tumble_error *error)
{
    tumble_model *model = model_build(scene, pool, error);
    if (!model || !(options->flags & TUMBLE_LOAD_NORMALIZE) ||
        normalize(model, options->transform, pool, error))
        return model;
    tumble_model_destroy(model);
    return NULL;
}
