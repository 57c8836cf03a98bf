#include "viewer/menus.h"

#include "viewer/actions.h"

#include <string.h>

typedef struct menu {
    const char *name;
    // A menu of several actions has its own. Any other takes its action's.
    const char *tooltip, *keys;
} menu;

static const menu MENUS[MENU_COUNT] = {
    [MENU_PLAY] = {"Play", NULL, NULL},
    [MENU_CLIP] = {"Clip", NULL, NULL},
    [MENU_VIEW] = {"View", "Views and framing", "1, 3, 7, 9"},
    [MENU_STYLE] = {"Style", NULL, NULL},
    [MENU_SHADING] = {"Shading", NULL, NULL},
    [MENU_CHANNEL] = {"Channel", NULL, NULL},
    [MENU_VARIANT] = {"Variant", NULL, NULL},
    [MENU_GRID] = {"Grid", NULL, NULL},
    [MENU_TOOLS] = {"Tools", "Parts, measuring, overlays and light", "P, M, K, B"},
    [MENU_PICTURE] = {"Picture", NULL, NULL},
    [MENU_HELP] = {"Help", NULL, NULL},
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
    if (menu == MENU_PLAY || menu == MENU_CLIP)
        return tumble_model_clip_count(model) > 0;
    return menu != MENU_VARIANT || tumble_model_variant_count(model) > 0;
}

static menu_id menu_of_button(const viewer *viewer, int button)
{
    menu_id menu = MENU_PLAY;
    while (menu + 1 < MENU_COUNT && (!is_on_show(viewer, menu) || button-- > 0))
        menu++;
    return menu;
}

static bar_item describe_item(void *context, int button, size_t index)
{
    const viewer *viewer = context;
    const menu_id menu = menu_of_button(viewer, button);
    const choice_list *choices = action_in(menu, 0)->choices;
    if (choices && !MENUS[menu].tooltip)
        return (bar_item){choices->name(viewer, index), .is_on = choices->current(viewer) == index};
    const action *action = action_in(menu, index);
    return (bar_item){action->label, action->key_name, actions_is_on(viewer, action)};
}

static void activate(void *context, int button, size_t index)
{
    viewer *viewer = context;
    const menu_id menu = menu_of_button(viewer, button);
    const choice_list *choices = MENUS[menu].tooltip ? NULL : action_in(menu, 0)->choices;
    if (choices && index < choices_count(choices, viewer))
        choices->choose(viewer, index);
    else if (!choices && action_in(menu, index))
        actions_run(viewer, action_in(menu, index));
}

static bar_button describe_button(const viewer *viewer, menu_id id)
{
    const menu *menu = &MENUS[id];
    bar_button button = {.label = menu->name, .tooltip = menu->tooltip, .key = menu->keys};
    if (menu->tooltip) {
        while (action_in(id, button.item_count))
            button.item_count++;
        return button;
    }
    const action *action = action_in(id, 0);
    button.tooltip = action->label;
    button.key = action->key_name;
    button.item_count = action->choices ? choices_count(action->choices, viewer) : 0;
    button.is_on =
        id == MENU_CHANNEL ? CHANNEL_CHOICES.current(viewer) > 0 : actions_is_on(viewer, action);
    button.kind = id == MENU_PLAY ? BUTTON_PLAY : id == MENU_CLIP ? BUTTON_CLIP : BUTTON_PLAIN;
    if (id == MENU_CLIP)
        button.label = CLIP_CHOICES.name(viewer, CLIP_CHOICES.current(viewer));
    return button;
}

bar_content menus_content(viewer *viewer)
{
    bar_content content = {.context = viewer, .item = describe_item, .activate = activate};
    for (menu_id menu = MENU_PLAY; menu < MENU_COUNT; menu++)
        if (is_on_show(viewer, menu))
            content.buttons[content.button_count++] = describe_button(viewer, menu);
    return content;
}
