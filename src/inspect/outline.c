// The rows are first listed so that parents come before their children, and then put in order.
#include "inspect/outline.h"

#include "model/info.h"
#include "model/model.h"

typedef struct builder {
    const tumble_model *model;
    outline_row *rows;
    uint32_t count;
    uint32_t *node_rows;  // For each node: its own row, or else the nearest above it.
    uint32_t *part_nodes; // For each part: the first node that shows it.
} builder;

static uint32_t add_row(builder *builder, const char *name, uint32_t parent)
{
    const uint32_t depth = parent == NO_ROW ? 0 : builder->rows[parent].depth + 1;
    builder->rows[builder->count] = (outline_row){name, parent, depth, .part = NO_PART};
    return builder->count++;
}

static void add_nodes(builder *builder)
{
    const scene *scene = &builder->model->scene;
    for (uint32_t i = 0; i < scene->node_count; i++) {
        const node *node = &scene->nodes[i];
        uint32_t row = node->parent == NO_NODE ? NO_ROW : builder->node_rows[node->parent];
        if (node->name) {
            row = add_row(builder, scene->metadata.node_names.items[node->name - 1], row);
            builder->rows[row].is_joint = node->is_joint;
        }
        builder->node_rows[i] = row;
    }
}

static void find_part_nodes(const builder *builder)
{
    const tumble_model *model = builder->model;
    memset(builder->part_nodes, 0xff, tumble_model_part_count(model) * sizeof(uint32_t));
    for (uint32_t i = model->scene.instance_count; i-- > 0;) {
        const instance *instance = &model->scene.instances[i];
        for (uint32_t k = 0; k < model->geometries[instance->mesh].view.part_count; k++)
            builder->part_nodes[instance->first_part + k] = instance->node;
    }
}

// The groups of an OBJ's object go under a row for that object.
static void add_parts(builder *builder)
{
    const tumble_model *model = builder->model;
    uint32_t last = NO_ROW;
    for (uint32_t part = 0; part < tumble_model_part_count(model); part++) {
        const uint32_t node = builder->part_nodes[part];
        const char *name = tumble_model_part(model, part).name,
                   *object = model_part_object(model, part);
        uint32_t row = node == NO_NODE ? NO_ROW : builder->node_rows[node];
        if (*object && (row == NO_ROW || strcmp(builder->rows[row].name, object) != 0)) {
            const bool goes_on = strcmp(name, object) != 0 && last != NO_ROW &&
                                 builder->rows[last].parent == row &&
                                 strcmp(builder->rows[last].name, object) == 0;
            row = last = goes_on ? last : add_row(builder, object, row);
        }
        if (row == NO_ROW || builder->rows[row].part != NO_PART ||
            strcmp(builder->rows[row].name, name) != 0)
            row = add_row(builder, name, row);
        builder->rows[row].part = part;
        builder->rows[row].part_count = 1;
        builder->rows[row].triangle_count = tumble_model_part(model, part).triangle_count;
    }
}

// `end` is at first the size of a row's subtree. `places` has room for a number for each row.
static void put_in_order(outline_row *sorted, outline_row *rows, uint32_t count, uint32_t *places)
{
    for (outline_row *row = rows + count; row-- > rows;) {
        row->end++;
        if (row->parent == NO_ROW)
            continue;
        rows[row->parent].end += row->end;
        rows[row->parent].part_count += row->part_count;
        rows[row->parent].triangle_count += row->triangle_count;
    }
    for (uint32_t i = 0, next_root = 0; i < count; i++) {
        // A row's `end` then becomes the place of its next child.
        const uint32_t parent = rows[i].parent, size = rows[i].end;
        uint32_t *next = parent == NO_ROW ? &next_root : &rows[parent].end;
        places[i] = *next;
        *next += size;
        sorted[places[i]] = rows[i];
        sorted[places[i]].parent = parent == NO_ROW ? NO_ROW : places[parent];
        sorted[places[i]].end = places[i] + size;
        rows[i].end = places[i] + 1;
    }
}

bool outline_create(outline *outline, const tumble_model *model)
{
    const size_t most = model->scene.node_count + 2 * tumble_model_part_count(model);
    builder builder = {
        .model = model,
        .rows = memory_allocate(most, sizeof(outline_row)),
        .node_rows = memory_allocate(most, sizeof(uint32_t)),
        .part_nodes = memory_allocate(tumble_model_part_count(model), sizeof(uint32_t)),
    };
    *outline = (struct outline){0};
    if (builder.rows && builder.node_rows && builder.part_nodes) {
        add_nodes(&builder);
        find_part_nodes(&builder);
        add_parts(&builder);
        outline->rows = memory_allocate(builder.count, sizeof(outline_row));
    }
    if (outline->rows) {
        outline->count = builder.count;
        put_in_order(outline->rows, builder.rows, builder.count, builder.node_rows);
    }
    free(builder.rows);
    free(builder.node_rows);
    free(builder.part_nodes);
    return outline->rows;
}
