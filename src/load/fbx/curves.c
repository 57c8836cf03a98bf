#include "load/fbx/curves.h"

#include "math/srgb.h"

// The flags of a key in version 7.
enum {
    FLAG_CONSTANT = 0x2,
    FLAG_CUBIC = 0x8,
    FLAG_HOLDS_NEXT = 0x100,    // For a constant key.
    FLAG_TCB = 0x200,           // The slopes come from a tension, a continuity and a bias.
    FLAG_GIVEN_SLOPES = 0x400,  // With neither this nor FLAG_TCB, the slopes are automatic.
    FLAG_CLAMPED = 0x1000,      // An automatic slope is flat beside a key of the same value.
    FLAG_PLAIN_CHORD = 0x2000,  // An automatic slope is that of the line through both neighbours.
    FLAG_NO_OVERSHOOT = 0x4000, // An automatic slope keeps the curve between its keys' values.
    FLAG_WEIGHTED_AFTER = 0x1000000,
    FLAG_NEXT_WEIGHTED_BEFORE = 0x2000000,
};

enum { BEFORE, AFTER, MAX_LAYERS = 32 };

#define PLAIN_WEIGHT (1.0f / 3)

// Evaluating.

// The cubic Bezier curve from 0 to `end`, with these two handles between.
static double bezier(double first, double second, double end, double u)
{
    return 3 * u * (1 - u) * ((1 - u) * first + u * second) + u * u * u * end;
}

static double interpolate(const fbx_key *from, const fbx_key *to, double seconds)
{
    const double span = to->seconds - from->seconds, t = (seconds - from->seconds) / span;
    const double rise = (double)to->value - from->value;
    if (from->mode == KEY_HOLD || t <= 0)
        return from->value;
    if (from->mode != KEY_CUBIC)
        return from->mode == KEY_HOLD_NEXT ? to->value : from->value + t * rise;
    // With other weights than a third, time is itself a cubic of the curve's parameter.
    const double out = from->weights[AFTER], in = to->weights[BEFORE];
    double u = t;
    if (fabs(out - PLAIN_WEIGHT) + fabs(in - PLAIN_WEIGHT) > 2e-4) {
        u = 0.5;
        for (int bit = 2; bit < 24; bit++)
            u += ldexp(bezier(out, 1 - in, 1, u) < t ? 1 : -1, -bit);
    }
    return from->value +
           bezier(from->slopes[AFTER] * out * span, rise - to->slopes[BEFORE] * in * span, rise, u);
}

static double value_within(const fbx_key *keys, uint32_t count, double seconds)
{
    const size_t low = search_keys(&keys->seconds, NUMBER_FLOAT64, sizeof *keys, count, seconds);
    return low + 1 == count ? keys[low].value : interpolate(&keys[low], &keys[low + 1], seconds);
}

// A curve may Keep its slope, Repeat, Mirror every other repeat, or Add each repeat to the last.
static double extrapolate(const fbx_key *keys, uint32_t count, fbx_extrapolation rule,
                          double seconds)
{
    const fbx_key *first = keys, *last = keys + count - 1;
    const bool is_before = seconds < first->seconds;
    const fbx_key *edge = is_before ? first : last;
    if (rule.mode == 'K')
        return edge->value + (seconds - edge->seconds) * edge->slopes[is_before ? AFTER : BEFORE];
    if (rule.mode != 'R' && rule.mode != 'M' && rule.mode != 'A')
        return edge->value;
    const double span = last->seconds - first->seconds;
    const double periods =
        fmin(fmax((seconds - first->seconds) / span, -rule.repeat_limit), rule.repeat_limit + 1);
    const double repeat = is_before ? floor(periods) : ceil(periods) - 1;
    const bool is_mirrored = rule.mode == 'M' && fmod(repeat, 2) != 0;
    const double share = is_mirrored ? 1 - (periods - repeat) : periods - repeat;
    return value_within(keys, count, first->seconds + share * span) +
           (rule.mode == 'A' ? repeat * ((double)last->value - first->value) : 0);
}

static double curve_at(const fbx_animation *animation, const fbx_curve *curve, double seconds,
                       double beneath)
{
    if (curve->key_count == 0)
        return isnan(curve->constant) ? beneath : curve->constant;
    const fbx_key *keys = animation->keys.items + curve->first_key;
    if (seconds < keys[0].seconds)
        return extrapolate(keys, curve->key_count, curve->before, seconds);
    if (seconds > keys[curve->key_count - 1].seconds)
        return extrapolate(keys, curve->key_count, curve->after, seconds);
    return value_within(keys, curve->key_count, seconds);
}

