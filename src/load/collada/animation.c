// A node's transform is a list of steps, such as <translate> and <rotate>. A channel replaces some
// of one step's numbers with a curve. The rig cannot hold that, so each node's product of steps is
// sampled, and baked into tracks of translation, rotation and scale.
#include "load/collada/animation.h"

#include "load/bake.h"
#include "load/rigging.h"
#include "load/xml/xml.h"
#include "math/quaternion.h"

#include <stdio.h>

// Later times are taken for damage.
#define MAX_SECONDS 1e9

// Steps

typedef enum step_kind { MATRIX, TRANSLATE, ROTATE, SCALE, LOOK_AT, SKEW, NO_STEP } step_kind;

enum { MAX_STEP_WIDTH = 16 };

static const struct {
    const char *name;
    uint32_t width; // The count of its numbers.
} STEP_KINDS[] = {{"matrix", 16}, {"translate", 3}, {"rotate", 4},
                  {"scale", 3},   {"lookat", 9},    {"skew", 7}};

typedef struct step {
    const dae_element *element;
    step_kind kind;
    double numbers[MAX_STEP_WIDTH];
} step;

// The kind is NO_STEP for an element that is no transform, or lacks some of its numbers.
static step step_of(const dae_element *element)
{
    step step = {.element = element};
    while (step.kind < NO_STEP &&
           !(dae_is(element, STEP_KINDS[step.kind].name) &&
             dae_numbers(element, step.numbers, STEP_KINDS[step.kind].width)))
        step.kind++;
    return step;
}

// RenderMan's skew slides points along the second axis, until the first axis has turned by the
// angle.
static affine skew_transform(const double numbers[7])
{
    const vector turned = vector_normalize(vector_from(numbers + 1));
    const vector along = vector_normalize(vector_from(numbers + 4));
    const double lean = vector_dot(turned, along);
    const vector across = vector_normalize(vector_subtract(turned, vector_scale(along, lean)));
    const double angle = asin(CLAMP(lean, -1, 1));
    const double slope = tan(angle + radians(numbers[0])) - tan(angle);
    // No slide turns the first axis all the way onto the second.
    const vector slide = vector_scale(along, fabs(slope) < 1e6 ? slope : 0);
    return (affine){vector_add((vector){1, 0, 0}, vector_scale(slide, across.x)),
                    vector_add((vector){0, 1, 0}, vector_scale(slide, across.y)),
                    vector_add((vector){0, 0, 1}, vector_scale(slide, across.z)),
                    {0, 0, 0}};
}

static affine step_transform(const step *step)
{
    const double *numbers = step->numbers;
    const vector first = vector_from(numbers);
    switch (step->kind) {
    case MATRIX:
        return affine_from_rows(numbers);
    case TRANSLATE:
        return affine_translation(first);
    case ROTATE: {
        double trs[TRS_SIZE] = {[TRS_SCALE] = 1, 1, 1};
        if (vector_length(first) > 0)
            quaternion_store(trs + TRS_ROTATION, quaternion_about(first, numbers[3]));
        return trs_to_affine(trs);
    }
    case SCALE:
        return (affine){.x.x = first.x, .y.y = first.y, .z.z = first.z};
    case LOOK_AT: { // An eye, the point that it looks at, and up.
        const vector back = vector_normalize(vector_subtract(first, vector_from(numbers + 3)));
        const vector right = vector_normalize(vector_cross(vector_from(numbers + 6), back));
        return (affine){right, vector_cross(back, right), back, first};
    }
    default:
        assert(step->kind == SKEW);
        return skew_transform(numbers);
    }
}

affine dae_node_transform(dae_document *document, const dae_element *node)
{
    affine product = affine_identity();
    DAE_FOR_EACH (child, document, node, NULL) {
        const step step = step_of(child);
        if (step.kind == NO_STEP)
            continue;
        const affine transform = step_transform(&step);
        product = affine_multiply(&product, &transform);
    }
    return product;
}

// Curves

