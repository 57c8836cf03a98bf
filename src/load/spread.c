#include "load/load.h"

#include "math/bounds.h"

#include <tumble/inspect.h>

// A few files make one row, and more make rows that are a little wider than they are deep.
static size_t count_columns(size_t count)
{
    return count <= 4 ? count : (size_t)ceil(sqrt(1.5 * (double)count));
}

static void move_file(scene *scene, size_t file, vector shift)
{
    const uint32_t *firsts = scene->metadata.file_first_nodes.items;
    const bool is_last = file + 1 == scene->metadata.file_first_nodes.count;
    for (uint32_t i = firsts[file]; i < (is_last ? scene->node_count : firsts[file + 1]); i++)
        if (scene->nodes[i].parent == NO_NODE)
            scene->nodes[i].transform.origin = vector_add(scene->nodes[i].transform.origin, shift);
}

// Rows run along `right`, and each is in front of the last. The files keep their heights.
static void lay_out(scene *scene, const tumble_bounds *boxes, size_t count, vector right,
                    vector front)
{
    double gap = 0;
    for (size_t file = 0; file < count; file++)
        gap += 0.2 * vector_length(bounds_size(boxes[file])) / (double)count;
    const size_t columns = count_columns(count);
    double back = 0;
    for (size_t first = 0; first < count; first += columns) {
        const size_t end = MIN(first + columns, count);
        double left = 0, depth = 0;
        for (size_t file = first; file < end; file++) {
            left -= bounds_reach(boxes[file], right) + gap / 2;
            depth = fmax(depth, 2 * bounds_reach(boxes[file], front) + 2 * gap);
        }
        for (size_t file = first; file < end; file++) {
            const vector center = bounds_center(boxes[file]);
            const double width = 2 * bounds_reach(boxes[file], right) + gap;
            move_file(
                scene, file,
                vector_add(vector_scale(right, left + width / 2 - vector_dot(center, right)),
                           vector_scale(front, back + depth / 2 - vector_dot(center, front))));
            left += width;
        }
        back += depth;
    }
}

bool spread_files(tumble_model *model, pool *pool)
{
    const size_t count = model_file_paths(model)->count;
    if (count == 0)
        return true;
    tumble_bounds *boxes = model_file_bounds(model);
    if (!boxes)
        return false;
    double up[3];
    tumble_model_up(model, up);
    const vector right = fabs(up[0]) > 0.5 ? (vector){0, 1, 0} : (vector){1, 0, 0};
    const vector front = fabs(up[2]) > 0.5 ? (vector){0, -1, 0} : (vector){0, 0, 1};
    lay_out(&model->scene, boxes, count, right, front);
    free(boxes);
    pose_free(&model->pose);
    return pose_create(&model->pose, &model->scene, model->geometries, pool);
}
