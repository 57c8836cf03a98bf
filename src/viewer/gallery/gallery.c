#include "viewer/gallery/gallery.h"

#include "base/text.h"
#include "load/formats.h"
#include "os/file.h"
#include "stage/units.h"

#include <stdio.h>

#define CARD_COLOR 0xff363a43u
#define NO_TILE SIZE_MAX

// In an ordinary display's pixels. A wide window has large pictures.
enum {
    SMALL_PICTURE = 136,
    LARGE_PICTURE = 196,
    WIDE_WINDOW = 1500,
    EDGE = 12,
    GAP = 6,
    MARK = 32
};
enum { MAX_SIDE_BY_SIDE = 4 };
static const double TURN_RATE = 70; // Degrees a second.
static const double SCROLL_SECONDS = 0.05, POLL_SECONDS = 0.008, DOUBLE_CLICK_SECONDS = 0.35;
// New pictures are shown this often, which leaves the cores to the threads that draw them.
static const double NEWS_SECONDS = 0.08, TURN_SECONDS = 0.03;

// What is listed, and what is marked.

static const listed *entry_at(const gallery *gallery, size_t tile)
{
    return &gallery->listing.items[gallery->shown.items[tile]];
}

static void apply_filter(gallery *gallery)
{
    gallery->shown.count = gallery->cursor = 0;
    gallery->scroll = gallery->scroll_goal = 0;
    gallery->turning = NO_TILE;
    for (uint32_t i = 0; i < gallery->listing.count; i++)
        if (ui_matches(gallery->listing.items[i].name, gallery->filter) &&
            !LIST_ADD(gallery->shown, i))
            break;
}

// Puts the cursor on the entry whose path ends in `name`, if there is one.
static void read_entries(gallery *gallery, const char *name)
{
    char wanted[PATH_SIZE];
    snprintf(wanted, sizeof wanted, "%s", name);
    if (gallery->shows_recent)
        listing_read_recent(&gallery->listing, true);
    else
        listing_read(&gallery->listing, gallery->folder, true);
    thumbnails_refresh(gallery->thumbnails);
    apply_filter(gallery);
    for (size_t tile = 0; tile < gallery->shown.count; tile++) {
        if (strcmp(entry_at(gallery, tile)->name, wanted) == 0) {
            gallery->cursor = tile;
            gallery->shows_cursor = gallery->must_reveal_cursor = true;
        }
    }
}

void gallery_refresh(gallery *gallery)
{
    const double scroll = gallery->scroll_goal;
    read_entries(gallery, gallery->shown.count ? entry_at(gallery, gallery->cursor)->name : "");
    gallery->scroll = gallery->scroll_goal = scroll;
    gallery->must_reveal_cursor = false;
}

// Goes to the folder that the first `length` bytes of `path` name, with the cursor on what follows.
static void enter(gallery *gallery, const char *path, size_t length)
{
    char folder[PATH_SIZE], name[PATH_SIZE], real[PATH_SIZE];
    snprintf(folder, sizeof folder, "%.*s", (int)length, path);
    snprintf(name, sizeof name, "%s", path + length + (path[length] == '/'));
    if (file_kind(folder) != ENTRY_FILE)
        name[strcspn(name, "/")] = '\0';
    if (!file_real_path(*folder ? folder : ".", real))
        snprintf(real, sizeof real, "/");
    if (gallery->shows_recent || strcmp(real, gallery->folder) != 0)
        gallery->filter[0] = '\0';
    memcpy(gallery->folder, real, sizeof real);
    text_printable(gallery->title, sizeof gallery->title,
                   *path_file_name(real) ? path_file_name(real) : real);
    gallery->shows_recent = false;
    read_entries(gallery, name);
}

static void climb(gallery *gallery)
{
    const char *folder = gallery->folder;
    enter(gallery, folder,
          gallery->shows_recent ? strlen(folder) : (size_t)path_folder_length(folder));
}

