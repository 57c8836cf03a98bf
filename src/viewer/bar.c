// The bar of buttons and menus at the foot of a window, and a clip's timeline. The buttons come
// from the table of actions. The bar shows while the pointer moves, and fades when the pointer
// rests.
#include "stage/units.h"
#include "viewer/actions.h"

#include <ctype.h>
#include <string.h>

static const double AWAKE_SECONDS = 2.5, FADE_SECONDS = 0.3;

// In an ordinary display's pixels.
enum { ROW = 28, PADDING = 4, MARGIN = 10, GROUP_GAP = 9, CLIP_WIDTH = 170 };

static double opacity_now(const bar *bar, double now)
{
    return bar->is_in_use ? 1 : fmin(fmax(1 + (bar->fades_at - now) / FADE_SECONDS, 0), 1);
}

void bar_wake(viewer *viewer)
{
    viewer->bar.fades_at = viewer->now + AWAKE_SECONDS;
}

double bar_next_time(const viewer *viewer)
{
    const bar *bar = &viewer->bar;
    if (opacity_now(bar, viewer->now) != bar->opacity)
        return viewer->now;
    return bar->opacity > 0 && !bar->is_in_use ? fmax(bar->fades_at, viewer->now) + 0.01 : INFINITY;
}

static bool has_timeline(const workspace *workspace)
{
    return tumble_model_clip_count(workspace->stage.model) > 0;
}

double bar_height(const workspace *workspace)
{
    const text_metric *metric = &workspace->metric;
    return (1 + has_timeline(workspace)) * metric_down(metric, ROW) +
           2 * metric_down(metric, PADDING) + metric_down(metric, MARGIN);
}

// What each button offers.

static const struct {
    const char *name;
    icon icon;
    bool starts_group;
    // A menu of several actions has its own. Any other takes its action's.
    const char *tooltip, *keys;
} MENUS[MENU_COUNT] = {
    [MENU_PLAY] = {.icon = ICON_PLAY},
    [MENU_OPEN] = {"Open", .icon = ICON_FOLDER},
    [MENU_PREVIOUS] = {.icon = ICON_LEFT},
    [MENU_NEXT] = {.icon = ICON_RIGHT},
    [MENU_VIEW] = {"View", ICON_EYE, .starts_group = true, .tooltip = "Views and framing",
                   .keys = "1, 3, 7, 9"},
    [MENU_STYLE] = {"Style", .icon = ICON_CUBE},
    [MENU_SHADING] = {"Shading", .icon = ICON_SPHERE},
    [MENU_CHANNEL] = {"Channel", .icon = ICON_LAYERS},
    [MENU_VARIANT] = {"Variant", .icon = ICON_SWATCH},
    [MENU_CAMERA] = {"Camera", .icon = ICON_CAMERA},
    [MENU_SCENE] = {"Scene", .icon = ICON_LANDSCAPE},
    [MENU_LIGHT] = {"Light", ICON_SUN, .tooltip = "Light and background"},
    [MENU_GRID] = {"Grid", ICON_GRID, .starts_group = true},
    [MENU_TOOLS] = {"Tools", ICON_RULER, .tooltip = "Parts, measuring and overlays",
                    .keys = "P, M, K, B"},
    [MENU_CONTROLS] = {"Controls", .icon = ICON_SLIDERS},
    [MENU_PICTURE] = {"Export", ICON_EXPORT, .starts_group = true},
    [MENU_HELP] = {"Help", .icon = ICON_HELP},
};

// Gives NULL past the menu's last.
static const action *action_in(menu_id menu, size_t index)
{
    for (const action *action = actions; action < actions + action_count; action++)
        if (action->menu == menu && index-- == 0)
            return action;
    return NULL;
}

static bool is_on_show(const viewer *viewer, menu_id menu)
{
    const tumble_model *model = viewer->workspace.stage.model;
    if (menu >= MENU_PREVIOUS && menu <= MENU_NEXT)
        return viewer->files.shown.count == 1 && viewer->files.place[0];
    if (menu == MENU_PLAY || menu == MENU_CLIP)
        return has_timeline(&viewer->workspace);
    if (menu == MENU_CAMERA)
        return tumble_model_camera_count(model) > 0;
    if (menu == MENU_SCENE) // A scene's number means nothing across several files.
        return tumble_model_scene_count(model) > 1 && viewer->files.shown.count == 1;
    return menu != MENU_VARIANT || tumble_model_variant_count(model) > 0;
}

