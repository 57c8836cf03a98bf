#include "load/folder_cache.h"

#include "load/fold.h"
#include "load/source.h"
#include "os/memory.h"

#include <stdio.h>
#include <string.h>

typedef struct listing {
    tumble_folder_cache *cache;
    const char *folder;
} listing;

static bool make_key(char key[PATH_SIZE], const char *folder, const char *name, size_t length)
{
    *key = '\0';
    if (!path_append(key, folder, strlen(folder)) || !path_append(key, name, length))
        return false;
    fold_name(key + strlen(folder));
    return true;
}

// False for a name that is all ASCII. The slash keeps it apart from the other kind of key.
static bool make_ascii_key(char key[PATH_SIZE], const char *folder, const char *name, size_t length)
{
    return make_key(key, folder, name, length) && fold_to_ascii(key + strlen(folder)) &&
           path_append(key, "/", 1);
}

static bool remember_lookalike(tumble_folder_cache *cache, const char *key, const char *name,
                               size_t length)
{
    const uint32_t number = name_table_add(&cache->keys, key);
    if (number == NO_NAME)
        return false;
    if (number == cache->entries.count)
        return string_list_add(&cache->entries, name, length);
    // Of two different ones, neither is taken.
    char *known = cache->entries.items[number];
    if (strlen(known) != length || memcmp(known, name, length) != 0)
        *known = '\0';
    return true;
}

static bool remember_entry(void *context, const char *name, size_t length)
{
    const listing *listing = context;
    tumble_folder_cache *cache = listing->cache;
    char key[PATH_SIZE];
    if (make_ascii_key(key, listing->folder, name, length) &&
        !remember_lookalike(cache, key, name, length))
        return false;
    if (!make_key(key, listing->folder, name, length))
        return true;
    const uint32_t number = name_table_add(&cache->keys, key);
    if (number == NO_NAME)
        return false;
    if (number == cache->entries.count)
        return string_list_add(&cache->entries, name, length);
    // Of names that fold alike the least wins, whatever order the folder is listed in.
    if (strncmp(name, cache->entries.items[number], length) < 0)
        memcpy(cache->entries.items[number], name, length);
    return true;
}

static const char *find_entry(tumble_folder_cache *cache, const tumble_load_options *options,
                              folder_query query)
{
    // A listing that was cut short has left the tables out of step.
    cache->is_out_of_memory =
        cache->is_out_of_memory ||
        (name_table_find(&cache->folders, query.folder) == NO_NAME &&
         (name_table_add(&cache->folders, query.folder) == NO_NAME ||
          !source_list(query.folder, options, remember_entry, &(listing){cache, query.folder})));
    if (cache->is_out_of_memory)
        return NULL;
    char key[PATH_SIZE];
    uint32_t number = NO_NAME;
    if (make_key(key, query.folder, query.name, query.length))
        number = name_table_find(&cache->keys, key);
    if (number == NO_NAME && query.takes_lookalikes &&
        make_ascii_key(key, query.folder, query.name, query.length))
        number = name_table_find(&cache->keys, key);
    return number == NO_NAME ? "" : cache->entries.items[number];
}

bool folder_cache_find(tumble_folder_cache *cache, const tumble_load_options *options,
                       folder_query query, char entry[PATH_SIZE])
{
    if (cache->is_shared)
        mutex_lock(&cache->mutex);
    const char *found = find_entry(cache, options, query);
    snprintf(entry, PATH_SIZE, "%s", found ? found : "");
    if (cache->is_shared)
        mutex_unlock(&cache->mutex);
    return found;
}

void folder_cache_free(tumble_folder_cache *cache)
{
    name_table_free(&cache->folders);
    name_table_free(&cache->keys);
    string_list_free(&cache->entries);
}

tumble_folder_cache *tumble_folder_cache_create(void)
{
    tumble_folder_cache *cache = memory_allocate(1, sizeof *cache);
    if (cache)
        *cache = (tumble_folder_cache){.is_shared = true, .mutex = MUTEX_INITIALIZER};
    return cache;
}

void tumble_folder_cache_destroy(tumble_folder_cache *cache)
{
    if (cache)
        folder_cache_free(cache);
    free(cache);
}
