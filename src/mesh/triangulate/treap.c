#include "mesh/triangulate/treap.h"

#include <stddef.h>

static treap_node **link_to(treap *tree, const treap_node *node)
{
    treap_node *parent = node->parent;
    return parent ? &parent->children[parent->children[1] == node] : &tree->root;
}

// The node becomes its parent's parent, and the items keep their order.
static void rotate_up(treap *tree, treap_node *node)
{
    treap_node *parent = node->parent;
    const int side = parent->children[1] == node;
    treap_node *between = node->children[!side];
    *link_to(tree, parent) = node;
    node->parent = parent->parent;
    node->children[!side] = parent;
    parent->parent = node;
    parent->children[side] = between;
    if (between)
        between->parent = parent;
}

void treap_insert(treap *tree, treap_node *node, treap_node *parent, int side)
{
    tree->random = tree->random * 6364136223846793005u + 1442695040888963407u;
    *node = (treap_node){.parent = parent, .priority = (uint32_t)(tree->random >> 32)};
    *(parent ? &parent->children[side] : &tree->root) = node;
    while (node->parent && node->priority > node->parent->priority)
        rotate_up(tree, node);
}

void treap_remove(treap *tree, treap_node *node)
{
    treap_node **children = node->children;
    while (children[0] && children[1])
        rotate_up(tree, children[children[1]->priority > children[0]->priority]);
    treap_node *heir = children[0] ? children[0] : children[1];
    *link_to(tree, node) = heir;
    if (heir)
        heir->parent = node->parent;
}
