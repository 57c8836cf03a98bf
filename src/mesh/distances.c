#include "mesh/distances.h"

#include "os/memory.h"

#include <assert.h>
#include <float.h>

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

// A packet descends the tree once for all its points, nearer child first. Floats give each point a
// lower bound on its distance from a box or a triangle, several points to an instruction, and only
// the few triangles that pass are measured in doubles.

// What rounding to floats may add to a bound, as a share of the lengths that go into it.
#define FLOAT_SLACK 2e-6

typedef struct search {
    const box_tree *tree;
    const packet *packet;
    nearest best[PACKET_SIZE];
    vector origin;
    double radius;                                        // Of the points about the origin.
    float x[PACKET_SIZE], y[PACKET_SIZE], z[PACKET_SIZE]; // From the origin.
    // Whatever is farther than this squared distance is no use. It is negative for a point that is
    // finished, or absent.
    float limits[PACKET_SIZE];
    uint32_t unfinished; // A bit for each point.
} search;

static const uint32_t POINT_BITS[PACKET_SIZE] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

static inline void measure_triangle(search *search, uint32_t point, uint32_t triangle,
                                    const triangle_frame *frame)
{
    nearest *best = &search->best[point];
    const double squared = squared_distance_to_triangle(best->point, *frame);
    if (!(squared * TIE < best->squared_distance)) {
        if (squared > 0 && squared <= best->squared_distance * TIE)
            best->tied_height += weighted_height(best, search->tree->mesh, triangle);
        return;
    }
    *best = (nearest){best->point, squared, triangle, 0};
    const double distance = sqrt(squared);
    const double limit = distance + FLOAT_SLACK * (distance + search->radius);
    const bool is_finished = distance <= search->packet->enough[point];
    search->limits[point] = is_finished ? -1 : (float)(limit * limit) + FLT_MIN;
    search->unfinished &= ~((uint32_t)is_finished << point);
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

// Each of these bounds gives a bit for each point that may be near enough. Adding a number's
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
            sums[i] += (gap + fabsf(gap)) * (gap + fabsf(gap));
        }
    }
    uint32_t points = 0;
    for (int i = 0; i < PACKET_SIZE; i++)
        points |= POINT_BITS[i] & -(uint32_t)(sums[i] / 4 <= search->limits[i]);
    return points;
}

// The bound is from the height over the triangle, and how far the point is beyond any side.
static inline uint32_t points_near_triangle(const search *search, const triangle_frame *frame)
{
    const vector normal = vector_normalize(triangle_cross(frame));
    const vector sides[3] = {frame->sides[0], vector_subtract(frame->sides[1], frame->sides[0]),
                             vector_scale(frame->sides[1], -1)};
    const float_plane face = plane_of(search, normal, frame->corner);
    float_plane walls[3];
    for (int k = 0; k < 3; k++)
        walls[k] = plane_of(search, vector_normalize(vector_cross(sides[k], normal)),
                            k == 1 ? vector_add(frame->corner, sides[0]) : frame->corner);
    uint32_t points = 0;
#pragma GCC unroll 1
    for (int i = 0; i < PACKET_SIZE; i++) {
        const float a = height_over(search, walls[0], i), b = height_over(search, walls[1], i),
                    c = height_over(search, walls[2], i), height = height_over(search, face, i);
        const float ab = MAX(a, b), most = MAX(ab, c), beyond = most + fabsf(most);
        points |=
            POINT_BITS[i] & -(uint32_t)(height * height + beyond * beyond / 4 <= search->limits[i]);
    }
    return points;
}

static void measure_leaf(search *search, const box_node *leaf, uint32_t points)
{
    for (uint32_t i = leaf->first; i < leaf->first + leaf->count; i++) {
        const uint32_t triangle = search->tree->items[i];
        if (triangle == search->packet->guess)
            continue;
        const triangle_frame frame = triangle_frame_of(search->tree->mesh, triangle);
        uint32_t near = points & search->unfinished;
        if (near & (near - 1))
            near &= points_near_triangle(search, &frame);
        for (; near; near &= near - 1)
            measure_triangle(search, (uint32_t)__builtin_ctz(near), triangle, &frame);
    }
}

