// Streams an entry of a package through expat, and calls a handler for each element in a table.
#pragma once

#include "load/3mf/attributes.h"
#include "load/zip/package.h"

// An element that is not in the table is passed over with all that is in it. Names are matched
// without their prefixes, since writers get their namespaces wrong, and the parent is enough to
// tell the extensions apart. A handler may be NULL; one that returns false has set the reader's
// error.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables read best.
typedef struct xml_rule {
    int parent; // The `kind` of the element that it is in; 0 is the top.
    const char *name;
    int kind;
    bool (*start)(void *context, attribute_list attributes);
    bool (*end)(void *context, const char *text); // With the first hundred bytes or so of its text.
} xml_rule;

// The table ends with a rule that has no name. Handlers run one at a time, but on any thread.
// Progress goes from progress[0] to progress[1], and is not reported when that is NULL.
bool xml_read(package *package, uint32_t entry, const xml_rule *rules, void *context,
              const double progress[2]);