static void toggle_recent(gallery *gallery)
{
    gallery->shows_recent ^= true;
    gallery->filter[0] = '\0';
    read_entries(gallery, "");
}

bool gallery_open(gallery *gallery, const arguments *arguments, const char *path)
{
    if (!gallery->thumbnails)
        gallery->thumbnails = thumbnails_create(arguments, CARD_COLOR);
    gallery->is_open = gallery->thumbnails != NULL;
    if (!gallery->is_open)
        return false;
    const double scroll = gallery->scroll_goal;
    const size_t count = gallery->shown.count;
    char archive[PATH_SIZE];
    path = path ? path : gallery->folder;
    enter(gallery, path,
          listing_can_enter(path)            ? strlen(path)
          : load_find_archive(path, archive) ? strlen(archive)
                                             : (size_t)path_folder_length(path));
    // Coming back from a model finds the grid as it was left.
    if (gallery->shown.count == count && gallery->must_reveal_cursor)
        gallery->scroll = gallery->scroll_goal = scroll;
    return true;
}

static void clear_marks(gallery *gallery)
{
    name_table_free(&gallery->marked_paths);
    gallery->is_marked.count = gallery->mark_count = 0;
}

void gallery_free(gallery *gallery)
{
    thumbnails_destroy(gallery->thumbnails);
    listing_free(&gallery->listing);
    clear_marks(gallery);
    LIST_FREE(gallery->is_marked);
    LIST_FREE(gallery->shown);
}

static bool is_marked(const gallery *gallery, size_t tile)
{
    const uint32_t number = name_table_find(&gallery->marked_paths, entry_at(gallery, tile)->path);
    return number < gallery->is_marked.count && gallery->is_marked.items[number];
}

static void set_mark(gallery *gallery, size_t tile, bool marks)
{
    if (entry_at(gallery, tile)->is_folder || is_marked(gallery, tile) == marks)
        return;
    const uint32_t number = name_table_add(&gallery->marked_paths, entry_at(gallery, tile)->path);
    if (number == NO_NAME || !LIST_PAD(gallery->is_marked, (size_t)number + 1, 0))
        return;
    gallery->is_marked.items[number] = marks;
    gallery->mark_count = marks ? gallery->mark_count + 1 : gallery->mark_count - 1;
}

// Gives the marked paths in the order of marking, or else the path at the cursor.
static string_list chosen_paths(const gallery *gallery)
{
    string_list paths = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < gallery->is_marked.count; i++) {
        const char *path = gallery->marked_paths.names.items[i];
        has_memory = !gallery->is_marked.items[i] || string_list_add(&paths, path, strlen(path));
    }
    if (gallery->mark_count == 0 && gallery->shown.count > 0) {
        const char *path = entry_at(gallery, gallery->cursor)->path;
        has_memory = string_list_add(&paths, path, strlen(path));
    }
    if (!has_memory)
        string_list_free(&paths);
    return paths;
}

static void copy_paths(const gallery *gallery, notices *notices)
{
    string_list paths = chosen_paths(gallery);
    LIST_OF(char) text = {0};
    bool is_whole = paths.count > 0;
    for (size_t i = 0; is_whole && i < paths.count; i++)
        is_whole = LIST_APPEND(text, paths.items[i], strlen(paths.items[i])) &&
                   LIST_ADD(text, i + 1 < paths.count ? '\n' : '\0');
    if (is_whole) {
        notices->front_end->share_command(notices->front_end->context, text.items);
        notices_announce(notices, "Copied %zu path%s", paths.count, paths.count > 1 ? "s" : "");
    }
    LIST_FREE(text);
    string_list_free(&paths);
}

// Enters what is at the cursor if that is a folder, and otherwise chooses models.
static gallery_choice activate(gallery *gallery)
{
    const listed *entry = gallery->shown.count ? entry_at(gallery, gallery->cursor) : NULL;
    if (!entry || !entry->is_folder)
        return (gallery_choice){.paths = chosen_paths(gallery)};
    enter(gallery, entry->path, strlen(entry->path));
    return (gallery_choice){0};
}

