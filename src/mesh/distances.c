#include "mesh/distances.h"

#include "base/arena.h"
#include "mesh/convex.h"

#include <assert.h>
#include <float.h>
#include <string.h>

// One point and one triangle

// Squared distances within this factor are to the same edge or vertex.
#define TIE (1 + 1e-9)

typedef struct nearest {
    vector point;
    double squared_distance;
    uint32_t triangle;
    double tied_height; // The sum of weighted_height() for the others that are as near.
} nearest;

// `offset` is from the segment's start.
static inline double squared_distance_to_segment(vector offset, vector side)
{
    const double along = vector_dot(offset, side), length = vector_dot(side, side);
    const double fraction = along <= 0 ? 0 : along >= length ? 1 : along / length;
    const vector gap = vector_subtract(offset, vector_scale(side, fraction));
    return vector_dot(gap, gap);
}

static inline double squared_distance_to_triangle(vector point, triangle_frame frame)
{
    const vector offset = vector_subtract(point, frame.corner);
    const vector normal = triangle_cross(&frame);
    const double scale = vector_dot(normal, normal), rise = vector_dot(offset, normal);
    // The barycentric coordinates of the point's foot, times `scale`. When it is outside the
    // triangle, the nearest point is on a side that it is beyond.
    const vector across = vector_cross(normal, offset);
    const double u = vector_dot(across, frame.sides[1]), v = -vector_dot(across, frame.sides[0]);
    double squared = u > 0 && v > 0 && u + v < scale ? rise * rise / scale : INFINITY;
    if (v <= 0)
        squared = squared_distance_to_segment(offset, frame.sides[0]);
    if (u <= 0) {
        const double other = squared_distance_to_segment(offset, frame.sides[1]);
        squared = other < squared ? other : squared;
    }
    if (u + v >= scale) {
        const double other =
            squared_distance_to_segment(vector_subtract(offset, frame.sides[0]),
                                        vector_subtract(frame.sides[1], frame.sides[0]));
        squared = other < squared ? other : squared;
    }
    return squared;
}

// The triangles at a sharp edge or vertex disagree about which side a point is on. The sum of this
// over them has the right sign (Bærentzen and Aanæs, "Signed Distance Computation Using the Angle
// Weighted Pseudonormal", 2005).
static double weighted_height(const nearest *best, const mesh *mesh, uint32_t triangle)
{
    const triangle_frame frame = triangle_frame_of(mesh, triangle);
    const vector normal = triangle_cross(&frame);
    const double length = vector_length(normal);
    double angle = M_PI;
    for (uint32_t i = 0; i < 3; i++) {
        const vector corner = triangle_corner(mesh, triangle, i);
        const vector offset = vector_subtract(best->point, corner);
        if (vector_dot(offset, offset) <= best->squared_distance * TIE)
            angle = atan2(
                length,
                vector_dot(vector_subtract(triangle_corner(mesh, triangle, (i + 1) % 3), corner),
                           vector_subtract(triangle_corner(mesh, triangle, (i + 2) % 3), corner)));
    }
    return length > 0
               ? angle * vector_dot(vector_subtract(best->point, frame.corner), normal) / length
               : 0;
}

static inline double signed_distance(const nearest *best, const mesh *mesh)
{
    const triangle_frame frame = triangle_frame_of(mesh, best->triangle);
    const double height =
        best->tied_height == 0
            ? vector_dot(vector_subtract(best->point, frame.corner), triangle_cross(&frame))
            : best->tied_height + weighted_height(best, mesh, best->triangle);
    return (height < 0 ? -1 : 1) * sqrt(best->squared_distance);
}

// A packet descends the tree once for all its points, nearer child first. Floats bound each point's
// distance from a box or a triangle, several points to an instruction. The triangles that may be
// nearest are put aside, and only those that still may be at the end are measured in doubles.

// What rounding to floats may add to a bound, as a share of the lengths that go into it.
#define FLOAT_SLACK 2e-6f