typedef struct bar_button {
    viewer *viewer;
    menu_id menu;
    const choice_list *choices; // The menu's items, or NULL where those are actions.
    size_t item_count;          // A button with none acts at once.
    ui_face face;
    quantity label; // Of the item that was described last, if that needed a capital.
} bar_button;

static bar_button describe_button(viewer *viewer, menu_id menu)
{
    const action *action = action_in(menu, 0);
    const choice_list *choices = action->choices;
    bar_button button = {
        viewer, menu, choices, choices ? choices_count(choices, viewer) : 0,
        .face = {MENUS[menu].icon, MENUS[menu].name, MENUS[menu].tooltip, .key = MENUS[menu].keys}};
    if (button.face.tooltip) {
        while (action_in(menu, button.item_count))
            button.item_count++;
        return button;
    }
    button.face.tooltip = action->label;
    button.face.key = action->key_name;
    button.face.is_on = choices ? menu == MENU_CHANNEL && choices->current(viewer) > 0
                                : actions_is_on(viewer, action);
    if (menu == MENU_PLAY && button.face.is_on)
        button.face = (ui_face){ICON_PAUSE, .tooltip = action->label, .key = action->key_name};
    if (menu == MENU_PLACE)
        button.face.label = viewer->files.place;
    if (choices && menu == MENU_CLIP)
        button.face.label = choices_name(choices, viewer, choices->current(viewer));
    return button;
}

// The look's choices are named as their flags are, and a menu gives each a capital.
static const char *label_choice(bar_button *button, size_t index)
{
    const char *name = choices_name(button->choices, button->viewer, index);
    if (button->choices->own_name)
        return name;
    button->label = quantity_format("%c%s", toupper((unsigned char)*name), name + 1);
    return strcmp(name, "uv") == 0 ? "UV" : button->label.text;
}

static ui_item describe_item(void *context, size_t index)
{
    bar_button *button = context;
    const viewer *viewer = button->viewer;
    if (button->choices)
        return (ui_item){label_choice(button, index),
                         .is_on = button->choices->current(viewer) == index};
    const action *action = action_in(button->menu, index);
    return (ui_item){action->label, action->key_name, .is_on = actions_is_on(viewer, action),
                     .starts_group = action->starts_group};
}

static void run_button(ui *ui, rectangle area, bar_button *button, ui_face face)
{
    const ui_items items = {button->item_count, describe_item, button};
    const size_t choice = items.count > 0             ? ui_menu(ui, area, face, items)
                          : ui_button(ui, area, face) ? 0
                                                      : UI_NO_CHOICE;
    if (choice != UI_NO_CHOICE && button->choices)
        button->choices->choose(button->viewer, choice);
    else if (choice != UI_NO_CHOICE)
        actions_run(button->viewer, action_in(button->menu, choice));
}

// The layout. The buttons before MENU_OPEN are in a row of their own, with the timeline.

// A narrow window drops the plain buttons' labels, then shows the menus as words alone, and last as
// icons alone.
typedef enum brevity { ALL_LABELS, MENU_LABELS, MENU_WORDS, NO_LABELS } brevity;

static ui_face face_of(const bar_button *button, brevity brevity)
{
    ui_face face = button->face;
    if (button->item_count && brevity == MENU_WORDS)
        face.icon = ICON_NONE;
    if (face.icon && brevity >= (button->item_count ? NO_LABELS : MENU_LABELS))
        face.label = NULL;
    return face;
}

static double width_of(const ui *ui, const bar_button *button, brevity brevity)
{
    const ui_face face = face_of(button, brevity);
    // The place in the folder has room for its largest number twice, so that its neighbours stay
    // under the pointer as the place changes.
    if (button->menu == MENU_PLACE && face.label)
        return 2 * overlay_text_width(ui->overlay, strrchr(face.label, ' ')) + ui_size(ui, 22);
    return button->item_count ? ui_menu_width(ui, face) : ui_button_width(ui, face);
}