// The grid.

// In frame pixels. A tile is a picture with a border, and a name under that.
typedef struct grid {
    rectangle area;
    size_t columns;
    double rows; // The rows that fit, with any fraction.
    double side, border, width, height;
} grid;

static grid lay_out(const ui *ui, rectangle area)
{
    const text_metric *metric = &ui->overlay->metric;
    const bool is_wide = !overlay_is_narrower(ui->overlay, WIDE_WINDOW);
    grid grid = {area, .side = metric_across(metric, is_wide ? LARGE_PICTURE : SMALL_PICTURE, 14),
                 .border = metric_down(metric, 3)};
    const double least_width = grid.side + metric_across(metric, 16, 4);
    grid.columns = (size_t)fmax(floor(area.width / least_width), 1);
    grid.width = area.width / (double)grid.columns;
    grid.height = grid.side + 2 * metric->line_height + metric_down(metric, 18);
    if (metric_has_cells(metric))
        grid.height = ceil(grid.height / metric->line_height) * metric->line_height;
    grid.rows = fmax(area.height / grid.height, 1);
    return grid;
}

static double row_count(const gallery *gallery, const grid *grid)
{
    return ceil((double)gallery->shown.count / (double)grid->columns);
}

static rectangle tile_area(const gallery *gallery, const grid *grid, size_t tile)
{
    const size_t row = tile / grid->columns, column = tile % grid->columns;
    return (rectangle){grid->area.x + (double)column * grid->width,
                       grid->area.y + round(((double)row - gallery->scroll) * grid->height),
                       grid->width, grid->height};
}

static rectangle picture_area(const ui *ui, const grid *grid, rectangle tile)
{
    return metric_snap(&ui->overlay->metric,
                       (rectangle){tile.x + (tile.width - grid->side) / 2,
                                   tile.y + 4 * grid->border, grid->side, grid->side});
}

static rectangle mark_area(const ui *ui, rectangle picture)
{
    return (rectangle){picture.x, picture.y, ui_size(ui, MARK), ui_size(ui, MARK)};
}

static size_t hovered_tile(const gallery *gallery, const ui *ui, const grid *grid)
{
    if (!ui_is_hovered(ui, grid->area))
        return NO_TILE;
    const size_t row = (size_t)fmax((ui->y - grid->area.y) / grid->height + gallery->scroll, 0);
    const size_t tile = row * grid->columns + (size_t)((ui->x - grid->area.x) / grid->width);
    return tile < gallery->shown.count ? tile : NO_TILE;
}

static void move_cursor(gallery *gallery, ui *ui, const grid *grid)
{
    const double count = (double)gallery->shown.count, columns = (double)grid->columns;
    const bool marks = ui_take_key(ui, INPUT_TAB);
    double step = marks + ui_take_key(ui, INPUT_RIGHT) - ui_take_key(ui, INPUT_LEFT);
    step += columns * (ui_take_key(ui, INPUT_DOWN) - ui_take_key(ui, INPUT_UP));
    step += columns * floor(grid->rows) *
            (ui_take_key(ui, INPUT_PAGE_DOWN) - ui_take_key(ui, INPUT_PAGE_UP));
    step += count * (ui_take_key(ui, INPUT_END) - ui_take_key(ui, INPUT_HOME));
    if (step == 0 || count == 0)
        return;
    if (marks)
        set_mark(gallery, gallery->cursor, !is_marked(gallery, gallery->cursor));
    gallery->cursor = (size_t)fmax(fmin((double)gallery->cursor + step, count - 1), 0);
    gallery->shows_cursor = gallery->must_reveal_cursor = true;
    ui->has_pointer = false; // The model at the cursor turns until the pointer moves.
}

