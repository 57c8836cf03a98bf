// Finds the root model file, reads the package into a document, and builds the scene from that.
#include "load/3mf/3mf.h"

#include "load/3mf/assemble.h"
#include "load/3mf/model_file.h"
#include "load/3mf/slicer.h"
#include "load/3mf/xml.h"

#include <string.h>

static bool note_relationship(void *context, attribute_list attributes)
{
    document *document = context;
    const char *type = strrchr(attribute_text(attributes, "Type"), '/');
    if (document->root == NO_ENTRY && type && strcmp(type, "/3dmodel") == 0)
        document->root = package_find(&document->package, attribute_text(attributes, "Target"));
    return true;
}

// Leaves it as NO_ENTRY when the package has no model file.
static bool find_root(document *document)
{
    enum { TOP, RELATIONSHIPS, LEAF };
    static const xml_rule rules[] = {
        {TOP, "Relationships", RELATIONSHIPS, NULL, NULL},
        {RELATIONSHIPS, "Relationship", LEAF, note_relationship, NULL},
        {0},
    };
    package *package = &document->package;
    const uint32_t relationships = package_find(package, "_rels/.rels");
    if (relationships != NO_ENTRY && !xml_read(package, relationships, rules, document, NULL) &&
        !document_forgive(document, "the model is looked for by its name"))
        return false;
    if (document->root == NO_ENTRY)
        document->root = package_find(package, "3D/3dmodel.model");
    if (document->root == NO_ENTRY)
        document->root = package_find_ending(package, ".model", 0);
    return true;
}

static bool explain_emptiness(const document *document)
{
    const package *package = &document->package;
    reader *reader = document->reader;
    const string_list *warnings = &reader->scene->metadata.warnings;
    if (package_find_ending(package, ".gcode", 0) != NO_ENTRY ||
        package_find_ending(package, ".bgcode", 0) != NO_ENTRY)
        return reader_fail(
            reader, TUMBLE_ERROR_FORMAT,
            "holds only sliced G-code, and no model; save the project from the slicer instead");
    if (document->root == NO_ENTRY)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a ZIP archive with no 3MF model in it");
    // A warning would be lost with the scene, and the first one usually names the cause.
    if (warnings->count)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no usable geometry (%s)",
                           warnings->items[0]);
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no geometry");
}

static bool read_document(document *document)
{
    if (!find_root(document))
        return false;
    if (document->root == NO_ENTRY)
        return explain_emptiness(document);
    if (!model_files_read(document))
        return false;
    document_index(document);
    metadata *metadata = &document->reader->scene->metadata;
    metadata->frame = (file_frame){.up = {0, 0, 1}, .unit = document->unit};
    return slicer_read_settings(document) && assemble_scene(document) &&
           (metadata->part_names.count || explain_emptiness(document));
}

bool three_mf_read(reader *reader)
{
    document document = {.reader = reader, .root = NO_ENTRY};
    const bool is_read =
        package_open(&document.package, reader, &reader->source) && read_document(&document);
    document_free(&document);
    return is_read;
}
