#include "camera/subject.h"

#include "base/sort.h"
#include "os/memory.h"

// Vertices this many times further out than the rest shrink it to a pixel or two.
enum { DWARFING_DISTANCE = 300 };

// Three may be a ground plane, made huge on purpose. A large model is allowed more.
enum { FEW_STRAYS = 2, VERTICES_PER_STRAY = 10000, MOST_OUTLIERS = 1000, MAX_LISTED_STRAYS = 16 };

enum { SAMPLED_ELEMENTS = 128 };

// Splats that are this many times as far out as three quarters of the rest are floaters.
static const double FLOATER_RATIO = 3;
// A capture is of a place if it is surrounded, or if a tenth of it is this many times as far out as
// half of it.
static const double PLACE_RATIO = 4;

static bool is_set_aside(const subject *subject, const placement *placement)
{
    return subject->skips_aside && subject->pose->scene->instances[placement->instance].is_aside;
}

static bool is_shown(const subject *subject, const placement *placement, const cluster *cluster,
                     uint32_t index)
{
    return !subject->hidden_parts ||
           !subject->hidden_parts[placement_part(placement, cluster, index)];
}

static uint32_t element_at(const placement *placement, const cluster *cluster, uint32_t index)
{
    return geometry_elements(placement->geometry, cluster)[index];
}

// Gives the positions of the cluster's vertices that some shown element uses, and their count.
static uint32_t shown_vertices(vector points[CLUSTER_MAX_VERTICES], const subject *subject,
                               const placement *placement, const cluster *cluster)
{
    if (is_set_aside(subject, placement))
        return 0;
    bool is_used[CLUSTER_MAX_VERTICES] = {0};
    for (uint32_t i = 0; subject->hidden_parts && i < cluster->element_count; i++)
        for (uint32_t corner = 0; corner < 3; corner++)
            is_used[element_corner(element_at(placement, cluster, i), corner)] |=
                is_shown(subject, placement, cluster, i);
    uint32_t count = 0;
    for (uint32_t i = 0; i < cluster->vertex_count; i++)
        if (is_used[i] || !subject->hidden_parts)
            points[count++] = placement_position(placement, cluster, i);
    return count;
}

// Evenly spaced elements among those that show.
typedef struct sampler {
    const subject *subject;
    uint64_t seen, next, step;
    vector corners[3 * SAMPLED_ELEMENTS];
    size_t count;
    double inner_radius, outer_radius; // Around half of the corners, and nine tenths.
    double squared_sides; // The sum, over the sampled triangles, of the longest side's square.
} sampler;

static void take_sample(sampler *sampler, const placement *placement, const cluster *cluster,
                        uint32_t index)
{
    vector *corners = &sampler->corners[sampler->count];
    sampler->count += 3;
    sampler->next += sampler->step;
    const uint32_t element = element_at(placement, cluster, index);
    for (uint32_t i = 0; i < 3; i++)
        corners[i] = placement_position(placement, cluster, element_corner(element, i));
    double longest = 0;
    for (uint32_t i = 0; i < 3; i++)
        longest = fmax(longest, vector_length(vector_subtract(corners[i], corners[(i + 1) % 3])));
    // Lines and points are drawn wide enough to see, however small they are.
    sampler->squared_sides +=
        cluster_element_kind(cluster) == TRIANGLES ? longest * longest : INFINITY;
}

static void sample_cluster(sampler *sampler, const placement *placement, const cluster *cluster)
{
    const subject *subject = sampler->subject;
    if (cluster->surface != MIXED_SURFACES || !subject->hidden_parts) {
        const uint64_t first = sampler->seen;
        sampler->seen += is_shown(subject, placement, cluster, 0) ? cluster->element_count : 0;
        while (sampler->next < sampler->seen)
            take_sample(sampler, placement, cluster, (uint32_t)(sampler->next - first));
        return;
    }
    for (uint32_t i = 0; i < cluster->element_count; i++)
        if (is_shown(subject, placement, cluster, i) && sampler->seen++ == sampler->next)
            take_sample(sampler, placement, cluster, i);
}

