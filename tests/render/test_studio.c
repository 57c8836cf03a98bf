// The studio's materials, its light and its shadows.
#include "render/oracle_light.h"

#include "support/random.h"

enum { SIDE = 96, MIDDLE = SIDE / 2 * SIDE + SIDE / 2 };

// One unit is one pixel. Destroys the world.
static tumble_image draw_facing(tumble_renderer *renderer, world *world, tumble_look look)
{
    tumble_model *model = world_model(world);
    const tumble_image image = draw(renderer, model, camera_facing(SIDE, 1), look, SIDE, SIDE);
    tumble_model_destroy(model);
    world_destroy(world);
    return image;
}

// It fills the picture, and its normals lean from `left` to `right`.
static world *wall(material material, vector left, vector right)
{
    world *world = world_create();
    world->materials[0] = material;
    face *faces =
        world_add_quad(world, (vector){-50, -50, 0}, (vector){100, 0, 0}, (vector){0, 100, 0}, 0);
    for (int i = 0; i < 6; i++) {
        corner *corner = &faces[i / 3].corners[i % 3];
        corner->normal = corner->position.x < 0 ? left : right;
    }
    return world;
}

static uint32_t draft_of(tumble_renderer *renderer, material material, vector normal,
                         tumble_look look)
{
    look.draft = true;
    const tumble_image image = draw_facing(renderer, wall(material, normal, normal), look);
    const uint32_t pixel = image.pixels[MIDDLE];
    free(image.pixels);
    return pixel;
}

static material plain(float grey, float metallic, float roughness)
{
    material material = material_default();
    material.base_color[0] = material.base_color[1] = material.base_color[2] = grey;
    material.pbr.metallic = metallic;
    material.pbr.roughness = roughness;
    return material;
}

static float sometimes(uint64_t *seed, double most)
{
    return random_below(seed, 2) ? (float)random_between(seed, 0, most) : 0;
}

// What a light of 0.5 shows as in this pixel. The tone curve takes 0.04 off every channel, or less
// where one of them is nearly black, which it leaves as 6.25 x^2.
static int32_t half_light_in(uint32_t pixel)
{
    double least = 0.04;
    for (int channel = 0; channel < 3; channel++)
        least = fmin(least, oracle_to_linear(channel_of(pixel, channel) / 255.0));
    return (int32_t)lround(255 * oracle_to_stored(0.5 - (sqrt(least / 6.25) - least)));
}

// In an even light, a white surface that absorbs nothing must vanish, however it scatters. Tinted
// reflections and glass absorb, and may only be darker.
static void no_material_makes_energy_in_a_white_furnace(tumble_renderer *renderer)
{
    tumble_environment *furnace =
        tumble_environment_create((float[]){0.5f, 0.5f, 0.5f}, 1, 1, NULL);
    const int32_t even = half_light_in(UINT32_MAX);
    const tumble_look look = {.background = 0xff000000 | (uint32_t)even * 0x010101,
                              .draft = true,
                              .environment = furnace};
    for (uint64_t trial = 0, seed = 3; trial < 120; trial++) {
        material material = plain(1, (float)(trial % 2), (float)random_between(&seed, 0, 1));
        pbr *pbr = &material.pbr;
        pbr->clearcoat = sometimes(&seed, 1);
        pbr->clearcoat_roughness = sometimes(&seed, 1);
        pbr->sheen[0] = pbr->sheen[1] = pbr->sheen[2] = sometimes(&seed, 1);
        pbr->sheen_roughness = sometimes(&seed, 1);
        pbr->specular = 1 - sometimes(&seed, 1);
        const bool may_absorb = trial % 3 == 0;
        pbr->anisotropy = sometimes(&seed, 1);
        pbr->diffuse_transmission = sometimes(&seed, 1);
        for (int i = 0; i < 3; i++)
            pbr->diffuse_transmission_color[i] = 1;
        if (may_absorb) {
            pbr->iridescence = sometimes(&seed, 1);
            pbr->film_ior = 1 + sometimes(&seed, 1.5);
            pbr->film_thickness[1] = (float)random_between(&seed, 0, 1200);
            pbr->thickness = sometimes(&seed, 20);
            pbr->metallic = sometimes(&seed, 1);
            pbr->reflectance[trial % 2] = sometimes(&seed, 3);
            pbr->transmission = sometimes(&seed, 1);
            material.opacity = 1 - sometimes(&seed, 0.9);
            material.is_opacity_coverage = pbr->transmission > 0;
        }
        const tumble_image image =
            draw_facing(renderer, wall(material, (vector){0, 0, 1}, (vector){1, 0, 0.02}), look);
        for (int i = 0; i < 3 * SIDE; i++) {
            const int32_t excess =
                channel_of(image.pixels[i / 3], i % 3) - half_light_in(image.pixels[i / 3]);
            expect(excess <= 1 && (may_absorb || excess >= -1), "%d in trial %d, column %d", excess,
                   (int)trial, i / 3);
        }
        free(image.pixels);
    }
    tumble_environment_destroy(furnace);
}