// How a curve goes from one key to the next.
typedef enum easing { EASE_LINEAR, EASE_STEP, EASE_BEZIER, EASE_HERMITE } easing;

// One channel, with its sampler.
typedef struct curve {
    const dae_element *owner;  // As a target's element.
    const dae_element *step;   // NULL for morph weights.
    uint32_t channel;          // The element's number, which orders the curves of one owner.
    uint32_t first, width;     // The numbers of the step, or the weights, that the curve replaces.
    size_t key_count;          // At least 1.
    dae_values times, outputs; // The times are finite, and never decrease.
    dae_values
        tangents[2];     // Into and out of each key. Both have a count of 0 unless both are whole.
    size_t first_easing; // In the animator's list, which has one for each key.
} curve;

typedef struct animator {
    dae_document *document;
    dae_target *targets; // Sorted by their elements' numbers.
    size_t target_count;
    baker baker;
    // The rest is for the clip being added.
    ARENA_LIST(curve) curves;
    ARENA_LIST(uint8_t) easings;
    ARENA_LIST(step) steps;
    double start, end; // In the file's seconds.
} animator;

static double key_time(const curve *curve, size_t key)
{
    return curve->times.numbers[key * curve->times.stride];
}

static double cubic_bezier(const double points[4], double s)
{
    const double r = 1 - s;
    return r * r * (r * points[0] + 3 * s * points[1]) +
           s * s * (3 * r * points[2] + s * points[3]);
}

// A Bezier tangent is a control point, and a Hermite tangent is three times a control point's
// offset from its key. Each is a time and a value, or in older files a value alone.
static double sample_cubic(const curve *curve, size_t key, size_t component, easing easing,
                           double seconds)
{
    const double *outputs = curve->outputs.numbers + key * curve->outputs.stride + component;
    double times[4] = {key_time(curve, key), 0, 0, key_time(curve, key + 1)};
    double values[4] = {outputs[0], 0, 0, outputs[curve->outputs.stride]};
    for (size_t side = 0; side < 2; side++) { // The start's tangent out, and the end's tangent in.
        const dae_values *tangents = &curve->tangents[1 - side];
        const bool has_time = tangents->stride >= 2 * (size_t)curve->width;
        const double *tangent =
            tangents->numbers + (key + side) * tangents->stride + (has_time ? 2 : 1) * component;
        const double third = side ? -1.0 / 3 : 1.0 / 3;
        double time = times[3 * side] + third * (times[3] - times[0]);
        if (has_time)
            time = easing == EASE_BEZIER ? tangent[0] : times[3 * side] + third * tangent[0];
        times[1 + side] = CLAMP(time, times[0], times[3]);
        values[1 + side] = easing == EASE_BEZIER ? tangent[has_time]
                                                 : values[3 * side] + third * tangent[has_time];
    }
    // Time never turns back along the curve, so bisection finds the parameter.
    double s = 0.5, step = 0.25;
    for (int i = 0; i < 28; i++, step /= 2)
        s += cubic_bezier(times, s) < seconds ? step : -step;
    return cubic_bezier(values, s);
}

// Blending two matrices number by number would shrink whatever turns.
static void blend_matrices(double rows[12], const double *from, const double *to, double t)
{
    const affine ends[2] = {affine_from_rows(from), affine_from_rows(to)};
    double a[TRS_SIZE], b[TRS_SIZE];
    trs_from_affine(a, &ends[0]);
    trs_from_affine(b, &ends[1]);
    const quaternion turn =
        quaternion_slerp(quaternion_from(a + TRS_ROTATION), quaternion_from(b + TRS_ROTATION), t);
    for (int i = 0; i < TRS_SIZE; i++)
        a[i] += t * (b[i] - a[i]);
    quaternion_store(a + TRS_ROTATION, turn);
    const affine blended = trs_to_affine(a);
    affine_store_rows(rows, &blended);
}