// Finds one of the pose's clusters by its number.
static const cluster *find_cluster(const pose *pose, uint32_t number, const placement **found)
{
    *found = pose->placements + search_keys(&pose->placements->first_cluster, NUMBER_UINT32,
                                            sizeof(placement), pose->placement_count, number);
    return &(*found)->geometry->clusters[number - (*found)->first_cluster];
}

// Among very many placements that all show, evenly spaced clusters stand for the elements, and are
// found without a visit to each placement.
static bool samples_clusters(const subject *subject)
{
    enum { MANY_PLACEMENTS = 1 << 16 };
    return subject->pose->placement_count > MANY_PLACEMENTS && !subject->hidden_parts &&
           !subject->skips_aside;
}

static void sample_pose(sampler *sampler)
{
    const pose *pose = sampler->subject->pose;
    if (samples_clusters(sampler->subject)) {
        for (uint32_t i = 0; i < pose->cluster_count;
             i += pose->cluster_count / SAMPLED_ELEMENTS + 1) {
            const placement *placement;
            const cluster *cluster = find_cluster(pose, i, &placement);
            take_sample(sampler, placement, cluster, i % cluster->element_count);
        }
        return;
    }
    for (size_t i = 0; i < pose->placement_count; i++) {
        const placement *placement = &pose->placements[i];
        if (is_set_aside(sampler->subject, placement))
            continue;
        for (uint32_t j = 0; j < placement->geometry->cluster_count; j++)
            sample_cluster(sampler, placement, &placement->geometry->clusters[j]);
    }
}

static uint64_t count_shown(const subject *subject)
{
    const size_t *counts = subject->pose->element_counts;
    if (!subject->hidden_parts && !subject->skips_aside)
        return (uint64_t)counts[POINTS] + counts[LINES] + counts[TRIANGLES];
    sampler counter = {subject, .next = UINT64_MAX};
    sample_pose(&counter);
    return counter.seen;
}

static double distance_from_center(const subject *subject, vector point)
{
    const vector offset = vector_absolute(vector_subtract(point, subject->center));
    return offset.x + offset.y + offset.z;
}

static bool is_far_out(const subject *subject, vector point)
{
    return distance_from_center(subject, point) > subject->stray_distance;
}

// Around the median corner.
static void find_region(subject *subject, sampler *sampler)
{
    const size_t count = sampler->count;
    double values[3][3 * SAMPLED_ELEMENTS];
    for (size_t i = 0; i < count; i++) {
        values[0][i] = sampler->corners[i].x;
        values[1][i] = sampler->corners[i].y;
        values[2][i] = sampler->corners[i].z;
    }
    subject->center = (vector){select_double(values[0], count, count / 2),
                               select_double(values[1], count, count / 2),
                               select_double(values[2], count, count / 2)};
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        values[0][i] = distance_from_center(subject, sampler->corners[i]);
        if (values[0][i] < least) {
            least = values[0][i];
            subject->middle_corner = sampler->corners[i];
        }
    }
    subject->radius = select_double(values[0], count, (count - 1) * 3 / 4);
    sampler->inner_radius = select_double(values[0], count, count / 2);
    sampler->outer_radius = select_double(values[0], count, count * 9 / 10);
}

// Counts the far vertices, until there are too many. A corner that several faces repeat counts
// once.
typedef struct census {
    const subject *subject;
    vector recent[MAX_LISTED_STRAYS];
    uint64_t count, limit;
} census;

static bool may_hold_strays(void *context, tumble_bounds box)
{
    const census *census = context;
    const vector size = bounds_size(box);
    const double farthest =
        distance_from_center(census->subject, bounds_center(box)) + (size.x + size.y + size.z) / 2;
    return census->count <= census->limit && farthest > census->subject->stray_distance;
}

