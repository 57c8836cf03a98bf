// The tree of nodes and parts, in which one row is selected to fold, hide, isolate or frame.
#include "inspect/parts.h"
#include "math/bounds.h"
#include "os/memory.h"
#include "overlay/segment.h"
#include "stage/units.h"
#include "viewer/tools/toolbox.h"
#include "viewer/workspace.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

// The panel beside the tree of parts: what the selected row holds, and buttons that act on it.

typedef enum part_command {
    PART_HIDE,
    PART_ISOLATE,
    PART_FRAME,
    PART_SHOW_ALL,
    PART_COMMAND_COUNT
} part_command;

// The pixels of one image, which are made again only for another image or size.
typedef struct thumbnail {
    uint32_t *pixels, side;
    const struct texture *texture;
} thumbnail;

// Zero has nothing selected.
typedef struct details {
    uint32_t material; // The model's material to show, if the part has that material.
    size_t enlarged;   // 1 plus the index of the map that is shown large, or 0.
    thumbnail thumbnails[MAX_MATERIAL_MAPS], large;

    // Where the last frame drew these, in pixels.
    rectangle panel, buttons[PART_COMMAND_COUNT], material_row, maps[MAX_MATERIAL_MAPS];
    uint32_t next_material;
} details;

// A map takes three rows, with its thumbnail beside them. Widths are an ordinary display's pixels.
enum { MAP_ROWS = 3, MAP_INDENT = 5, PANEL_WIDTH = 236 };
static_assert(12 + MAX_MATERIAL_VALUES + MAP_ROWS * MAX_MATERIAL_MAPS <= SHEET_MAX_ROWS,
              "a part's details must fit a sheet");

typedef struct part_sheet {
    sheet sheet;
    size_t material_row, first_map_row;
    material_description material;
} part_sheet;

static void add_row(part_sheet *page, panel_row row)
{
    row.most_text_width = PANEL_WIDTH - (row.value ? 70 : row.indent * OVERLAY_INDENT);
    sheet_add(&page->sheet, row);
}

static void add_quantity(part_sheet *page, const char *name, quantity value)
{
    page->sheet.texts[page->sheet.count] = value;
    add_row(page, (panel_row){name, page->sheet.texts[page->sheet.count].text,
                              .color = OVERLAY_DIM_COLOR});
}

static void add_count(part_sheet *page, const char *name, size_t count)
{
    if (count > 0)
        add_quantity(page, name, units_format_count(count));
}

static void add_material(part_sheet *page, details *details, const tumble_model *model,
                         const part_description *part)
{
    uint32_t place = part->material_count - 1;
    while (place > 0 && part->materials[place] != details->material)
        place--;
    details->next_material = part->materials[(place + 1) % part->material_count];
    describe_material(&page->material, model, part->materials[place]);
    char *counter = page->sheet.texts[page->sheet.count].text;
    snprintf(counter, sizeof(quantity), "%u of %u >", place + 1, part->material_count);
    page->material_row = page->sheet.count;
    add_row(page,
            (panel_row){tumble_model_material(model, part->materials[place]).name,
                        part->material_count > 1 ? counter : NULL, .color = OVERLAY_ACCENT_COLOR});
    for (size_t i = 0; i < page->material.value_count; i++) {
        const material_value *value = &page->material.values[i];
        add_row(page, (panel_row){value->name, value->text, OVERLAY_DIM_COLOR,
                                  .value_swatch = value->color});
    }
}

// A terminal has no thumbnails, and gives each map one row.
static void add_maps(part_sheet *page, bool has_thumbnails)
{
    page->first_map_row = page->sheet.count;
    for (size_t i = 0; i < page->material.map_count; i++) {
        const material_map *map = &page->material.maps[i];
        char *size = page->sheet.texts[page->sheet.count].text;
        snprintf(size, sizeof(quantity), "%u x %u", map->width, map->height);
        if (!has_thumbnails) {
            add_row(page, (panel_row){map->role, size, .color = OVERLAY_DIM_COLOR});
            continue;
        }
        add_row(page, (panel_row){map->role, .indent = MAP_INDENT});
        add_row(page, (panel_row){map->name, .color = OVERLAY_DIM_COLOR, .indent = MAP_INDENT});
        add_row(page, (panel_row){size, .color = OVERLAY_DIM_COLOR, .indent = MAP_INDENT});
    }
}