// Writes `count` of the curve's numbers, from its number `first` on.
static void sample_curve(const animator *animator, const curve *curve, double seconds, size_t first,
                         size_t count, double *numbers)
{
    const size_t key = search_keys(curve->times.numbers, NUMBER_FLOAT64,
                                   curve->times.stride * sizeof(double), curve->key_count, seconds);
    const double *from = curve->outputs.numbers + key * curve->outputs.stride + first;
    const easing easing = animator->easings.items[curve->first_easing + key];
    memcpy(numbers, from, count * sizeof *numbers);
    if (key + 1 == curve->key_count || seconds <= key_time(curve, key) || easing == EASE_STEP)
        return;
    const double *to = from + curve->outputs.stride;
    const double t =
        (seconds - key_time(curve, key)) / (key_time(curve, key + 1) - key_time(curve, key));
    const bool is_cubic = easing != EASE_LINEAR && curve->tangents[0].count;
    if (!is_cubic && count == 16)
        blend_matrices(numbers, from, to, t);
    else
        for (size_t i = 0; i < count; i++)
            numbers[i] = is_cubic ? sample_cubic(curve, key, first + i, easing, seconds)
                                  : from[i] + t * (to[i] - from[i]);
}

// Channels

// Reads ".X", ".ANGLE", "(7)" or "(3)(0)". Gives XML_NO_INDEX for anything else.
static uint32_t parse_member(const char *member)
{
    static const char *const names[] = {".X", ".Y", ".Z", ".ANGLE"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(member, names[i]) == 0)
            return i;
    if (*member != '(')
        return XML_NO_INDEX;
    const char *second = strchr(member + 1, '(');
    const uint32_t column = xml_parse_index(member + 1),
                   row = second ? xml_parse_index(second + 1) : 0;
    // Exporters put a matrix's column first, whatever the specification says.
    return !second ? column : MAX(row, column) < 4 ? 4 * row + column : XML_NO_INDEX;
}

// The address is "node/step" with perhaps a member, or "weights(2)". Leaves the owner NULL for a
// channel that drives anything else.
static void resolve_address(dae_document *document, const char *address, curve *curve,
                            size_t output_stride)
{
    char path[DAE_MAX_NAME];
    snprintf(path, sizeof path, "%s", address);
    char *slash = strrchr(path, '/'), *last = slash ? slash + 1 : path;
    char *member = last + strcspn(last, slash ? ".(" : "(");
    curve->first = *member ? parse_member(member) : 0;
    curve->width = *member ? 1 : (uint32_t)output_stride;
    *member = 0;
    if (!slash) {
        const dae_element *array = dae_find(document, "float_array", path);
        curve->owner = array ? array->parent : dae_find(document, "source", path);
        return;
    }
    *slash = 0;
    // Between the id and the step may come the sids of nested nodes.
    const dae_element *node = dae_find(document, "node", path);
    for (char *sid = node ? NULL : strchr(path, '/'), *next; sid; sid = next) {
        *sid++ = 0;
        node = node ? node : dae_find(document, "node", path);
        if ((next = strchr(sid, '/')))
            *next = 0;
        if (!(node = dae_child_with(document, node, "node", DAE_SID, sid)))
            return;
    }
    const step step = step_of(dae_child_with(document, node, NULL, DAE_SID, last));
    if (step.kind == NO_STEP || curve->first >= STEP_KINDS[step.kind].width)
        return;
    // A whole <rotate> with one number a key can only mean its angle.
    if (step.kind == ROTATE && output_stride == 1 && !strpbrk(address + (last - path), ".("))
        curve->first = 3;
    curve->owner = node;
    curve->step = step.element;
    curve->width = MIN(curve->width, STEP_KINDS[step.kind].width);
}

// Counts the keys up to the first that is damaged.
static size_t count_sound_keys(const curve *curve)
{
    const size_t count = MIN(curve->times.count, curve->outputs.count);
    for (size_t key = 0; key < count; key++) {
        bool is_sound = fabs(key_time(curve, key)) < MAX_SECONDS &&
                        (key == 0 || key_time(curve, key) >= key_time(curve, key - 1));
        for (size_t i = 0; i < curve->width; i++)
            is_sound &= isfinite(curve->outputs.numbers[key * curve->outputs.stride + i]);
        if (!is_sound)
            return key;
    }
    return count;
}