static void run_scrolling(gallery *gallery, ui *ui, const grid *grid, rectangle track)
{
    const double row = floor((double)gallery->cursor / (double)grid->columns);
    double goal = gallery->scroll_goal - ui_take_wheel(ui, grid->area);
    if (gallery->must_reveal_cursor)
        goal = fmin(fmax(goal, row + 1 - grid->rows), row);
    gallery->must_reveal_cursor = false;
    ui_scroll_bar(ui, track, &goal, grid->rows, row_count(gallery, grid));
    gallery->scroll_goal = goal;
    const double left = gallery->scroll - goal;
    if (metric_has_cells(&ui->overlay->metric) || fabs(left) < 0.005 || fabs(left) > 3 * grid->rows)
        gallery->scroll = goal;
    else if (ui->overlay->frame.pixels)
        gallery->scroll =
            goal + left * exp(-fmin(gallery->now - gallery->last_frame, 0.03) / SCROLL_SECONDS);
}

// A click opens a model, unless it is on the mark's box, has Ctrl or Shift, or others are marked.
static gallery_choice run_clicks(gallery *gallery, ui *ui, const grid *grid)
{
    const size_t tile = hovered_tile(gallery, ui, grid), anchor = gallery->cursor;
    const input_event event = ui->event;
    if (tile == NO_TILE || !ui_take_click(ui, tile_area(gallery, grid, tile)))
        return (gallery_choice){0};
    const rectangle box = mark_area(ui, picture_area(ui, grid, tile_area(gallery, grid, tile)));
    // A double click on a folder must not also open what then lies under the pointer.
    if (event.time < gallery->ignores_clicks_until)
        return (gallery_choice){0};
    if (entry_at(gallery, tile)->is_folder)
        gallery->ignores_clicks_until = event.time + DOUBLE_CLICK_SECONDS;
    gallery->cursor = tile;
    gallery->shows_cursor = false;
    if (entry_at(gallery, tile)->is_folder ||
        !(event.shift || event.control || gallery->mark_count || ui_is_hovered(ui, box)))
        return activate(gallery);
    const size_t other = event.shift ? anchor : tile;
    for (size_t i = MIN(tile, other); i <= MAX(tile, other); i++)
        set_mark(gallery, i, event.shift || !is_marked(gallery, i));
    return (gallery_choice){0};
}

static rectangle grown(rectangle area, double by)
{
    return (rectangle){area.x - by, area.y - by, area.width + 2 * by, area.height + 2 * by};
}

// A terminal shows the frame's own pixels, and no items that are pictures.
static void draw_picture(overlay *overlay, rectangle area, const uint32_t *pixels)
{
    const tumble_image *frame = &overlay->frame;
    overlay_image(overlay, area, pixels);
    if (!metric_has_cells(&overlay->metric) || area.x < 0 || area.x + area.width > frame->width)
        return;
    for (int y = (int)fmax(area.y, 0); y < fmin(area.y + area.height, frame->height); y++)
        memcpy(frame->pixels + (size_t)y * frame->stride + (size_t)area.x,
               pixels + (size_t)(y - area.y) * (size_t)area.width,
               (size_t)area.width * sizeof *pixels);
}

// A long name takes two lines, and breaks after the last separator that fits.
static void draw_caption(ui *ui, rectangle line, const char *name, bool has_cursor)
{
    char first[OVERLAY_MAX_TEXT];
    size_t length = strlen(text_printable(first, sizeof first, name));
    char whole[OVERLAY_MAX_TEXT];
    memcpy(whole, first, length + 1);
    while (length > 0 && overlay_text_width(ui->overlay, first) > line.width) {
        while (--length > 0 && !strchr("_- ", first[length - 1])) {
        }
        first[length] = '\0';
    }
    if (length == 0) { // The name has no separator that fits, and breaks in its middle.
        length = strlen(whole) / 2;
        while ((whole[length] & 0xc0) == 0x80)
            length--;
        snprintf(first, sizeof first, "%.*s", (int)length, whole);
    }
    const bool has_two = length > 0 && whole[length];
    if (has_cursor)
        overlay_box(ui->overlay,
                    (rectangle){line.x, line.y, line.width, (1 + has_two) * line.height},
                    OVERLAY_SELECTION_COLOR);
    ui_label(ui, line, 0.5, OVERLAY_TEXT_COLOR, has_two ? first : whole);
    line.y += line.height;
    if (has_two)
        ui_label(ui, line, 0.5, OVERLAY_TEXT_COLOR, whole + length);
}