// Triangles are bounded a batch at a time, and a node that has no more than a batch is not opened.
enum { BATCH_SIZE = 8, MAX_CANDIDATES = 96 };
_Static_assert((int)BATCH_SIZE >= BOX_TREE_LEAF_SIZE, "a leaf cannot be opened");

typedef struct candidate {
    float lower_bounds[PACKET_SIZE]; // On each point's squared distance.
    uint32_t triangle;
} candidate;

typedef struct search {
    const box_tree *tree;
    const packet *packet;
    nearest best[PACKET_SIZE];
    vector origin;
    float slack; // For the points' offsets from the origin.
    float x[PACKET_SIZE], y[PACKET_SIZE], z[PACKET_SIZE];
    // Whatever is farther than this squared distance is no use. It is negative for a point that is
    // finished, or absent.
    float limits[PACKET_SIZE];
    float enough[PACKET_SIZE]; // Squared.
    candidate candidates[MAX_CANDIDATES + BATCH_SIZE];
    uint32_t candidate_count;
    uint32_t latest; // The last triangle that brought a point nearer.
} search;

static const uint32_t POINT_BITS[PACKET_SIZE] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

// The compiler would make a branch of `?:`, and then leave the loop around it scalar.
static inline float pick(bool condition, float yes, float no)
{
    union {
        float value;
        int32_t bits;
    } a = {yes}, b = {no};
    a.bits = (a.bits & -(int32_t)condition) | (b.bits & ~-(int32_t)condition);
    return a.value;
}

// Gives a bit for each point whose bound is within its limit.
static inline uint32_t points_within(const search *search, const float bounds[PACKET_SIZE])
{
    uint32_t points = 0;
#pragma GCC unroll 1
    for (int i = 0; i < PACKET_SIZE; i++)
        points |= POINT_BITS[i] & -(uint32_t)(bounds[i] <= search->limits[i]);
    return points;
}

static inline void measure_triangle(search *search, int point, uint32_t triangle)
{
    nearest *best = &search->best[point];
    const mesh *mesh = search->tree->mesh;
    const double squared =
        squared_distance_to_triangle(best->point, triangle_frame_of(mesh, triangle));
    if (!(squared * TIE < best->squared_distance)) {
        if (squared > 0 && squared <= best->squared_distance * TIE)
            best->tied_height += weighted_height(best, mesh, triangle);
        return;
    }
    *best = (nearest){best->point, squared, triangle, 0};
    const double distance = sqrt(squared), limit = distance * (1 + FLOAT_SLACK) + search->slack;
    search->limits[point] = distance <= search->packet->enough[point]
                                ? -1
                                : MIN(search->limits[point], (float)(limit * limit) + FLT_MIN);
}

static void measure_candidates(search *search)
{
    while (search->candidate_count > 0) {
        const candidate *next = &search->candidates[--search->candidate_count];
        for (uint32_t rest = points_within(search, next->lower_bounds); rest; rest &= rest - 1)
            measure_triangle(search, __builtin_ctz(rest), next->triangle);
    }
}

// A linear function of the offset from the packet's origin.
typedef struct float_plane {
    float x, y, z, constant;
} float_plane;

static inline float_plane plane_of(const search *search, vector normal, vector through)
{
    return (float_plane){(float)normal.x, (float)normal.y, (float)normal.z,
                         (float)vector_dot(normal, vector_subtract(search->origin, through))};
}

static inline float height_over(const search *search, float_plane plane, int point)
{
    return plane.x * search->x[point] + plane.y * search->y[point] + plane.z * search->z[point] +
           plane.constant;
}

// The next two give a bit for each point that may be near enough. Adding a number's
// magnitude to it doubles a positive number and zeroes a negative one, without a branch.