static void draw_thumbnail(thumbnail *thumbnail, const material_map *map, rectangle area,
                           overlay *overlay)
{
    const uint32_t side = (uint32_t)area.width;
    if (thumbnail->texture != map->texture || thumbnail->side != side) {
        free(thumbnail->pixels);
        *thumbnail = (struct thumbnail){memory_allocate((size_t)side * side, sizeof(uint32_t)),
                                        side, map->texture};
        if (thumbnail->pixels)
            describe_thumbnail(thumbnail->pixels, side, map);
    }
    if (thumbnail->pixels)
        overlay_image(overlay, area, thumbnail->pixels);
}

static void draw_maps(details *details, const part_sheet *page, overlay *overlay)
{
    const rectangle panel = details->panel;
    const double line = overlay->metric.line_height, gap = round(2 * overlay->metric.scale);
    for (size_t i = 0; i < page->material.map_count; i++) {
        const double top = (double)(page->first_map_row + MAP_ROWS * i) * line,
                     side = MAP_ROWS * line - 2 * gap;
        if (top + MAP_ROWS * line > panel.height)
            break;
        details->maps[i] = (rectangle){panel.x, panel.y + top + gap, panel.width, side};
        draw_thumbnail(&details->thumbnails[i], &page->material.maps[i],
                       (rectangle){panel.x, panel.y + top + gap, side, side}, overlay);
    }
    if (details->enlarged == 0 || details->enlarged > page->material.map_count)
        return;
    const double right = panel.x - 2 * overlay_margin(overlay) - gap;
    const double side = floor(fmax(fmin(0.75 * overlay->frame.height, right - gap), 1));
    draw_thumbnail(&details->large, &page->material.maps[details->enlarged - 1],
                   (rectangle){right - side, overlay_margin(overlay), side, side}, overlay);
}

static void draw_buttons(details *details, bool is_hidden, overlay *overlay)
{
    const char *const labels[PART_COMMAND_COUNT] = {is_hidden ? "Show" : "Hide", "Isolate", "Frame",
                                                    "Show all"};
    const rectangle panel = details->panel;
    const double line = overlay->metric.line_height, gap = round(4 * overlay->metric.scale);
    double spare = panel.width - (PART_COMMAND_COUNT - 1) * gap, x = panel.x;
    for (part_command i = 0; i < PART_COMMAND_COUNT; i++)
        spare -= overlay_text_width(overlay, labels[i]);
    const double padding = floor(spare / PART_COMMAND_COUNT / 2);
    for (part_command i = 0; i < PART_COMMAND_COUNT && panel.height >= 3 * line; i++) {
        const double width = overlay_text_width(overlay, labels[i]) + 2 * padding;
        details->buttons[i] = (rectangle){x, panel.y + 1.5 * line - gap / 2, width, line + gap};
        overlay_box(overlay, details->buttons[i], OVERLAY_BUTTON_COLOR);
        overlay_text(overlay, x + padding, panel.y + 1.5 * line, INFINITY, OVERLAY_TEXT_COLOR,
                     labels[i]);
        x += width + gap;
    }
}

