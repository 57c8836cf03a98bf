// The registry gives each font's file by the font's name. Asking for a few known names takes no
// time, where fontconfig would first read every font on the machine.
#include "os/fonts.h"

#include "os/memory.h"
#include "os/system.h"
#include "os/windows/native.h"

#include <string.h>

// Windows's own text first, then its symbols and other scripts, and last what wine is likely to
// have.
static const wchar_t *const NAMES[] = {
    L"Segoe UI",
    L"Segoe UI Symbol",
    L"Microsoft YaHei & Microsoft YaHei UI",
    L"Yu Gothic Medium & Yu Gothic UI Regular",
    L"Malgun Gothic",
    L"Nirmala UI",
    L"Leelawadee UI",
    L"DejaVu Sans",
    L"Tahoma",
    L"Arial",
};

struct font_list {
    int count;
    char paths[COUNT_OF(NAMES)][PATH_SIZE];
};

// The registry has a whole path, or a file's name within Windows's folder of fonts.
static bool find_font(const wchar_t *name, char path[PATH_SIZE])
{
    wchar_t value[64], wide[PATH_SIZE];
    char file[PATH_SIZE];
    if (RegGetValueW(HKEY_LOCAL_MACHINE, L"Software\\Microsoft\\Windows NT\\CurrentVersion\\Fonts",
                     wcscat(wcscpy(value, name), L" (TrueType)"), RRF_RT_REG_SZ, NULL, wide,
                     &(DWORD){sizeof wide}) != ERROR_SUCCESS ||
        !native_read_path(wide, file))
        return false;
    *path = '\0';
    return (path_root_length(file) > 0 ||
            (system_read_variable("SystemRoot", path) && path_append(path, "/Fonts/", 7))) &&
           path_append(path, file, strlen(file));
}

font_list *font_list_create(void)
{
    font_list *list = calloc(1, sizeof *list);
    for (size_t i = 0; list && i < COUNT_OF(NAMES); i++)
        list->count += find_font(NAMES[i], list->paths[list->count]);
    if (list && list->count > 0)
        return list;
    free(list);
    return NULL;
}

void font_list_destroy(font_list *list)
{
    free(list);
}

int font_list_count(const font_list *list)
{
    return list->count;
}

const char *font_list_file(const font_list *list, int font, int *face)
{
    *face = 0;
    return list->paths[font];
}

bool font_list_may_have(const font_list *list, int font, uint32_t character)
{
    (void)list, (void)font, (void)character;
    return true;
}