vector fbx_channel_at(const fbx_animation *animation, const fbx_channel *channel, double seconds,
                      vector beneath)
{
    return (vector){curve_at(animation, &channel->curves[0], seconds, beneath.x),
                    curve_at(animation, &channel->curves[1], seconds, beneath.y),
                    curve_at(animation, &channel->curves[2], seconds, beneath.z)};
}

double fbx_layer_weight(const fbx_animation *animation, const fbx_layer *layer, double seconds)
{
    const double percent = curve_at(animation, &layer->weight, seconds, 100);
    return CLAMP(percent / 100, 0, 1);
}

static double signed_power(double base, double exponent)
{
    return copysign(pow(fabs(base), exponent), base);
}

static double blend(double beneath, double kept, double value, double weight, bool multiplies)
{
    if (kept == 0)
        return value;
    return multiplies ? signed_power(beneath, kept) * signed_power(value, weight)
                      : beneath * kept + value * weight;
}

vector fbx_blend_at(const fbx_animation *animation, const fbx_channel *channel, double seconds,
                    vector rest, bool is_scale)
{
    for (; channel; channel = fbx_channel_above(animation, channel)) {
        const fbx_layer *layer = &channel->layer;
        const bool multiplies = is_scale && layer->multiplies_scale;
        const vector neutral = {multiplies, multiplies, multiplies};
        const vector own =
            fbx_channel_at(animation, channel, seconds, layer->is_additive ? neutral : rest);
        const double weight = fbx_layer_weight(animation, layer, seconds),
                     kept = layer->is_additive ? 1 : 1 - weight;
        rest = (vector){blend(rest.x, kept, own.x, weight, multiplies),
                        blend(rest.y, kept, own.y, weight, multiplies),
                        blend(rest.z, kept, own.z, weight, multiplies)};
    }
    return rest;
}

static bool have_same_times(const fbx_key *keys, const fbx_curve *a, const fbx_curve *b)
{
    if (a->key_count != b->key_count)
        return false;
    for (uint32_t i = 0; i < a->key_count; i++)
        if (keys[a->first_key + i].seconds != keys[b->first_key + i].seconds)
            return false;
    return true;
}

void fbx_add_key_times(const fbx_animation *animation, const fbx_clip *clip,
                       const fbx_channel *channel, baker *baker)
{
    const fbx_key *keys = animation->keys.items;
    for (; channel; channel = fbx_channel_above(animation, channel)) {
        const fbx_curve *curves[] = {&channel->layer.weight, &channel->curves[0],
                                     &channel->curves[1], &channel->curves[2]};
        for (size_t i = 0; i < COUNT_OF(curves); i++) {
            baker->has_steps |= curves[i]->has_steps;
            if (i > 0 && have_same_times(keys, curves[i - 1], curves[i]))
                continue;
            for (uint32_t k = 0; k < curves[i]->key_count; k++) {
                const double seconds = keys[curves[i]->first_key + k].seconds;
                ARENA_ADD(baker->reader->arena, baker->key_times,
                          CLAMP(seconds, clip->start, clip->stop) - clip->start);
            }
        }
    }
}

bool fbx_bake(const fbx_clip *clip, track track, bake_sampler *sampler, const void *context,
              baker *baker)
{
    if (baker->key_times.count == 0 || baker->key_times.items[0] != 0)
        ARENA_ADD(baker->reader->arena, baker->key_times, 0);
    return ARENA_ADD(baker->reader->arena, baker->key_times, clip->stop - clip->start) &&
           bake_track(baker, track, sampler, context);
}

// Reading keys.

// A key as both versions store it: with the handle after it, and the next key's handle before that.
typedef struct stored_key {
    double ticks, value;
    fbx_key_mode mode;
    uint32_t flags;
    float slopes[2], weights[2];
    float tension, continuity, bias;
} stored_key;

// Three stored keys in a row. A neighbour that does not exist is NULL.
typedef struct neighbors {
    const stored_key *previous, *key, *next;
    double spans[2], slopes[2]; // Of the straight lines to the neighbours, in seconds.
} neighbors;