static double row_width(const ui *ui, const bar_button *buttons, size_t count, brevity brevity)
{
    double width = 0;
    for (const bar_button *button = buttons; button < buttons + count; button++)
        if (button->menu >= MENU_OPEN)
            width += width_of(ui, button, brevity) +
                     MENUS[button->menu].starts_group * ui_size(ui, GROUP_GAP);
    return width;
}

static void run_timeline(ui *ui, rectangle area, workspace *workspace)
{
    const stage *stage = &workspace->stage;
    const quantity clock =
        quantity_format("%.*f s", stage_duration(stage) < 100 ? 2 : 0, stage->seconds);
    ui_cut_left(&area, ui_size(ui, PADDING));
    ui_label(ui, ui_cut_right(&area, ui_size(ui, 64)), 0.5, OVERLAY_DIM_COLOR, clock.text);
    double share = stage_duration(stage) > 0 ? stage->seconds / stage_duration(stage) : 0;
    if (!ui_slider(ui, area, &share, 0, 1))
        return;
    playback_seek(workspace, 0); // A model at rest takes its first clip.
    playback_seek(workspace, share * stage_duration(stage));
}

static void draw_divider(ui *ui, rectangle gap)
{
    overlay_box(ui->overlay,
                (rectangle){gap.x + gap.width / 2, gap.y + gap.height / 5, ui_size(ui, 1),
                            gap.height * 3 / 5},
                OVERLAY_TRACK_COLOR);
}

// A bar that would lie partly over the dock becomes a footer to the whole frame instead.
static rectangle widen_under_dock(const ui *ui, rectangle plate)
{
    const tumble_image *frame = &ui->overlay->frame;
    const double overhang = ui_size(ui, MARGIN); // Hides the rounded corners.
    if (plate.x + plate.width <= ui->view.width || ui->view.width == frame->width)
        return plate;
    return (rectangle){-overhang, plate.y, frame->width + 2 * overhang,
                       plate.height + 2 * overhang};
}

void bar_run(viewer *viewer)
{
    files_find_place(&viewer->files);
    bar_button buttons[MENU_COUNT];
    size_t count = 0;
    for (menu_id menu = MENU_PLAY; menu < MENU_COUNT; menu++)
        if (is_on_show(viewer, menu))
            buttons[count++] = describe_button(viewer, menu);

    ui *ui = &viewer->ui;
    overlay *overlay = ui->overlay;
    const double edge = ui_size(ui, PADDING), room = overlay->frame.width - 4 * edge;
    brevity brevity = ALL_LABELS;
    while (brevity < NO_LABELS && row_width(ui, buttons, count, brevity) > room)
        brevity++;
    const double natural = row_width(ui, buttons, count, brevity), width = fmin(natural, room);
    const double height = bar_height(&viewer->workspace);
    const rectangle plate = {floor((overlay->frame.width - width) / 2) - edge,
                             overlay->frame.height - height, width + 2 * edge,
                             height - ui_size(ui, MARGIN)};
    const size_t first_item = overlay->items.count;
    ui->toolbar = widen_under_dock(ui, plate);
    ui_panel(ui, ui->toolbar);
    rectangle upper = {plate.x + edge, plate.y + edge, width, plate.height - 2 * edge};
    rectangle lower = ui_cut_bottom(&upper, ui_row(ui));
    for (bar_button *button = buttons; button < buttons + count; button++) {
        if (MENUS[button->menu].starts_group)
            draw_divider(ui, ui_cut_left(&lower, floor(ui_size(ui, GROUP_GAP) * width / natural)));
        const double own = button->menu == MENU_CLIP
                               ? fmin(ui_size(ui, CLIP_WIDTH), floor(width / 3))
                               : floor(width_of(ui, button, brevity) * width / natural);
        run_button(ui, ui_cut_left(button->menu < MENU_OPEN ? &upper : &lower, own), button,
                   face_of(button, brevity));
    }
    if (has_timeline(&viewer->workspace))
        run_timeline(ui, upper, &viewer->workspace);
    bar *bar = &viewer->bar;
    bar->is_in_use = ui->focus == FOCUS_MENU || ui->is_pressed || ui_is_hovered(ui, ui->toolbar);
    if (overlay->frame.pixels)
        bar->opacity = opacity_now(bar, viewer->now);
    overlay_fade(overlay, first_item, bar->opacity);
    if (bar->opacity == 0)
        overlay->items.count = first_item;
}
