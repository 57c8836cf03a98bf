// The list of parts, in which one is selected to hide, isolate or frame.
#include "inspect/locate.h"
#include "math/bounds.h"
#include "os/memory.h"
#include "overlay/segment.h"
#include "viewer/tools/tool.h"

#include <stdio.h>
#include <string.h>

#define SHOWN_COLOR OVERLAY_ACCENT_COLOR
#define HIDDEN_COLOR 0xff3a3f48u

enum { MAX_ROWS = 40, MAX_NAME = 36, ROWS_PER_NOTCH = 3 };

typedef struct parts {
    bool is_open;
    size_t selected;
    double scroll; // This part is in the first row. A trackpad moves it by fractions.
    tumble_bounds *bounds;

    // These describe the list as it was last drawn.
    rectangle list;
    size_t row_count;
    double row_height;
} parts;

static void toggle(workspace *workspace, void *state)
{
    const stage *stage = &workspace->stage;
    parts *parts = state;
    if (!parts->bounds)
        parts->bounds = locate_parts(stage->model);
    if (parts->bounds)
        parts->is_open = !parts->is_open;
    else
        notices_announce(&workspace->notices, "Out of memory");
}

static const char *or_unnamed(const char *name)
{
    return name[0] ? name : "(unnamed)";
}

static void select_part(const stage *stage, parts *parts, double index)
{
    index = fmin(fmax(index, 0), (double)tumble_model_part_count(stage->model) - 1);
    parts->selected = (size_t)index;
    parts->scroll = fmin(fmax(parts->scroll, index + 1 - (double)parts->row_count), index);
}

// A second time, it shows them all.
static void isolate(const stage *stage, size_t part)
{
    const size_t count = tumble_model_part_count(stage->model);
    bool is_isolated = true;
    for (size_t i = 0; i < count; i++)
        is_isolated &= stage->hidden_parts[i] == (i != part);
    for (size_t i = 0; i < count; i++)
        stage->hidden_parts[i] = !is_isolated && i != part;
}

static bool handle_key(workspace *workspace, parts *parts, uint32_t key)
{
    const stage *stage = &workspace->stage;
    const double selected = (double)parts->selected, page = (double)parts->row_count;
    const tumble_bounds bounds = parts->bounds[parts->selected];
    switch (key) {
    case INPUT_UP:
    case INPUT_DOWN:
        select_part(stage, parts, key == INPUT_UP ? selected - 1 : selected + 1);
        return true;
    case INPUT_PAGE_UP:
    case INPUT_PAGE_DOWN:
        select_part(stage, parts, key == INPUT_PAGE_UP ? selected - page : selected + page);
        return true;
    case INPUT_HOME:
    case INPUT_END:
        select_part(stage, parts, key == INPUT_HOME ? 0 : INFINITY);
        return true;
    case ' ':
        stage->hidden_parts[parts->selected] ^= true;
        return true;
    case '/':
        isolate(stage, parts->selected);
        return true;
    case 'u':
        memset(stage->hidden_parts, 0, tumble_model_part_count(stage->model) * sizeof(bool));
        return true;
    case INPUT_ENTER:
        if (!bounds_is_empty(bounds))
            motion_frame_bounds(&workspace->motion, bounds);
        return true;
    case INPUT_ESCAPE:
        parts->is_open = false;
        return true;
    default:
        return false;
    }
}

// The square at the start of a row is its check box.
static void click_row(const stage *stage, parts *parts, double x, double y)
{
    select_part(stage, parts, floor(parts->scroll) + floor(y / parts->row_height));
    if (x < parts->row_height)
        stage->hidden_parts[parts->selected] ^= true;
}

static void click_model(workspace *workspace, parts *parts, double x, double y)
{
    const stage *stage = &workspace->stage;
    const pane *pane = motion_active_pane(&workspace->motion);
    const tumble_look look = stage_look(stage);
    const pick_ray ray = pane_pick_ray(pane, x, y, metric_pointer_reach(&workspace->metric) / 2);
    pick_hit hit;
    if (!pick(stage->model, &look, &ray, &hit))
        return;
    select_part(stage, parts, hit.part);
    notices_announce(&workspace->notices, "Part %s, material %s",
                     or_unnamed(tumble_model_part(stage->model, hit.part).name),
                     or_unnamed(tumble_model_material(stage->model, hit.material).name));
}

static bool handle(workspace *workspace, void *state, const input_event *event)
{
    parts *parts = state;
    if (!parts->is_open)
        return false;
    if (event->kind == INPUT_KEY_DOWN)
        return handle_key(workspace, parts, event->key);
    if (!rectangle_contains(parts->list, event->x, event->y)) {
        if (event->kind == INPUT_CLICK)
            click_model(workspace, parts, event->x, event->y);
        return false;
    }
    if (event->kind == INPUT_WHEEL)
        parts->scroll -= event->notches * ROWS_PER_NOTCH;
    else if (event->kind == INPUT_CLICK)
        click_row(&workspace->stage, parts, event->x - parts->list.x, event->y - parts->list.y);
    return event->kind == INPUT_WHEEL || event->kind == INPUT_CLICK;
}