static void draw_tile(gallery *gallery, ui *ui, const grid *grid, size_t tile, thumbnail thumbnail)
{
    overlay *overlay = ui->overlay;
    const listed *entry = entry_at(gallery, tile);
    const rectangle area = tile_area(gallery, grid, tile), picture = picture_area(ui, grid, area);
    const bool has_cells = metric_has_cells(&overlay->metric), has_mark = is_marked(gallery, tile);
    const bool is_hovered = tile == hovered_tile(gallery, ui, grid);
    const bool has_cursor = tile == gallery->cursor && (gallery->shows_cursor || has_cells);
    const rectangle caption = {area.x + ui_size(ui, 4),
                               area.y + area.height - 2 * overlay->metric.line_height,
                               area.width - ui_size(ui, 8), overlay->metric.line_height};
    if (!has_cells && (has_mark || is_hovered))
        overlay_box(overlay, grown(picture, grid->border + ui_size(ui, 2)),
                    has_mark ? OVERLAY_ACCENT_COLOR : OVERLAY_DIM_COLOR);
    if (!has_cells || !thumbnail.pixels)
        overlay_box(overlay, grown(picture, grid->border),
                    entry->is_folder ? OVERLAY_PLATE_COLOR : CARD_COLOR);
    if (thumbnail.pixels)
        draw_picture(overlay, picture, thumbnail.pixels);
    else if (has_cells)
        ui_label(ui, picture, 0.5, OVERLAY_DIM_COLOR,
                 entry->is_folder    ? "folder"
                 : thumbnail.failure ? "unreadable"
                                     : "");
    else if (entry->is_folder)
        overlay_icon(overlay, picture, ui_size(ui, 56), OVERLAY_ACCENT_COLOR, ICON_FOLDER);
    else if (thumbnail.failure)
        overlay_icon(overlay, picture, ui_size(ui, 32), OVERLAY_WARNING_COLOR, ICON_WARNING);
    if (has_cells && has_mark)
        overlay_plate(overlay, picture.x, picture.y, OVERLAY_ACCENT_COLOR, "[x]");
    else if (!has_cells && !entry->is_folder && (is_hovered || gallery->mark_count > 0))
        ui_draw_check_box(ui, mark_area(ui, picture), has_mark);
    if (has_cursor && has_cells)
        overlay_plate(overlay, caption.x - overlay->metric.cell_width, caption.y,
                      OVERLAY_ACCENT_COLOR, ">");
    draw_caption(ui, caption, path_file_name(entry->name), has_cursor);
}

