// Finds where to stand in a capture of a place. Such a capture is sharp from where it was
// photographed, and from elsewhere is hidden by large blurs. So some places are tried, and each is
// rated by how much of its sky is filled by splats that look small.
#include "camera/camera.h"

#include "base/sort.h"
#include "camera/subject.h"
#include "model/model.h"
#include "os/memory.h"

enum { MOST_SAMPLES = 1 << 16, CANDIDATE_COUNT = 96 };

// The sky is cut into cells of equal area, and the space behind each cell into shells.
enum { SECTORS = 8, BANDS = 4, SHELLS = 24 };

// A splat counts as half sharp when its standard deviation, in radians, is this over the root of
// the number of splats.
static const double SHARP_ANGLE = 20;

// A hollow object also surrounds its middle. But a place is wider than it is tall, has room to
// stand in, and has a backdrop: most of its area is in splats over this many times the median size.
static const double BACKDROP_RATIO = 4;
static const double LEAST_ROOM = 1.5; // In the file's unit, which is usually about a metre.

static const double LEAST_RATING = 0.2;

typedef struct sample {
    float position[3]; // In the survey's axes.
    float size;        // The standard deviation across its face.
    float cover;       // The area that it hides, with all the splats that it stands for.
} sample;

typedef struct survey {
    affine axes; // From the subject's centre, along the side, the front and up.
    sample *samples;
    size_t count;
    double median_size;
    float sharp_angle;
} survey;

static void take_samples(survey *survey, const pose *pose, double *sizes)
{
    const size_t step = pose->splat_count / MOST_SAMPLES + 1;
    size_t next = 0;
    survey->sharp_angle = (float)(SHARP_ANGLE / sqrt((double)pose->splat_count));
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const geometry *geometry = pose->placements[i].geometry;
        const affine map = placement_from_floats(&pose->placements[i]);
        const double scale = affine_largest_scale(&map);
        for (; next < geometry->vertex_count; next += step) {
            double size;
            const double area = splats_face(&geometry->splats, next, &size) * scale * scale;
            const vector position = vector_from_floats(geometry->vertices[next].position);
            sample *added = &survey->samples[survey->count];
            vector_store_floats(added->position,
                                affine_measure(&survey->axes, affine_point(&map, position)));
            added->size = (float)(sizes[survey->count++] = size * scale);
            added->cover = (float)((double)step * area / 2); // Most are seen at a slant.
        }
        next -= geometry->vertex_count;
    }
    sort_doubles(sizes, survey->count);
    survey->median_size = sizes[survey->count / 2];
}

static bool is_wide_with_backdrop(const survey *survey)
{
    double balance = 0;
    size_t steep_count = 0;
    for (const sample *at = survey->samples; at < survey->samples + survey->count; at++) {
        const float *position = at->position;
        steep_count += fabsf(position[2]) > fmaxf(fabsf(position[0]), fabsf(position[1]));
        balance += at->size > BACKDROP_RATIO * survey->median_size ? at->cover : -at->cover;
    }
    return balance > 0 && steep_count < survey->count / 3;
}

typedef struct outlook {
    vector eye;
    double rating;   // From 0 to 1: the share of the sky that is sharp.
    double heading;  // Of the best view, in radians from the side toward the front.
    double distance; // To what is sharp in that view.
} outlook;

// Sectors run from the side toward the front.
static int sector_of(float x, float y)
{
    const int quadrant = y < 0 ? 2 + (x >= 0) : x < 0;
    return 2 * quadrant + ((fabsf(y) > fabsf(x)) ^ (quadrant & 1));
}