static bool needs_depth(const stage *stage, const void *state)
{
    (void)stage;
    return ((const parts *)state)->is_open;
}

static vector box_corner(const tumble_bounds *box, int bits)
{
    return (vector){bits & 1 ? box->max[0] : box->min[0], bits & 2 ? box->max[1] : box->min[1],
                    bits & 4 ? box->max[2] : box->min[2]};
}

// Like the list, it belongs to the viewer and is left out of saved pictures.
static void draw_box(const workspace *workspace, const tumble_bounds *box, overlay *overlay)
{
    const pen pen = {OVERLAY_ACCENT_COLOR, .width = 1.5, .hidden_opacity = 0.3};
    for (int pane = panes_first(workspace->stage.settings.view.is_quad); pane < PANE_COUNT;
         pane++) {
        overlay->pane = &workspace->motion.panes[pane];
        for (int corner = 0; corner < 8 && !bounds_is_empty(*box); corner++)
            for (int bit = 1; bit < 8; bit *= 2)
                if (!(corner & bit))
                    overlay_line(overlay, box_corner(box, corner), box_corner(box, corner | bit),
                                 pen);
    }
    overlay->pane = NULL;
}

// Long names tend to differ at their ends, so it is the middle that goes.
static const char *shorten(char shortened[MAX_NAME + 1], const char *name)
{
    const size_t length = strlen(name);
    if (length <= MAX_NAME)
        return or_unnamed(name);
    size_t head = MAX_NAME / 2 - 3, tail = length - MAX_NAME / 2;
    while (head > 0 && (name[head] & 0xc0) == 0x80)
        head--;
    while ((name[tail] & 0xc0) == 0x80)
        tail++;
    snprintf(shortened, MAX_NAME + 1, "%.*s...%s", (int)head, name, name + tail);
    return shortened;
}

static void draw_list(const stage *stage, parts *parts, overlay *overlay)
{
    const size_t first = (size_t)parts->scroll;
    char title[64], names[MAX_ROWS][MAX_NAME + 1], counts[MAX_ROWS][24];
    snprintf(title, sizeof title, "Parts %zu-%zu of %zu", first + 1, first + parts->row_count,
             tumble_model_part_count(stage->model));
    panel_row rows[1 + MAX_ROWS] = {{title, "triangles", .color = OVERLAY_ACCENT_COLOR}};
    for (size_t i = 0; i < parts->row_count; i++) {
        const tumble_group part = tumble_model_part(stage->model, first + i);
        const bool is_hidden = stage->hidden_parts[first + i];
        snprintf(counts[i], sizeof *counts, "%zu", part.triangle_count);
        rows[1 + i] = (panel_row){
            .text = shorten(names[i], part.name),
            .value = is_hidden ? "hidden" : counts[i],
            .color = is_hidden ? OVERLAY_DIM_COLOR : 0,
            .swatch = is_hidden ? HIDDEN_COLOR : SHOWN_COLOR,
            .is_selected = first + i == parts->selected,
        };
    }
    parts->list = overlay_panel(overlay, OVERLAY_TOP_LEFT, rows, 1 + parts->row_count);
    parts->list.y += parts->row_height;
    parts->list.height -= parts->row_height;
}

static void draw_panels(workspace *workspace, void *state, overlay *overlay)
{
    parts *parts = state;
    if (!parts->is_open)
        return;
    const stage *stage = &workspace->stage;
    draw_box(workspace, &parts->bounds[parts->selected], overlay);
    overlay_hint(overlay, "Parts: Space hide   / isolate   U show all   Enter frame");

    // The rows leave room for the title, the hints and a message.
    parts->row_height = overlay->metric.line_height;
    const double room =
        (double)overlay_panel_room(overlay, OVERLAY_TOP_LEFT) - 1 -
        2 * ceil(overlay->corner_heights[OVERLAY_BOTTOM_CENTER] / parts->row_height);
    const double count = (double)tumble_model_part_count(stage->model);
    parts->row_count = (size_t)fmin(fmin(fmax(room, 1), MAX_ROWS), count);
    parts->scroll = fmax(fmin(parts->scroll, count - (double)parts->row_count), 0);
    draw_list(stage, parts, overlay);
}

static void release(void *state)
{
    free(((parts *)state)->bounds);
}

const tool parts_tool = {
    .state_size = sizeof(parts),
    .release = release,
    .needs_depth = needs_depth,
    .draw_panels = draw_panels,
    .toggle = toggle,
    .handle = handle,
};
