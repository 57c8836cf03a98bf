#pragma once

// Evens out, in place, what exporters and file systems change in a name: letter case, and blanks
// against underscores.
void fold_name(char *name);
