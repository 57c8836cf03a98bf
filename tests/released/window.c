// The caller's own mesh, in the caller's own SDL window. Drag to turn it, and scroll to zoom.
#include <tumble/tumble.h>

#include <SDL.h>

static tumble_model *make_octahedron(tumble_error *error)
{
    const float positions[] = {1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1};
    const uint32_t colors[] = {0xff5544, 0x44ddee, 0x66dd55, 0xdd55ee, 0x4477ff, 0xffdd44};
    const uint32_t indices[] = {0, 2, 4, 4, 2, 1, 1, 2, 5, 5, 2, 0,
                                4, 3, 0, 1, 3, 4, 5, 3, 1, 0, 3, 5};
    const tumble_arrays arrays = {
        .positions = positions,
        .colors = colors,
        .vertex_count = 6,
        .indices = indices,
        .triangle_count = 8,
    };
    return tumble_model_from_arrays(&arrays, NULL, error);
}

static bool draw(SDL_Window *window, tumble_renderer *renderer, const tumble_model *model,
                 const tumble_camera *camera)
{
    SDL_Surface *screen = SDL_GetWindowSurface(window);
    // SDL's ARGB8888 is tumble's own layout.
    SDL_Surface *frame = screen ? SDL_CreateRGBSurfaceWithFormat(0, screen->w, screen->h, 32,
                                                                 SDL_PIXELFORMAT_ARGB8888)
                                : NULL;
    if (!frame)
        return false;
    const tumble_image image = {
        .pixels = frame->pixels,
        .width = (uint32_t)frame->w,
        .height = (uint32_t)frame->h,
        .stride = (size_t)frame->pitch / sizeof(uint32_t),
    };
    const tumble_look look = {.background = 0xff202428, .draft = true};
    const bool is_shown = tumble_render(renderer, model, camera, &look, &image) == TUMBLE_OK &&
                          SDL_BlitSurface(frame, NULL, screen, NULL) == 0 &&
                          SDL_UpdateWindowSurface(window) == 0;
    SDL_FreeSurface(frame);
    return is_shown;
}

// Waits for events, and takes all that have come. False is time to quit.
static bool handle_events(tumble_camera *camera)
{
    SDL_Event event;
    for (int has_event = SDL_WaitEvent(&event); has_event; has_event = SDL_PollEvent(&event)) {
        if (event.type == SDL_QUIT)
            return false;
        if (event.type == SDL_MOUSEMOTION && event.motion.state & SDL_BUTTON_LMASK)
            tumble_camera_orbit(camera, -0.4 * event.motion.xrel, 0.4 * event.motion.yrel);
        if (event.type == SDL_MOUSEWHEEL)
            tumble_camera_zoom(camera, SDL_pow(1.1, event.wheel.y));
    }
    return true;
}

static bool show(tumble_renderer *renderer, const tumble_model *model)
{
    if (SDL_Init(SDL_INIT_VIDEO) != 0)
        return false;
    SDL_Window *window = SDL_CreateWindow("libtumble", SDL_WINDOWPOS_UNDEFINED,
                                          SDL_WINDOWPOS_UNDEFINED, 640, 480, SDL_WINDOW_RESIZABLE);
    tumble_camera camera = tumble_camera_framing(tumble_model_bounds(model), 640.0 / 480);
    while (window && draw(window, renderer, model, &camera))
        if (!handle_events(&camera))
            return true;
    return false;
}

int main(void)
{
    tumble_error error;
    tumble_model *model = make_octahedron(&error);
    tumble_renderer *renderer = model ? tumble_renderer_create(NULL, &error) : NULL;
    const bool is_done = renderer && show(renderer, model);
    if (!is_done)
        SDL_Log("%s", renderer ? SDL_GetError() : error.message);
    SDL_Quit();
    tumble_renderer_destroy(renderer);
    tumble_model_destroy(model);
    return !is_done;
}