static inline uint32_t points_near_box(const search *search, const tumble_bounds *box)
{
    const vector origin = search->origin;
    const vector low = vector_subtract(vector_from(box->min), origin),
                 high = vector_subtract(vector_from(box->max), origin);
    const float low_x = (float)low.x, low_y = (float)low.y, low_z = (float)low.z;
    const float high_x = (float)high.x, high_y = (float)high.y, high_z = (float)high.z;
    uint32_t points = 0;
#pragma GCC unroll 1
    for (int i = 0; i < PACKET_SIZE; i++) {
        const float x = MAX(low_x - search->x[i], search->x[i] - high_x),
                    y = MAX(low_y - search->y[i], search->y[i] - high_y),
                    z = MAX(low_z - search->z[i], search->z[i] - high_z);
        const float a = x + fabsf(x), b = y + fabsf(y), c = z + fabsf(z);
        points |= POINT_BITS[i] & -(uint32_t)((a * a + b * b + c * c) / 4 <= search->limits[i]);
    }
    return points;
}

static uint32_t points_near_oriented_box(const search *search, const oriented_box *box)
{
    float sums[PACKET_SIZE] = {0};
    for (int k = 0; k < 3; k++) {
        const float_plane middle = plane_of(search, box->axes[k], box->center);
        const float half = (float)(box->half_size[k] * (1 + FLOAT_SLACK));
        for (int i = 0; i < PACKET_SIZE; i++) {
            const float gap = fabsf(height_over(search, middle, i)) - half;
            sums[i] += (gap + fabsf(gap)) * (gap + fabsf(gap)) / 4;
        }
    }
    return points_within(search, sums);
}

// A batch's triangles side by side, from the packet's origin: for each, the plane of its face, the
// planes that stand on its three sides and face outward, and its centre.
typedef struct batch_planes {
    float planes[4][4][BATCH_SIZE], centers[3][BATCH_SIZE];
} batch_planes;

// Zero stays zero, without a branch.
static inline vector unit_vector(vector v)
{
    return vector_scale(v, 1 / (vector_length(v) + 1e-150));
}

static inline void store_plane(float plane[4][BATCH_SIZE], int slot, vector normal, vector through)
{
    plane[0][slot] = (float)normal.x;
    plane[1][slot] = (float)normal.y;
    plane[2][slot] = (float)normal.z;
    plane[3][slot] = (float)-vector_dot(normal, through);
}

static inline void find_planes(batch_planes *restrict out, const search *search,
                               const uint32_t *triangles, uint32_t count)
{
    double at[9][BATCH_SIZE];
    for (uint32_t i = 0; i < BATCH_SIZE; i++)
        for (uint32_t k = 0; k < 3; k++) {
            const vector corner =
                triangle_corner(search->tree->mesh, triangles[MIN(i, count - 1)], k);
            at[3 * k][i] = corner.x - search->origin.x;
            at[3 * k + 1][i] = corner.y - search->origin.y;
            at[3 * k + 2][i] = corner.z - search->origin.z;
        }
#pragma GCC unroll 1
    for (int i = 0; i < BATCH_SIZE; i++) {
        const vector a = {at[0][i], at[1][i], at[2][i]}, b = {at[3][i], at[4][i], at[5][i]},
                     c = {at[6][i], at[7][i], at[8][i]};
        const vector ab = vector_subtract(b, a), bc = vector_subtract(c, b),
                     ca = vector_subtract(a, c), normal = unit_vector(vector_cross(ca, ab));
        store_plane(out->planes[0], i, normal, a);
        store_plane(out->planes[1], i, vector_cross(unit_vector(ab), normal), a);
        store_plane(out->planes[2], i, vector_cross(unit_vector(bc), normal), b);
        store_plane(out->planes[3], i, vector_cross(unit_vector(ca), normal), c);
        out->centers[0][i] = (float)((a.x + b.x + c.x) * (1.0 / 3));
        out->centers[1][i] = (float)((a.y + b.y + c.y) * (1.0 / 3));
        out->centers[2][i] = (float)((a.z + b.z + c.z) * (1.0 / 3));
    }
}