// Gives a line about the model that the user is looking at, or NULL.
static const char *draw_tiles(gallery *gallery, ui *ui, const grid *grid)
{
    const size_t first = (size_t)gallery->scroll * grid->columns, count = gallery->shown.count;
    const size_t end = MIN((size_t)ceil(gallery->scroll + grid->rows) * grid->columns, count);
    size_t turning = hovered_tile(gallery, ui, grid);
    if (!ui->has_pointer && gallery->shows_cursor)
        turning = gallery->cursor;
    if (turning != gallery->turning)
        gallery->turning_since = gallery->now;
    gallery->turning = turning;

    const char *remark = NULL;
    thumbnails_begin(gallery->thumbnails, (uint32_t)grid->side);
    // The screenful after this one is made ready too.
    for (size_t tile = first; tile < MIN(end + (end - first), count); tile++) {
        const listed *entry = entry_at(gallery, tile);
        thumbnail thumbnail = entry->is_folder ? (struct thumbnail){0}
                                               : thumbnails_get(gallery->thumbnails, entry->path);
        if (tile >= end)
            continue;
        if (tile == turning)
            remark = thumbnail.failure       ? thumbnail.failure
                     : gallery->shows_recent ? entry->path
                                             : entry->name;
        if (tile == turning && thumbnail.pixels && ui->has_pointer) {
            const uint32_t *turned =
                thumbnails_get_turned(gallery->thumbnails, entry->path,
                                      -TURN_RATE * (gallery->now - gallery->turning_since));
            thumbnail.pixels = turned ? turned : thumbnail.pixels;
        }
        draw_tile(gallery, ui, grid, tile, thumbnail);
    }
    gallery->awaits_thumbnails = thumbnails_end(gallery->thumbnails);
    gallery->last_frame = gallery->now;
    if (count == 0)
        ui_label(ui, grid->area, 0.5, OVERLAY_DIM_COLOR,
                 gallery->filter[0]      ? "No name matches"
                 : gallery->shows_recent ? "Models that you open will be listed here"
                                         : "No models or folders here");
    return remark;
}

// The strips above and below the grid.

static rectangle draw_strip(ui *ui, rectangle area)
{
    const double edge = ui_size(ui, EDGE), height = ui_row(ui);
    overlay_box(ui->overlay, area, OVERLAY_PLATE_COLOR);
    return (rectangle){area.x + edge, area.y + (area.height - height) / 2, area.width - 2 * edge,
                       height};
}

// Takes a button's room from the right of the strip. Ctrl with `letter` presses the button too.
static bool run_button(ui *ui, rectangle *strip, ui_face face, char letter)
{
    const rectangle area = ui_cut_right(strip, ui_button_width(ui, face));
    ui_cut_right(strip, ui_size(ui, GAP));
    return ui_button(ui, area, face) ||
           (ui->event.control && ui_take_key(ui, (uint32_t)letter) && !face.is_disabled);
}

// Each folder of the path is a button. The first ones are left out when there is no room.
static void run_path(gallery *gallery, ui *ui, rectangle area)
{
    const char *folder = gallery->folder, *start = folder;
    const double arrow = fmax(ui_size(ui, 10), ui->overlay->metric.cell_width);
    char name[PATH_SIZE];
    double width = 0;
    for (const char *at = folder + strlen(folder); at-- > folder;) {
        if (*at != '/')
            continue;
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at + 1, "/"), at + 1);
        width += ui_button_width(ui, (ui_face){.label = name}) + arrow;
        if (width > area.width && start != folder)
            break;
        start = at;
    }
    for (size_t length; *start; start += length) {
        length = 1 + strcspn(start + 1, "/");
        snprintf(name, sizeof name, "%.*s", (int)length - 1, start + 1);
        ui_label(ui, ui_cut_left(&area, arrow), 0.5, OVERLAY_TRACK_COLOR, "/");
        const ui_face face = {.label = name};
        if (ui_button(ui, ui_cut_left(&area, fmin(ui_button_width(ui, face), area.width)), face)) {
            enter(gallery, folder, (size_t)(start - folder) + length);
            break;
        }
    }
}

