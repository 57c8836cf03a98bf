#include "stage/stage.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/hash.h"
#include "inspect/names.h"
#include "math/bounds.h"
#include "model/info.h"
#include "os/memory.h"
#include "write/decimal.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

bool stage_open(stage *stage, const tumble_model *model, const settings *settings, uint32_t threads,
                tumble_error *error)
{
    *stage = (struct stage){.rest_model = model,
                            .model = model,
                            .clip = TUMBLE_NO_CLIP,
                            .settings = *settings,
                            .threads = threads};
    const size_t part_count = tumble_model_part_count(model);
    const size_t file_count = model_file_paths(model)->count;
    const size_t pane_count = file_count <= PANE_COUNT ? file_count : 0;
    stage->hidden_parts = memory_zeroed((1 + pane_count) * part_count, sizeof(bool));
    if (!stage->hidden_parts)
        return error_out_of_memory(error);
    stage->pane_hidden_parts = pane_count ? stage->hidden_parts + part_count : NULL;
    settings_take_up(&stage->settings, model);
    settings_hidden_parts(settings, model, stage->hidden_parts);
    stage_refresh(stage);
    return true;
}

bool stage_copy(stage *stage, const struct stage *original, const char *variant,
                tumble_error *error)
{
    if (!stage_open(stage, original->rest_model, &original->settings, original->threads, error))
        return false;
    stage->settings.view = original->settings.view;
    memcpy(stage->hidden_parts, original->hidden_parts, tumble_model_part_count(stage->model));
    // A variant that was chosen for an earlier model may be none of this model's.
    if (original->pose)
        stage_set_variant(stage, variant, NULL);
    if (!stage_set_clip(stage, original->clip, error))
        return false;
    stage_set_time(stage, original->seconds);
    for (size_t i = 0; i < tumble_model_morph_count(stage->model); i++) {
        const tumble_morph morph = tumble_model_morph(original->model, i);
        if (morph.is_held && !stage_set_morph(stage, i, morph.weight, error))
            return false;
    }
    stage_refresh(stage);
    return true;
}

void stage_refresh(stage *stage)
{
    const uint64_t hash = hash_bytes(hash_bytes(HASH_START, &stage->clip, sizeof stage->clip),
                                     stage->hidden_parts, tumble_model_part_count(stage->model));
    if (hash == stage->subject_hash)
        return;
    const bool *hidden = stage_hidden_parts(stage);
    stage->subject = stage->clip == TUMBLE_NO_CLIP
                         ? camera_subject_bounds(stage->model, hidden)
                         : tumble_pose_clip_bounds(stage->pose, stage->clip, hidden);
    stage->subject_hash = hash;
}

// The pose waits until it is wanted, since it has a copy of every vertex that bends.
static bool make_pose(stage *stage, tumble_error *error)
{
    if (!stage->pose)
        stage->pose = tumble_pose_create(stage->model,
                                         &(tumble_pose_options){.threads = stage->threads}, error);
    if (stage->pose)
        stage->model = tumble_pose_model(stage->pose);
    return stage->pose;
}

bool stage_note_morphs(const stage *stage, string_list *flags)
{
    const size_t count = tumble_model_morph_count(stage->model);
    for (size_t i = 0; i < count; i++) {
        const tumble_morph morph = tumble_model_morph(stage->model, i);
        bool is_exact =
            morph.is_held && *morph.name && *morph.name != '#' && strlen(morph.name) < 100;
        for (size_t other = 0; other < count && is_exact; other++)
            is_exact =
                other == i || strcmp(tumble_model_morph(stage->model, other).name, morph.name) != 0;
        char flag[128 + DECIMAL_SIZE], weight[DECIMAL_SIZE];
        if (is_exact)
            snprintf(flag, sizeof flag, "%s=%s", morph.name, decimal_format(weight, morph.weight));
        else
            snprintf(flag, sizeof flag, "#%zu=%s", i + 1, decimal_format(weight, morph.weight));
        if (morph.is_held && !string_list_add(flags, flag, strlen(flag)))
            return false;
    }
    return true;
}