// A `lean` of -1 follows the line from the previous key, and 1 follows the line to the next.
static double automatic_slope(const neighbors *at, const float weights[2], double lean)
{
    const uint32_t flags = at->key->flags;
    const double *slopes = at->slopes, *spans = at->spans;
    const bool is_beside_level =
        (at->previous && slopes[BEFORE] == 0) || (at->next && slopes[AFTER] == 0);
    if (flags & FLAG_CLAMPED && is_beside_level)
        return 0;
    // Past 5, MotionBuilder's lean also adds a slope of its own, so that it can tilt a straight
    // curve.
    const double bend = at->previous && at->next ? slopes[AFTER] - slopes[BEFORE] : 0;
    const double excess = flags & FLAG_PLAIN_CHORD ? 0 : 40 * pow(fmax(fabs(lean) - 5, 0), 2);
    const double tilt = copysign(excess, fabs(bend) > 1e-5 ? lean * bend : lean);
    if (!at->previous || !at->next)
        return flags & FLAG_NO_OVERSHOOT ? 0 : slopes[BEFORE] + slopes[AFTER] + tilt;
    const double slope = flags & FLAG_PLAIN_CHORD
                             ? (slopes[BEFORE] * spans[BEFORE] + slopes[AFTER] * spans[AFTER]) /
                                   (spans[BEFORE] + spans[AFTER])
                             : (slopes[BEFORE] + slopes[AFTER] + lean * bend) / 2 + tilt;
    if (!(flags & FLAG_NO_OVERSHOOT))
        return slope;
    const double steepest =
        fmin(fabs(slopes[BEFORE] / weights[BEFORE]), fabs(slopes[AFTER] / weights[AFTER]));
    return slope * slopes[BEFORE] <= 0 || slope * slopes[AFTER] <= 0
               ? 0
               : copysign(fmin(fabs(slope), steepest), slope);
}

// Kochanek and Bartels, "Interpolating Splines with Local Tension, Continuity, and Bias Control"
// (1984).
static double tcb_slope(const neighbors *at, int side)
{
    const stored_key *key = at->key;
    const double continuity = side == BEFORE ? -key->continuity : key->continuity;
    return (1 - key->tension) * (at->previous && at->next ? 0.5 : 1) *
           ((1 + key->bias) * (1 + continuity) * at->slopes[BEFORE] +
            (1 - key->bias) * (1 - continuity) * at->slopes[AFTER]);
}

static float to_float(double value)
{
    return fabs(value) < 1e30 ? (float)value : 0;
}

static fbx_key resolve_key(const stored_key *keys, size_t count, size_t index,
                           double ticks_per_second)
{
    assert(keys && index < count);
    const stored_key *stored = &keys[index];
    neighbors at = {.previous = index > 0 ? stored - 1 : NULL,
                    .key = stored,
                    .next = index + 1 < count ? stored + 1 : NULL};
    for (int side = BEFORE; side <= AFTER; side++) {
        if (!(side == BEFORE ? at.previous : at.next))
            continue;
        const stored_key *to = stored + side, *from = to - 1;
        at.spans[side] = (to->ticks - from->ticks) / ticks_per_second;
        at.slopes[side] = (to->value - from->value) / at.spans[side];
    }
    fbx_key key = {
        .seconds = stored->ticks / ticks_per_second,
        .value = (float)stored->value,
        .slopes = {at.previous ? at.previous->slopes[1] : 0, stored->slopes[0]},
        .weights = {at.previous ? at.previous->weights[1] : PLAIN_WEIGHT, stored->weights[0]},
        .mode = stored->mode,
    };

    if (stored->mode == KEY_LINEAR)
        key.slopes[AFTER] = to_float(at.slopes[AFTER]);
    // An automatic key stores its lean, in percent, where a slope would be.
    for (int side = BEFORE; stored->mode == KEY_CUBIC && side <= AFTER; side++)
        if (stored->flags & FLAG_TCB || !(stored->flags & FLAG_GIVEN_SLOPES))
            key.slopes[side] = to_float(
                stored->flags & FLAG_TCB
                    ? tcb_slope(&at, side)
                    : automatic_slope(&at, key.weights,
                                      key.slopes[side] / (side == BEFORE ? -100.0 : 100.0)));
    if (at.previous && at.previous->mode == KEY_LINEAR)
        key.slopes[BEFORE] = to_float(at.slopes[BEFORE]);
    return key;
}

