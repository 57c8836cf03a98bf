// What is the same on every system. posix/process.c and windows/process.c have the rest.
#include "os/process.h"

#include "os/helper_folders.h"
#include "os/memory.h"
#include "os/system.h"

bool process_find_helper(const char *name, char path[PATH_SIZE])
{
    char chosen[PATH_SIZE], own[PATH_SIZE] = "";
    if (system_read_variable("TUMBLE_IMPORTERS", chosen))
        return snprintf(path, PATH_SIZE, "%s/%s", chosen, name) < PATH_SIZE &&
               system_find_program(path, NULL);
    const bool knows_own = system_find_own_file(own);
    static const char *const folders[] = {HELPER_FOLDERS};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const bool is_relative = path_root_length(folders[i]) == 0;
        if ((knows_own || !is_relative) &&
            snprintf(path, PATH_SIZE, "%.*s%s/%s", is_relative ? path_folder_length(own) : 0, own,
                     folders[i], name) < PATH_SIZE &&
            system_find_program(path, own))
            return true;
    }
    return false;
}

int process_start(process *process, const char *const *arguments)
{
    return process_start_filter(process, arguments, NULL, NULL);
}