bool stage_follow_flags(stage *stage, tumble_error *error)
{
    if (stage->settings.morphs.count > 0 &&
        !(make_pose(stage, error) && settings_hold_morphs(&stage->settings, stage->pose, error)))
        return false;
    size_t clip;
    if (!settings_find_clip(&stage->settings, stage->model, &clip, error) ||
        !stage_set_clip(stage, clip, error))
        return false;
    stage_set_time(stage, stage->settings.time.value);
    return settings_find_camera(&stage->settings, stage->model, &stage->camera, error);
}

bool stage_set_variant(stage *stage, const char *name, tumble_error *error)
{
    stage->revision++;
    return make_pose(stage, error) &&
           tumble_pose_set_variant(stage->pose, name, error) == TUMBLE_OK;
}

bool stage_set_clip(stage *stage, size_t clip, tumble_error *error)
{
    assert(clip == TUMBLE_NO_CLIP || clip < tumble_model_clip_count(stage->rest_model));
    if (!stage->pose && clip == TUMBLE_NO_CLIP)
        return true;
    if (!make_pose(stage, error))
        return false;
    stage->clip = clip;
    stage->seconds = 0;
    stage->revision++;
    tumble_pose_set(stage->pose, clip, 0);
    stage_refresh(stage);
    return true;
}

bool stage_set_morph(stage *stage, size_t index, double weight, tumble_error *error)
{
    assert(index < tumble_model_morph_count(stage->model));
    if (!make_pose(stage, error))
        return false;
    stage->revision++;
    tumble_pose_set_morph(stage->pose, index, weight);
    return true;
}

void stage_release_morphs(stage *stage)
{
    for (size_t i = 0; i < tumble_model_morph_count(stage->model); i++)
        if (tumble_model_morph(stage->model, i).is_held)
            stage_set_morph(stage, i, NAN, NULL);
}

void stage_set_time(stage *stage, double seconds)
{
    seconds = fmin(fmax(seconds, 0), stage_duration(stage));
    if (seconds == stage->seconds)
        return;
    stage->seconds = seconds;
    stage->revision++;
    tumble_pose_set(stage->pose, stage->clip, seconds);
}

void stage_note_clip(const stage *stage, settings *settings, char number[CLIP_NUMBER_SIZE])
{
    const bool has_clip = stage->clip != TUMBLE_NO_CLIP;
    settings->animation = has_clip ? settings_name_clip(stage->model, stage->clip, number) : NULL;
    settings->time = (optional_number){has_clip, stage->seconds};
}

double stage_duration(const stage *stage)
{
    return tumble_model_clip(stage->model, stage->clip).seconds;
}

void stage_close(stage *stage)
{
    for (analysis_kind kind = 0; kind < ANALYSIS_KIND_COUNT; kind++)
        analysis_destroy(stage->analyses[kind]);
    tumble_detail_destroy(stage->detail);
    tumble_pose_destroy(stage->pose);
    free(stage->hidden_parts);
    *stage = (struct stage){0};
}

// Parts go by name, since an edit may have added some or changed their order.
// A new part is as --hide and --only say, and so is any part whose name found no memory.
void stage_hide_alike(bool *hidden_parts, const tumble_model *model, const stage *before)
{
    SCOPED(name_table_free) name_table hidden = {0}, shown = {0};
    char path[PART_FULL_NAME_SIZE];
    for (size_t part = 0; part < tumble_model_part_count(before->model); part++)
        name_table_add(before->hidden_parts[part] ? &hidden : &shown,
                       part_full_name(path, before->model, part));
    for (size_t part = 0; part < tumble_model_part_count(model); part++) {
        const char *name = part_full_name(path, model, part);
        if (name_table_find(&hidden, name) != NO_NAME)
            hidden_parts[part] = true;
        else if (name_table_find(&shown, name) != NO_NAME)
            hidden_parts[part] = false;
    }
}

const bool *stage_hidden_parts(const stage *stage)
{
    const size_t count = tumble_model_part_count(stage->model);
    return memchr(stage->hidden_parts, true, count) ? stage->hidden_parts : NULL;
}