typedef struct curve_reader {
    fbx_animation *animation;
    const fbx_document *document;
    ARENA_LIST(stored_key) stored; // Of the curve that is being read.
    double earliest, latest;       // Of the keys of the clip that is being read, in seconds.
} curve_reader;

// A key that is not a number, or is out of order, is left out.
static void store_key(curve_reader *in, stored_key key)
{
    const bool is_in_order =
        in->stored.count == 0 ||
        key.ticks - in->stored.items[in->stored.count - 1].ticks > 0.5 + 1e-12 * fabs(key.ticks);
    key.weights[0] = saturate(key.weights[0]);
    key.weights[1] = saturate(key.weights[1]);
    if (fabs(key.ticks) < 1e19 && fabs(key.value) < 1e30 && is_in_order)
        ARENA_ADD(in->document->arena, in->stored, key);
}

static fbx_extrapolation read_extrapolation(const fbx_record *curve, const char *name)
{
    const fbx_record *rule = fbx_child(curve, name);
    const double mode = fbx_child_number(rule, "Type", 0),
                 limit = fbx_child_number(rule, "Repetition", -1);
    return (fbx_extrapolation){(char)CLAMP(mode, 0, 'Z'), limit < 0 ? INFINITY : limit};
}

// Turns the stored keys into a curve. Exporters bake a key for every frame even where nothing
// moves, and such a curve becomes a constant.
static void finish_curve(curve_reader *in, const fbx_record *record, fbx_curve *curve)
{
    fbx_animation *animation = in->animation;
    const size_t count = in->stored.count;
    in->stored.count = 0;
    if (count == 0 || !ARENA_RESERVE(in->document->arena, animation->keys, count))
        return;
    fbx_key *keys = animation->keys.items + animation->keys.count;
    bool is_constant = true, has_steps = false;
    for (size_t i = 0; i < count; i++) {
        keys[i] = resolve_key(in->stored.items, count, i, animation->ticks_per_second);
        is_constant &= keys[i].value == keys[0].value && keys[i].slopes[BEFORE] == 0 &&
                       keys[i].slopes[AFTER] == 0;
        has_steps |= keys[i].mode < KEY_LINEAR && i + 1 < count;
    }
    in->earliest = fmin(in->earliest, keys[0].seconds);
    in->latest = fmax(in->latest, keys[count - 1].seconds);
    curve->constant = keys[0].value;
    if (is_constant || count == 1)
        return;
    *curve = (fbx_curve){
        .first_key = (uint32_t)animation->keys.count,
        .key_count = (uint32_t)count,
        .before = read_extrapolation(record, "Pre-Extrapolation"),
        .after = read_extrapolation(record, "Post-Extrapolation"),
        .has_steps = has_steps,
    };
    animation->keys.count += count;
}

// A key's four attributes are floats. Since version 7.2, text gives their bits as integers.
static uint32_t attribute_bits(const fbx_document *document, const fbx_record *curve,
                               const number_array *attributes, size_t index)
{
    const double value = index < attributes->count ? number_array_at(attributes, index) : 0;
    if (curve->values.encoding == FBX_TEXT && document->tree.version >= 7200 &&
        value == floor(value))
        return fabs(value) <= UINT32_MAX ? (uint32_t)(int64_t)value : 0;
    uint32_t bits;
    memcpy(&bits, &(float){to_float(value)}, sizeof bits);
    return bits;
}

static stored_key decode_attributes(uint32_t flags, const uint32_t bits[4])
{
    float numbers[3];
    for (int i = 0; i < 3; i++)
        numbers[i] = to_float(load_float(&bits[i], ORDER_NATIVE));
    stored_key key = {
        .mode = flags & FLAG_CONSTANT ? (flags & FLAG_HOLDS_NEXT ? KEY_HOLD_NEXT : KEY_HOLD)
                : flags & FLAG_CUBIC  ? KEY_CUBIC
                                      : KEY_LINEAR,
        .flags = flags,
        .weights = {PLAIN_WEIGHT, PLAIN_WEIGHT},
    };
    if (key.mode != KEY_CUBIC)
        return key;
    if (flags & FLAG_TCB) {
        key.tension = numbers[0];
        key.continuity = numbers[1];
        key.bias = numbers[2];
        return key;
    }
    memcpy(key.slopes, numbers, sizeof key.slopes);
    // The third attribute packs two weights, in ten-thousandths.
    if (flags & FLAG_WEIGHTED_AFTER)
        key.weights[0] = (float)(bits[2] & 0xffff) / 10000;
    if (flags & FLAG_NEXT_WEIGHTED_BEFORE)
        key.weights[1] = (float)(bits[2] >> 16) / 10000;
    return key;
}

