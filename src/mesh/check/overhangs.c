#include "mesh/check/overhangs.h"

#include "mesh/box_tree.h"

// Files round their coordinates. A chamfer drawn at just the limit must still pass, and a base that
// is level to within this part of the model's size still lies on the bed.
#define SLACK_DEGREES 0.01
#define BED_THICKNESS 1e-5

static double height_of_bed(const mesh *mesh, vector up)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    tumble_bounds bounds = bounds_empty();
    double lowest = INFINITY;
    for (size_t i = 0; i < 3 * (size_t)triangles->count; i++) {
        const double *position = mesh->positions[triangles->positions[i]];
        const double height = vector_dot(vector_from(position), up);
        lowest = height < lowest ? height : lowest;
        bounds_add_point(&bounds, position);
    }
    return lowest + BED_THICKNESS * vector_length(bounds_size(bounds));
}

double overhangs_find(bool *overhangs, const mesh *mesh, const shells *shells, vector up,
                      double max_degrees)
{
    const double bed = height_of_bed(mesh, up), degrees = max_degrees + SLACK_DEGREES;
    const double limit = degrees < 90 ? sin(degrees * M_PI / 180) : INFINITY;
    double area = 0;
    for (uint32_t i = 0; i < mesh->elements[TRIANGLES].count; i++) {
        const triangle_frame frame = triangle_frame_of(mesh, i);
        const vector cross = triangle_cross(&frame);
        const double length = vector_length(cross);
        bool is_on_bed = true;
        for (uint32_t corner = 0; corner < 3; corner++)
            is_on_bed &= vector_dot(triangle_corner(mesh, i, corner), up) <= bed;
        overhangs[i] =
            !is_on_bed && -shells_facing(shells, i) * vector_dot(cross, up) > limit * length;
        area += overhangs[i] ? length / 2 : 0;
    }
    return area;
}