static inline double squared_distance_to_box(const tumble_bounds *box, vector point)
{
    const vector gap = vector_subtract(point, bounds_clamp(*box, point));
    return vector_dot(gap, gap);
}

static void descend(search *search)
{
    const box_tree *tree = search->tree;
    uint32_t stack[BOX_TREE_MAX_DEPTH + 1];
    stack[0] = 0;
    for (uint32_t depth = 1; depth > 0 && search->unfinished;) {
        const box_node *node = &tree->nodes[stack[--depth]];
        uint32_t points = points_near_box(search, &node->box);
        if (points && node->oriented)
            points &= points_near_oriented_box(search, &tree->oriented[node->oriented - 1]);
        if (points && !node->children)
            measure_leaf(search, node, points);
        if (!points || !node->children)
            continue;
        const box_node *children = &tree->nodes[node->children];
        const vector leader = search->packet->points[__builtin_ctz(points)];
        const bool is_first_nearer = squared_distance_to_box(&children[0].box, leader) <=
                                     squared_distance_to_box(&children[1].box, leader);
        stack[depth + is_first_nearer] = node->children;
        stack[depth + !is_first_nearer] = node->children + 1;
        depth += 2;
    }
}

void packet_measure(packet *packet, const box_tree *surface)
{
    assert(packet->count > 0 && packet->count <= PACKET_SIZE);
    search search;
    search.tree = surface;
    search.packet = packet;
    search.origin = packet->points[0];
    search.radius = 0;
    search.unfinished = (1u << packet->count) - 1;
    for (uint32_t i = 0; i < PACKET_SIZE; i++) {
        const vector offset =
            vector_subtract(packet->points[i < packet->count ? i : 0], search.origin);
        const double reach = fabs(offset.x) + fabs(offset.y) + fabs(offset.z);
        search.radius = MAX(search.radius, reach);
        search.x[i] = (float)offset.x;
        search.y[i] = (float)offset.y;
        search.z[i] = (float)offset.z;
        search.limits[i] = -1;
    }
    const triangle_frame guess = triangle_frame_of(surface->mesh, packet->guess);
    for (uint32_t i = 0; i < packet->count; i++) {
        search.best[i] = (nearest){packet->points[i], INFINITY, .triangle = packet->guess};
        measure_triangle(&search, i, packet->guess, &guess);
    }
    descend(&search);
    for (uint32_t i = 0; i < packet->count; i++) {
        const nearest *best = &search.best[i];
        const bool is_behind =
            search.unfinished >> i & 1 &&
            best->tied_height + weighted_height(best, surface->mesh, best->triangle) < 0;
        packet->distances[i] = (is_behind ? -1 : 1) * sqrt(best->squared_distance);
        packet->triangles[i] = packet->guess = best->triangle;
    }
}

enum { POINTS_PER_JOB = 1 << 10 };

typedef struct measuring {
    double *distances;
    const mesh *mesh;
    const uint32_t *positions;
    const box_tree *surface;
} measuring;

static void measure_positions(void *context, job_range range)
{
    const measuring *measuring = context;
    packet packet = {0};
    for (size_t first = range.begin; first < range.end; first += PACKET_SIZE) {
        const uint32_t *positions = measuring->positions + first;
        packet.count = (uint32_t)MIN(range.end - first, PACKET_SIZE);
        for (uint32_t i = 0; i < packet.count; i++)
            packet.points[i] = vector_from(measuring->mesh->positions[positions[i]]);
        packet_measure(&packet, measuring->surface);
        for (uint32_t i = 0; i < packet.count; i++)
            measuring->distances[positions[i]] = packet.distances[i];
    }
}

void distances_measure(double *distances, const mesh *mesh, const uint32_t *positions,
                       uint32_t count, const box_tree *surface, pool *pool)
{
    measuring measuring = {.mesh = mesh, .positions = positions, .surface = surface};
    measuring.distances = distances;
    pool_run_ranges(pool, count, POINTS_PER_JOB, measure_positions, &measuring);
}

