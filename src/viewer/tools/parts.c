// First the tree, then what can be done to the selected row, then its details, and last the dock.
#include "viewer/tools/parts.h"

#include "math/bounds.h"
#include "os/memory.h"
#include "overlay/segment.h"
#include "stage/units.h"

#include <assert.h>
#include <string.h>

enum { MAX_INDENT = 6 };

// The tree.

static bool has_children(const parts *parts, uint32_t row)
{
    return parts->outline.rows[row].end > row + 1;
}

static void list_rows(parts *parts)
{
    parts->listed_count = 0;
    const bool has_filter = parts->list.filter[0];
    for (uint32_t row = 0; row < parts->outline.count;) {
        const outline_row *own = &parts->outline.rows[row];
        if (!has_filter || ui_matches(own->name, parts->list.filter))
            parts->listed[parts->listed_count++] = row;
        row = parts->is_folded[row] && !has_filter ? own->end : row + 1;
    }
}

// What holds no parts, such as most of a skeleton, starts folded.
static bool build_tree(parts *parts, const tumble_model *model)
{
    if (parts->listed)
        return true;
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

// Gives NO_ROW when no name passes the filter.
static uint32_t selected_row(const parts *parts)
{
    return parts->list.cursor < parts->listed_count ? parts->listed[parts->list.cursor] : NO_ROW;
}

// Drops the filter, unfolds what is above the row, and scrolls to the row.
static void reveal_row(parts *parts, uint32_t row)
{
    for (uint32_t above = row; (above = parts->outline.rows[above].parent) != NO_ROW;)
        parts->is_folded[above] = false;
    parts->list = (ui_list_state){.scroll = parts->list.scroll, .must_reveal_cursor = true};
    list_rows(parts);
    while (parts->listed[parts->list.cursor] < row)
        parts->list.cursor++;
}

static void fold(parts *parts, uint32_t row, bool is_folded)
{
    parts->is_folded[row] = is_folded;
    list_rows(parts);
}

// What can be done to a row.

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

static void set_hidden(const stage *stage, const parts *parts, uint32_t row, bool hides)
{
    FOR_EACH_PART (part, parts, row)
        stage->hidden_parts[part] = hides;
}

// Isolating a row that is already alone shows every part.
static void isolate(const stage *stage, const parts *parts, uint32_t row)
{
    const size_t count = tumble_model_part_count(stage->model),
                 own_count = parts->outline.rows[row].part_count;
    size_t shown_count = 0;
    for (size_t i = 0; i < count; i++)
        shown_count += !stage->hidden_parts[i];
    bool is_isolated = shown_count == own_count;
    FOR_EACH_PART (part, parts, row)
        is_isolated &= !stage->hidden_parts[part];
    memset(stage->hidden_parts, !is_isolated && own_count > 0, count * sizeof(bool));
    set_hidden(stage, parts, row, false);
}

// Gives an empty box when memory runs out.
static tumble_bounds bounds_of(const stage *stage, parts *parts, uint32_t row)
{
    if (!parts->bounds || parts->revision != stage->revision) {
        free(parts->bounds);
        parts->bounds = locate_parts(stage->model);
        parts->revision = stage->revision;
    }
    tumble_bounds bounds = bounds_empty();
    FOR_EACH_PART (part, parts, row)
        if (parts->bounds && !bounds_is_empty(parts->bounds[part]))
            bounds_add_box(&bounds, parts->bounds[part].min, parts->bounds[part].max);
    return bounds;
}

static bool run_command(ui *ui, rectangle *row, double padding, ui_face face, uint32_t key)
{
    const double width = overlay_text_width(ui->overlay, face.label) + padding;
    return ui_button(ui, ui_cut_left(row, width), face) ||
           (!ui->event.control && ui_take_key(ui, key));
}

static void run_commands(workspace *workspace, parts *parts, ui *ui, rectangle area, uint32_t row)
{
    const stage *stage = &workspace->stage;
    const bool hides = !is_hidden(stage, parts, row);
    const ui_face hide = {
        .label = hides ? "Hide" : "Show", .tooltip = "With all under it", .key = "Space"};
    const ui_face alone = {.label = "Isolate", .tooltip = "Show it alone", .key = "/"};
    const ui_face frame = {.label = "Frame", .tooltip = "Fill the view with it", .key = "Enter"};
    const ui_face all = {.label = "Show all", .is_disabled = !stage_hidden_parts(stage)};
    const double padding =
        floor((area.width - overlay_text_width(ui->overlay, "ShowIsolateFrameShow all")) / 4);
    if (run_command(ui, &area, padding, hide, ' '))
        set_hidden(stage, parts, row, hides);
    if (run_command(ui, &area, padding, alone, '/'))
        isolate(stage, parts, row);
    parts->has_lent_keyboard |= is_key_press(&ui->event, INPUT_ENTER);
    if ((run_command(ui, &area, padding, frame, INPUT_ENTER) || ui_take_key(ui, INPUT_HOME)) &&
        !bounds_is_empty(bounds_of(stage, parts, row)))
        motion_frame_bounds(&workspace->motion, bounds_of(stage, parts, row));
    if (run_command(ui, &area, padding, all, 'u'))
        memset(stage->hidden_parts, 0, tumble_model_part_count(stage->model) * sizeof(bool));
}

// The details of the selected row.

// A map takes three rows, with its thumbnail beside them.
enum { MAP_ROWS = 3, MAP_INDENT = 5 };
static_assert(12 + MAX_MATERIAL_VALUES + MAP_ROWS * MAX_MATERIAL_MAPS <= SHEET_MAX_ROWS,
              "a part's details must fit a sheet");

typedef struct details {
    sheet sheet;
    size_t material_row, first_map_row;
    material_description material;
    uint32_t next_material; // The one that a click on the material's row shows.
} details;

static void add_material(details *details, const tumble_model *model, const part_description *part,
                         uint32_t wanted)
{
    uint32_t place = part->material_count - 1;
    while (place > 0 && part->materials[place] != wanted)
        place--;
    details->next_material = part->materials[(place + 1) % part->material_count];
    describe_material(&details->material, model, part->materials[place]);
    details->material_row = details->sheet.count;
    const char *name = or_unnamed(tumble_model_material(model, part->materials[place]).name);
    sheet_add_quantity(&details->sheet, (panel_row){name, .color = OVERLAY_ACCENT_COLOR},
                       part->material_count > 1
                           ? quantity_format("%u of %u >", place + 1, part->material_count)
                           : (quantity){""});
    for (size_t i = 0; i < details->material.value_count; i++) {
        const material_value *value = &details->material.values[i];
        sheet_add(&details->sheet, (panel_row){value->name, value->text, OVERLAY_DIM_COLOR,
                                               .value_swatch = value->color});
    }
}

// A terminal has no thumbnails, and gives each map one row.
static void add_maps(details *details, bool has_thumbnails)
{
    sheet *sheet = &details->sheet;
    details->first_map_row = sheet->count;
    for (size_t i = 0; i < details->material.map_count; i++) {
        const material_map *map = &details->material.maps[i];
        panel_row last = {map->role, .color = OVERLAY_DIM_COLOR};
        if (has_thumbnails) {
            sheet_add(sheet, (panel_row){map->role, .indent = MAP_INDENT});
            sheet_add(sheet,
                      (panel_row){map->name, .color = OVERLAY_DIM_COLOR, .indent = MAP_INDENT});
            last = (panel_row){.color = OVERLAY_DIM_COLOR, .indent = MAP_INDENT};
        }
        sheet_add_quantity(sheet, last, quantity_format("%u x %u", map->width, map->height));
    }
}

static void draw_thumbnail(map_preview *thumbnail, const material_map *map, rectangle area,
                           overlay *overlay)
{
    const uint32_t side = (uint32_t)area.width;
    if (!overlay->frame.pixels)
        return;
    if (thumbnail->texture != map->texture || thumbnail->side != side) {
        free(thumbnail->pixels);
        *thumbnail = (map_preview){memory_allocate((size_t)side * side, sizeof(uint32_t)), side,
                                   map->texture};
        if (thumbnail->pixels)
            describe_thumbnail(thumbnail->pixels, side, map);
    }
    if (thumbnail->pixels)
        overlay_image(overlay, area, thumbnail->pixels);
}

static void run_maps(parts *parts, ui *ui, const details *details, const ui_rows *rows)
{
    const material_description *material = &details->material;
    const double gap = ui_size(ui, 2);
    for (size_t i = 0; i < material->map_count; i++) {
        // A map that is partly scrolled away has a smaller thumbnail.
        const size_t top = details->first_map_row + MAP_ROWS * i;
        const size_t first = MAX(top, rows->first), end = MIN(top + MAP_ROWS, rows->end);
        if (first >= end)
            continue;
        rectangle area = ui_row_area(rows, first);
        area.y += gap;
        area.height = (double)(end - first) * rows->height - 2 * gap;
        draw_thumbnail(&parts->thumbnails[i], &material->maps[i],
                       (rectangle){area.x, area.y, area.height, area.height}, ui->overlay);
        if (ui_take_click(ui, area))
            parts->enlarged = parts->enlarged == i + 1 ? 0 : i + 1;
    }
    if (parts->enlarged == 0 || parts->enlarged > material->map_count)
        return;
    const rectangle view = ui->view;
    const double side = floor(fmax(fmin(0.7 * view.height, 0.9 * view.width), 1));
    draw_thumbnail(&parts->large, &material->maps[parts->enlarged - 1],
                   (rectangle){view.x + (view.width - side) / 2, view.y + (view.height - side) / 2,
                               side, side},
                   ui->overlay);
    ui_cover(ui, view);
    if (ui_take_click(ui, view) || ui_take_key(ui, INPUT_ESCAPE))
        parts->enlarged = 0;
}

static void run_details(const stage *stage, parts *parts, ui *ui, rectangle room, uint32_t number)
{
    const outline_row *row = &parts->outline.rows[number];
    const bool has_thumbnails = !metric_has_cells(&ui->overlay->metric);
    const part_description part =
        row->part == NO_PART ? (part_description){0} : describe_part(stage->model, row->part);
    const tumble_bounds bounds = bounds_of(stage, parts, number);
    details details = {0};
    sheet *sheet = &details.sheet;
    sheet_add(sheet, (panel_row){or_unnamed(row->name), row->is_joint ? "joint" : NULL,
                                 .color = OVERLAY_ACCENT_COLOR});
    sheet_add_count(sheet, "Parts", row->part_count > 1 ? row->part_count : 0);
    sheet_add_count(sheet, "Triangles", row->triangle_count);
    sheet_add_count(sheet, "Lines", part.line_count);
    sheet_add_count(sheet, "Points", part.point_count);
    if (!bounds_is_empty(bounds))
        sheet_add_figure(sheet, "Size", units_format_box(stage->model, ui->overlay, bounds, 3));
    if (part.material_count > 0) {
        add_material(&details, stage->model, &part, parts->material);
        add_maps(&details, has_thumbnails);
    }
    const ui_rows rows = ui_sheet(ui, room, &parts->details_scroll, sheet->rows, sheet->count);
    if (part.material_count > 0 && ui_is_hovered(ui, room) &&
        ui_take_click(ui, ui_row_area(&rows, details.material_row)))
        parts->material = details.next_material;
    if (has_thumbnails)
        run_maps(parts, ui, &details, &rows);
}

// The dock.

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

// A press outside the dock gives the letters back to the viewer. Space and / are commands either
// way, except that Space can go between the words of a filter.
static void run_typing(parts *parts, ui *ui, rectangle *room)
{
    input_event *event = &ui->event;
    if (event->kind == INPUT_BUTTON_DOWN)
        parts->has_lent_keyboard = !ui_is_hovered(ui, *room);
    if (event->kind == INPUT_BUTTON_DOWN || event->key >= INPUT_LEFT)
        parts->is_typing = false;
    const int typed = ui->had_menu ? 0 : event->text[0];
    if (typed == '/' || (typed == ' ' && !parts->is_typing))
        *event = (input_event){INPUT_KEY_DOWN, .key = (uint32_t)typed};
    else if (!typed && !parts->has_lent_keyboard)
        ui_take_letters(ui); // A window sends the text after the key.
    if (ui_list_filter(ui, room, &parts->list, !parts->has_lent_keyboard)) {
        parts->is_typing = parts->list.filter[0];
        list_rows(parts);
    }
}

static void run_folding_keys(parts *parts, ui *ui, uint32_t row)
{
    const bool is_unfolded = has_children(parts, row) && !parts->is_folded[row];
    const uint32_t parent = parts->outline.rows[row].parent;
    if (!parts->is_nested || parts->list.filter[0])
        return;
    if (ui_take_key(ui, INPUT_RIGHT))
        fold(parts, row, false);
    else if (!is_unfolded && parent != NO_ROW && ui_take_key(ui, INPUT_LEFT))
        reveal_row(parts, parent);
    else if (ui_take_key(ui, INPUT_LEFT))
        fold(parts, row, true);
}

static void run_tree(const stage *stage, parts *parts, ui *ui, rectangle area)
{
    const ui_rows rows = ui_list_rows(ui, area, &parts->list, parts->listed_count);
    const bool is_tree = parts->is_nested && !parts->list.filter[0];
    // The shallowest row in sight starts at the margin.
    uint32_t top = UINT32_MAX;
    for (size_t place = rows.first; place < rows.end; place++)
        top = MIN(top, parts->outline.rows[parts->listed[place]].depth);
    for (size_t place = rows.first; place < MIN(rows.end, parts->listed_count); place++) {
        const uint32_t number = parts->listed[place];
        const outline_row *row = &parts->outline.rows[number];
        const bool shows = row->part_count && !is_hidden(stage, parts, number);
        const quantity count = units_format_count(row->triangle_count);
        const ui_item item = {
            or_unnamed(row->name),
            row->triangle_count ? count.text : NULL,
            shows,
            .has_box = row->part_count > 0,
            .fold = !is_tree || !has_children(parts, number) ? UI_LEAF
                    : parts->is_folded[number]               ? UI_FOLDED
                                                             : UI_UNFOLDED,
            .indent = is_tree ? 1 + MIN(row->depth - top, MAX_INDENT) : 0,
            .is_dim = !shows,
        };
        const ui_hit hit =
            ui_list_row(ui, ui_row_area(&rows, place), item, place == parts->list.cursor);
        if (hit)
            parts->list.cursor = place;
        if (hit == UI_HIT_BOX)
            set_hidden(stage, parts, number, shows);
        else if (hit == UI_HIT_ARROW)
            fold(parts, number, !parts->is_folded[number]);
    }
    if (parts->listed_count == 0)
        ui_label(ui, ui_row_area(&rows, 0), 0.5, OVERLAY_DIM_COLOR, "No name matches");
}

// The tree takes the room that it needs, up to a little over half.
void parts_run_panel(parts *parts, ui *ui, workspace *workspace, rectangle room)
{
    const stage *stage = &workspace->stage;
    if (!build_tree(parts, stage->model)) {
        ui_label(ui, room, 0.5, OVERLAY_WARNING_COLOR, "Out of memory");
        return;
    }
    const uint32_t before = selected_row(parts);
    run_typing(parts, ui, &room);
    const double line = ui_list_row_height(ui), gap = metric_down(&ui->overlay->metric, 8);
    const rectangle tree = ui_cut_top(
        &room, line * fmax(fmin(parts->outline.count, floor(0.55 * room.height / line)), 1));
    ui_cut_top(&room, gap);
    const rectangle commands = ui_form_row(ui, &room, NULL);
    if (selected_row(parts) != NO_ROW) {
        run_commands(workspace, parts, ui, commands, selected_row(parts));
        run_folding_keys(parts, ui, selected_row(parts));
    }
    run_tree(stage, parts, ui, tree);

    const uint32_t row = selected_row(parts);
    if (row != before)
        parts->details_scroll = (double)(parts->enlarged = 0);
    if (row != NO_ROW && ui->overlay->frame.pixels) {
        const tumble_bounds bounds = bounds_of(stage, parts, row);
        draw_box(workspace, &bounds, ui->overlay);
    }
    if (row != NO_ROW)
        run_details(stage, parts, ui, room, row);
    if (parts->list.filter[0] && ui_take_key(ui, INPUT_ESCAPE))
        reveal_row(parts, row == NO_ROW ? 0 : row);
    if (!parts->has_lent_keyboard)
        ui_take_letters(ui);
}

void parts_select(parts *parts, workspace *workspace, const pick_hit *hit)
{
    if (!parts->listed)
        return;
    uint32_t row = 0;
    while (parts->outline.rows[row].part != hit->part)
        row++;
    reveal_row(parts, row);
    parts->material = hit->material;
    notices_announce(&workspace->notices, "Part %s, material %s",
                     or_unnamed(tumble_model_part(workspace->stage.model, hit->part).name),
                     or_unnamed(tumble_model_material(workspace->stage.model, hit->material).name));
}

void parts_free(parts *parts)
{
    free(parts->outline.rows);
    free(parts->is_folded);
    free(parts->listed);
    free(parts->bounds);
    for (size_t i = 0; i < MAX_MATERIAL_MAPS; i++)
        free(parts->thumbnails[i].pixels);
    free(parts->large.pixels);
    *parts = (struct parts){0};
}
