#include "load/gltf/materials.h"

#include "os/memory.h"

#include <stdio.h>
#include <string.h>

#define VARIANTS "KHR_materials_variants"

// A variant that the file lacks is a warning, since several files may share the options.
static bool choose_variant(gltf_materials *materials)
{
    reader *reader = materials->document->reader;
    const char *wanted = reader->options->variant;
    char known[256] = "";
    uint32_t index = 0, *chosen = &reader->scene->variant;
    GLTF_FOR_EACH (variant, gltf_member(gltf_extension(gltf_root(materials->document), VARIANTS),
                                        "variants")) {
        const char *name = gltf_string(variant, "name", "");
        if (!string_list_add(&reader->scene->metadata.variant_names, name, strlen(name)))
            return reader_out_of_memory(reader);
        if (wanted && !*chosen && strcmp(name, wanted) == 0)
            *chosen = index + 1;
        const size_t length = strlen(known);
        snprintf(known + length, sizeof known - length, "%s'%s'", index++ ? ", " : "", name);
    }
    if (wanted && !*chosen)
        reader_warn(reader, TUMBLE_WARNING_MATERIAL, reader->source.path, 0,
                    "has no variant '%.100s', and is shown without one; it has %s", wanted,
                    index ? known : "none");
    return true;
}

bool gltf_materials_open(gltf_materials *materials, gltf_storage *storage)
{
    const gltf_document *document = storage->document;
    *materials = (gltf_materials){
        .document = document,
        .textures.storage = storage,
        .items = memory_zeroed((size_t)document->counts[GLTF_MATERIALS] + 1, sizeof(gltf_material)),

    };
    return materials->items ? choose_variant(materials) : reader_out_of_memory(document->reader);
}

void gltf_materials_close(gltf_materials *materials)
{
    gltf_textures_free(&materials->textures);
    free(materials->items);
}

static gltf_value mappings_of(gltf_value primitive)
{
    return gltf_member(gltf_extension(primitive, VARIANTS), "mappings");
}

static gltf_material *item_for(const gltf_materials *materials, gltf_value place)
{
    return &materials
                ->items[place.json ? place.index : materials->document->counts[GLTF_MATERIALS]];
}

static bool add_material(gltf_materials *materials, gltf_value place)
{
    reader *reader = materials->document->reader;
    gltf_material *item = item_for(materials, place);
    item->number = (uint32_t)reader->scene->metadata.material_names.count;
    material material;
    const char *name = gltf_string(place, "name", "");
    name = *name ? name : DEFAULT_MATERIAL_NAME;
    return gltf_appearance_read(&material, item, &materials->textures, place) &&
           reader_add_material(reader, name, strlen(name), material);
}

// `owner` is a primitive, or one of its mappings.
static gltf_material *material_of(const gltf_materials *materials, gltf_value owner)
{
    return item_for(materials, gltf_lookup(gltf_member(owner, "material"), GLTF_MATERIALS));
}

static bool use_material(gltf_materials *materials, gltf_value owner)
{
    const gltf_value reference = gltf_member(owner, "material"),
                     place = gltf_lookup(reference, GLTF_MATERIALS);
    if (reference.json && !place.json)
        GLTF_WARN(owner, TUMBLE_WARNING_BAD_INDEX,
                  "names a material past the file's %u; the default is shown",
                  materials->document->counts[GLTF_MATERIALS]);
    gltf_material *item = item_for(materials, place);
    const bool is_new = !item->is_used;
    item->is_used = true;
    return !is_new || !place.json || add_material(materials, place);
}

bool gltf_materials_use(gltf_materials *materials, gltf_value primitive)
{
    bool is_added = use_material(materials, primitive);
    GLTF_FOR_EACH (mapping, mappings_of(primitive))
        is_added = is_added && use_material(materials, mapping);
    return is_added;
}

bool gltf_materials_add_default(gltf_materials *materials)
{
    const gltf_value absent = gltf_item(materials->document, GLTF_MATERIALS, UINT32_MAX);
    return !item_for(materials, absent)->is_used || add_material(materials, absent);
}

// Returns one more than the index of a mapping's variant, or 0 if the file lacks that variant.
static uint32_t variant_number(gltf_value variant)
{
    const double index = cJSON_GetNumberValue(variant.json);
    const size_t count = variant.document->reader->scene->metadata.variant_names.count;
    return index >= 0 && index < (double)count ? (uint32_t)index + 1 : 0;
}

// Returns false if the two disagree on a set of texture coordinates, and then `all` keeps its own.
static bool add_needs(gltf_needs *all, const gltf_needs *added)
{
    bool agree = true;
    for (uint32_t i = 0; i < added->uv_set_count; i++) {
        if (i == all->uv_set_count)
            all->uv_sets[all->uv_set_count++] = added->uv_sets[i];
        agree &= all->uv_sets[i] == added->uv_sets[i];
    }
    all->tangents |= added->tangents;
    all->alpha |= added->alpha;
    return agree;
}

// The material that is shown at loading comes first, so that it always gets its own sets.
gltf_needs gltf_materials_needs(const gltf_materials *materials, gltf_value primitive)
{
    const uint32_t chosen = materials->document->reader->scene->variant;
    gltf_needs needs = {0};
    GLTF_FOR_EACH (mapping, mappings_of(primitive))
        GLTF_FOR_EACH (variant, gltf_member(mapping, "variants"))
            if (chosen && variant_number(variant) == chosen)
                needs = material_of(materials, mapping)->needs;
    bool agree = add_needs(&needs, &material_of(materials, primitive)->needs);
    GLTF_FOR_EACH (mapping, mappings_of(primitive))
        agree &= add_needs(&needs, &material_of(materials, mapping)->needs);
    if (!agree)
        GLTF_WARN(primitive, TUMBLE_WARNING_UNSUPPORTED,
                  "has variants with other sets of %s; those are right only when chosen at loading",
                  "texture coordinates");
    return needs;
}

static uint32_t bound_material(const gltf_materials *materials, gltf_value owner, bool has_alphas)
{
    const uint32_t number = material_of(materials, owner)->number;
    material *material = &materials->document->reader->scene->metadata.materials[number];
    material->has_vertex_holes |=
        has_alphas && material->alpha_cutoff > 0 && !material->alpha_blend;
    return number;
}

bool gltf_materials_bind(const gltf_materials *materials, gltf_value first, uint32_t count,
                         bool has_alphas, uint32_t *bindings)
{
    reader *reader = materials->document->reader;
    gltf_value primitive = first;
    for (uint32_t slot = 0; slot < count; slot++, primitive = gltf_next(primitive)) {
        // The tables lie end to end, so a table may be added a slot at a time.
        const uint32_t material = bound_material(materials, primitive, has_alphas);
        if (!reader_add_bindings(reader, &material, 1, slot == 0 ? bindings : &(uint32_t){0}))
            return false;
        GLTF_FOR_EACH (mapping, mappings_of(primitive)) {
            const uint32_t other = bound_material(materials, mapping, has_alphas);
            GLTF_FOR_EACH (variant, gltf_member(mapping, "variants"))
                if (variant_number(variant) &&
                    !LIST_ADD(
                        reader->scene->variant_bindings,
                        (variant_binding){variant_number(variant) - 1, *bindings, slot, other}))
                    return reader_out_of_memory(reader);
        }
    }
    return true;
}