// Clear glass only moves light about, and a film only trades reflection for transmission.
static void glass_vanishes_in_a_white_furnace(tumble_renderer *renderer)
{
    tumble_environment *furnace =
        tumble_environment_create((float[]){0.5f, 0.5f, 0.5f}, 1, 1, NULL);
    const int32_t toned = half_light_in(UINT32_MAX),
                  untoned = (int32_t)lround(255 * oracle_to_stored(0.5));
    for (uint64_t trial = 0, seed = 8; trial < 24; trial++) {
        material glass = plain(1, 0, sometimes(&seed, 1));
        glass.is_opacity_coverage = true;
        glass.pbr.transmission = 1;
        glass.pbr.ior = 1.1f + sometimes(&seed, 1.4);
        glass.pbr.thickness = sometimes(&seed, 40);
        glass.pbr.dispersion = sometimes(&seed, 20);
        glass.pbr.anisotropy = sometimes(&seed, 1);
        // So thick a film has no fringes, and reflects every colour alike.
        glass.pbr.iridescence = sometimes(&seed, 1);
        glass.pbr.film_ior = 2;
        glass.pbr.film_thickness[1] = 5000;
        world *world = wall(glass, (vector){0, 0, 1}, (vector){1, 0, 0.02});
        // Half of what the glass shows is a white wall, and half is the background.
        world->materials[1] = plain(1, 0, 1);
        world_add_quad(world, (vector){-60, -60, -5}, (vector){80, 0, 0}, (vector){0, 120, 0}, 1);
        const tumble_image image =
            draw_facing(renderer, world,
                        (tumble_look){.background = 0xff000000 | (uint32_t)untoned * 0x010101,
                                      .draft = true,
                                      .environment = furnace});
        for (int i = 0; i < 3 * SIDE; i++) {
            const int32_t value = channel_of(image.pixels[SIDE / 2 * SIDE + i / 3], i % 3);
            expect(value >= toned - 1 && value <= untoned + 1, "%d in trial %d, column %d", value,
                   (int)trial, i / 3);
        }
        free(image.pixels);
    }
    tumble_environment_destroy(furnace);
}

// Lamps from every side make a furnace too. The BRDF of glTF leaves out the light that bounces
// among microfacets, and its two lobes overlap by a few hundredths, so only a matte surface is
// exact.
static void lamps_from_every_side_are_a_white_furnace(tumble_renderer *renderer)
{
    for (uint64_t trial = 0, seed = 6; trial < 24; trial++) {
        const bool is_matte = trial % 3 == 0;
        material material =
            plain(1, trial % 3 == 1 ? 1.0f : 0.0f, (float)random_between(&seed, 0.55, 1));
        pbr *pbr = &material.pbr;
        pbr->specular = is_matte ? 0.0f : 1.0f;
        pbr->anisotropy = sometimes(&seed, 1);
        pbr->diffuse_transmission = sometimes(&seed, 1);
        for (int i = 0; i < 3; i++)
            pbr->diffuse_transmission_color[i] = 1;
        pbr->iridescence = is_matte ? 0 : sometimes(&seed, 1);
        pbr->film_ior = 2.5f;
        pbr->film_thickness[1] = 5000;
        world *world = wall(material, (vector){0, 0, 1}, (vector){1, 0, 1});
        for (int i = 0; i < WORLD_LAMPS; i++) {
            const double z = 1 - (2.0 * i + 1) / WORLD_LAMPS, radius = sqrt(1 - z * z);
            world->lamps[world->lamp_count++] =
                (placed_lamp){{.kind = LAMP_DIRECTIONAL,
                               .color = {1, 1, 1},
                               .intensity = (float)(0.5 * 4 * M_PI / WORLD_LAMPS)},
                              .back = {radius * cos(i * 2.399963), radius * sin(i * 2.399963), z}};
        }
        const tumble_image image = draw_facing(
            renderer, world, (tumble_look){.draft = true, .lights = TUMBLE_LIGHTS_ONLY});
        for (int i = 0; i < SIDE; i++) {
            const int32_t excess = channel_of(image.pixels[i], 1) - half_light_in(image.pixels[i]);
            expect(is_matte ? abs(excess) <= 1 : excess <= 2 && excess > -90,
                   "%d in trial %d, column %d", excess, (int)trial, i);
        }
        free(image.pixels);
    }
}

static void a_smooth_surface_has_a_small_bright_highlight(tumble_renderer *renderer)
{
    const vector toward_key = {-0.48, 0.60, 1.64}, beside = {0.1, 0.60, 1.64};
    const tumble_look look = {0};
    const int32_t peaks[2] = {
        channel_of(draft_of(renderer, plain(0, 0, 0.1f), toward_key, look), 1),
        channel_of(draft_of(renderer, plain(0, 0, 0.6f), toward_key, look), 1)};
    const int32_t sides[2] = {channel_of(draft_of(renderer, plain(0, 0, 0.1f), beside, look), 1),
                              channel_of(draft_of(renderer, plain(0, 0, 0.6f), beside, look), 1)};
    expect(peaks[0] > peaks[1] + 30 && sides[0] < sides[1],
           "peaks %d and %d, beside them %d and %d", peaks[0], peaks[1], sides[0], sides[1]);
}

