// The materials extension asks for blending in linear light.
#include "load/3mf/layers.h"

#include "os/memory.h"

#include <assert.h>
#include <math.h>

// The border is wide enough to outlast the first few mipmap levels.
enum { BORDER = 8, JOB_ROWS = 16 };

static float to_linear(uint32_t stored)
{
    const float value = (float)stored / 255;
    return value <= 0.04045f ? value / 12.92f : powf((value + 0.055f) / 1.055f, 2.4f);
}

static uint32_t to_stored(float linear)
{
    const float value =
        linear <= 0.0031308f ? 12.92f * linear : 1.055f * powf(linear, 1 / 2.4f) - 0.055f;
    return (uint32_t)(value * 255 + 0.5f);
}

static uint32_t blend(uint32_t beneath, uint32_t color, const layer *layer)
{
    const uint32_t alpha = layer->is_opaque ? 255 : color >> 24;
    if (!layer->is_multiplied && (alpha == 0 || alpha == 255))
        return alpha ? color | 0xff000000 : beneath;
    uint32_t blended = 0xff000000;
    for (uint32_t shift = 0; shift < 24; shift += 8) {
        const float old = to_linear(beneath >> shift & 255), new = to_linear(color >> shift & 255);
        blended |=
            to_stored(layer->is_multiplied ? old * new : old + (new - old) * (float)alpha / 255)
            << shift;
    }
    return blended;
}

uint32_t layers_blend_colors(const layer_stack *stack)
{
    uint32_t color = 0xffffffff;
    for (uint32_t i = 0; i < stack->count; i++)
        color = blend(color, stack->layers[i].color, &stack->layers[i]);
    return color;
}

typedef struct canvas {
    const layer_stack *stack;
    uint32_t inner[2], border[2];
    image image;
} canvas;

static canvas plan_canvas(const layer_stack *stack)
{
    canvas canvas = {.stack = stack, .inner = {1, 1}};
    for (const layer *layer = stack->layers; layer < stack->layers + stack->count; layer++)
        for (int axis = 0; layer->image && axis < 2; axis++) {
            const uint32_t size = axis ? layer->image->height : layer->image->width;
            canvas.inner[axis] = size > canvas.inner[axis] ? size : canvas.inner[axis];
            canvas.border[axis] = layer->is_decal[axis] ? BORDER : canvas.border[axis];
        }
    canvas.image.width = canvas.inner[0] + 2 * canvas.border[0];
    canvas.image.height = canvas.inner[1] + 2 * canvas.border[1];
    return canvas;
}

void layers_measure(const layer_stack *stack, uint32_t size[2])
{
    const canvas canvas = plan_canvas(stack);
    size[0] = canvas.image.width;
    size[1] = canvas.image.height;
}

// Returns false where a decal is not there.
static bool find_texel(const canvas *canvas, const layer *layer, const uint32_t pixel[2],
                       uint32_t *color)
{
    uint32_t texel[2];
    for (int axis = 0; axis < 2; axis++) {
        const uint32_t inner = canvas->inner[axis], border = canvas->border[axis];
        assert(inner > 0);
        const bool is_before = pixel[axis] < border, is_after = pixel[axis] >= border + inner;
        if ((is_before || is_after) && layer->is_decal[axis])
            return false;
        const uint32_t place = is_before ? 0 : is_after ? inner - 1 : pixel[axis] - border;
        texel[axis] =
            (2 * place + 1) * (axis ? layer->image->height : layer->image->width) / (2 * inner);
    }
    *color = layer->image->pixels[(size_t)texel[1] * layer->image->width + texel[0]];
    return true;
}

static void blend_rows(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const canvas *canvas = context;
    const layer_stack *stack = canvas->stack;
    const job_range rows = job_range_of(job, JOB_ROWS, canvas->image.height);
    for (uint32_t y = (uint32_t)rows.begin; y < rows.end; y++)
        for (uint32_t x = 0; x < canvas->image.width; x++) {
            uint32_t blended = 0xffffffff;
            for (const layer *layer = stack->layers; layer < stack->layers + stack->count;
                 layer++) {
                uint32_t color = layer->color;
                if (!layer->image || find_texel(canvas, layer, (const uint32_t[]){x, y}, &color))
                    blended = blend(blended, color, layer);
            }
            canvas->image.pixels[(size_t)y * canvas->image.width + x] = blended;
        }
}

bool layers_blend_images(image *blended, texture_map *map, const layer_stack *stack, pool *pool)
{
    canvas canvas = plan_canvas(stack);
    canvas.image.pixels =
        memory_allocate(canvas.image.height, canvas.image.width * sizeof(uint32_t));
    if (!canvas.image.pixels)
        return false;
    pool_run(pool, job_count_for(canvas.image.height, JOB_ROWS), blend_rows, &canvas);
    for (int axis = 0; axis < 2; axis++) {
        const float size = (float)(canvas.inner[axis] + 2 * canvas.border[axis]);
        map->scale[axis] = (float)canvas.inner[axis] / size;
        map->offset[axis] = (float)canvas.border[axis] / size;
        map->wrap[axis] = canvas.border[axis] ? WRAP_CLAMP : map->wrap[axis];
    }
    *blended = canvas.image;
    return true;
}