// A list of interpolations that is too short goes on with its last.
static void read_easings(animator *animator, const dae_element *sampler, curve *curve)
{
    dae_document *document = animator->document;
    const char *names = dae_names_of(document, dae_input(document, sampler, "INTERPOLATION"));
    curve->first_easing = animator->easings.count;
    easing easing = EASE_LINEAR;
    for (size_t key = 0; key < curve->key_count; key++) {
        char name[DAE_MAX_NAME];
        if (dae_next_name(document, &names, name))
            easing = strcmp(name, "STEP") == 0      ? EASE_STEP
                     : strcmp(name, "BEZIER") == 0  ? EASE_BEZIER
                     : strcmp(name, "HERMITE") == 0 ? EASE_HERMITE
                                                    : EASE_LINEAR;
        ARENA_ADD(document->arena, animator->easings, (uint8_t)easing);
    }
    for (int side = 0; side < 2; side++) {
        const dae_element *source =
            dae_input(document, sampler, side ? "OUT_TANGENT" : "IN_TANGENT");
        const bool has_times =
            dae_values_of(document, source, curve->width).stride >= 2 * (size_t)curve->width;
        curve->tangents[side] =
            dae_values_of(document, source, (has_times ? 2 : 1) * (size_t)curve->width);
    }
    if (MIN(curve->tangents[0].count, curve->tangents[1].count) < curve->key_count)
        curve->tangents[0].count = curve->tangents[1].count = 0;
}

static bool add_curve(animator *animator, const dae_element *channel)
{
    dae_document *document = animator->document;
    const dae_element *sampler = dae_source_of(document, channel, "sampler");
    const dae_element *outputs = dae_input(document, sampler, "OUTPUT");
    curve curve = {.channel = channel->number,
                   .times = dae_values_of(document, dae_input(document, sampler, "INPUT"), 1)};
    resolve_address(document, dae_get(channel, DAE_TARGET), &curve,
                    dae_values_of(document, outputs, 1).stride);
    if (!curve.owner)
        return reader_ignore(document->reader, "animation of other than transforms and morphs");
    curve.outputs = dae_values_of(document, outputs, curve.width);
    if (!dae_spend(document, curve.outputs.count * curve.width))
        return true;
    curve.key_count = count_sound_keys(&curve);
    if (curve.key_count < curve.times.count || curve.key_count == 0)
        DAE_WARN(document, TUMBLE_WARNING_SYNTAX,
                 "the keys for '%.300s' are damaged; only the first %zu are used",
                 dae_get(channel, DAE_TARGET), curve.key_count);
    if (curve.key_count == 0)
        return true;
    read_easings(animator, sampler, &curve);
    return ARENA_ADD(document->arena, animator->curves, curve);
}

// Animations nest. The parent may also be a library.
static bool gather_curves(animator *animator, const dae_element *parent)
{
    DAE_FOR_EACH (child, animator->document, parent, NULL)
        if ((dae_is(child, "channel") && !add_curve(animator, child)) ||
            (dae_is(child, "animation") && !gather_curves(animator, child)))
            return false;
    return true;
}

// Baking

// One track of one target.
typedef struct sampling {
    const animator *animator;
    const curve *curves; // The target's.
    size_t curve_count;
    track track;
} sampling;

static void sample_node(const void *context, double seconds, double values[BAKE_MAX_WIDTH])
{
    const sampling *sampling = context;
    const animator *animator = sampling->animator;
    // The baker limits the count of samples, but not what each costs.
    const bool can_pay =
        dae_spend(animator->document, (animator->steps.count + sampling->curve_count) / 16);
    affine product = affine_identity();
    const curve *curve = sampling->curves, *end = curve + sampling->curve_count;
    for (size_t i = 0; can_pay && i < animator->steps.count; i++) {
        step step = animator->steps.items[i];
        for (; curve < end && curve->step == step.element; curve++)
            sample_curve(animator, curve, animator->start + seconds, 0, curve->width,
                         step.numbers + curve->first);
        const affine transform = step_transform(&step);
        product = affine_multiply(&product, &transform);
    }
    double trs[TRS_SIZE];
    product = transform_or_nothing(product);
    trs_from_affine(trs, &product);
    memcpy(values, trs + sampling->track.offset, sampling->track.width * sizeof *values);
}