// A point is no nearer than its height over the triangle and its distance beyond any side allow. It
// is no farther than the triangle's centre, or if it is well inside the sides than that height.
static inline void bound_triangle(search *restrict search, const batch_planes *batch, uint32_t slot,
                                  uint32_t triangle)
{
    float_plane planes[4];
    for (int k = 0; k < 4; k++)
        planes[k] = (float_plane){batch->planes[k][0][slot], batch->planes[k][1][slot],
                                  batch->planes[k][2][slot], batch->planes[k][3][slot]};
    const float center[3] = {batch->centers[0][slot], batch->centers[1][slot],
                             batch->centers[2][slot]};
    // (a + b)^2 is at most (1 + 1/n) a^2 + (1 + n) b^2, which spares a square root.
    const float growth = 1.0001f, margin = 2e4f * search->slack * search->slack + FLT_MIN;
    float bounds[PACKET_SIZE];
    int32_t is_wanted = 0, is_nearer = 0;
#pragma GCC unroll 1
    for (int i = 0; i < PACKET_SIZE; i++) {
        const float a = height_over(search, planes[1], i), b = height_over(search, planes[2], i),
                    c = height_over(search, planes[3], i),
                    height = height_over(search, planes[0], i);
        const float ab = MAX(a, b), most = MAX(ab, c), beyond = most + fabsf(most);
        bounds[i] = height * height + beyond * beyond / 4;
        const float x = search->x[i] - center[0], y = search->y[i] - center[1],
                    z = search->z[i] - center[2];
        const bool is_inside = most + FLOAT_SLACK * fabsf(height) < -search->slack;
        const float upper = pick(is_inside, bounds[i], x * x + y * y + z * z);
        const float limit = upper * growth + margin, least = MIN(limit, search->limits[i]);
        is_nearer |= -(limit < search->limits[i]);
        search->limits[i] = pick(least < search->enough[i], -1, least);
        is_wanted |= -(bounds[i] <= search->limits[i]);
    }
    candidate *next = &search->candidates[search->candidate_count];
    memcpy(next->lower_bounds, bounds, sizeof bounds);
    next->triangle = triangle;
    search->candidate_count += is_wanted != 0;
    search->latest = is_nearer ? triangle : search->latest;
}

static void bound_triangles(search *search, const uint32_t *triangles, uint32_t count)
{
    batch_planes batch;
    find_planes(&batch, search, triangles, count);
    for (uint32_t i = 0; i < count; i++)
        bound_triangle(search, &batch, i, triangles[i]);
    if (search->candidate_count >= MAX_CANDIDATES)
        measure_candidates(search);
}

static inline double squared_distance_to_box(const tumble_bounds *box, vector point)
{
    const vector gap = vector_subtract(point, bounds_clamp(*box, point));
    return vector_dot(gap, gap);
}

static void descend(search *search)
{
    const box_tree *tree = search->tree;
    uint32_t stack[BOX_TREE_MAX_DEPTH + 1], waiting[2 * BATCH_SIZE], waiting_count = 0;
    stack[0] = 0;
    for (uint32_t depth = 1; depth > 0;) {
        const box_node *node = &tree->nodes[stack[--depth]];
        uint32_t points = points_near_box(search, &node->box);
        if (points && node->oriented)
            points &= points_near_oriented_box(search, &tree->oriented[node->oriented - 1]);
        if (!points)
            continue;
        if (node->count > BATCH_SIZE) {
            const box_node *children = &tree->nodes[node->children];
            const vector middle =
                search->packet->points[(__builtin_ctz(points) + 31 - __builtin_clz(points)) / 2];
            const bool is_first_nearer = squared_distance_to_box(&children[0].box, middle) <=
                                         squared_distance_to_box(&children[1].box, middle);
            stack[depth + is_first_nearer] = node->children;
            stack[depth + !is_first_nearer] = node->children + 1;
            depth += 2;
            continue;
        }
        for (uint32_t i = node->first; i < node->first + node->count; i++) {
            waiting[waiting_count] = tree->items[i];
            waiting_count += tree->items[i] != search->packet->guess;
        }
        if (waiting_count >= BATCH_SIZE) {
            waiting_count -= BATCH_SIZE;
            bound_triangles(search, waiting + waiting_count, BATCH_SIZE);
        }
    }
    if (waiting_count > 0)
        bound_triangles(search, waiting, waiting_count);
}