static void count_strays(void *context, const placement *placement, const cluster *cluster)
{
    census *census = context;
    vector points[CLUSTER_MAX_VERTICES];
    const uint32_t count = shown_vertices(points, census->subject, placement, cluster);
    for (uint32_t i = 0; i < count; i++) {
        bool is_new = is_far_out(census->subject, points[i]);
        for (uint64_t k = 0; is_new && k < census->count && k < MAX_LISTED_STRAYS; k++)
            is_new = !vector_equal(census->recent[k], points[i]);
        if (is_new)
            census->recent[census->count++ % MAX_LISTED_STRAYS] = points[i];
    }
}

// The sky is cut into the cells of a cube, three by three on each face.
enum { SKY_CELLS = 6 * 9 };

static size_t sky_cell(vector direction)
{
    const double along[3] = {direction.x, direction.y, direction.z};
    size_t axis = 0;
    for (size_t i = 1; i < 3; i++)
        axis = fabs(along[i]) > fabs(along[axis]) ? i : axis;
    size_t cell = 2 * axis + (along[axis] < 0);
    for (size_t i = 1; i < 3; i++)
        cell = 3 * cell + (size_t)(1.5 + 1.49 * along[(axis + i) % 3] / fabs(along[axis]));
    return cell;
}

// Whether the splats beyond `distance` hide most of the sky from the subject's centre. A sky or a
// distant wall has few splats, but they are large.
static bool is_surrounded(const subject *subject, double distance)
{
    enum { SAMPLED_SPLATS = 4096 };
    const pose *pose = subject->pose;
    const size_t step = pose->splat_count / SAMPLED_SPLATS + 1;
    double hidden[SKY_CELLS] = {0}; // In steradians.
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const geometry *geometry = pose->placements[i].geometry;
        const affine map = placement_from_floats(&pose->placements[i]);
        for (size_t k = 0; geometry->splats.words && k < geometry->vertex_count; k += step) {
            const vector at =
                affine_point(&map, vector_from_floats(geometry->vertices[k].position));
            if (distance_from_center(subject, at) <= distance)
                continue;
            double size;
            const double area = splats_face(&geometry->splats, k, &size);
            const vector offset = vector_subtract(at, subject->center);
            hidden[sky_cell(offset)] +=
                (double)step * area * pow(affine_largest_scale(&map) / vector_length(offset), 2);
        }
    }
    size_t closed_count = 0;
    for (size_t i = 0; i < SKY_CELLS; i++)
        closed_count += hidden[i] > 4 * M_PI / SKY_CELLS / 2;
    return closed_count > SKY_CELLS / 2;
}

subject subject_find(const pose *pose, const bool *hidden_parts)
{
    subject subject = {.pose = pose, .hidden_parts = hidden_parts};
    for (uint32_t i = 0; i < pose->scene->instance_count; i++)
        subject.skips_aside |= pose->scene->instances[i].is_aside;
    uint64_t shown_count = count_shown(&subject);
    if (shown_count == 0 && subject.skips_aside) {
        subject.skips_aside = false;
        shown_count = count_shown(&subject);
    }
    if (shown_count == 0) {
        subject.hidden_parts = NULL;
        shown_count = count_shown(&subject);
    }
    if (shown_count == 0)
        return subject;
    sampler sampler = {&subject, .step = shown_count / SAMPLED_ELEMENTS + 1};
    sample_pose(&sampler);
    find_region(&subject, &sampler);
    subject.breadth = sqrt(sampler.squared_sides * (double)sampler.step);
    if (subject.radius == 0)
        return subject;

    // A capture has any number of floaters. One that has surroundings is framed by its nearer half,
    // which puts the eye among the rest.
    if (pose->splat_count == pose->vertex_count && pose->splat_count >= LEAST_CLOUD_POINTS) {
        const bool is_place = sampler.outer_radius > PLACE_RATIO * sampler.inner_radius ||
                              is_surrounded(&subject, 2 * sampler.inner_radius);
        subject.stray_distance = is_place ? sampler.inner_radius : FLOATER_RATIO * subject.radius;
        subject.has_strays = true;
        return subject;
    }

    // A scanner leaves hundreds of false returns, and much nearer than a mesh's strays.
    const bool is_cloud = pose->element_counts[POINTS] >= LEAST_CLOUD_POINTS &&
                          pose->element_counts[TRIANGLES] + pose->element_counts[LINES] == 0;
    const uint64_t outliers = shown_count / 20 < MOST_OUTLIERS ? shown_count / 20 : MOST_OUTLIERS;
    static const double distances[] = {3, 10, 50, DWARFING_DISTANCE};
    for (size_t i = is_cloud ? 0 : COUNT_OF(distances) - 1; i < COUNT_OF(distances); i++) {
        subject.stray_distance = distances[i] * subject.radius;
        census census = {&subject, .limit = (is_cloud ? outliers : FEW_STRAYS) +
                                            shown_count / VERTICES_PER_STRAY};
        pose_visit_clusters(pose, may_hold_strays, count_strays, &census);
        subject.is_dwarfed = census.count > census.limit;
        subject.has_strays = census.count > 0 && !subject.is_dwarfed;
        if (!subject.is_dwarfed)
            break;
    }
    return subject;
}