static void sample_weight(const void *context, double seconds, double values[BAKE_MAX_WIDTH])
{
    const sampling *sampling = context;
    const animator *animator = sampling->animator;
    sample_curve(animator, sampling->curves, animator->start + seconds,
                 sampling->track.offset - sampling->curves->first, 1, values);
    values[0] = fabs(values[0]) < MESH_MAX_COORDINATE ? values[0] : 0;
}

static bool bake(animator *animator, const sampling *sampling, bake_sampler *sampler)
{
    baker *baker = &animator->baker;
    for (size_t i = 0; i < sampling->curve_count; i++)
        if (!dae_spend(animator->document, sampling->curves[i].key_count))
            return true;
    for (const curve *curve = sampling->curves; curve < sampling->curves + sampling->curve_count;
         curve++)
        for (size_t key = 0; key < curve->key_count; key++) {
            const double seconds = CLAMP(key_time(curve, key), animator->start, animator->end);
            baker->has_steps |= animator->easings.items[curve->first_easing + key] == EASE_STEP;
            if (!ARENA_ADD(baker->reader->arena, baker->key_times, seconds - animator->start))
                return false;
        }
    return bake_track(baker, sampling->track, sampler, sampling);
}

static bool bake_node(animator *animator, dae_target *target, sampling *sampling)
{
    reader *reader = animator->document->reader;
    if (target->value_count == 0) {
        double *values = reader_add_values(reader, TRS_SIZE, &target->first_value);
        if (!values)
            return false;
        trs_from_affine(values, &reader->scene->nodes[target->node].transform);
        target->value_count = TRS_SIZE;
    }
    DAE_FOR_EACH (child, animator->document, target->element, NULL) {
        const step step = step_of(child);
        if (step.kind != NO_STEP)
            ARENA_ADD(reader->arena, animator->steps, step);
    }
    static const uint32_t offsets[] = {TRS_TRANSLATION, TRS_ROTATION, TRS_SCALE, TRS_SIZE};
    for (int i = 0; i < 3; i++) {
        sampling->track = (track){target->node, target->first_value, offsets[i],
                                  .width = offsets[i + 1] - offsets[i]};
        if (!bake(animator, sampling, sample_node))
            return false;
    }
    return true;
}

static bool bake_target(animator *animator, dae_target *target, const curve *curves, size_t count)
{
    sampling sampling = {animator, curves, .curve_count = count};
    animator->steps.count = 0;
    if (target->node != NO_NODE)
        return bake_node(animator, target, &sampling);
    for (sampling.curve_count = 1; sampling.curves < curves + count; sampling.curves++) {
        const uint64_t end =
            MIN((uint64_t)sampling.curves->first + sampling.curves->width, target->value_count);
        for (uint32_t weight = sampling.curves->first; weight < end; weight++) {
            sampling.track = (track){NO_NODE, target->first_value, weight, .width = 1};
            if (!bake(animator, &sampling, sample_weight))
                return false;
        }
    }
    return true;
}

// Clips

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

// By owner, by step, by first number, and last by the file's order.
static int compare_curves(const void *first, const void *second)
{
    const curve *a = first, *b = second;
    if (a->owner != b->owner)
        return compare_numbers(a->owner->number, b->owner->number);
    if (a->step != b->step)
        return compare_numbers(a->step->number, b->step->number);
    return a->first != b->first ? compare_numbers(a->first, b->first)
                                : compare_numbers(a->channel, b->channel);
}