static void search_for_packet(packet *packet, const box_tree *surface)
{
    assert(packet->count > 0 && packet->count <= PACKET_SIZE);
    search search;
    search.tree = surface;
    search.packet = packet;
    search.origin = packet->points[0];
    search.candidate_count = 0;
    search.latest = packet->guess;
    double radius = 0;
    for (uint32_t i = 0; i < PACKET_SIZE; i++) {
        const uint32_t own = i < packet->count ? i : 0;
        const vector offset = vector_subtract(packet->points[own], search.origin);
        const double reach = fabs(offset.x) + fabs(offset.y) + fabs(offset.z);
        radius = MAX(radius, reach);
        search.x[i] = (float)offset.x;
        search.y[i] = (float)offset.y;
        search.z[i] = (float)offset.z;
        search.limits[i] = i < packet->count ? FLT_MAX : -1;
        search.enough[i] = (float)(packet->enough[own] * fabs(packet->enough[own]));
        search.best[i] = (nearest){packet->points[own], INFINITY, .triangle = packet->guess};
    }
    search.slack = FLOAT_SLACK * (float)radius;
    bound_triangles(&search, &packet->guess, 1);
    descend(&search);
    measure_candidates(&search);
    for (uint32_t i = 0; i < packet->count; i++) {
        const nearest *best = &search.best[i];
        packet->triangles[i] = best->triangle;
        packet->distances[i] = search.limits[i] < 0 ? 0 : signed_distance(best, surface->mesh);
    }
    packet->guess = search.latest;
}

#ifdef __x86_64__
// The same code on vectors twice as wide, which gives the same bits.
__attribute__((target("avx2"), flatten)) static void search_with_avx2(packet *packet,
                                                                      const box_tree *surface)
{
    search_for_packet(packet, surface);
}
#endif

void packet_measure(packet *packet, const box_tree *surface)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        search_with_avx2(packet, surface);
        return;
    }
#endif
    search_for_packet(packet, surface);
}

bool face_is_near(const triangle_frame *face, const box_tree *surface, double distance,
                  uint32_t *guess)
{
    packet packet = {1, {triangle_point(face, 1.0 / 3, 1.0 / 3)}, {-1}, .guess = *guess};
    packet_measure(&packet, surface);
    *guess = packet.guess;
    const triangle_frame nearest = triangle_frame_of(surface->mesh, packet.triangles[0]);
    for (int i = 0; i < 3; i++)
        if (squared_distance_to_triangle(triangle_point(face, i == 1, i == 2), nearest) >
            distance * distance)
            return false;
    return true;
}

enum { POINTS_PER_JOB = 1 << 10 };

typedef struct measuring {
    const surface_sample *sample;
    const box_tree *surface;
} measuring;

// Fills a packet with the sample's vertices from `first` up to at most `end`.
static void pack_vertices(packet *packet, const surface_sample *sample, size_t first, size_t end,
                          double enough)
{
    packet->count = (uint32_t)MIN(end - first, PACKET_SIZE);
    for (uint32_t i = 0; i < packet->count; i++) {
        packet->points[i] = vector_from(sample->faces.mesh->positions[sample->vertices[first + i]]);
        packet->enough[i] = enough;
    }
}

static void measure_vertices(void *context, job_range range)
{
    const measuring *measuring = context;
    const surface_sample *sample = measuring->sample;
    packet packet = {0};
    for (size_t first = range.begin; first < range.end; first += PACKET_SIZE) {
        pack_vertices(&packet, sample, first, range.end, 0);
        packet_measure(&packet, measuring->surface);
        for (uint32_t i = 0; i < packet.count; i++)
            sample->distances[sample->vertices[first + i]] = packet.distances[i];
    }
}

