#include "cli/tally.h"

#include "cli/messages.h"

#include <SDL_stdinc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KINDS_PRINTED = 12 };

void tally_add(tally *tally, const char *name)
{
    tally->total++;
    const char *dot = strrchr(name, '.');
    tally_kind added = {.count = 1};
    if (dot && dot != name &&
        SDL_strlcpy(added.extension, dot, sizeof added.extension) >= sizeof added.extension)
        return;
    SDL_strlwr(added.extension);
    for (size_t i = 0; i < tally->kind_count; i++)
        if (strcmp(tally->kinds[i].extension, added.extension) == 0) {
            tally->kinds[i].count++;
            return;
        }
    if (tally->kind_count < TALLY_KINDS)
        tally->kinds[tally->kind_count++] = added;
}

static int compare_kinds(const void *first, const void *second)
{
    const tally_kind *a = first, *b = second;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->extension, b->extension);
}

void tally_print(tally *tally)
{
    if (tally->total == 0)
        return;
    qsort(tally->kinds, tally->kind_count, sizeof *tally->kinds, compare_kinds);
    char list[64 * (KINDS_PRINTED + 1)];
    int length = 0;
    size_t rest = tally->total;
    for (size_t i = 0; i < tally->kind_count && i < KINDS_PRINTED; i++) {
        const tally_kind *kind = &tally->kinds[i];
        length += snprintf(list + length, sizeof list - (size_t)length, ", %zu %s", kind->count,
                           kind->extension[0] ? kind->extension : "with no extension");
        rest -= kind->count;
    }
    if (rest > 0)
        snprintf(list + length, sizeof list - (size_t)length, ", %zu more", rest);
    message_print("tumble: passed over %zu file%s:%s", tally->total, tally->total == 1 ? "" : "s",
                  list + 1);
}
