// Iridescence: the colours of light that interferes with itself in a thin film. This is Belcour and
// Barla, "A Practical Extension to Microfacet Theory for the Modeling of Varying Iridescence"
// (2017), in the form that KHR_materials_iridescence gives it.
#include "render/shading/studio.h"

#include <math.h>

// A surface that reflects everything would have an infinite index of refraction.
#define MOST_REFLECTANCE 0.9999f

// Takes an angle in whole turns. It is good to 0.002.
INLINE floats cosine_of_turns(floats turns)
{
    const floats t = absolute(turns - round_down(turns) - 0.5f) * 4 - 1, square = t * t;
    return t * mul_add(mul_add(square, splat(0.0727f), splat(-0.6431f)), square, splat(1.5704f));
}

// The colour of the interference of two rays whose paths differ by `path` nanometres: the Fourier
// transform of the eye's three sensitivities, which are fitted by four Gaussians.
INLINE vec3 interference(floats path)
{
    // For X, Y, Z and X's second peak: the area, the turns for each nanometre, and the variance.
    static const float peaks[4][3] = {{0.8466f, 1.6810e-3f, 4.3278e-9f},
                                      {1.0002f, 1.7953e-3f, 9.3046e-9f},
                                      {1.0011f, 2.2084e-3f, 6.6121e-9f},
                                      {0.1539f, 2.2399e-3f, 4.5282e-9f}};
    static const float xyz_to_rgb[3][3] = {{3.2404542f, -1.5371385f, -0.4985314f},
                                           {-0.9692660f, 1.8760108f, 0.0415560f},
                                           {0.0556434f, -0.2040259f, 1.0572252f}};
    const floats exponent = path * path * (float)(-4 * M_PI * M_PI * M_LOG2E);
    floats terms[4];
    for (int i = 0; i < 4; i++)
        terms[i] =
            peaks[i][0] * cosine_of_turns(path * peaks[i][1]) * rough_exp2(exponent * peaks[i][2]);
    return rotate(xyz_to_rgb, (vec3){terms[0] + terms[3], terms[1], terms[2]});
}

// What the film's two faces do to the light, whatever its colour.
typedef struct film {
    float index;
    floats outer;   // The share that the outer face reflects.
    floats grazing; // Schlick's weight at the inner face.
} film;

// Sums the rays that leave after any number of bounces, with the first two orders of interference.
INLINE floats film_channel(film film, floats head_on, floats first, floats second)
{
    const floats root = square_root(clamp(head_on, 0, MOST_REFLECTANCE));
    const floats base_index = (1 + root) / (1 - root);
    const floats contrast = (base_index - film.index) / (base_index + film.index);
    const floats inner = mul_add(1 - contrast * contrast, film.grazing, contrast * contrast);
    const floats round_trip = clamp(film.outer * inner, 1e-5f, MOST_REFLECTANCE);
    const floats passed = 1 - film.outer, bounced = passed * passed * inner / (1 - round_trip);
    // A reflection from a denser medium shifts the phase by half a turn.
    const floats amplitude = flip_sign(square_root(round_trip), ~(ints)contrast);
    const floats fringes = 2 * (bounced - passed) * amplitude * mul_add(second, amplitude, first);
    return clamp(film.outer + bounced + fringes, 0, 1);
}

void reflect_from_film(vec3 *reflected, const material_run *run, const vec3 *head_on)
{
    const pbr *pbr = pbr_of(run);
    const float index = MAX(pbr->film_ior, 1), contrast = (index - 1) / (index + 1);
    const floats facing = clamp(absolute(run->facing), 0, 1);
    const floats inside = square_root(1 - (1 - facing * facing) * (1 / (index * index)));
    const film film = {
        index,
        mul_add(schlick_weight(facing), splat(1 - contrast * contrast), splat(contrast * contrast)),
        schlick_weight(inside)};
    const floats path = 2 * index * film_thickness(run) * inside;
    const vec3 first = interference(path), second = interference(2 * path);
    *reflected = (vec3){film_channel(film, head_on->x, first.x, second.x),
                        film_channel(film, head_on->y, first.y, second.y),
                        film_channel(film, head_on->z, first.z, second.z)};
}
