// A binary search tree that random priorities keep shallow. The caller finds an item's place by
// walking down from the root, so the items need no keys.
#pragma once

#include <stdint.h>

typedef struct treap_node {
    struct treap_node *parent, *children[2]; // The earlier items, and the later.
    uint32_t priority;
} treap_node;

// A zeroed tree is empty.
typedef struct treap {
    treap_node *root;
    uint64_t random;
} treap;

// Adds `node` as the child that `parent` lacks on that side. An empty tree takes a NULL parent.
void treap_insert(treap *tree, treap_node *node, treap_node *parent, int side);

void treap_remove(treap *tree, treap_node *node);
