#include "match/verify/search.h"

#include <stdlib.h>

static struct fsp_search_entry *entry_for(const struct fsp_search *search, uint32_t position)
{
    size_t index = (size_t)(position * UINT64_C(0x9e3779b97f4a7c15) >> 31);
    for (;; index++) {
        struct fsp_search_entry *entry = &search->table[index & (search->table_size - 1)];
        if (entry->search != search->number || entry->position == position)
            return entry;
    }
}

static farspan_status grow_table(struct fsp_search *search)
{
    struct fsp_search_entry *old = search->table;
    size_t old_size = search->table_size, size = old_size ? 2 * old_size : 128;
    struct fsp_search_entry *table = calloc(size, sizeof *table);
    if (!table)
        return farspan_fail(FARSPAN_ERR_NOMEM, "verify: no memory to search %zu nodes", search->touched);
    search->table = table;
    search->table_size = size;
    for (size_t i = 0; i < old_size; i++)
        if (old[i].search == search->number)
            *entry_for(search, old[i].position) = old[i];
    free(old);
    return FARSPAN_OK;
}

static farspan_status heap_push(struct fsp_keyed_list *heap, struct fsp_keyed item)
{
    farspan_status status = fsp_keyed_append(heap, item.key, item.value);
    if (status)
        return status;
    size_t at = heap->count - 1;
    for (; at > 0 && heap->items[(at - 1) / 2].key > item.key; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
    return FARSPAN_OK;
}

static struct fsp_keyed heap_pop(struct fsp_keyed_list *heap)
{
    struct fsp_keyed least = heap->items[0], last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && heap->items[child + 1].key < heap->items[child].key)
            child++;
        if (heap->items[child].key >= last.key)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return least;
}

static farspan_status reach(struct fsp_search *search, uint32_t position, int64_t distance)
{
    if (2 * search->touched >= search->table_size) {
        farspan_status status = grow_table(search);
        if (status)
            return status;
    }
    struct fsp_search_entry *entry = entry_for(search, position);
    if (entry->search != search->number)
        search->touched++;
    else if (entry->distance <= distance)
        return FARSPAN_OK;
    *entry = (struct fsp_search_entry){search->number, distance, position};
    return heap_push(&search->heap, (struct fsp_keyed){(uint64_t)distance, position});
}

farspan_status fsp_search_start(struct fsp_search *search, uint32_t position, int64_t limit)
{
    search->number++;
    search->limit = limit;
    search->touched = search->heap.count = 0;
    return reach(search, position, 0);
}

static farspan_status reach_neighbours(struct fsp_search *search, uint32_t position, int64_t distance)
{
    const farspan_graph *graph = search->network->graph;
    uint32_t row = fsp_graph_row(graph, position);
    farspan_status status = FARSPAN_OK;
    for (uint32_t lane = 0; lane < graph->rows[row].degree && !status; lane++) {
        struct fsp_arc arc = fsp_network_arc(search->network, position, row, lane);
        if (arc.magnitude <= search->limit - distance)
            status = reach(search, arc.far, distance + arc.magnitude);
    }
    return status;
}

farspan_status fsp_search_next(struct fsp_search *search, uint32_t *position, int64_t *distance, bool *done)
{
    while (search->heap.count > 0) {
        struct fsp_keyed nearest = heap_pop(&search->heap);
        *position = (uint32_t)nearest.value;
        *distance = (int64_t)nearest.key;
        if (entry_for(search, *position)->distance == *distance) { /* Or a shorter path has been here. */
            *done = false;
            return *position == FSP_VERIFY_BOUNDARY ? FARSPAN_OK : reach_neighbours(search, *position, *distance);
        }
    }
    *done = true;
    return FARSPAN_OK;
}

void fsp_search_close(struct fsp_search *search)
{
    free(search->table);
    free(search->heap.items);
}