void distances_measure(const surface_sample *sample, const box_tree *surface, pool *pool)
{
    measuring measuring = {sample, surface};
    pool_run_ranges(pool, sample->vertex_count, POINTS_PER_JOB, measure_vertices, &measuring);
}

// The farthest point, by branch and bound. The distance from any one triangle is a convex function,
// so over a convex piece of a face it is greatest at a corner, and the surface is no farther than
// that. A piece whose bound is above the farthest point so far is cut in two.

enum { ITEMS_PER_JOB = 512, MAX_CUTS = 96 };

// A piece with more corners than this is halved, and not cut along a wall.
enum { MOST_CORNERS_FOR_WALL = 9 };

_Static_assert((int)CONVEX_MAX_CORNERS <= PACKET_SIZE, "a piece's corners make one packet");

// Shares of the faces' diagonal. Doubles do not tell distances within ROUNDING apart, and a piece
// with a radius under RESOLUTION is cut only next to the farthest point of all.
#define ROUNDING 1e-9
#define RESOLUTION 2e-3

// A piece is not cut for a gain of less than this share of the distance.
#define LEAST_GAIN 1e-3

typedef struct peak {
    double distance; // With its sign.
    vector point;
} peak;

typedef struct climb {
    const surface_sample *sample;
    const box_tree *surface;
    double rounding, resolution;
    bool is_starting;        // Each job tries only its first item, to give all the jobs a start.
    bool is_polishing;       // Only the faces at the peak are searched, and to the last digits.
    uint32_t polished_count; // Of faces.
    peak peak;
    peak *job_peaks;
} climb;

static void note_distances(climb *climb, const packet *packet)
{
    for (uint32_t i = 0; i < packet->count; i++)
        if (fabs(packet->distances[i]) > fabs(climb->peak.distance) + climb->rounding / 1000)
            climb->peak = (peak){packet->distances[i], packet->points[i]};
}

static void measure_points(climb *climb, packet *packet, const vector *points, uint32_t count)
{
    packet->count = count;
    for (uint32_t i = 0; i < count; i++) {
        packet->points[i] = points[i];
        packet->enough[i] = 0;
    }
    packet_measure(packet, climb->surface);
    note_distances(climb, packet);
}

static vector piece_center(const convex *piece)
{
    vector sum = {0};
    for (uint32_t i = 1; i < piece->count; i++)
        sum = vector_add(sum, vector_subtract(piece->corners[i], piece->corners[0]));
    return vector_add(piece->corners[0], vector_scale(sum, 1.0 / piece->count));
}

// The way from the centre to the corner that is farthest from it.
static vector piece_spoke(const convex *piece, vector center)
{
    vector longest = {0};
    for (uint32_t i = 0; i < piece->count; i++) {
        const vector spoke = vector_subtract(piece->corners[i], center);
        longest = vector_dot(spoke, spoke) > vector_dot(longest, longest) ? spoke : longest;
    }
    return longest;
}

// Finds the wall on one of the triangle's sides that cuts most off the piece. Cuts there settle two
// tessellations of one surface, which halving would do only in the limit.
static bool find_wall(const climb *climb, const convex *piece, uint32_t triangle, vector *normal,
                      vector *through)
{
    const mesh *mesh = climb->surface->mesh;
    const triangle_frame frame = triangle_frame_of(mesh, triangle);
    double most = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const vector from = triangle_corner(mesh, triangle, k);
        const vector side = vector_subtract(triangle_corner(mesh, triangle, (k + 1) % 3), from);
        const vector outward = vector_normalize(vector_cross(side, triangle_cross(&frame)));
        double low = 0, high = 0;
        for (uint32_t i = 0; i < piece->count; i++) {
            const double height = vector_dot(vector_subtract(piece->corners[i], from), outward);
            low = MIN(low, height);
            high = MAX(high, height);
        }
        if (MIN(-low, high) > climb->rounding / 4 && high > most) {
            most = high;
            *normal = outward;
            *through = from;
        }
    }
    return most > 0;
}