double point_reach(const reach_measure *measure, vector point)
{
    const vector offset = vector_subtract(point, measure->origin), axis = measure->axis;
    if (vector_equal(axis, (vector){0}))
        return vector_dot(offset, measure->direction);
    return vector_dot(offset, axis) * vector_dot(measure->direction, axis) +
           vector_length(vector_cross(offset, axis)) *
               vector_length(vector_cross(measure->direction, axis));
}

typedef struct reach_search {
    const subject *subject;
    const reach_measure *measure;
    double farthest;
} reach_search;

static bool may_reach_farther(void *context, tumble_bounds box)
{
    const reach_search *search = context;
    const reach_measure *measure = search->measure;
    return point_reach(measure, bounds_center(box)) +
               vector_length(measure->direction) * vector_length(bounds_size(box)) / 2 >
           search->farthest;
}

static void measure_cluster(void *context, const placement *placement, const cluster *cluster)
{
    reach_search *search = context;
    const subject *subject = search->subject;
    if (cluster->surface != MIXED_SURFACES && !is_shown(subject, placement, cluster, 0))
        return;
    vector points[CLUSTER_MAX_VERTICES];
    const uint32_t count = shown_vertices(points, subject, placement, cluster);
    for (uint32_t i = 0; i < count; i++) {
        const double reach = point_reach(search->measure, points[i]);
        if (reach > search->farthest && !(subject->has_strays && is_far_out(subject, points[i])))
            search->farthest = reach;
    }
}

// Clusters and instances come sorted through space, so each could beat all before it. Measuring a
// few from all over first lets the search skip most of the rest.
double subject_reach(const subject *subject, const reach_measure *measure)
{
    enum { GUESSES = 32 };
    const pose *pose = subject->pose;
    reach_search search = {subject, measure, -INFINITY};
    for (uint32_t i = 0; i < pose->cluster_count; i += pose->cluster_count / GUESSES + 1) {
        const placement *placement;
        const cluster *cluster = find_cluster(pose, i, &placement);
        measure_cluster(&search, placement, cluster);
    }
    pose_visit_clusters(pose, may_reach_farther, measure_cluster, &search);
    return search.farthest;
}

double subject_reach_along(const subject *subject, vector direction)
{
    return subject_reach(subject, &(reach_measure){.direction = direction});
}

tumble_bounds subject_bounds(const subject *subject)
{
    tumble_bounds bounds = subject->pose->bounds;
    const bool is_whole = !subject->hidden_parts && !subject->has_strays && !subject->skips_aside;
    for (int axis = 0; !is_whole && axis < 3; axis++) {
        const vector forward = {axis == 0, axis == 1, axis == 2};
        bounds.min[axis] = -subject_reach_along(subject, vector_scale(forward, -1));
        bounds.max[axis] = subject_reach_along(subject, forward);
    }
    return bounds;
}