// Exposure is all that changes it.
static void an_unlit_material_shows_its_own_colour(tumble_renderer *renderer)
{
    for (int32_t stored = 0; stored <= 255; stored += 15) {
        material material = plain((float)stored / 255, 1, 0);
        material.pbr.is_unlit = true;
        const uint32_t pixel = draft_of(renderer, material, (vector){1, 0, 1}, (tumble_look){0});
        expect(pixel == (0xff000000 | (uint32_t)stored * 0x010101), "%08x for %d", pixel, stored);
        const uint32_t exposed =
            draft_of(renderer, material, (vector){0, 0, 1}, (tumble_look){.exposure = -1});
        const double wanted = 255 * oracle_to_stored(oracle_to_linear(stored / 255.0) / 2);
        expect(fabs(channel_of(exposed, 1) - wanted) <= 1, "%08x for %g", exposed, wanted);
    }
}

// A valley between two slopes, with the same normal on both. Returns how much darker its floor is
// in a still than in a draft, in one channel.
static int32_t occlusion_of(tumble_renderer *renderer, material material, bool has_glass,
                            int32_t channel)
{
    int32_t values[2];
    for (int is_draft = 0; is_draft < 2; is_draft++) {
        world *world = world_create();
        world->materials[0] = material;
        world_add_quad(world, (vector){-50, -50, 100}, (vector){50, 0, -100}, (vector){0, 100, 0},
                       0);
        world_add_quad(world, (vector){0, -50, 0}, (vector){50, 0, 100}, (vector){0, 100, 0}, 0);
        for (size_t i = 0; has_glass && i < 4; i++) {
            const corner *at = world->faces[i].corners;
            const vector rise = {0, 0, 1};
            world_add(world, vector_add(at[0].position, rise), vector_add(at[1].position, rise),
                      vector_add(at[2].position, rise), 1);
        }
        world->materials[1] = plain(0, 0, 1);
        world->materials[1].opacity = 0.5f;
        world->materials[1].pbr.specular = 0;
        for (size_t i = 0; i < 3 * world->count; i++)
            world->faces[i / 3].corners[i % 3].normal = (vector){0, 0, 1};
        const tumble_image image =
            draw_facing(renderer, world, (tumble_look){.draft = is_draft, .no_shadows = true});
        values[is_draft] = channel_of(image.pixels[MIDDLE], channel);
        free(image.pixels);
    }
    return values[1] - values[0];
}

static void occlusion_dims_only_reflected_light(tumble_renderer *renderer)
{
    material unlit = plain(0.6f, 0, 1), glowing = plain(0, 0, 1);
    unlit.pbr.is_unlit = true;
    // It glows red, and reflects only green.
    glowing.pbr.specular = 0;
    glowing.pbr.emission[0] = 0.5f;
    glowing.base_color[1] = 0.8f;
    for (int has_glass = 0; has_glass < 2; has_glass++) {
        const int32_t own = occlusion_of(renderer, unlit, has_glass, 1);
        const int32_t emitted = occlusion_of(renderer, glowing, has_glass, 2);
        const int32_t reflected = occlusion_of(renderer, glowing, has_glass, 1);
        expect(abs(own) <= 1 && abs(emitted) <= 1 && reflected > 15, "%d, %d and %d", own, emitted,
               reflected);
    }
}

// The glass passes a tenth of a lamp that is five times as bright as white.
static void glass_dims_light_before_the_tone_curve(tumble_renderer *renderer)
{
    material lamp = plain(0, 0, 1);
    lamp.pbr.specular = 0;
    world *world = wall(lamp, (vector){0, 0, 1}, (vector){0, 0, 1});
    world->materials[0].pbr.emission[0] = 5;
    world->materials[1] = lamp;
    world->materials[1].opacity = 0.9f;
    world_add_quad(world, (vector){-50, -50, 5}, (vector){100, 0, 0}, (vector){0, 100, 0}, 1);
    const tumble_image image = draw_facing(renderer, world, (tumble_look){.draft = true});
    expect(fabs(channel_of(image.pixels[MIDDLE], 2) - 255 * oracle_to_stored(0.5)) <= 1, "%08x",
           image.pixels[MIDDLE]);
    free(image.pixels);
}

static void glass_reflects_more_at_a_glancing_angle(tumble_renderer *renderer)
{
    material glass = plain(0, 0, 0.1f);
    glass.opacity = 0.1f;
    const int32_t facing =
        channel_of(draft_of(renderer, glass, (vector){0, 0, 1}, (tumble_look){0}), 3);
    const int32_t glancing =
        channel_of(draft_of(renderer, glass, (vector){1, 0, 0.15}, (tumble_look){0}), 3);
    expect(facing > 25 && facing < 50 && glancing > 2 * facing, "%d and %d", facing, glancing);
}

static void a_volume_absorbs_by_beers_law(tumble_renderer *renderer)
{
    material glass = plain(1, 0, 0);
    glass.is_opacity_coverage = true;
    glass.pbr = (pbr){.transmission = 1, .absorption = {0, 1, 2}};
    const uint32_t pixel =
        draft_of(renderer, glass, (vector){0, 0, 1}, (tumble_look){.background = 0xffffffff});
    for (int depth = 0; depth < 3; depth++)
        expect(fabs(channel_of(pixel, 2 - depth) - 255 * oracle_to_stored(exp(-depth))) <= 2.5,
               "%08x", pixel);
}