static void details_draw(details *details, const stage *stage, const outline_row *row,
                         tumble_bounds bounds, bool is_hidden, overlay *overlay)
{
    const bool has_pixels = !metric_has_cells(&overlay->metric);
    const part_description part =
        row->part == NO_PART ? (part_description){0} : describe_part(stage->model, row->part);
    part_sheet page = {0};
    add_row(&page, (panel_row){*row->name ? row->name : "(unnamed)", row->is_joint ? "joint" : NULL,
                               OVERLAY_ACCENT_COLOR,
                               .least_width = has_pixels * PANEL_WIDTH * overlay->metric.scale});
    for (int i = 0; has_pixels && i < 2; i++)
        add_row(&page, (panel_row){.text = ""});
    add_count(&page, "Parts", row->part_count > 1 ? row->part_count : 0);
    add_count(&page, "Triangles", row->triangle_count);
    add_count(&page, "Lines", part.line_count);
    add_count(&page, "Points", part.point_count);
    if (!bounds_is_empty(bounds))
        add_quantity(&page, "Size", units_format_box(stage->model, overlay, bounds, 3));
    if (part.material_count > 0) {
        add_material(&page, details, stage->model, &part);
        add_maps(&page, has_pixels);
    }
    const rectangle panel = details->panel =
        overlay_panel(overlay, OVERLAY_TOP_RIGHT, page.sheet.rows, page.sheet.count);
    const double line = overlay->metric.line_height;
    details->material_row = (rectangle){panel.x, panel.y + (double)page.material_row * line,
                                        panel.width, part.material_count ? line : 0};
    memset(details->maps, 0, sizeof details->maps);
    if (has_pixels) {
        draw_buttons(details, is_hidden, overlay);
        draw_maps(details, &page, overlay);
    }
}

// Gives the button at that place, or else PART_COMMAND_COUNT after seeing to the click itself.
static part_command details_click(details *details, double x, double y)
{
    const size_t enlarged = details->enlarged;
    details->enlarged = 0;
    for (size_t i = 0; i < MAX_MATERIAL_MAPS; i++)
        if (rectangle_contains(details->maps[i], x, y) && enlarged != i + 1)
            details->enlarged = i + 1;
    if (rectangle_contains(details->material_row, x, y))
        details->material = details->next_material;
    part_command command = 0;
    while (command < PART_COMMAND_COUNT && !rectangle_contains(details->buttons[command], x, y))
        command++;
    return command;
}

static void details_free(details *details)
{
    for (size_t i = 0; i < MAX_MATERIAL_MAPS; i++)
        free(details->thumbnails[i].pixels);
    free(details->large.pixels);
}

#define SHOWN_COLOR OVERLAY_ACCENT_COLOR
#define HIDDEN_COLOR 0xff3a3f48u
#define PARTLESS_COLOR 0x01000000u // This invisible swatch keeps the names in line.

enum { MAX_ROWS = 60, MAX_NAME = 30, MAX_INDENT = 10, ROWS_PER_NOTCH = 3 };

typedef struct parts {
    bool is_open;
    outline outline;
    bool *is_folded;  // For each row.
    uint32_t *listed; // The rows that are not inside a folded one.
    uint32_t listed_count, selected;
    bool is_nested;
    double scroll; // This many listed rows are above the first. A trackpad moves it by fractions.
    tumble_bounds *bounds; // One box for each part, or NULL.
    uint64_t revision;     // The stage's revision when `bounds` was found.
    details details;

    // The list as the last frame drew it.
    rectangle list;
    size_t row_count;
    double row_height, text_starts[MAX_ROWS];
} parts;

static bool has_children(const parts *parts, uint32_t row)
{
    return parts->outline.rows[row].end > row + 1;
}

static void list_rows(parts *parts)
{
    parts->listed_count = 0;
    for (uint32_t row = 0; row < parts->outline.count;
         row = parts->is_folded[row] ? parts->outline.rows[row].end : row + 1)
        parts->listed[parts->listed_count++] = row;
}

// What holds no parts, such as most of a skeleton, starts folded.
static bool build_tree(parts *parts, const tumble_model *model)
{
    if (!parts->outline.rows && !outline_create(&parts->outline, model))
        return false;
    const uint32_t count = parts->outline.count;
    parts->is_folded = parts->is_folded ? parts->is_folded : memory_zeroed(count, sizeof(bool));
    parts->listed = parts->is_folded ? memory_allocate(count, sizeof *parts->listed) : NULL;
    if (!parts->listed)
        return false;
    for (uint32_t row = 0; row < count; row++) {
        const outline_row *own = &parts->outline.rows[row];
        parts->is_folded[row] =
            own->part_count == 0 &&
            (own->parent == NO_ROW || parts->outline.rows[own->parent].part_count);
        parts->is_nested |= has_children(parts, row);
    }
    list_rows(parts);
    return true;
}

