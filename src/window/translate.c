#include "window/translate.h"

// Gives the key that a US keyboard has in this place. The keypad's count as their twins.
static uint32_t key_in_place(SDL_Scancode place)
{
    static const uint32_t keys[SDL_NUM_SCANCODES] = {
        [SDL_SCANCODE_TAB] = INPUT_TAB,
        [SDL_SCANCODE_RETURN] = INPUT_ENTER,
        [SDL_SCANCODE_KP_ENTER] = INPUT_ENTER,
        [SDL_SCANCODE_ESCAPE] = INPUT_ESCAPE,
        [SDL_SCANCODE_SPACE] = ' ',
        [SDL_SCANCODE_MINUS] = '-',
        [SDL_SCANCODE_EQUALS] = '=',
        [SDL_SCANCODE_LEFTBRACKET] = '[',
        [SDL_SCANCODE_RIGHTBRACKET] = ']',
        [SDL_SCANCODE_COMMA] = ',',
        [SDL_SCANCODE_PERIOD] = '.',
        [SDL_SCANCODE_0] = '0',
        [SDL_SCANCODE_KP_MINUS] = '-',
        [SDL_SCANCODE_KP_PLUS] = '+',
        [SDL_SCANCODE_LEFT] = INPUT_LEFT,
        [SDL_SCANCODE_RIGHT] = INPUT_RIGHT,
        [SDL_SCANCODE_UP] = INPUT_UP,
        [SDL_SCANCODE_DOWN] = INPUT_DOWN,
        [SDL_SCANCODE_PAGEUP] = INPUT_PAGE_UP,
        [SDL_SCANCODE_PAGEDOWN] = INPUT_PAGE_DOWN,
        [SDL_SCANCODE_HOME] = INPUT_HOME,
        [SDL_SCANCODE_END] = INPUT_END,
        [SDL_SCANCODE_F11] = INPUT_F11,
        [SDL_SCANCODE_F12] = INPUT_F12,
    };
    if (place >= SDL_SCANCODE_A && place <= SDL_SCANCODE_Z)
        return 'a' + (place - SDL_SCANCODE_A);
    if (place >= SDL_SCANCODE_1 && place <= SDL_SCANCODE_9)
        return '1' + (place - SDL_SCANCODE_1);
    if (place >= SDL_SCANCODE_KP_1 && place <= SDL_SCANCODE_KP_9)
        return '1' + (place - SDL_SCANCODE_KP_1);
    return place < SDL_NUM_SCANCODES ? keys[place] : 0;
}

static void translate_key(const SDL_KeyboardEvent *event, input_event *input)
{
    const SDL_Keysym key = event->keysym;
    input->kind = event->state == SDL_PRESSED ? INPUT_KEY_DOWN : INPUT_KEY_UP;
    input->is_repeat = event->repeat;
    // Such a press is meant for the window manager: Alt+Tab is not Tab.
    if (input->kind == INPUT_KEY_DOWN && key.mod & (KMOD_LALT | KMOD_GUI))
        return;
    input->place = key_in_place(key.scancode);
    input->key = key.sym & SDLK_SCANCODE_MASK ? input->place : (uint32_t)key.sym;
}

static void translate_button(const SDL_MouseButtonEvent *event, input_event *input)
{
    static const input_button buttons[] = {
        [SDL_BUTTON_LEFT] = INPUT_LEFT_BUTTON,
        [SDL_BUTTON_MIDDLE] = INPUT_MIDDLE_BUTTON,
        [SDL_BUTTON_RIGHT] = INPUT_RIGHT_BUTTON,
    };
    input->kind = event->state == SDL_PRESSED ? INPUT_BUTTON_DOWN : INPUT_BUTTON_UP;
    input->button = buttons[event->button];
}

bool translate_event(translator *translator, const SDL_Event *event, double pixels_per_point,
                     input_event *input)
{
    *input = (input_event){0};
    switch (event->type) {
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        translator->modifiers = event->key.keysym.mod;
        translate_key(&event->key, input);
        break;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        if (event->button.button > SDL_BUTTON_RIGHT)
            return false;
        translator->x = event->button.x;
        translator->y = event->button.y;
        translate_button(&event->button, input);
        break;
    case SDL_MOUSEMOTION:
        translator->x = event->motion.x;
        translator->y = event->motion.y;
        input->kind = INPUT_MOTION;
        break;
    case SDL_MOUSEWHEEL:
        input->kind = INPUT_WHEEL;
        input->notches = event->wheel.preciseY;
        break;
    case SDL_WINDOWEVENT:
        input->kind = INPUT_POINTER_LEFT;
        if (event->window.event == SDL_WINDOWEVENT_LEAVE)
            break;
        if (event->window.event != SDL_WINDOWEVENT_FOCUS_LOST)
            return false;
        translator->modifiers = 0;
        input->kind = INPUT_FOCUS_LOST;
        break;
    default:
        return false;
    }
    input->shift = translator->modifiers & KMOD_SHIFT;
    input->control = translator->modifiers & KMOD_CTRL;
    input->x = (translator->x + 0.5) * pixels_per_point;
    input->y = (translator->y + 0.5) * pixels_per_point;
    return true;
}