// The farthest point, by branch and bound. The distance from any one triangle is a convex function,
// so over a convex piece of a face it is greatest at a corner, and the surface is no farther than
// that. A piece whose bound is above the farthest point so far is cut in two.

enum { FACES_PER_JOB = 256, PIECE_MAX_CORNERS = 12, MAX_CUTS = 96 };

// Shares of the faces' diagonal. Doubles do not tell distances within ROUNDING apart, and a piece
// with a radius under RESOLUTION is cut only next to the farthest point of all.
#define ROUNDING 1e-9
#define RESOLUTION 1e-3

// A piece is not cut for a gain of less than this share of the distance.
#define LEAST_GAIN 1e-3

typedef struct piece {
    vector corners[PIECE_MAX_CORNERS];
    uint32_t count;
} piece;

typedef struct peak {
    double distance; // With its sign.
    vector point;
    uint32_t face;
} peak;

typedef struct climb {
    const box_tree *faces, *surface;
    double rounding, resolution;
    bool is_sampling;  // Each job tries only its first faces, to give all the jobs a start.
    bool is_polishing; // Only the peak's own face is searched, and to the last digits.
    peak peak;
    peak *job_peaks;
    uint32_t face; // The face that is being searched.
} climb;

static void note_distances(climb *climb, const packet *packet, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        if (fabs(packet->distances[i]) > fabs(climb->peak.distance) + climb->rounding / 1000)
            climb->peak = (peak){packet->distances[i], packet->points[i], climb->face};
}

static void measure_points(climb *climb, packet *packet, const vector *points, uint32_t count)
{
    packet->count = count;
    for (uint32_t i = 0; i < count; i++) {
        packet->points[i] = points[i];
        packet->enough[i] = 0;
    }
    packet_measure(packet, climb->surface);
    note_distances(climb, packet, 0, count);
}

static vector piece_center(const piece *piece)
{
    vector sum = {0};
    for (uint32_t i = 1; i < piece->count; i++)
        sum = vector_add(sum, vector_subtract(piece->corners[i], piece->corners[0]));
    return vector_add(piece->corners[0], vector_scale(sum, 1.0 / piece->count));
}

// The way from the centre to the corner that is farthest from it.
static vector piece_spoke(const piece *piece, vector center)
{
    vector longest = {0};
    for (uint32_t i = 0; i < piece->count; i++) {
        const vector spoke = vector_subtract(piece->corners[i], center);
        longest = vector_dot(spoke, spoke) > vector_dot(longest, longest) ? spoke : longest;
    }
    return longest;
}

// Keeps what is in front of a plane.
static piece piece_clip(const piece *whole, vector normal, vector through)
{
    piece part = {.count = 0};
    for (uint32_t i = 0; i < whole->count && part.count + 2 <= PIECE_MAX_CORNERS; i++) {
        const vector from = whole->corners[i], to = whole->corners[(i + 1) % whole->count];
        const double first = vector_dot(vector_subtract(from, through), normal),
                     second = vector_dot(vector_subtract(to, through), normal);
        if (first >= 0)
            part.corners[part.count++] = from;
        if ((first < 0 && second > 0) || (first > 0 && second < 0))
            part.corners[part.count++] = vector_between(from, to, first / (first - second));
    }
    return part;
}

