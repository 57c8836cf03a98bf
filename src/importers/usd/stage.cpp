// Opens a stage whose files all come from the library, which confines the model.
#include "importers/usd/usd.h"

#include <filesystem>
#include <fstream>
#include <mutex>
#include <pxr/base/arch/env.h>
#include <pxr/base/arch/fileSystem.h>
#include <pxr/base/arch/symbols.h>
#include <pxr/base/plug/plugin.h>
#include <pxr/base/plug/registry.h>
#include <pxr/base/tf/errorMark.h>
#include <pxr/base/tf/pathUtils.h>
#include <pxr/base/work/threadLimits.h>
#include <pxr/usd/ar/defaultResolver.h>
#include <pxr/usd/ar/defineResolver.h>
#include <pxr/usd/ar/inMemoryAsset.h>
#include <pxr/usd/ar/packageUtils.h>
#include <pxr/usd/pcp/errors.h>
#include <pxr/usd/usd/schemaRegistry.h>

// OpenUSD knows a layer as "/N/name.usd", where N is its place among the paths below. It knows any
// other asset as "/N/?name", where N is the layer that names the asset; those are not fetched. A
// layer that was not found is "/?name".
static bool is_sealed;
static std::mutex layers_mutex;
static std::vector<const char *> layer_paths;
static std::map<std::string, std::string> identifiers; // By the layers' normalised paths.
static std::set<std::string> missing_names;
static std::set<std::pair<tumble_warning_code, std::string>> warnings;

// OpenUSD chooses a format by the extension, and for ".usd" tells text from binary by itself.
static std::string identify_layer(const char *path)
{
    const auto [entry, is_new] = identifiers.try_emplace(TfNormPath(path));
    if (is_new) {
        const host_file file = host_open(path);
        const bool is_package = file.bytes && strncmp(file.bytes, "PK", 2) == 0;
        entry->second = TfStringPrintf("/%zu/%s.%s", layer_paths.size(),
                                       TfMakeValidIdentifier(stem_of(path)).c_str(),
                                       is_package ? "usdz" : "usd");
        layer_paths.push_back(path);
    }
    return entry->second;
}

// Returns the N of an identifier, or a number past the layers for any other text.
static size_t layer_number(const std::string &identifier)
{
    size_t number;
    int end = 0;
    return sscanf(identifier.c_str(), "/%zu/%n", &number, &end) == 1 && end ? number : SIZE_MAX;
}

// Until the importer is sealed, OpenUSD reads its own schemas through this resolver too.
class TumbleResolver : public ArDefaultResolver
{
    std::string _CreateIdentifier(const std::string &name,
                                  const ArResolvedPath &anchor) const override
    {
        if (!is_sealed)
            return ArDefaultResolver::_CreateIdentifier(name, anchor);
        const std::lock_guard lock(layers_mutex);
        if (name.empty() || layer_number(name) < layer_paths.size() ||
            TfStringStartsWith(name, "/?"))
            return name;
        const size_t parent = layer_number(anchor) < layer_paths.size() ? layer_number(anchor) : 0;
        if (!TfStringStartsWith(TfStringToLower(path_extension(name.c_str())), ".usd"))
            return TfStringPrintf("/%zu/?%s", parent, name.c_str());
        if (const char *path = host_find(name.c_str(), layer_paths[parent]))
            return identify_layer(path);
        missing_names.insert(name);
        return "/?" + name;
    }

    ArResolvedPath _Resolve(const std::string &identifier) const override
    {
        if (!is_sealed)
            return ArDefaultResolver::_Resolve(identifier);
        return ArResolvedPath(layer_number(identifier) == SIZE_MAX ? "" : identifier);
    }

    std::shared_ptr<ArAsset> _OpenAsset(const ArResolvedPath &resolved) const override
    {
        if (!is_sealed)
            return ArDefaultResolver::_OpenAsset(resolved);
        const std::lock_guard lock(layers_mutex);
        const size_t number = layer_number(resolved);
        if (number >= layer_paths.size() || TfStringContains(resolved, "/?"))
            return nullptr;
        if (!host_open(layer_paths[number]).bytes)
            return nullptr;
        const host_file file = without_preamble(host_open(layer_paths[number]));
        return ArInMemoryAsset::FromBuffer({file.bytes, [](const char *) {}}, file.size);
    }

    bool _IsContextDependentPath(const std::string &) const override
    {
        return false;
    }

    ArResolverContext _CreateDefaultContextForAsset(const std::string &) const override
    {
        return {};
    }
};

AR_DEFINE_RESOLVER(TumbleResolver, ArResolver);