// Glass that reflects nothing, before a wall that is black on the left and white on the right.
// Returns how many pixels of the middle row are dark in a channel, and counts the grey pixels.
static double dark_width(tumble_renderer *renderer, pbr pbr, vector normal, int32_t channel,
                         int32_t *grey_count)
{
    material glass = plain(1, 0, 0);
    glass.is_opacity_coverage = true;
    glass.pbr = pbr;
    world *world = wall(glass, normal, normal);
    for (uint32_t side = 0; side < 2; side++) {
        world->materials[1 + side] = plain((float)side, 0, 1);
        world->materials[1 + side].pbr.is_unlit = true;
        world_add_quad(world, (vector){60.0 * side - 60, -60, -5}, (vector){60, 0, 0},
                       (vector){0, 120, 0}, 1 + side);
    }
    const tumble_image image = draw_facing(renderer, world, (tumble_look){.draft = true});
    double width = 0;
    *grey_count = 0;
    for (int32_t x = 0; x < SIDE; x++) {
        const int32_t value = channel_of(image.pixels[SIDE / 2 * SIDE + x], channel);
        width += 1 - oracle_to_linear(value / 255.0);
        *grey_count += value > 20 && value < 245;
    }
    free(image.pixels);
    return width;
}

static void glass_bends_each_colour_by_snells_law(tumble_renderer *renderer)
{
    const double incidence = 0.7, thickness = 60;
    for (int trial = 0; trial < 9; trial++) {
        const int32_t channel = trial % 3, density = trial / 3;
        const pbr pbr = {.transmission = 1,
                         .thickness = (float)thickness,
                         .ior = 1 + 0.4f * (float)density,
                         .dispersion = 8};
        const double index = pbr.ior + (pbr.ior - 1) * 0.2 * (1 - channel);
        const double wanted =
            SIDE / 2.0 + thickness * sin(incidence - asin(sin(incidence) / index));
        const double width = dark_width(renderer, pbr, (vector){sin(incidence), 0, cos(incidence)},
                                        channel, &(int32_t){0});
        expect(fabs(width - wanted) < 0.6, "%g for %g in trial %d", width, wanted, trial);
    }
}

static void rougher_glass_blurs_more_and_keeps_the_light(tumble_renderer *renderer)
{
    for (int32_t step = 0, before = -1, grey_count; step < 4; step++, before = grey_count) {
        const pbr pbr = {
            .transmission = 1, .ior = 1.5f, .roughness = step ? 0.3f + 0.15f * (float)step : 0};
        const double width = dark_width(renderer, pbr, (vector){0, 0, 1}, 1, &grey_count);
        expect(grey_count > before && fabs(width - SIDE / 2.0) < 2.5, "%d grey and %g dark",
               grey_count, width);
    }
}

// A film with the square root of the surface's index cancels the reflection of light whose
// wavelength is four times its optical thickness, and restores it at twice that thickness.
static void a_quarter_wave_film_cancels_a_reflection(tumble_renderer *renderer)
{
    tumble_environment *even = tumble_environment_create((float[]){4, 4, 4}, 1, 1, NULL);
    int32_t greens[3];
    for (int quarters = 0; quarters < 3; quarters++) {
        material coated = plain(0, 0, 0);
        coated.pbr.iridescence = 1;
        coated.pbr.film_ior = sqrtf(1.5f);
        coated.pbr.film_thickness[1] = 550.0f / 4 * (float)quarters / coated.pbr.film_ior;
        greens[quarters] = channel_of(
            draft_of(renderer, coated, (vector){0, 0, 1}, (tumble_look){.environment = even}), 1);
    }
    expect(greens[0] > 80 && greens[1] < 20 && abs(greens[2] - greens[0]) < 20, "%d, %d and %d",
           greens[0], greens[1], greens[2]);
    tumble_environment_destroy(even);
}

// Grooves that run up the picture spread the reflection sideways, and so hide a lean to the side.
static void anisotropy_spreads_a_reflection_along_the_tangent(tumble_renderer *renderer)
{
    tumble_environment *sky = oracle_sky();
    int32_t changes[2];
    for (int turns = 0; turns < 2; turns++) {
        material brushed = plain(1, 1, 0.1f);
        brushed.pbr.anisotropy = 1;
        brushed.pbr.anisotropy_angle = (float)(turns * M_PI / 2);
        const tumble_look look = {.environment = sky};
        changes[turns] = color_difference(draft_of(renderer, brushed, (vector){0.4, 0, 1}, look),
                                          draft_of(renderer, brushed, (vector){-0.4, 0, 1}, look));
    }
    expect(changes[0] < 5 && changes[1] > 50, "%d and %d", changes[0], changes[1]);
    tumble_environment_destroy(sky);
}

// A quarter turn anticlockwise about +y takes what was at -x to +z.
static void the_light_turns_about_the_up_axis(tumble_renderer *renderer)
{
    tumble_environment *sky = oracle_sky();
    const uint32_t turned = draft_of(renderer, plain(1, 1, 0), (vector){0, 0, 1},
                                     (tumble_look){.environment = sky, .light_angle = 90});
    const uint32_t aside =
        draft_of(renderer, plain(1, 1, 0), (vector){-1, 0, 1}, (tumble_look){.environment = sky});
    expect(color_difference(turned, aside) <= 1 && channel_of(turned, 2) < 120, "%08x and %08x",
           turned, aside);
    tumble_environment_destroy(sky);
}

