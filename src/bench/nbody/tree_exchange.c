/* Completes a rank's tree. Each rank sends every other the roots of its branches, and below them
 * just what a walk for one of the receiver's branches may open. */
#include "bench/nbody/tree.h"

#include <stdlib.h>

/* For one receiver. It starts with the roots, and its links count from its own start. */
typedef struct {
    const hr_tree *tree;
    HR_ARRAY(hr_tree_node) nodes;
    HR_ARRAY(hr_tree_point) points;
    HR_ARRAY(hr_tree_box) boxes; /* a stack of lists: those that may open each node on the path */
} parcel;

static double distance2_to(const hr_tree_box *box, const double at[3])
{
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        double below = box->low[k] - at[k], above = at[k] - box->high[k];
        double gap = below > above ? below : above;
        sum += gap > 0 ? gap * gap : 0;
    }
    return sum;
}

/* Sends what lies under the parcel's node `index`, if one of the boxes from `first` on opens it. */
static void parcel_open(parcel *out, size_t index, size_t first) // NOLINT(misc-no-recursion)
{
    const hr_tree *tree = out->tree;
    hr_tree_node node = out->nodes.items[index];
    double reach = node.radius * (1 + HR_TREE_MARGIN), theta2 = tree->theta * tree->theta;
    size_t end = out->boxes.count;
    HR_RESERVE(out->boxes, end - first);
    for (size_t b = first; b < end; b++)
        if (theta2 * distance2_to(&out->boxes.items[b], node.centre) <= reach * reach)
            out->boxes.items[out->boxes.count++] = out->boxes.items[b];
    if (out->boxes.count == end || !node.count) {
        out->nodes.items[index].count = 0;
    } else if (node.is_leaf) {
        out->nodes.items[index].first = (uint32_t)out->points.count;
        HR_APPEND(out->points, tree->points.items + node.first, node.count);
    } else {
        size_t children = out->nodes.count;
        out->nodes.items[index].first = (uint32_t)children;
        HR_APPEND(out->nodes, tree->nodes.items + node.first, node.count);
        for (size_t c = 0; c < node.count; c++)
            parcel_open(out, children + c, end);
    }
    out->boxes.count = end;
}

static parcel parcel_pack(const hr_tree *tree, int receiver)
{
    parcel out = {.tree = tree};
    int own = tree->gravity->bench->ranks->rank;
    if (receiver == own)
        return out;
    HR_EACH (branch, tree->branches) {
        const hr_tree_top *top = &tree->top.items[*branch];
        if (top->owner == own)
            HR_PUSH(out.nodes, tree->nodes.items[*branch]);
        if (top->owner != receiver)
            continue;
        hr_tree_box box = top->box;
        double margin = 2 * HR_TREE_MARGIN * hr_tree_box_radius(&box);
        for (int k = 0; k < 3; k++) {
            box.low[k] -= margin;
            box.high[k] += margin;
        }
        HR_PUSH(out.boxes, box);
    }
    for (size_t root = 0, roots = out.nodes.count; root < roots; root++)
        parcel_open(&out, root, 0);
    return out;
}

typedef struct {
    size_t nodes, points;
} extent;

/* Makes the links of a parcel that lies at `at` count from the tree's start, and hangs its roots
 * into the top. */
static void parcel_graft(hr_tree *tree, int sender, extent at, size_t nodes)
{
    hr_tree_node *root = tree->nodes.items + at.nodes;
    for (hr_tree_node *node = root; node < root + nodes; node++)
        node->first += (uint32_t)(node->is_leaf ? at.points : at.nodes);
    HR_EACH (branch, tree->branches)
        if (tree->top.items[*branch].owner == sender) {
            tree->nodes.items[*branch] = *root;
            root++->count = 0;
        }
}

/* `starts` gets where each rank's parcel lies, and where the last ends. */
static void parcels_trade(hr_tree *tree, const parcel *parcels, extent *starts)
{
    const hr_ranks *ranks = tree->gravity->bench->ranks;
    size_t count = (size_t)ranks->count;
    extent *sent = hr_allocate(2 * count, sizeof *sent), *received = sent + count;
    for (size_t r = 0; r < count; r++)
        sent[r] = (extent){parcels[r].nodes.count, parcels[r].points.count};
    hr_ranks_alltoall(ranks, sent, received, sizeof *sent);
    starts[0] = (extent){tree->nodes.count, tree->points.count};
    for (size_t r = 0; r < count; r++)
        starts[r + 1] =
            (extent){starts[r].nodes + received[r].nodes, starts[r].points + received[r].points};
    HR_TREE_RESIZE(tree->nodes, starts[count].nodes);
    HR_TREE_RESIZE(tree->points, starts[count].points);

    enum { NODES, POINTS };
    hr_transfer *transfers = hr_allocate(4 * count, sizeof *transfers), *next = transfers;
    for (int r = 0; r < ranks->count; r++) {
        if (received[r].nodes)
            hr_ranks_receive(ranks, tree->nodes.items + starts[r].nodes,
                             received[r].nodes * sizeof(hr_tree_node), r, NODES, next++);
        if (received[r].points)
            hr_ranks_receive(ranks, tree->points.items + starts[r].points,
                             received[r].points * sizeof(hr_tree_point), r, POINTS, next++);
        if (sent[r].nodes)
            hr_ranks_send(ranks, parcels[r].nodes.items, sent[r].nodes * sizeof(hr_tree_node), r,
                          NODES, next++);
        if (sent[r].points)
            hr_ranks_send(ranks, parcels[r].points.items, sent[r].points * sizeof(hr_tree_point), r,
                          POINTS, next++);
    }
    hr_transfers_wait(transfers, (size_t)(next - transfers));
    free(transfers);
    free(sent);
}

static void essentials_exchange(hr_tree *tree)
{
    const hr_ranks *ranks = tree->gravity->bench->ranks;
    parcel *parcels = hr_allocate((size_t)ranks->count, sizeof *parcels);
    extent *starts = hr_allocate((size_t)ranks->count + 1, sizeof *starts);
#pragma omp parallel for schedule(dynamic)
    for (int r = 0; r < ranks->count; r++)
        parcels[r] = parcel_pack(tree, r);
    parcels_trade(tree, parcels, starts);
    for (int r = 0; r < ranks->count; r++) {
        if (r != ranks->rank)
            parcel_graft(tree, r, starts[r], starts[r + 1].nodes - starts[r].nodes);
        free(parcels[r].nodes.items);
        free(parcels[r].points.items);
        free(parcels[r].boxes.items);
    }
    free(parcels);
    free(starts);
}

void hr_tree_complete(hr_tree *tree)
{
    essentials_exchange(tree);
    for (size_t t = tree->top.count; t--;) {
        const hr_tree_top *top = &tree->top.items[t];
        if (!top->children)
            continue;
        hr_tree_node *node = &tree->nodes.items[t];
        *node = (hr_tree_node){.first = top->first_child, .count = (uint16_t)top->children};
        hr_tree_parent_sum(node, &top->box, tree->nodes.items);
        const hr_tree_cell *first = &tree->cells.items[node->first];
        const hr_tree_cell *last = first + node->count - 1;
        tree->cells.items[t] =
            (hr_tree_cell){top->box, first->first, last->first + last->count - first->first, false};
    }
}