// `nearest` is the surface's triangle that is nearest to the piece's centre.
static void search_piece(climb *climb, const convex *whole, uint32_t nearest, uint32_t cut_count)
{
    const triangle_frame frame = triangle_frame_of(climb->surface->mesh, nearest);
    vector beyond[CONVEX_MAX_CORNERS]; // The corners that may be farther than the peak.
    uint32_t beyond_count = 0;
    double bound = 0;
    for (uint32_t i = 0; i < whole->count; i++) {
        const double distance = sqrt(squared_distance_to_triangle(whole->corners[i], frame));
        bound = MAX(bound, distance);
        if (distance > fabs(climb->peak.distance) + climb->rounding / 1000)
            beyond[beyond_count++] = whole->corners[i];
    }
    if (beyond_count == 0)
        return;
    packet packet;
    packet.guess = nearest;
    if (cut_count > 0) // A whole face's corners have been tried.
        measure_points(climb, &packet, beyond, beyond_count);
    const double gain = climb->is_polishing ? 1 : 1 + LEAST_GAIN;
    vector through = piece_center(whole), normal = piece_spoke(whole, through);
    const double radius = vector_length(normal);
    const bool is_at_peak = vector_length(vector_subtract(through, climb->peak.point)) < 2 * radius;
    if (bound <= fabs(climb->peak.distance) * gain + climb->rounding || cut_count == MAX_CUTS ||
        (climb->is_polishing ? !is_at_peak || radius < climb->rounding
                             : radius < climb->resolution))
        return;
    if (whole->count <= MOST_CORNERS_FOR_WALL)
        find_wall(climb, whole, nearest, &normal, &through);
    convex halves[2];
    convex_clip(&halves[0], whole, (half_space){normal, through, 0});
    convex_clip(&halves[1], whole, (half_space){vector_scale(normal, -1), through, 0});
    if (halves[0].count == 0 || halves[1].count == 0)
        return;
    measure_points(climb, &packet, (vector[]){piece_center(halves), piece_center(halves + 1)}, 2);
    const int farther = fabs(packet.distances[1]) > fabs(packet.distances[0]);
    search_piece(climb, &halves[farther], packet.triangles[farther], cut_count + 1);
    search_piece(climb, &halves[!farther], packet.triangles[!farther], cut_count + 1);
}

static inline void piece_of_face(convex *piece, const mesh *mesh, uint32_t face)
{
    piece->count = 3;
    for (uint32_t i = 0; i < 3; i++)
        piece->corners[i] = triangle_corner(mesh, face, i);
}

static void search_vertices(void *context, job_range range)
{
    climb climb = *(const struct climb *)context;
    const surface_sample *sample = climb.sample;
    const size_t end = climb.is_starting ? range.begin + 1 : range.end;
    packet packet = {0};
    for (size_t first = range.begin; first < end; first += PACKET_SIZE) {
        pack_vertices(&packet, sample, first, end, fabs(climb.peak.distance));
        for (uint32_t i = 0; sample->distances && i < packet.count; i++)
            packet.distances[i] = sample->distances[sample->vertices[first + i]];
        if (!sample->distances)
            packet_measure(&packet, climb.surface);
        note_distances(&climb, &packet);
    }
    climb.job_peaks[range.job] = climb.peak;
}