// A small square floats 30 units before a wall. The key light is up and to the left.
static void a_still_has_a_soft_shadow_away_from_the_key_light(tumble_renderer *renderer)
{
    tumble_image images[2];
    for (int i = 0; i < 2; i++) {
        world *world = wall(material_default(), (vector){0}, (vector){0});
        world_add_quad(world, (vector){-38, 12, 30}, (vector){32, 0, 0}, (vector){0, 32, 0}, 0);
        images[i] = draw_facing(renderer, world, (tumble_look){.no_shadows = i});
    }
    int32_t losses[SIDE], partial_count = 0;
    for (int x = 0; x < SIDE; x++)
        losses[x] = color_difference(images[0].pixels[SIDE / 2 * SIDE + x],
                                     images[1].pixels[SIDE / 2 * SIDE + x]);
    for (int x = 0; x < SIDE; x++)
        partial_count += losses[x] > 3 && losses[x] < losses[SIDE / 2] - 3;
    expect(losses[SIDE / 2] > 25 && losses[10] == 0 && losses[SIDE - 10] == 0, "%d",
           losses[SIDE / 2]);
    expect(partial_count >= 8, "a penumbra of %d pixels", partial_count);
    const int lit = 20 * SIDE + 26;
    expect(images[0].pixels[lit] == images[1].pixels[lit], "the square shades itself");
    free(images[0].pixels);
    free(images[1].pixels);
}