static bool is_on(const workspace *workspace, const void *state)
{
    (void)workspace;
    return ((const parts *)state)->is_open;
}

static void toggle(workspace *workspace, void *state)
{
    parts *parts = state;
    if (parts->listed || build_tree(parts, workspace->stage.model))
        parts->is_open = !parts->is_open;
    else
        notices_announce(&workspace->notices, "Out of memory");
}

static const char *or_unnamed(const char *name)
{
    return name[0] ? name : "(unnamed)";
}

static double place_of_selection(const parts *parts)
{
    uint32_t place = 0;
    while (parts->listed[place] < parts->selected)
        place++;
    return place;
}

// Unfolds what is above the row, and scrolls to it.
static void select_row(parts *parts, uint32_t row)
{
    parts->selected = row;
    parts->details.enlarged = 0;
    while ((row = parts->outline.rows[row].parent) != NO_ROW)
        parts->is_folded[row] = false;
    list_rows(parts);
    const double place = place_of_selection(parts);
    parts->scroll = fmin(fmax(parts->scroll, place + 1 - (double)parts->row_count), place);
}

static void select_place(parts *parts, double place)
{
    select_row(parts, parts->listed[(size_t)fmin(fmax(place, 0), parts->listed_count - 1)]);
}

static void fold(parts *parts, bool is_folded)
{
    parts->is_folded[parts->selected] = is_folded;
    list_rows(parts);
}

// A row's parts are in the rows from itself up to its `end`.
#define FOR_EACH_PART(part, parts, row)                                                            \
    for (uint32_t at = (row), part; at < (parts)->outline.rows[row].end; at++)                     \
        if (((part) = (parts)->outline.rows[at].part) != NO_PART)

static bool is_hidden(const stage *stage, const parts *parts, uint32_t row)
{
    FOR_EACH_PART (part, parts, row)
        if (!stage->hidden_parts[part])
            return false;
    return parts->outline.rows[row].part_count > 0;
}

static void set_hidden(const stage *stage, const parts *parts, bool hides)
{
    FOR_EACH_PART (part, parts, parts->selected)
        stage->hidden_parts[part] = hides;
}

// Isolating a row that is already alone shows every part.
static void isolate(const stage *stage, const parts *parts)
{
    const size_t count = tumble_model_part_count(stage->model),
                 own_count = parts->outline.rows[parts->selected].part_count;
    size_t shown_count = 0;
    for (size_t i = 0; i < count; i++)
        shown_count += !stage->hidden_parts[i];
    bool is_isolated = shown_count == own_count;
    FOR_EACH_PART (part, parts, parts->selected)
        is_isolated &= !stage->hidden_parts[part];
    memset(stage->hidden_parts, !is_isolated && own_count > 0, count * sizeof(bool));
    set_hidden(stage, parts, false);
}

// Gives an empty box when memory runs out.
static tumble_bounds selected_bounds(const stage *stage, parts *parts)
{
    if (!parts->bounds || parts->revision != stage->revision) {
        free(parts->bounds);
        parts->bounds = locate_parts(stage->model);
        parts->revision = stage->revision;
    }
    tumble_bounds bounds = bounds_empty();
    FOR_EACH_PART (part, parts, parts->selected)
        if (parts->bounds && !bounds_is_empty(parts->bounds[part]))
            bounds_add_box(&bounds, parts->bounds[part].min, parts->bounds[part].max);
    return bounds;
}

static void obey(workspace *workspace, parts *parts, part_command command)
{
    const stage *stage = &workspace->stage;
    if (command == PART_HIDE)
        set_hidden(stage, parts, !is_hidden(stage, parts, parts->selected));
    else if (command == PART_ISOLATE)
        isolate(stage, parts);
    else if (command == PART_SHOW_ALL)
        memset(stage->hidden_parts, 0, tumble_model_part_count(stage->model) * sizeof(bool));
    else if (command == PART_FRAME && !bounds_is_empty(selected_bounds(stage, parts)))
        motion_frame_bounds(&workspace->motion, selected_bounds(stage, parts));
}