// Loads only the plug-ins that a viewer needs, since finding the forty others and parsing their
// schemas takes longer than most models do. The resolver is a plug-in too, and OpenUSD takes a
// plug-in only from a file that describes it.
static void load_plugins()
{
    std::string own, library;
    const int descriptor =
        ArchMakeTmpFile(TfAbsPath(std::filesystem::temp_directory_path().string()), "tumble", &own);
    if (descriptor < 0)
        host_fail("cannot be read, because OpenUSD needs a temporary file: %s", strerror(errno));
    ArchCloseFile(descriptor);
    std::ofstream(own) << R"({"Plugins": [{"Name": "tumble", "Type": "resource", "Root": ".",
        "ResourcePath": ".", "Info": {"Types": {"TumbleResolver": {"bases": ["ArResolver"]}}}}]})";
    ArchSetEnv("PXR_DISABLE_STANDARD_PLUG_SEARCH_PATH", "1", true);
    ArchGetAddressInfo(reinterpret_cast<void *>(&ArGetResolver), &library, nullptr, nullptr,
                       nullptr);
    std::vector<std::string> paths = {own};
    for (const char *name : {"ar", "sdf", "usd", "usdGeom", "usdShade", "usdSkel"})
        paths.push_back(TfGetPathName(library) + "usd/" + name + "/resources/");
    const PlugPluginPtrVector plugins = PlugRegistry::GetInstance().RegisterPlugins(paths);
    std::remove(own.c_str());
    if (plugins.size() != paths.size())
        host_fail("cannot be read, because OpenUSD's plug-ins are not beside %s", library.c_str());
    for (const PlugPluginPtr &plugin : plugins)
        plugin->Load();
    ArSetPreferredResolver("TumbleResolver");
    if (!dynamic_cast<TumbleResolver *>(&ArGetUnderlyingResolver()))
        host_fail("cannot be read, because OpenUSD did not take tumble's resolver");
    UsdSchemaRegistry::GetInstance();
}

// Takes the identifiers' prefixes out of one of OpenUSD's messages, and keeps it on one line.
static std::string plain_message(std::string text)
{
    for (size_t i = 0; i < layer_paths.size(); i++)
        text = TfStringReplace(text, TfStringPrintf("/%zu/", i), "");
    return TfStringTrim(TfStringReplace(TfStringReplace(text, "@?", "@"), "\n", " "));
}

UsdStageRefPtr open_stage(const host_job &job)
{
    WorkSetConcurrencyLimit(job.thread_count);
    load_plugins();
    host_seal();
    is_sealed = true;
    host_progress(0.1);

    TfErrorMark errors;
    const UsdStageRefPtr stage = UsdStage::Open(identify_layer(job.path));
    if (!stage) {
        const std::string cause = errors.IsClean() ? "" : errors.begin()->GetCommentary();
        if (cause.empty() || TfStringStartsWith(cause, "Failed to open layer"))
            host_fail("is cut short, or is in none of USD's formats");
        host_fail("OpenUSD cannot read it: %s", plain_message(cause).c_str());
    }
    for (const PcpErrorBasePtr &error : stage->GetCompositionErrors()) {
        const std::string text = error->ToString();
        if (TfStringContains(text, ".mtlx@"))
            warn_once("has materials in MaterialX files, which this OpenUSD does not read");
        else if (std::none_of(
                     missing_names.begin(), missing_names.end(),
                     [&](const std::string &name) { return TfStringContains(text, name); }))
            warn_once(plain_message(text), TUMBLE_WARNING_UNREADABLE_FILE);
    }
    return stage;
}

void describe_image(glb *out, cJSON *image, const SdfAssetPath &asset)
{
    const std::string &resolved = asset.GetResolvedPath();
    const std::shared_ptr<ArAsset> packed =
        ArIsPackageRelativePath(resolved) ? ArGetResolver().OpenAsset(ArResolvedPath(resolved))
                                          : nullptr;
    if (packed) {
        cJSON_AddStringToObject(image, "name",
                                ArSplitPackageRelativePathInner(resolved).second.c_str());
        cJSON_AddNumberToObject(image, "bufferView",
                                glb_add_view(out, packed->GetBuffer().get(), packed->GetSize()));
        return;
    }
    cJSON_AddStringToObject(image, "uri", asset.GetAssetPath().c_str());
    if (layer_number(resolved) < layer_paths.size())
        cJSON_AddStringToObject(glb_import_extension(image), "namedIn",
                                layer_paths[layer_number(resolved)]);
}

void warn_once(const std::string &text, tumble_warning_code code)
{
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    warnings.emplace(code, text);
}

void send_warnings()
{
    for (const std::string &name : missing_names)
        host_lack(name.c_str());
    for (const auto &[code, text] : warnings)
        host_warn(code, "%s", text.c_str());
}