static outlook look_around(const survey *survey, vector eye)
{
    struct shell {
        float hidden, sharp; // In steradians.
    } shells[SECTORS][BANDS][SHELLS] = {0};
    const float nearest = (float)(8 * survey->median_size);
    for (const sample *at = survey->samples; at < survey->samples + survey->count; at++) {
        const float x = at->position[0] - (float)eye.x, y = at->position[1] - (float)eye.y,
                    z = at->position[2] - (float)eye.z, square = x * x + y * y + z * z;
        const int band = 4 * z * z > square ? 3 * (z > 0) : 1 + (z > 0);
        // Each shell is the root of 2 times as far out as the last.
        const int shell = ilogbf(square / (nearest * nearest));
        struct shell *found = &shells[sector_of(x, y)][band][CLAMP(shell, 0, SHELLS - 1)];
        const float hidden = at->cover / (square + nearest * nearest);
        const float sharp_square =
            survey->sharp_angle * survey->sharp_angle * (square + nearest * nearest);
        found->hidden += hidden;
        found->sharp += hidden * sharp_square / (sharp_square + at->size * at->size);
    }
    outlook outlook = {.eye = eye};
    double level[SECTORS] = {0}, reach[SECTORS] = {0}, best = 0; // Of the middle two bands.
    for (int cell = 0; cell < SECTORS * BANDS; cell++) {
        const int sector = cell / BANDS, band = cell % BANDS;
        double clear = 1;
        for (int i = 0; i < SHELLS; i++) {
            const struct shell *shell = &shells[sector][band][i];
            if (!(shell->hidden > 0))
                continue;
            const double taken = clear * -expm1(-shell->hidden * SECTORS * BANDS / (4 * M_PI));
            const double sharp = taken * shell->sharp / shell->hidden;
            clear -= taken;
            outlook.rating += sharp / (SECTORS * BANDS);
            level[sector] += band == 1 || band == 2 ? sharp : 0;
            reach[sector] += band == 1 || band == 2 ? sharp * i : 0;
        }
    }
    for (int right = 0; right < SECTORS; right++) {
        const int left = (right + 1) % SECTORS;
        const double sharp = level[right] + level[left];
        if (sharp > best) {
            best = sharp;
            outlook.heading = 2 * M_PI * left / SECTORS;
            outlook.distance = nearest * exp2((reach[right] + reach[left]) / sharp / 2);
        }
    }
    return outlook;
}

// Tries places at several heights above the splats. Most scanners and trainers put the origin where
// a camera was, so that is preferred.
static outlook find_best(const survey *survey)
{
    outlook best = look_around(survey, affine_measure(&survey->axes, (vector){0}));
    best.rating *= 1.4;
    for (size_t i = 0; i < CANDIDATE_COUNT; i++) {
        const sample *under = &survey->samples[(2 * i + 1) * survey->count / CANDIDATE_COUNT / 2];
        vector eye = vector_from_floats(under->position);
        eye.z += survey->median_size * (40 << i % 3);
        const outlook tried = look_around(survey, eye);
        if (tried.rating > best.rating)
            best = tried;
    }
    return best;
}

void camera_enter_place(tumble_camera *camera, const tumble_model *model)
{
    const pose *pose = &model->pose;
    if (pose->splat_count < LEAST_CLOUD_POINTS || pose->splat_count != pose->vertex_count)
        return;
    const subject subject = subject_find(pose, NULL);
    if (subject.radius < LEAST_ROOM)
        return;
    SCOPED_FREE sample *samples = memory_allocate(MOST_SAMPLES, sizeof *samples);
    SCOPED_FREE double *sizes = memory_allocate(MOST_SAMPLES, sizeof *sizes);
    if (!samples || !sizes)
        return;
    survey survey = {{.z = camera_up(camera), .origin = subject.center}, .samples = samples};
    camera_ground_axes(camera, &survey.axes.x, &survey.axes.y);
    take_samples(&survey, pose, sizes);
    if (!(survey.median_size > 0 && is_wide_with_backdrop(&survey)))
        return;
    // A capture that circles its subject is already framed from among its surroundings.
    const double framed =
        look_around(&survey, affine_measure(&survey.axes, camera_eye(camera))).rating;
    const outlook best = find_best(&survey);
    if (best.rating > fmax(LEAST_RATING, 2 * framed) && best.distance > LEAST_ROOM) {
        const vector ahead =
            vector_scale((vector){cos(best.heading), sin(best.heading), 0}, best.distance / 2);
        double eye[3], target[3];
        vector_store(eye, affine_point(&survey.axes, best.eye));
        vector_store(target, affine_point(&survey.axes, vector_add(best.eye, ahead)));
        tumble_camera_look_at(camera, eye, target);
    }
}