static bool move_selection(parts *parts, uint32_t key)
{
    const double place = place_of_selection(parts), page = (double)parts->row_count;
    const uint32_t parent = parts->outline.rows[parts->selected].parent;
    const bool is_unfolded =
        has_children(parts, parts->selected) && !parts->is_folded[parts->selected];
    if (key == INPUT_UP || key == INPUT_DOWN)
        select_place(parts, key == INPUT_UP ? place - 1 : place + 1);
    else if (key == INPUT_PAGE_UP || key == INPUT_PAGE_DOWN)
        select_place(parts, key == INPUT_PAGE_UP ? place - page : place + page);
    else if (key == INPUT_END)
        select_place(parts, INFINITY);
    else if (key == INPUT_LEFT && !is_unfolded && parent != NO_ROW)
        select_row(parts, parent);
    else if ((key == INPUT_LEFT || key == INPUT_RIGHT) && parts->is_nested)
        fold(parts, key == INPUT_LEFT);
    else
        return false;
    return true;
}

static bool handle_key(workspace *workspace, parts *parts, uint32_t key)
{
    if (key == ' ' || key == '/' || key == 'u')
        obey(workspace, parts, key == ' ' ? PART_HIDE : key == '/' ? PART_ISOLATE : PART_SHOW_ALL);
    else if (key == INPUT_ENTER || key == INPUT_HOME)
        obey(workspace, parts, PART_FRAME);
    else if (key == INPUT_ESCAPE && parts->details.enlarged)
        parts->details.enlarged = 0;
    else if (key == INPUT_ESCAPE)
        parts->is_open = false;
    else
        return move_selection(parts, key);
    return true;
}

// A row starts with its check box, and has the mark that folds it before its name.
static void click_row(workspace *workspace, parts *parts, double x, double y)
{
    const size_t line = (size_t)fmin(y / parts->row_height, (double)parts->row_count - 1);
    select_place(parts, floor(parts->scroll) + (double)line);
    if (x < parts->row_height)
        obey(workspace, parts, PART_HIDE);
    else if (x < parts->text_starts[line])
        fold(parts, !parts->is_folded[parts->selected]);
}

static void click_model(workspace *workspace, parts *parts, double x, double y)
{
    const stage *stage = &workspace->stage;
    const pane *pane = motion_active_pane(&workspace->motion);
    const struct stage shown = stage_in_pane(stage, motion_active_index(&workspace->motion));
    const tumble_look look = stage_look(&shown);
    const tumble_ray ray = pane_pick_ray(pane, x, y, metric_pointer_reach(&workspace->metric) / 2);
    pick_hit hit;
    if (!pick(stage->model, &look, &ray, &hit))
        return;
    uint32_t row = 0;
    while (parts->outline.rows[row].part != hit.part)
        row++;
    select_row(parts, row);
    parts->details.material = hit.material;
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
    const bool is_on_list = rectangle_contains(parts->list, event->x, event->y);
    if (event->kind == INPUT_WHEEL && is_on_list)
        parts->scroll -= event->notches * ROWS_PER_NOTCH;
    if (event->kind != INPUT_CLICK)
        return event->kind == INPUT_WHEEL && is_on_list;
    if (parts->details.enlarged || rectangle_contains(parts->details.panel, event->x, event->y)) {
        obey(workspace, parts, details_click(&parts->details, event->x, event->y));
    } else if (is_on_list) {
        click_row(workspace, parts, event->x - parts->list.x, event->y - parts->list.y);
    } else {
        click_model(workspace, parts, event->x, event->y);
        return false;
    }
    return true;
}

static void prepare(const workspace *workspace, void *state, composition *composition)
{
    (void)workspace;
    composition->needs_depth |= ((const parts *)state)->is_open;
}

static vector box_corner(const tumble_bounds *box, int bits)
{
    return (vector){bits & 1 ? box->max[0] : box->min[0], bits & 2 ? box->max[1] : box->min[1],
                    bits & 4 ? box->max[2] : box->min[2]};
}