static void run_header(gallery *gallery, ui *ui, rectangle strip, bool can_close)
{
    const bool has_cells = metric_has_cells(&ui->overlay->metric);
    if (can_close && !has_cells &&
        run_button(ui, &strip, (ui_face){ICON_CLOSE, .tooltip = "Back to the model", .key = "Esc"},
                   'o'))
        gallery->is_open = false;
    const ui_face recent = {ICON_CLOCK, has_cells ? "^R Recent" : "Recent",
                            "The models that you opened lately", "Ctrl+R",
                            .is_on = gallery->shows_recent};
    if (run_button(ui, &strip, recent, 'r'))
        toggle_recent(gallery);
    rectangle field = ui_cut_right(&strip, fmin(ui_size(ui, 190), floor(strip.width / 2)));
    ui_draw_field(ui, field, (ui_face){ICON_SEARCH, .label = "Type to filter"}, gallery->filter,
                  true);
    if (gallery->filter[0] && !has_cells &&
        ui_button(ui, ui_cut_right(&field, field.height), (ui_face){.icon = ICON_CLOSE})) {
        gallery->filter[0] = '\0';
        apply_filter(gallery);
    }
    ui_cut_right(&strip, ui_size(ui, GAP));
    const ui_face up = {ICON_PARENT, .tooltip = "The folder above", .key = "Backspace"};
    if (!has_cells && ui_button(ui, ui_cut_left(&strip, ui_button_width(ui, up)), up))
        climb(gallery);
    if (gallery->shows_recent)
        ui_label(ui, strip, 0, OVERLAY_TEXT_COLOR, "  Recent models");
    else
        run_path(gallery, ui, strip);
}

static gallery_choice run_marks(gallery *gallery, ui *ui, rectangle *strip, notices *notices)
{
    const bool has_cells = metric_has_cells(&ui->overlay->metric);
    const size_t count = gallery->mark_count;
    const ui_face open = {.label = has_cells   ? "Enter Open"
                                   : count > 1 ? "Open together"
                                               : "Open",
                          .is_primary = true};
    const ui_face beside = {ICON_COLUMNS, has_cells ? "^B Side by side" : "Side by side",
                            "For two to four models", "Ctrl+B",
                            .is_disabled = count < 2 || count > MAX_SIDE_BY_SIDE};
    const ui_face copy = {ICON_COPY, has_cells ? "^Y Copy paths" : "Copy paths",
                          .tooltip = "One on each line", .key = "Ctrl+C"};
    const bool is_together = run_button(ui, strip, open, INPUT_ENTER),
               is_beside = run_button(ui, strip, beside, 'b');
    if (run_button(ui, strip, copy, 'y'))
        copy_paths(gallery, notices);
    if (run_button(ui, strip, (ui_face){ICON_CLOSE, .label = has_cells ? "Esc Unmark" : "Unmark"},
                   INPUT_ESCAPE))
        clear_marks(gallery);
    return is_together || is_beside ? (gallery_choice){chosen_paths(gallery), is_beside}
                                    : (gallery_choice){0};
}

static void draw_status(const gallery *gallery, ui *ui, rectangle strip, const char *remark)
{
    size_t models = 0;
    for (size_t i = 0; i < gallery->shown.count; i++)
        models += !entry_at(gallery, i)->is_folder;
    const size_t shown = models ? models : gallery->shown.count;
    const quantity count =
        gallery->mark_count > 0
            ? quantity_format("%zu marked", gallery->mark_count)
            : quantity_format("%zu %s%s", shown, shown == models ? "model" : "folder",
                              shown == 1 ? "" : "s");
    const double width = overlay_text_width(ui->overlay, count.text) + ui_size(ui, 2 * EDGE);
    ui_label(ui, ui_cut_left(&strip, width), 0, OVERLAY_TEXT_COLOR, count.text);
    const char *hint = metric_has_cells(&ui->overlay->metric)
                           ? "Enter opens, Tab marks, Backspace goes up"
                           : "Click a model to open it, or tick several";
    if (strip.width > width && (remark || (models > 0 && !gallery->mark_count)))
        ui_label(ui, strip, 0, OVERLAY_DIM_COLOR, remark ? remark : hint);
}