// Finds the wall on one of the triangle's sides that cuts most off the piece. Cuts there settle two
// tessellations of one surface, which halving would do only in the limit.
static bool find_wall(const climb *climb, const piece *piece, uint32_t triangle, vector *normal,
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
static void search_piece(climb *climb, const piece *whole, uint32_t nearest, uint32_t cut_count)
{
    const triangle_frame frame = triangle_frame_of(climb->surface->mesh, nearest);
    vector beyond[PIECE_MAX_CORNERS]; // The corners that may be farther than the peak.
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
    measure_points(climb, &packet, beyond, beyond_count);
    const double gain = climb->is_polishing ? 1 : 1 + LEAST_GAIN;
    vector through = piece_center(whole), normal = piece_spoke(whole, through);
    const double radius = vector_length(normal);
    const bool is_at_peak = vector_length(vector_subtract(through, climb->peak.point)) < 2 * radius;
    if (bound <= fabs(climb->peak.distance) * gain + climb->rounding || cut_count == MAX_CUTS ||
        (climb->is_polishing ? !is_at_peak || radius < climb->rounding
                             : radius < climb->resolution))
        return;
    if (whole->count + 3 <= PIECE_MAX_CORNERS)
        find_wall(climb, whole, nearest, &normal, &through);
    const piece halves[2] = {piece_clip(whole, normal, through),
                             piece_clip(whole, vector_scale(normal, -1), through)};
    if (halves[0].count == 0 || halves[1].count == 0)
        return;
    measure_points(climb, &packet, (vector[]){piece_center(halves), piece_center(halves + 1)}, 2);
    const int farther = fabs(packet.distances[1]) > fabs(packet.distances[0]);
    search_piece(climb, &halves[farther], packet.triangles[farther], cut_count + 1);
    search_piece(climb, &halves[!farther], packet.triangles[!farther], cut_count + 1);
}

static inline void piece_of_face(piece *piece, const mesh *mesh, uint32_t face)
{
    piece->count = 3;
    for (uint32_t i = 0; i < 3; i++)
        piece->corners[i] = triangle_corner(mesh, face, i);
}

// No point of a face is farther than the centre is, plus the face's radius. That clears most faces
// as soon as any near triangle is found.
static void search_faces(void *context, job_range range)
{
    climb climb = *(const struct climb *)context;
    const size_t end = climb.is_sampling ? MIN(range.begin + 1, range.end) : range.end;
    packet packet = {0};
    piece pieces[PACKET_SIZE];
    for (size_t first = range.begin; first < end; first += PACKET_SIZE) {
        const uint32_t *faces = climb.faces->items + first;
        packet.count = (uint32_t)MIN(end - first, PACKET_SIZE);
        for (uint32_t i = 0; i < packet.count; i++) {
            piece_of_face(&pieces[i], climb.faces->mesh, faces[i]);
            packet.points[i] = piece_center(&pieces[i]);
            const double radius = vector_length(piece_spoke(&pieces[i], packet.points[i]));
            packet.enough[i] = fabs(climb.peak.distance) - radius;
        }
        packet_measure(&packet, climb.surface);
        for (uint32_t i = 0; i < packet.count; i++) {
            if (fabs(packet.distances[i]) <= packet.enough[i])
                continue;
            climb.face = faces[i];
            note_distances(&climb, &packet, i, i + 1);
            search_piece(&climb, &pieces[i], packet.triangles[i], climb.is_sampling ? MAX_CUTS : 0);
        }
    }
    climb.job_peaks[range.job] = climb.peak;
}

bool distances_find_farthest(double *farthest, const box_tree *faces, const box_tree *surface,
                             pool *pool)
{
    const tumble_bounds box = faces->nodes[0].box;
    const double diagonal = box_tree_diagonal(faces);
    const uint32_t job_count = job_count_for(faces->item_count, FACES_PER_JOB);
    climb climb = {
        faces,
        surface,
        // Far from the origin, it is the coordinates' own last digits that count.
        .rounding =
            fmax(ROUNDING * diagonal, 4e3 * DBL_EPSILON * vector_length(bounds_center(box))),
        .resolution = RESOLUTION * diagonal,
        .peak = {.distance = *farthest, .face = UINT32_MAX},
        .job_peaks = memory_allocate(job_count, sizeof(peak)),
    };
    if (!climb.job_peaks)
        return false;
    for (int pass = 0; pass < 2; pass++) {
        climb.is_sampling = pass == 0;
        pool_run_ranges(pool, faces->item_count, FACES_PER_JOB, search_faces, &climb);
        for (uint32_t job = 0; job < job_count; job++)
            if (fabs(climb.job_peaks[job].distance) > fabs(climb.peak.distance))
                climb.peak = climb.job_peaks[job];
    }
    free(climb.job_peaks);
    if (climb.peak.face != UINT32_MAX) {
        piece whole;
        piece_of_face(&whole, faces->mesh, climb.face = climb.peak.face);
        climb.is_polishing = true;
        search_piece(&climb, &whole, 0, 0);
    }
    *farthest = climb.peak.distance;
    return true;
}