// Like the list, the box belongs to the viewer and is left out of saved pictures.
static void draw_box(const workspace *workspace, const tumble_bounds *box, overlay *overlay)
{
    const pen pen = {OVERLAY_ACCENT_COLOR, .width = 1.5, .hidden_opacity = 0.3};
    for (int pane = stage_first_pane(&workspace->stage); pane < PANE_COUNT; pane++) {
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

static const char *marker_of(const parts *parts, uint32_t row, const text_metric *metric)
{
    if (!has_children(parts, row))
        return NULL;
    if (metric->is_ascii)
        return parts->is_folded[row] ? "+" : "-";
    return parts->is_folded[row] ? "▸" : "▾";
}

static void draw_list(const stage *stage, parts *parts, overlay *overlay)
{
    const size_t first = (size_t)parts->scroll;
    char title[64] = "Parts", names[MAX_ROWS][MAX_NAME + 1];
    if (parts->row_count < parts->listed_count)
        snprintf(title, sizeof title, "Parts %zu-%zu of %u", first + 1, first + parts->row_count,
                 parts->listed_count);
    // The shallowest row in sight starts at the margin.
    uint32_t top = UINT32_MAX;
    for (size_t i = 0; i < parts->row_count; i++)
        if (parts->outline.rows[parts->listed[first + i]].depth < top)
            top = parts->outline.rows[parts->listed[first + i]].depth;
    quantity counts[MAX_ROWS];
    panel_row rows[1 + MAX_ROWS] = {{title, "triangles", .color = OVERLAY_ACCENT_COLOR}};
    for (size_t i = 0; i < parts->row_count; i++) {
        const uint32_t number = parts->listed[first + i];
        const outline_row *row = &parts->outline.rows[number];
        const bool hides = is_hidden(stage, parts, number);
        counts[i] = units_format_count(row->triangle_count);
        rows[1 + i] = (panel_row){
            .text = shorten(names[i], row->name),
            .value = hides             ? "hidden"
                     : row->part_count ? counts[i].text
                                       : NULL,
            .color = hides || !row->part_count ? OVERLAY_DIM_COLOR : 0,
            .swatch = hides             ? HIDDEN_COLOR
                      : row->part_count ? SHOWN_COLOR
                                        : PARTLESS_COLOR,
            .is_selected = number == parts->selected,
            .indent =
                (row->depth - top < MAX_INDENT ? row->depth - top : MAX_INDENT) + parts->is_nested,
            .marker = marker_of(parts, number, &overlay->metric),
            .most_text_width =
                overlay_is_narrower(overlay, 1000) ? fmax(170 - 10.0 * (row->depth - top), 90) : 0,
        };
        parts->text_starts[i] = overlay_row_indent(overlay, &rows[1 + i]);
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
    const tumble_bounds bounds = selected_bounds(stage, parts);
    draw_box(workspace, &bounds, overlay);
    // A window has buttons for these.
    if (metric_has_cells(&overlay->metric))
        overlay_hint(overlay, "Parts: Space hide   / isolate   U show all   Enter frame");

    // The rows leave room for the title and a message.
    parts->row_height = overlay->metric.line_height;
    const double room = (double)overlay_panel_room(overlay, OVERLAY_TOP_LEFT) - 3;
    parts->row_count = (size_t)fmin(fmin(fmax(room, 1), MAX_ROWS), parts->listed_count);
    parts->scroll = fmax(fmin(parts->scroll, parts->listed_count - (double)parts->row_count), 0);
    draw_list(stage, parts, overlay);
    parts->details.panel = (rectangle){0};
    if (parts->list.width < overlay->frame.width * 0.55)
        details_draw(&parts->details, stage, &parts->outline.rows[parts->selected], bounds,
                     is_hidden(stage, parts, parts->selected), overlay);
}

static void release(void *state)
{
    parts *parts = state;
    free(parts->outline.rows);
    free(parts->is_folded);
    free(parts->listed);
    free(parts->bounds);
    details_free(&parts->details);
}

const tool parts_tool = {
    .state_size = sizeof(parts),
    .release = release,
    .prepare = prepare,
    .draw_panels = draw_panels,
    .toggle = toggle,
    .is_on = is_on,
    .handle = handle,
};