// Returns the darkness of the ground, summed over the picture, around a table of the material.
static double ground_darkness(tumble_renderer *renderer, material material, bool is_draft)
{
    world *world = world_create();
    world->materials[0] = material;
    world_add_quad(world, (vector){-1, 0, 0}, (vector){2, 0, 0}, (vector){0, 1, 0}, 0);
    world_add_quad(world, (vector){-1, 1, 1}, (vector){2, 0, 0}, (vector){0, 0, -2}, 0);
    tumble_model *model = world_model(world);
    const tumble_image image =
        draw(renderer, model, camera_between((vector){1, 2, 7}, (vector){0}, 45),
             (tumble_look){.draft = is_draft, .ground_shadow = true}, SIDE, SIDE);
    const tumble_image bare =
        draw(renderer, model, camera_between((vector){1, 2, 7}, (vector){0}, 45),
             (tumble_look){.draft = is_draft}, SIDE, SIDE);
    double sum = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        sum += bare.pixels[i] == 0 ? channel_of(image.pixels[i], 3) : 0;
    free(image.pixels);
    free(bare.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
    return sum;
}

static void glass_casts_a_light_shadow_on_the_ground(tumble_renderer *renderer)
{
    material glass = plain(1, 0, 0), veil = plain(1, 0, 0);
    glass.is_opacity_coverage = true;
    glass.pbr.transmission = 1;
    veil.opacity = 0.9f;
    for (int is_draft = 0; is_draft < 2; is_draft++) {
        const double solid = ground_darkness(renderer, plain(1, 0, 0), is_draft);
        const double through_glass = ground_darkness(renderer, glass, is_draft) / solid,
                     through_veil = ground_darkness(renderer, veil, is_draft) / solid;
        expect(through_glass > 0.25 && through_glass < 0.45 && through_veil > 0.95, "%g and %g",
               through_glass, through_veil);
    }
}

static void the_ground_shadow_is_only_in_the_colour(tumble_renderer *renderer)
{
    world *world = world_create();
    world_add_quad(world, (vector){-1, 0, 0}, (vector){2, 0, 0}, (vector){0, 1, 0}, 0);
    world_add_quad(world, (vector){-1, 1, 1}, (vector){2, 0, 0}, (vector){0, 0, -2}, 0);
    tumble_model *model = world_model(world);
    for (int trial = 0; trial < 3; trial++) {
        const bool is_draft = trial == 1, is_beneath = trial == 2;
        const tumble_camera camera =
            camera_between((vector){1, is_beneath ? -2 : 2, 7}, (vector){0}, 45);
        const tumble_image bare =
            draw(renderer, model, camera, (tumble_look){.draft = is_draft}, SIDE, SIDE);
        const tumble_image image =
            draw(renderer, model, camera, (tumble_look){.draft = is_draft, .ground_shadow = true},
                 SIDE, SIDE);
        uint32_t shaded_count = 0;
        for (int i = 0; i < SIDE * SIDE; i++) {
            expect(image.depth[i] == bare.depth[i], "the depth at %d", i);
            expect(channel_of(bare.pixels[i], 3) < 255 || image.pixels[i] == bare.pixels[i],
                   "the model at %d", i);
            shaded_count += bare.pixels[i] == 0 && channel_of(image.pixels[i], 3) > 20;
        }
        expect(is_beneath ? shaded_count == 0 : shaded_count > 100, "%u in trial %d", shaded_count,
               trial);
        free(bare.pixels);
        free(image.pixels);
    }
    tumble_model_destroy(model);
    world_destroy(world);
}

// A table top stands on one thin leg. It is two triangles, or so many that a draft takes its
// clusters for blocks. The picture is large enough for the shadow to be interpolated.
static void a_drafts_ground_shadow_is_close_to_a_stills(tumble_renderer *renderer)
{
    enum { SIZE = 400 };
    for (int cuts = 1; cuts <= 140; cuts += 139) {
        world *world = world_create();
        world_add_quad(world, (vector){-0.1, 0, 0}, (vector){0.2, 0, 0}, (vector){0, 0.5, 0}, 0);
        for (int row = 0; row < cuts; row++)
            for (int column = 0; column < cuts; column++)
                world_add_quad(world, (vector){2.0 * column / cuts - 1, 0.5, 1 - 2.0 * row / cuts},
                               (vector){2.0 / cuts, 0, 0}, (vector){0, 0, -2.0 / cuts}, 0);
        tumble_model *model = world_model(world);
        const tumble_camera camera = camera_between((vector){1, 1.5, 5}, (vector){0}, 45);
        tumble_image images[2];
        for (int is_draft = 0; is_draft < 2; is_draft++) {
            const tumble_look look = {
                .background = UINT32_MAX, .draft = is_draft, .ground_shadow = true};
            images[is_draft] = draw(renderer, model, camera, look, SIZE, SIZE);
        }
        int64_t darkness = 0, difference = 0;
        for (int i = SIZE * SIZE / 2; i < SIZE * SIZE; i++) {
            if (images[0].depth[i] > 0)
                continue;
            darkness += color_difference(images[0].pixels[i], UINT32_MAX);
            difference += color_difference(images[0].pixels[i], images[1].pixels[i]);
        }
        expect(darkness > 200000 && difference < darkness / 5, "%d of %d with %d cuts",
               (int)difference, (int)darkness, cuts);
        free(images[0].pixels);
        free(images[1].pixels);
        tumble_model_destroy(model);
        world_destroy(world);
    }
}

// A round base lies on the ground, in a model of many clusters. Its box is a square.
static void a_round_base_has_no_square_shadow(tumble_renderer *renderer)
{
    world *world = world_create();
    for (int i = 0; i < 64; i++)
        world_add(world, (vector){0}, (vector){cos(i * M_PI / 32), 0, sin(i * M_PI / 32)},
                  (vector){cos((i + 1) * M_PI / 32), 0, sin((i + 1) * M_PI / 32)}, 0);
    for (int i = 0; i < 20000; i++)
        world_add_quad(world, (vector){0, 0.5 + i * 1e-5, 0}, (vector){0.01, 0, 0},
                       (vector){0, 0, 0.01}, 0);
    tumble_model *model = world_model(world);
    const tumble_image image =
        draw(renderer, model, camera_between((vector){0, 5, 0.01}, (vector){0}, 45),
             (tumble_look){.draft = true, .ground_shadow = true}, SIDE, SIDE);
    // A unit is 23 pixels.
    const uint32_t corner = image.pixels[MIDDLE + 21 * SIDE + 21], rim = image.pixels[MIDDLE + 23];
    expect(channel_of(corner, 3) < 10 && channel_of(rim, 3) > 20, "%08x and %08x", corner, rim);
    free(image.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
}

// Looks down at the floor of a court with four walls, from inside it. The court is longest along x.
static tumble_image draw_court(tumble_renderer *renderer, bool has_roof, tumble_look look)
{
    world *world = world_create();
    world->materials[0] = plain(0.5f, 0, 1);
    const vector corner = {-2.2, 0, -2}, x = {4.4, 0, 0}, y = {0, 4, 0}, z = {0, 0, 4};
    for (int side = 0; side < 2; side++) {
        world_add_quad(world, vector_add(corner, vector_scale(x, side)), y, z, 0);
        world_add_quad(world, vector_add(corner, vector_scale(z, side)), x, y, 0);
        if (side == 0 || has_roof)
            world_add_quad(world, vector_add(corner, vector_scale(y, side)), z, x, 0);
    }
    tumble_model *model = world_model(world);
    const tumble_image image = draw(
        renderer, model, camera_between((vector){0, 2, 0.01}, (vector){0}, 120), look, SIDE, SIDE);
    tumble_model_destroy(model);
    world_destroy(world);
    return image;
}

// The sun is toward +x, so the wall on that side shades the right half of the floor.
static void indoors_a_still_has_sun_shade_and_wide_occlusion(tumble_renderer *renderer)
{
    const int sunny = MIDDLE - SIDE / 6, shady = MIDDLE + SIDE / 6, near_wall = MIDDLE + 20;
    const tumble_image images[] = {
        draw_court(renderer, false, (tumble_look){0}),
        draw_court(renderer, false, (tumble_look){.no_shadows = true}),
        draw_court(renderer, true, (tumble_look){0}),
        draw_court(renderer, true, (tumble_look){.draft = true}),
    };
    const uint32_t *open = images[0].pixels, *sunless = images[1].pixels;
    const uint32_t *roofed = images[2].pixels, *draft = images[3].pixels;
    expect(channel_of(open[sunny], 1) > channel_of(sunless[sunny], 1) + 40, "%08x", open[sunny]);
    expect(color_difference(open[shady], sunless[shady]) <= 1, "%08x", open[shady]);
    expect(color_difference(roofed[sunny], sunless[sunny]) <= 1, "%08x", roofed[sunny]);
    // The wall is 10 pixels from there, and nearby occlusion looks across 8.
    expect(channel_of(roofed[near_wall], 1) < channel_of(draft[near_wall], 1) - 3, "%08x and %08x",
           roofed[near_wall], draft[near_wall]);
    for (size_t i = 0; i < COUNT_OF(images); i++)
        free(images[i].pixels);
}

// A closed room has one window, in each of its walls in turn.
static void the_sun_finds_a_window_in_any_wall(tumble_renderer *renderer)
{
    for (int open_side = 0; open_side < 4; open_side++) {
        world *world = world_create();
        world->materials[0] = plain(0.5f, 0, 1);
        vector out = {2, 0, 0}, along = {0, 0, 2};
        for (int side = 0; side < 4; side++) {
            const vector corner = vector_subtract(out, along), across = vector_scale(along, 2);
            world_add_quad(world, corner, across, (vector){0, side == open_side ? 1 : 2, 0}, 0);
            world_add_quad(world, vector_add(corner, (vector){0, 1.8, 0}), across,
                           (vector){0, 0.3, 0}, 0);
            out = along;
            along = (vector){-out.z, 0, out.x};
        }
        for (int level = 0; level < 2; level++)
            world_add_quad(world, (vector){-2, 2.0 * level, -2}, (vector){0, 0, 4},
                           (vector){4, 0, 0}, 0);
        tumble_model *model = world_model(world);
        const tumble_camera camera = camera_between((vector){0, 1, 0.01}, (vector){0}, 120);
        const tumble_image lit = draw(renderer, model, camera, (tumble_look){0}, SIDE, SIDE);
        const tumble_image flat =
            draw(renderer, model, camera, (tumble_look){.no_shadows = true}, SIDE, SIDE);
        int sunny_count = 0;
        for (int i = 0; i < SIDE * SIDE; i++)
            sunny_count += color_difference(lit.pixels[i], flat.pixels[i]) > 30;
        expect(sunny_count > SIDE * SIDE / 10 && sunny_count < SIDE * SIDE / 2, "%d with side %d",
               sunny_count, open_side);
        free(lit.pixels);
        free(flat.pixels);
        tumble_model_destroy(model);
        world_destroy(world);
    }
}

// A wire a quarter of a pixel wide stands before a wall, and misses every pixel's centre. A border
// between two colours of the wall has no depth to tell it by.
static void later_steps_find_what_the_first_step_misses(tumble_renderer *renderer)
{
    world *world = world_create();
    for (uint32_t side = 0; side < 2; side++) {
        world->materials[side] = plain((float)side, 0, 1);
        world->materials[side].pbr.is_unlit = true;
        world_add_quad(world, (vector){60.0 * side - 59.55, -60, 0}, (vector){60, 0, 0},
                       (vector){0, 120, 0}, side);
    }
    world_add_quad(world, (vector){-20.43, -60, 5}, (vector){0.25, 0, 0}, (vector){0, 120, 0}, 1);
    const tumble_image image = draw_facing(renderer, world, (tumble_look){0});
    const double wire = oracle_to_linear(channel_of(image.pixels[MIDDLE - 21], 1) / 255.0);
    const double border = oracle_to_linear(channel_of(image.pixels[MIDDLE], 1) / 255.0);
    expect(fabs(wire - 0.25) < 0.01 && fabs(border - 0.5) < 0.01, "%g and %g", wire, border);
    free(image.pixels);
}

// The model nearly fills the picture, so its shadow would reach past the sides.
static void the_ground_shadow_fades_out_inside_the_picture(tumble_renderer *renderer)
{
    world *world = world_create();
    world_add_quad(world, (vector){-1, 0, 0}, (vector){2, 0, 0}, (vector){0, 0.3, 0}, 0);
    world_add_quad(world, (vector){-1, 0.3, 1}, (vector){2, 0, 0}, (vector){0, 0, -2}, 0);
    tumble_model *model = world_model(world);
    const tumble_image image =
        draw(renderer, model, camera_between((vector){0, 2, 3}, (vector){0}, 45),
             (tumble_look){.ground_shadow = true}, SIDE, SIDE);
    uint32_t shaded_count = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        const bool is_border = i % SIDE == 0 || i % SIDE == SIDE - 1 || i / SIDE == SIDE - 1;
        const bool is_shadow = image.pixels[i] && (image.pixels[i] & 0xffffff) == 0;
        expect(!(is_border && is_shadow), "%08x at %d", image.pixels[i], i);
        shaded_count += is_shadow;
    }
    expect(shaded_count > 100, "%u", shaded_count);
    free(image.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
}

// The picture is averaged in blocks of uneven sizes, and one pixel holds all of its light.
static void a_large_environment_keeps_the_light_of_a_small_sun(tumble_renderer *renderer)
{
    enum { WIDTH = 2051, HEIGHT = 1025 };
    float(*pixels)[WIDTH][3] = calloc(HEIGHT, sizeof *pixels);
    // The sun is at +z, and a white surface that faces it shows radiance x solid angle / pi.
    pixels[HEIGHT / 2][WIDTH * 3 / 4][1] = (float)(0.4 * WIDTH * HEIGHT / (2 * M_PI));
    tumble_environment *sky = tumble_environment_create((float *)pixels, WIDTH, HEIGHT, NULL);
    material white = plain(1, 0, 1);
    white.pbr.specular = 0;
    const uint32_t pixel =
        draft_of(renderer, white, (vector){0, 0, 1}, (tumble_look){.environment = sky});
    // Nine harmonics overshoot a point of light by a sixteenth.
    expect(fabs(channel_of(pixel, 1) - 255 * oracle_to_stored(0.4 * 17 / 16)) <= 3, "%08x", pixel);
    tumble_environment_destroy(sky);
    free(pixels);
}

// The wire lies between two columns of pixels, so a still's first step misses it.
static void a_still_shows_a_thin_wire_behind_glass(tumble_renderer *renderer)
{
    for (int trial = 0; trial < 3; trial++) {
        material glass = plain(1, 0, 0);
        glass.is_opacity_coverage = true;
        glass.opacity = trial == 0 ? 0.2f : 1;
        glass.pbr =
            (pbr){.transmission = trial > 0 ? 1 : 0, .ior = 1.5f, .thickness = trial == 2 ? 40 : 0};
        world *world = wall(glass, (vector){1, 0, 2}, (vector){1, 0, 2});
        for (uint32_t i = 1; i <= 2; i++) {
            world->materials[i] = plain((float)i - 1, 0, 1);
            world->materials[i].pbr.is_unlit = true;
        }
        world_add_quad(world, (vector){0.6, -60, -5}, (vector){0.8, 0, 0}, (vector){0, 120, 0}, 1);
        world_add_quad(world, (vector){-60, -60, -30}, (vector){120, 0, 0}, (vector){0, 120, 0}, 2);
        const tumble_image image = draw_facing(renderer, world, (tumble_look){0});
        const uint32_t *row = image.pixels + SIDE / 2 * SIDE;
        int32_t darkest = 255;
        for (int x = 0; x < SIDE; x++)
            darkest = MIN(channel_of(row[x], 1), darkest);
        expect(darkest < channel_of(row[SIDE / 8], 1) - 20, "%d in trial %d", darkest, trial);
        free(image.pixels);
    }
}

// White covers half of column 10.
static void edges_are_averaged_in_linear_light(tumble_renderer *renderer)
{
    world *world = world_create();
    world->materials[0] = plain(1, 0, 1);
    world->materials[0].pbr.is_unlit = true;
    world_add_quad(world, (vector){-37.55, -50, 0}, (vector){100, 0, 0}, (vector){0, 100, 0}, 0);
    const tumble_image image =
        draw_facing(renderer, world, (tumble_look){.background = 0xff000000});
    const uint32_t edge = image.pixels[SIDE / 2 * SIDE + 10];
    expect(color_difference(edge, 0xffbcbcbc) <= 1, "%08x", edge);
    free(image.pixels);
}

// Black and white texels make half of white's light, both between two that are magnified and in the
// mip levels. Other shadings average the stored values.
static void textures_are_filtered_in_linear_light(tumble_renderer *renderer)
{
    for (int trial = 0; trial < 4; trial++) {
        const bool is_studio = trial % 2, is_magnified = trial / 2;
        world *world = wall(plain(1, 0, 1), (vector){0, 0, 1}, (vector){0, 0, 1});
        world->materials[0].pbr.is_unlit = true;
        for (int i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++)
            world->color_images[0][i] = i % 2 ? 0xffffffff : 0xff000000;
        texture_map *map = &world->materials[0].maps[MAP_BASE_COLOR];
        map->scale[0] = map->scale[1] = is_magnified ? 0 : 20;
        const tumble_image image =
            draw_facing(renderer, world,
                        (tumble_look){is_studio ? TUMBLE_STUDIO : TUMBLE_UNLIT, .draft = true});
        const double wanted = 255 * (is_studio ? oracle_to_stored(0.5) : 0.5);
        expect(fabs(channel_of(image.pixels[MIDDLE], 1) - wanted) <= 1, "%08x in trial %d",
               image.pixels[MIDDLE], trial);
        free(image.pixels);
    }
}

const test studio_tests[] = {
    {NAMED(no_material_makes_energy_in_a_white_furnace)},
    {NAMED(glass_vanishes_in_a_white_furnace)},
    {NAMED(lamps_from_every_side_are_a_white_furnace)},
    {NAMED(a_smooth_surface_has_a_small_bright_highlight)},
    {NAMED(an_unlit_material_shows_its_own_colour)},
    {NAMED(occlusion_dims_only_reflected_light)},
    {NAMED(glass_dims_light_before_the_tone_curve)},
    {NAMED(glass_reflects_more_at_a_glancing_angle)},
    {NAMED(a_volume_absorbs_by_beers_law)},
    {NAMED(glass_bends_each_colour_by_snells_law)},
    {NAMED(rougher_glass_blurs_more_and_keeps_the_light)},
    {NAMED(a_quarter_wave_film_cancels_a_reflection)},
    {NAMED(anisotropy_spreads_a_reflection_along_the_tangent)},
    {NAMED(the_light_turns_about_the_up_axis)},
    {NAMED(a_still_has_a_soft_shadow_away_from_the_key_light)},
    {NAMED(the_ground_shadow_is_only_in_the_colour)},
    {NAMED(glass_casts_a_light_shadow_on_the_ground)},
    {NAMED(a_drafts_ground_shadow_is_close_to_a_stills)},
    {NAMED(a_round_base_has_no_square_shadow)},
    {NAMED(indoors_a_still_has_sun_shade_and_wide_occlusion)},
    {NAMED(the_sun_finds_a_window_in_any_wall)},
    {NAMED(later_steps_find_what_the_first_step_misses)},
    {NAMED(the_ground_shadow_fades_out_inside_the_picture)},
    {NAMED(a_large_environment_keeps_the_light_of_a_small_sun)},
    {NAMED(a_still_shows_a_thin_wire_behind_glass)},
    {NAMED(edges_are_averaged_in_linear_light)},
    {NAMED(textures_are_filtered_in_linear_light)},
    {0},
};
