#include "os/fonts.h"

#include "os/file.h"
#include "os/system.h"

#include <fontconfig/fontconfig.h>
#include <stdlib.h>
#include <string.h>

struct font_list {
    FcConfig *configuration;
    FcFontSet *fonts;
};

// A package has a configuration and a font of its own beside the program.
static FcConfig *load_configuration(void)
{
    static const char packaged[] = "fonts/fonts.conf";
    char path[PATH_SIZE] = "";
    const bool knows_folder = system_find_own_file(path);
    path[path_folder_length(path)] = '\0';
    if (!knows_folder || !path_append(path, packaged, strlen(packaged)) ||
        file_kind(path) != ENTRY_FILE)
        return FcInitLoadConfigAndFonts();
    FcConfig *configuration = FcConfigCreate();
    if (configuration && FcConfigParseAndLoad(configuration, (const FcChar8 *)path, FcTrue))
        FcConfigBuildFonts(configuration);
    return configuration;
}

static FcFontSet *sort_fonts(FcConfig *configuration)
{
    FcPattern *pattern = FcNameParse((const FcChar8 *)"sans-serif:scalable=true:color=false");
    if (!pattern)
        return NULL;
    FcConfigSubstitute(configuration, pattern, FcMatchPattern);
    FcDefaultSubstitute(pattern);
    FcResult result;
    FcFontSet *fonts = FcFontSort(configuration, pattern, FcTrue, NULL, &result);
    FcPatternDestroy(pattern);
    return fonts;
}

font_list *font_list_create(void)
{
    font_list *list = calloc(1, sizeof *list);
    if (list && (list->configuration = load_configuration()) &&
        (list->fonts = sort_fonts(list->configuration)) && list->fonts->nfont > 0)
        return list;
    font_list_destroy(list);
    return NULL;
}

void font_list_destroy(font_list *list)
{
    if (list && list->fonts)
        FcFontSetDestroy(list->fonts);
    if (list && list->configuration)
        FcConfigDestroy(list->configuration);
    free(list);
}

int font_list_count(const font_list *list)
{
    return list->fonts->nfont;
}

const char *font_list_file(const font_list *list, int font, int *face)
{
    const FcPattern *pattern = list->fonts->fonts[font];
    FcChar8 *path;
    const bool is_known = FcPatternGetString(pattern, FC_FILE, 0, &path) == FcResultMatch &&
                          FcPatternGetInteger(pattern, FC_INDEX, 0, face) == FcResultMatch;
    return is_known ? (const char *)path : NULL;
}

bool font_list_may_have(const font_list *list, int font, uint32_t character)
{
    FcCharSet *characters;
    return FcPatternGetCharSet(list->fonts->fonts[font], FC_CHARSET, 0, &characters) ==
               FcResultMatch &&
           FcCharSetHasChar(characters, character);
}