tumble_look stage_look(const stage *stage)
{
    tumble_look look = stage->settings.look;
    look.hidden_parts = stage_hidden_parts(stage);
    if (memchr(stage->settings.hidden_classes, true, TUMBLE_CLASS_COUNT))
        look.hidden_classes = stage->settings.hidden_classes;
    return look;
}

int stage_pane_count(const stage *stage)
{
    if (stage_is_side_by_side(stage))
        return (int)model_file_paths(stage->model)->count;
    return stage->settings.view.is_quad ? PANE_COUNT : 1;
}

stage stage_in_pane(const stage *stage, int pane)
{
    struct stage view = *stage;
    if (!stage_is_side_by_side(stage) || pane < stage_first_pane(stage))
        return view;
    const size_t file = (size_t)(pane - stage_first_pane(stage));
    const size_t count = tumble_model_part_count(stage->model);
    const size_t first = model_file_first_part(stage->model, file);
    const size_t end = model_file_first_part(stage->model, file + 1);
    view.hidden_parts = stage->pane_hidden_parts + file * count;
    for (size_t part = 0; part < count; part++)
        view.hidden_parts[part] = stage->hidden_parts[part] || part < first || part >= end;
    return view;
}

static double distance_between(const double a[3], const double b[3])
{
    return vector_length(vector_subtract(vector_from(a), vector_from(b)));
}

bool stage_resembles(const stage *stage, const struct stage *before)
{
    const double reach = 0.15 * vector_length(bounds_size(before->subject));
    return before->model && stage_pane_count(stage) == stage_pane_count(before) &&
           distance_between(stage->settings.view.up, before->settings.view.up) == 0 &&
           distance_between(stage->subject.min, before->subject.min) <= reach &&
           distance_between(stage->subject.max, before->subject.max) <= reach;
}

double stage_aspect(const stage *stage, uint32_t width, uint32_t height)
{
    pane panes[PANE_COUNT];
    panes_arrange(panes, stage_is_quad(stage) ? 1 : stage_pane_count(stage), width, height);
    return pane_aspect(&panes[PANE_MAIN]);
}

// What a comparison shows as removed may reach past the model, and belongs in the picture.
static void frame_reference(tumble_camera *camera, const stage *stage, double aspect)
{
    const settings *settings = &stage->settings;
    const view_settings *view = &settings->view;
    if (!settings->reference || view->eye.is_set || view->target.is_set ||
        view->orthographic_height.is_set || stage_hidden_parts(stage))
        return;
    const affine map = comparison_conversion(stage->model, settings->reference);
    tumble_bounds both = affine_bounds(&map, camera_subject_bounds(settings->reference, NULL));
    bounds_add_box(&both, stage->subject.min, stage->subject.max);
    // A small part of a large scan is still framed by itself.
    const double growth =
        vector_length(bounds_size(both)) / vector_length(bounds_size(stage->subject));
    if (growth > 1.03 && growth < 8)
        tumble_camera_frame(camera, both, aspect);
}

tumble_camera stage_camera(const stage *stage, double aspect)
{
    if (stage->camera) {
        tumble_camera own = tumble_camera_from_model(stage->model, stage->camera - 1);
        memcpy(own.up, stage->settings.view.up, sizeof own.up);
        return own;
    }
    tumble_camera camera =
        settings_camera(&stage->settings, stage->model, stage_hidden_parts(stage),
                        stage->clip == TUMBLE_NO_CLIP ? NULL : stage->pose, aspect);
    frame_reference(&camera, stage, aspect);
    return camera;
}

// Painted defects hide a comparison, since a key can turn the defects off.
static bool shows_analysis(const stage *stage, analysis_kind kind)
{
    const settings *settings = &stage->settings;
    const analysis *check = stage->analyses[ANALYSIS_CHECK];
    if (kind == ANALYSIS_CHECK)
        return settings->shows_defects;
    return settings_compare(settings) && !(settings->shows_defects && check && check->attribute);
}