// Version 7 has an array of times and one of values. Runs of keys share flags and attributes.
static void read_curve(curve_reader *in, const fbx_record *record, fbx_curve *curve)
{
    const number_array times = fbx_child_array(record, "KeyTime"),
                       values = fbx_child_array(record, "KeyValueFloat"),
                       flags = fbx_child_array(record, "KeyAttrFlags"),
                       attributes = fbx_child_array(record, "KeyAttrDataFloat"),
                       run_lengths = fbx_child_array(record, "KeyAttrRefCount");
    stored_key key = decode_attributes(0, (uint32_t[4]){0});
    double left_in_run = 0;
    for (size_t i = 0, run = 0; i < MIN(times.count, values.count); i++, left_in_run--) {
        if (left_in_run <= 0 && run < MIN(flags.count, run_lengths.count)) {
            uint32_t bits[4];
            for (size_t k = 0; k < 4; k++)
                bits[k] = attribute_bits(in->document, record, &attributes, 4 * run + k);
            key = decode_attributes((uint32_t)((const int32_t *)flags.items)[run], bits);
            left_in_run = number_array_at(&run_lengths, run++);
        }
        key.ticks = number_array_at(&times, i);
        key.value = number_array_at(&values, i);
        store_key(in, key);
    }
    finish_curve(in, record, curve);
}

// The letters say which handles have a weight: All, the Right one, the next key's Left one, or
// None.
static void read_listed_weights(fbx_values *list, stored_key *key)
{
    const double letter = fbx_next_number(list, 0);
    if (letter == 'a' || letter == 'r')
        key->weights[0] = to_float(fbx_next_number(list, 0));
    if (letter == 'a' || letter == 'l')
        key->weights[1] = to_float(fbx_next_number(list, 0));
}

// A letter says how the slopes are found. Smooth and Broken ones are given, and Automatic ones are
// not. The others have parameters that are not documented, and are taken to be automatic.
static void read_listed_handles(fbx_values *list, stored_key *key, double version)
{
    const double letter = fbx_next_number(list, 0);
    const bool has_two_weights = (letter == 'p' || letter == 'q') && version > 4004;
    const int parameter_count = letter == 'a' ? 0 : letter == 'd' ? 1 : letter == 't' ? 3 : 2;
    key->flags =
        letter == 's' || letter == 'b' ? FLAG_GIVEN_SLOPES : FLAG_PLAIN_CHORD | FLAG_NO_OVERSHOOT;
    for (int i = 0; i < parameter_count; i++) {
        const float parameter = to_float(fbx_next_number(list, 0));
        if (key->flags == FLAG_GIVEN_SLOPES)
            key->slopes[i] = parameter;
    }
    if (letter == 't' || (letter == 'a' && version <= 4004))
        return;
    read_listed_weights(list, key);
    if (has_two_weights)
        read_listed_weights(list, key);
}

// Version 6 has one list. Each key is a time, a value, a letter for Constant, Linear or cUbic, and
// that mode's parameters.
static void read_listed_curve(curve_reader *in, const fbx_record *record, fbx_curve *curve)
{
    const double version = fbx_child_number(record, "KeyVer", 4005);
    curve->constant = fbx_child_number(record, "Default", NAN);
    fbx_values list = fbx_values_of(fbx_child(record, "Key"));
    for (;;) {
        stored_key key = {.mode = KEY_LINEAR, .weights = {PLAIN_WEIGHT, PLAIN_WEIGHT}};
        key.ticks = fbx_next_number(&list, NAN);
        key.value = fbx_next_number(&list, NAN);
        const double letter = fbx_next_number(&list, 0);
        if (letter == 'C') {
            key.mode = fbx_next_number(&list, 0) == 'n' ? KEY_HOLD_NEXT : KEY_HOLD;
        } else if (letter == 'U') {
            key.mode = KEY_CUBIC;
            read_listed_handles(&list, &key, version);
        } else if (letter != 'L') {
            break;
        }
        store_key(in, key);
    }
    finish_curve(in, record, curve);
}

// Reading clips.