static gallery_choice run_keys(gallery *gallery, ui *ui, workspace *workspace)
{
    const bool has_filter = gallery->filter[0], is_repeat = ui->event.is_repeat;
    if (ui_take_typing(ui, gallery->filter, sizeof gallery->filter)) {
        apply_filter(gallery);
        gallery->shows_cursor = true;
    } else if (!is_repeat && ui_take_key(ui, INPUT_BACKSPACE)) {
        climb(gallery);
    } else if (has_filter && ui_take_key(ui, INPUT_ESCAPE)) {
        gallery->filter[0] = '\0';
        apply_filter(gallery);
    } else if (gallery->mark_count > 0 && ui_take_key(ui, INPUT_ESCAPE)) {
        clear_marks(gallery);
    } else if (workspace->stage.model && ui_take_key(ui, INPUT_ESCAPE)) {
        gallery->is_open = false;
    } else if (ui->event.control && (ui_take_key(ui, 'c') || ui_take_key(ui, 'y'))) {
        copy_paths(gallery, &workspace->notices);
    } else if (ui->event.control && ui_take_key(ui, 'a')) {
        for (size_t tile = 0; tile < gallery->shown.count; tile++)
            set_mark(gallery, tile, true);
    } else if (!is_repeat && ui_take_key(ui, INPUT_ENTER)) {
        return activate(gallery);
    }
    return (gallery_choice){0};
}

gallery_choice gallery_run(gallery *gallery, ui *ui, workspace *workspace)
{
    overlay *overlay = ui->overlay;
    rectangle area = {0, 0, overlay->frame.width, overlay->frame.height};
    ui_cover(ui, area);
    const double height = ui_row(ui) + metric_down(&overlay->metric, 16);
    const rectangle header = ui_cut_top(&area, height), footer = ui_cut_bottom(&area, height);
    const rectangle track = ui_cut_right(&area, metric_across(&overlay->metric, 14, 1));
    ui_cut_left(&area, metric_across(&overlay->metric, 10, 1));
    const grid grid = lay_out(ui, area);

    // An event makes at most one choice.
    gallery_choice choice = run_keys(gallery, ui, workspace);
    if (choice.paths.count == 0)
        choice = run_clicks(gallery, ui, &grid);
    move_cursor(gallery, ui, &grid);
    if (ui->event.kind == INPUT_MOTION &&
        fabs(ui->x - ui->press_x) + fabs(ui->y - ui->press_y) > ui_size(ui, GAP))
        gallery->ignores_clicks_until = 0;
    run_scrolling(gallery, ui, &grid, track);
    const char *remark = overlay->frame.pixels ? draw_tiles(gallery, ui, &grid) : NULL;
    run_header(gallery, ui, draw_strip(ui, header), workspace->stage.model);
    rectangle strip = draw_strip(ui, footer);
    if (choice.paths.count == 0 && gallery->mark_count > 0)
        choice = run_marks(gallery, ui, &strip, &workspace->notices);
    draw_status(gallery, ui, strip,
                workspace->notices.message_until > 0 ? workspace->notices.message : remark);

    // Of the keys that are left, the viewer gets only those that mean something without a model.
    const uint32_t key = ui->event.key;
    if (!ui->event.control && key != INPUT_ESCAPE && key != INPUT_F5 && key != INPUT_F11)
        ui_take_key(ui, key);
    gallery->is_open &= choice.paths.count == 0;
    if (!gallery->is_open) {
        thumbnails_begin(gallery->thumbnails, (uint32_t)grid.side);
        thumbnails_end(gallery->thumbnails);
        ui->wants_text = false;
    }
    return choice;
}

double gallery_next_time(const gallery *gallery)
{
    if (gallery->scroll != gallery->scroll_goal)
        return gallery->now;
    if (thumbnails_have_news(gallery->thumbnails))
        return gallery->last_frame + (gallery->turning == NO_TILE ? NEWS_SECONDS : TURN_SECONDS);
    return gallery->awaits_thumbnails ? gallery->now + POLL_SECONDS : INFINITY;
}
