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
    int64_t index = 0;
    GLTF_FOR_EACH (variant, gltf_member(gltf_extension(gltf_root(materials->document), VARIANTS),
                                        "variants")) {
        const char *name = gltf_string(variant, "name", "");
        if (!string_list_add(&reader->scene->metadata.variant_names, name, strlen(name)))
            return reader_out_of_memory(reader);
        if (wanted && materials->variant < 0 && strcmp(name, wanted) == 0)
            materials->variant = index;
        const size_t length = strlen(known);
        snprintf(known + length, sizeof known - length, "%s'%s'", index++ ? ", " : "", name);
    }
    if (wanted && materials->variant < 0)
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
        .variant = -1,
    };
    return materials->items ? choose_variant(materials) : reader_out_of_memory(document->reader);
}

void gltf_materials_close(gltf_materials *materials)
{
    gltf_textures_free(&materials->textures);
    free(materials->items);
}

static gltf_value find_reference(const gltf_materials *materials, gltf_value primitive)
{
    GLTF_FOR_EACH (mapping, gltf_member(gltf_extension(primitive, VARIANTS), "mappings"))
        GLTF_FOR_EACH (variant, gltf_member(mapping, "variants"))
            if (materials->variant >= 0 &&
                cJSON_GetNumberValue(variant.json) == (double)materials->variant)
                return gltf_member(mapping, "material");
    return gltf_member(primitive, "material");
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

bool gltf_materials_use(gltf_materials *materials, gltf_value primitive)
{
    const gltf_value reference = find_reference(materials, primitive),
                     place = gltf_lookup(reference, GLTF_MATERIALS);
    if (reference.json && !place.json)
        GLTF_WARN(primitive, TUMBLE_WARNING_BAD_INDEX,
                  "names a material past the file's %u; the default is shown",
                  materials->document->counts[GLTF_MATERIALS]);
    gltf_material *item = item_for(materials, place);
    const bool is_new = !item->is_used;
    item->is_used = true;
    return !is_new || !place.json || add_material(materials, place);
}

bool gltf_materials_add_default(gltf_materials *materials)
{
    const gltf_value absent = gltf_item(materials->document, GLTF_MATERIALS, UINT32_MAX);
    return !item_for(materials, absent)->is_used || add_material(materials, absent);
}

const gltf_material *gltf_material_of(const gltf_materials *materials, gltf_value primitive)
{
    return item_for(materials, gltf_lookup(find_reference(materials, primitive), GLTF_MATERIALS));
}