static table_key channel_key(const fbx_animation *animation, size_t clip, const fbx_object *target,
                             fbx_string property)
{
    return fbx_key_of((uint64_t)clip << 32 | fbx_index_of(animation->document, target), property);
}

const fbx_channel *fbx_find_channel(const fbx_animation *animation, const fbx_clip *clip,
                                    const fbx_object *target, fbx_string property)
{
    const uint32_t index = key_table_find(
        &animation->lowest_channels,
        channel_key(animation, (size_t)(clip - animation->clips.items), target, property));
    return index == NO_VALUE ? NULL : &animation->channels.items[index];
}

// Adds a channel to the clip that is being read, above any others of its property.
static void add_channel(fbx_animation *animation, fbx_channel channel)
{
    const uint32_t index = (uint32_t)animation->channels.count;
    arena *arena = animation->document->arena;
    const table_key key =
        channel_key(animation, animation->clips.count, channel.target, channel.property);
    uint32_t top = key_table_add(arena, &animation->lowest_channels, key, index);
    channel.above = NO_VALUE;
    channel.is_lowest = top == index;
    if (!ARENA_ADD(arena, animation->channels, channel))
        return;
    for (int depth = 1; top != index && depth < MAX_LAYERS; depth++) {
        uint32_t *above = &animation->channels.items[top].above;
        top = *above = *above == NO_VALUE ? index : *above;
    }
}

// The keys' own span stands in for a range that is missing, or that misses all the keys.
static void add_clip(curve_reader *in, fbx_string name, double start_ticks, double stop_ticks)
{
    fbx_animation *animation = in->animation;
    const fbx_clip *last =
        animation->clips.count ? &animation->clips.items[animation->clips.count - 1] : NULL;
    fbx_clip clip = {name, start_ticks / animation->ticks_per_second,
                     stop_ticks / animation->ticks_per_second,
                     .first_channel = last ? last->first_channel + last->channel_count : 0};
    clip.channel_count = (uint32_t)animation->channels.count - clip.first_channel;
    const bool has_keys = in->earliest <= in->latest;
    if (!(clip.start < clip.stop && clip.stop - clip.start < 1e6) ||
        (has_keys && (in->latest < clip.start || in->earliest > clip.stop))) {
        clip.start = has_keys ? in->earliest : 0;
        clip.stop = has_keys ? in->latest : 0;
    }
    in->earliest = INFINITY;
    in->latest = -INFINITY;
    clip.has_keys = has_keys;
    ARENA_ADD(in->document->arena, animation->clips, clip);
}

static void read_curve_node(curve_reader *in, const fbx_object *node, fbx_layer layer)
{
    static const char *const axes[3] = {"d|X", "d|Y", "d|Z"};
    fbx_channel channel = {
        .target = node->output->target, .property = node->output->property, .layer = layer};
    for (int i = 0; i < 3; i++)
        channel.curves[i].constant = fbx_number(in->document, node, axes[i], NAN);

    FBX_FOR_EACH_INPUT (link, node, FBX_CURVE) {
        const int axis = fbx_is(link->property, axes[2]) ? 2 : fbx_is(link->property, axes[1]);
        if (fbx_claim(link->source))
            read_curve(in, link->source->record, &channel.curves[axis]);
    }
    add_channel(in->animation, channel);
}

// The lowest layer replaces the values at rest, whatever it says. A layer's own weight may be among
// the properties that it drives.
static void read_layer(curve_reader *in, const fbx_object *object, bool is_lowest)
{
    enum { ADD, REPLACE, BLEND };
    const fbx_document *document = in->document;
    const double mode = is_lowest ? REPLACE : fbx_number(document, object, "BlendMode", ADD);
    const bool is_blended = mode == ADD || mode == BLEND;
    fbx_layer layer = {
        .weight.constant = is_blended ? fbx_number(document, object, "Weight", 100) : 100,
        .is_additive = mode == ADD,
        .composes_rotation =
            is_blended && fbx_number(document, object, "RotationAccumulationMode", 0) == 0,
        .multiplies_scale =
            is_blended && fbx_number(document, object, "ScaleAccumulationMode", 0) == 0,
    };
    FBX_FOR_EACH_INPUT (link, object, FBX_CURVE_NODE) {
        fbx_object *curve = fbx_is(link->property, "Weight") && fbx_claim(link->source)
                                ? fbx_first_input(link->source, FBX_CURVE)
                                : NULL;
        if (is_blended && curve && fbx_claim(curve))
            read_curve(in, curve->record, &layer.weight);
    }
    FBX_FOR_EACH_INPUT (link, object, FBX_CURVE_NODE)
        if (link->source->output && fbx_claim(link->source))
            read_curve_node(in, link->source, layer);
}