// The corners stand for a face that is small beside both the model and the peak. No point of any
// other is farther than the centre is, plus the radius, which clears most faces as soon as any near
// triangle is found. Revisions share most triangles in much the same order, and those are skipped.
static void search_faces(void *context, job_range range)
{
    climb climb = *(const struct climb *)context;
    const box_tree *tree = &climb.sample->faces;
    const size_t end = climb.is_starting ? range.begin + 1 : range.end;
    packet packet = {0};
    convex pieces[PACKET_SIZE];
    uint32_t faces[PACKET_SIZE] = {0};
    uint32_t shift = 0; // From a face's number to its copy's in the surface.
    for (size_t next = range.begin; next < end;) {
        const double peak = fabs(climb.peak.distance), small = fmin(climb.resolution, peak / 4);
        for (packet.count = 0; next < end && packet.count < PACKET_SIZE; next++) {
            const uint32_t i = packet.count;
            piece_of_face(&pieces[i], tree->mesh, faces[i] = tree->items[next]);
            packet.points[i] = piece_center(&pieces[i]);
            const double radius = vector_length(piece_spoke(&pieces[i], packet.points[i]));
            packet.enough[i] = peak - radius;
            packet.count +=
                radius > small &&
                !triangles_are_equal(tree->mesh, faces[i], climb.surface->mesh, faces[i] + shift);
        }
        if (packet.count > 0)
            packet_measure(&packet, climb.surface);
        note_distances(&climb, &packet);
        for (uint32_t i = 0; i < packet.count; i++) {
            if (fabs(packet.distances[i]) <= packet.enough[i])
                continue;
            if (triangles_are_equal(tree->mesh, faces[i], climb.surface->mesh, packet.triangles[i]))
                shift = packet.triangles[i] - faces[i];
            else if (!climb.is_starting)
                search_piece(&climb, &pieces[i], packet.triangles[i], 0);
        }
    }
    climb.job_peaks[range.job] = climb.peak;
}

static void search_all(climb *climb, uint32_t count, range_job *search, pool *pool)
{
    for (int pass = 0; pass < 2; pass++) {
        climb->is_starting = pass == 0;
        pool_run_ranges(pool, count, ITEMS_PER_JOB, search, climb);
        for (uint32_t job = 0; job < job_count_for(count, ITEMS_PER_JOB); job++)
            if (fabs(climb->job_peaks[job].distance) > fabs(climb->peak.distance))
                climb->peak = climb->job_peaks[job];
    }
}

// The peak may be at the hub of a fan, so only so many of the faces there are polished.
enum { MAX_POLISHED_FACES = 32 };

static bool may_hold_peak(void *context, const box_node *node)
{
    const climb *climb = context;
    return climb->polished_count < MAX_POLISHED_FACES &&
           sqrt(squared_distance_to_box(&node->box, climb->peak.point)) <= climb->rounding;
}

static void polish_face(void *context, uint32_t face)
{
    climb *climb = context;
    const mesh *mesh = climb->sample->faces.mesh;
    if (sqrt(squared_distance_to_triangle(climb->peak.point, triangle_frame_of(mesh, face))) >
        climb->rounding)
        return;
    climb->polished_count++;
    convex whole;
    piece_of_face(&whole, mesh, face);
    packet packet = {0};
    measure_points(climb, &packet, (vector[]){piece_center(&whole)}, 1);
    search_piece(climb, &whole, packet.triangles[0], 0);
}

bool distances_find_farthest(double *farthest, const surface_sample *sample,
                             const box_tree *surface, pool *pool)
{
    const box_tree *faces = &sample->faces;
    const double diagonal = box_tree_diagonal(faces);
    // Far from the origin, it is the coordinates' own last digits that count.
    const double last_digits = 4e3 * DBL_EPSILON * vector_length(bounds_center(faces->nodes->box));
    const uint32_t most_items = MAX(faces->item_count, sample->vertex_count);
    SCOPED_FREE peak *peaks =
        memory_allocate(job_count_for(most_items, ITEMS_PER_JOB), sizeof *peaks);
    if (!peaks)
        return false;
    climb climb = {sample, surface, .rounding = fmax(ROUNDING * diagonal, last_digits),
                   .resolution = RESOLUTION * diagonal, .job_peaks = peaks};
    search_all(&climb, sample->vertex_count, search_vertices, pool);
    search_all(&climb, faces->item_count, search_faces, pool);
    climb.is_polishing = true;
    if (climb.peak.distance != 0)
        box_tree_visit(faces, &climb, may_hold_peak, polish_face);
    *farthest = climb.peak.distance;
    return true;
}