bool stage_wants_analysis(const stage *stage, analysis_request *request)
{
    const settings *settings = &stage->settings;
    *request = (analysis_request){ANALYSIS_CHECK,
                                  .model = stage->rest_model,
                                  .clip = stage->clip,
                                  .seconds = stage->seconds,
                                  .threads = stage->threads,
                                  .limits = settings->check,
                                  .reference = settings->reference,
                                  .empty_side = settings->empty_side};
    memcpy(request->up, settings->view.up, sizeof request->up);
    // A comparison first catches up with the pose of the check that is drawn over it.
    const analysis *check = stage_shown_analysis(stage, ANALYSIS_CHECK);
    const analysis *comparison = stage->analyses[ANALYSIS_COMPARISON];
    analysis_request matching = *request;
    matching.kind = ANALYSIS_COMPARISON;
    matching.clip = check ? check->request.clip : stage->clip;
    matching.seconds = check ? check->request.seconds : stage->seconds;
    if (shows_analysis(stage, ANALYSIS_COMPARISON) && (check || !settings->shows_defects) &&
        !(comparison && analysis_answers(comparison, &matching))) {
        *request = matching;
        return true;
    }
    return settings->shows_defects && !(check && analysis_answers(check, request));
}

void stage_accept_analysis(stage *stage, analysis *analysis)
{
    assert(analysis->request.model == stage->rest_model);
    analysis_destroy(stage->analyses[analysis->request.kind]);
    stage->analyses[analysis->request.kind] = analysis;
    stage->revision++;
}

bool stage_analyze(stage *stage, tumble_error *error)
{
    for (analysis_request request; stage_wants_analysis(stage, &request);) {
        // The last result goes first, so that memory never holds two.
        analysis_destroy(stage->analyses[request.kind]);
        stage->analyses[request.kind] = NULL;
        analysis *analysis = analysis_run(&request, error);
        if (!analysis)
            return false;
        stage_accept_analysis(stage, analysis);
    }
    return true;
}

const analysis *stage_shown_analysis(const stage *stage, analysis_kind kind)
{
    return shows_analysis(stage, kind) ? stage->analyses[kind] : NULL;
}

const tumble_model *stage_drawn_model(const stage *stage, tumble_look *look)
{
    const analysis *shown = stage_shown_analysis(stage, ANALYSIS_COMPARISON);
    shown = shown ? shown : stage_shown_analysis(stage, ANALYSIS_CHECK);
    if (shown && shown->attribute && !look->channel) {
        look->channel = shown->request.kind == ANALYSIS_CHECK ? TUMBLE_CHANNEL_DEFECTS
                                                              : TUMBLE_CHANNEL_DEVIATION;
        look->attribute = shown->attribute;
    }
    // While a clip plays the check lags behind, and its marks must still lie on the model.
    const bool lags =
        shown && (shown->request.clip != stage->clip || shown->request.seconds != stage->seconds);
    return lags ? shown->posed : stage->model;
}

bool stage_is_too_small(const stage *stage, char advice[STAGE_ADVICE_SIZE])
{
    const view_settings *view = &stage->settings.view;
    vector center;
    double radius;
    if (stage->camera || view->eye.is_set || view->orthographic_height.is_set ||
        !camera_subject_is_tiny(stage->model, stage_hidden_parts(stage), &center, &radius))
        return false;
    tumble_camera camera = stage_camera(stage, 1);
    vector_store(camera.target, center);
    camera.distance = 2 * radius;
    const vector eye = camera_eye(&camera);
    // These digits place the camera to within a hundredth of the radius.
    const int digits = (int)fmin(17, 4 + fmax(0, log10(vector_length(center) / radius)));
    snprintf(advice, STAGE_ADVICE_SIZE,
             "most of the model is too small to see from so far; try --only, or "
             "--eye %.*g,%.*g,%.*g --target %.*g,%.*g,%.*g",
             digits, eye.x, digits, eye.y, digits, eye.z, digits, center.x, digits, center.y,
             digits, center.z);
    return true;
}