static void read_stack(curve_reader *in, const fbx_object *stack)
{
    const fbx_document *document = in->document;
    uint32_t count = 0;
    FBX_FOR_EACH_INPUT (link, stack, FBX_LAYER)
        if (fbx_claim(link->source) && fbx_number(document, link->source, "Mute", 0) == 0)
            read_layer(in, link->source, count++ == 0);
    add_clip(in, stack->name, fbx_number(document, stack, "LocalStart", 0),
             fbx_number(document, stack, "LocalStop", 0));
}

// A property of version 6 is a record that is a curve, or whose children are its axes' curves.
static void read_take_property(curve_reader *in, const fbx_object *model, fbx_string property,
                               const fbx_record *record)
{
    fbx_channel channel = {model,
                           property,
                           {.weight.constant = 100},
                           {{.constant = NAN}, {.constant = NAN}, {.constant = NAN}},
                           .above = 0};
    read_listed_curve(in, record, &channel.curves[0]);
    FBX_FOR_EACH (child, record) {
        const fbx_string axis = fbx_first_string(child->values);
        if (fbx_is(child->name, "Channel") && axis.length == 1 && *axis.start >= 'X' &&
            *axis.start <= 'Z')
            read_listed_curve(in, child, &channel.curves[*axis.start - 'X']);
    }
    add_channel(in->animation, channel);
}

static void read_take_model(curve_reader *in, const fbx_object *model, const fbx_record *record)
{
    FBX_FOR_EACH (property, record) {
        const fbx_string name = fbx_first_string(property->values);
        if (!fbx_is(property->name, "Channel"))
            continue;
        if (!fbx_is(name, "Transform")) {
            read_take_property(in, model, name, property);
            continue;
        }
        FBX_FOR_EACH (part, property) {
            const fbx_string letter = fbx_first_string(part->values);
            const char *full_name = fbx_is(letter, "T")   ? "Lcl Translation"
                                    : fbx_is(letter, "R") ? "Lcl Rotation"
                                    : fbx_is(letter, "S") ? "Lcl Scaling"
                                                          : NULL;
            if (full_name)
                read_take_property(in, model, fbx_string_of(full_name), part);
        }
    }
}

// Version 6 has takes in place of stacks. Version 7 still lists the takes, but they are empty.
static void read_take(curve_reader *in, const fbx_record *take)
{
    const size_t channel_count = in->animation->channels.count;
    FBX_FOR_EACH (child, take) {
        fbx_values values = child->values;
        const fbx_object *model =
            fbx_is(child->name, "Model") ? fbx_next_object(in->document, &values) : NULL;
        if (model)
            read_take_model(in, model, child);
    }
    if (in->animation->channels.count == channel_count)
        return;
    fbx_values range = fbx_values_of(fbx_child(take, "LocalTime"));
    const double start = fbx_next_number(&range, 0);
    add_clip(in, fbx_first_string(take->values), start, fbx_next_number(&range, 0));
}

// Since 2019 a file may choose a coarser tick, by any time code definition but 127.
static double find_ticks_per_second(const fbx_record *root)
{
    const fbx_record *header = fbx_child(root, "FBXHeaderExtension");
    const bool is_coarse =
        fbx_child_number(header, "FBXHeaderVersion", 0) >= 1004 &&
        fbx_child_number(fbx_child(header, "OtherFlags"), "TCDefinition", 127) != 127;
    return is_coarse ? 141120000 : 46186158000;
}

bool fbx_animation_read(fbx_animation *animation, const fbx_document *document)
{
    const fbx_record *root = document->tree.records.items;
    *animation =
        (fbx_animation){.document = document, .ticks_per_second = find_ticks_per_second(root)};
    curve_reader in = {animation, document, .earliest = INFINITY, .latest = -INFINITY};
    FBX_FOR_EACH_OBJECT (stack, document, FBX_STACK)
        read_stack(&in, stack);
    FBX_FOR_EACH (take, fbx_child(root, "Takes"))
        read_take(&in, take);
    return !document->arena->has_failed;
}