static int compare_targets(const void *first, const void *second)
{
    const dae_target *a = first, *b = second;
    if (a->element != b->element)
        return compare_numbers(a->element->number, b->element->number);
    return a->node != b->node ? compare_numbers(a->node, b->node)
                              : compare_numbers(a->first_value, b->first_value);
}

static void sort_curves(animator *animator)
{
    if (animator->curves.count)
        qsort(animator->curves.items, animator->curves.count, sizeof(curve), compare_curves);
}

static size_t find_first_target(const animator *animator, const dae_element *element)
{
    size_t low = 0;
    for (size_t high = animator->target_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (animator->targets[middle].element->number < element->number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Makes a clip of the curves that were gathered, and uses them up. `element` gives the clip its
// name and, if it is an <animation_clip>, its start and end.
static bool add_clip(animator *animator, const dae_element *element)
{
    const size_t count = animator->curves.count;
    if (count == 0)
        return true;
    sort_curves(animator);
    const double start = xml_parse_number(dae_get(element, DAE_START)),
                 end = xml_parse_number(dae_get(element, DAE_END));
    animator->start = fabs(start) < MAX_SECONDS ? start : 0;
    animator->end = end >= animator->start && end != 0 ? end : MAX_SECONDS;
    bool is_added = reader_add_clip(animator->document->reader, dae_label(element));
    const curve *curves = animator->curves.items;
    for (size_t first = 0, last; is_added && first < count; first = last) {
        const dae_element *owner = curves[first].owner;
        for (last = first; last < count && curves[last].owner == owner;)
            last++;
        for (size_t i = find_first_target(animator, owner);
             is_added && i < animator->target_count && animator->targets[i].element == owner &&
             dae_spend(animator->document, last - first);
             i++)
            is_added = bake_target(animator, &animator->targets[i], curves + first, last - first);
    }
    animator->curves.count = animator->easings.count = 0;
    return is_added;
}

static bool drives_anything_twice(animator *animator)
{
    sort_curves(animator);
    const curve *curves = animator->curves.items;
    for (size_t i = 1; i < animator->curves.count; i++)
        if (curves[i].owner == curves[i - 1].owner && curves[i].step == curves[i - 1].step &&
            curves[i].first == curves[i - 1].first)
            return true;
    return false;
}

// Where a file lists no clips, all its animations play together. But groups of animations that
// drive the same thing are alternatives, as Blender's actions are.
static bool add_unlisted_clips(animator *animator)
{
    dae_document *document = animator->document;
    const dae_element *first = dae_path(document, document->root, "library_animations/animation");
    DAE_FOR_EACH (library, document, document->root, "library_animations")
        if (!gather_curves(animator, library))
            return false;
    if (!dae_child(document, first, "animation") || !drives_anything_twice(animator))
        return add_clip(animator, first && !first->next_sibling ? first : NULL);
    animator->curves.count = animator->easings.count = 0;
    DAE_FOR_EACH (library, document, document->root, "library_animations")
        DAE_FOR_EACH (animation, document, library, "animation")
            if (!gather_curves(animator, animation) || !add_clip(animator, animation))
                return false;
    return true;
}

static bool add_listed_clips(animator *animator)
{
    dae_document *document = animator->document;
    DAE_FOR_EACH (library, document, document->root, "library_animation_clips")
        DAE_FOR_EACH (clip, document, library, "animation_clip") {
            DAE_FOR_EACH (instance, document, clip, "instance_animation")
                if (!gather_curves(animator,
                                   dae_find(document, "animation", dae_get(instance, DAE_URL))))
                    return false;
            if (!add_clip(animator, clip))
                return false;
        }
    return true;
}

bool dae_add_clips(dae_document *document, dae_target *targets, size_t target_count)
{
    if (target_count == 0 || !dae_path(document, document->root, "library_animations/animation"))
        return true;
    qsort(targets, target_count, sizeof *targets, compare_targets);
    animator animator = {document, targets, target_count, .baker.reader = document->reader};
    return add_listed_clips(&animator) &&
           (document->reader->scene->rig.clips.count || add_unlisted_clips(&animator));
}
