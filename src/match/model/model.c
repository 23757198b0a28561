#include "match/model/model.h"

#include <stdlib.h>
#include <string.h>

#include "match/support/sort.h"

static farspan_status start(farspan_model *model, const char *name)
{
    size_t size = strlen(name) + 1;
    FSP_TRY(FSP_VEC_RESERVE(model->name, size));
    memcpy(model->name.data, name, size);
    model->name.count = size;
    FSP_TRY(FSP_VEC_PUSH(model->blocks, (struct fsp_repeat){.count = 1, .copies = 1, .declared_low = UINT64_MAX}));
    uint32_t empty;
    return fsp_lists_add(&model->observable_lists, NULL, 0, &empty);
}

farspan_status fsp_model_create(const char *name, farspan_model **model)
{
    farspan_model *made;
    FSP_TRY(FSP_ALLOCATE(made, 1));
    farspan_status status = start(made, name);
    if (status == FARSPAN_OK)
        *model = made;
    else
        farspan_model_destroy(made);
    return status;
}

void farspan_model_destroy(farspan_model *model)
{
    if (!model)
        return;
#define FREE(member) free(model->member.data);
    FSP_MODEL_ARRAYS(FREE)
#undef FREE
    fsp_table_free(&model->observable_lists.hashes);
    free(model);
}

size_t fsp_model_bytes(const farspan_model *model)
{
    size_t bytes = sizeof *model;
#define ADD(member) bytes += model->member.count * sizeof *model->member.data;
    FSP_MODEL_ARRAYS(ADD)
#undef ADD
    return bytes;
}

uint64_t farspan_model_detectors(const farspan_model *model)
{
    return model ? model->blocks.data[0].extent : 0;
}

uint64_t farspan_model_observables(const farspan_model *model)
{
    return model ? model->observables : 0;
}

static int compare_words(const void *a, const void *b)
{
    return FSP_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

farspan_status fsp_model_add_observables(farspan_model *model, uint32_t *observables, size_t count, uint32_t *list)
{
    *list = 0;
    if (count == 0)
        return FARSPAN_OK;
    fsp_sort_items(observables, count, sizeof *observables, compare_words);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && observables[kept - 1] == observables[i])
            kept--;
        else
            observables[kept++] = observables[i];
    }
    return fsp_lists_add(&model->observable_lists, observables, kept, list);
}

static int compare_declarations(const void *left, const void *right)
{
    const struct fsp_declaration *a = left, *b = right;
    if (a->block != b->block)
        return FSP_COMPARE(a->block, b->block);
    return a->detector != b->detector ? FSP_COMPARE(a->detector, b->detector) : FSP_COMPARE(a->order, b->order);
}

/* Fills `children`, and what each block knows of its siblings. */
static void link_children(farspan_model *model)
{
    struct fsp_repeat *blocks = model->blocks.data;
    for (size_t b = 0; b < model->blocks.count; b++)
        blocks[b].child_count = blocks[b].declaration_count = 0;
    for (size_t b = 1; b < model->blocks.count; b++)
        blocks[blocks[b].parent].child_count++;
    uint32_t next = 0;
    for (size_t b = 0; b < model->blocks.count; b++) {
        blocks[b].first_child = next;
        next += blocks[b].child_count;
        blocks[b].child_count = 0;
    }
    for (uint32_t b = 1; b < model->blocks.count; b++) {
        struct fsp_repeat *parent = &blocks[blocks[b].parent];
        uint32_t *place = &model->children.data[parent->first_child + parent->child_count++];
        uint64_t before = parent->child_count > 1 ? blocks[place[-1]].declared_so_far : 0;
        uint64_t own = fsp_repeat_end(&blocks[b], blocks[b].declared_high);
        blocks[b].declared_so_far = own > before ? own : before;
        *place = b;
    }
    for (size_t c = model->children.count; c-- > 1;) {
        struct fsp_repeat *earlier = &blocks[model->children.data[c - 1]], *later = &blocks[model->children.data[c]];
        if (earlier->parent == later->parent && earlier->extent_after < later->extent_after)
            earlier->extent_after = later->extent_after;
    }
}

farspan_status fsp_model_finish(farspan_model *model)
{
    model->children.count = 0;
    FSP_TRY(FSP_VEC_RESERVE(model->children, model->blocks.count));
    model->children.count = model->blocks.count - 1;
    link_children(model);
    model->blocks.data[0].end_error = (uint32_t)model->errors.count;

    fsp_sort_items(model->declarations.data, model->declarations.count, sizeof *model->declarations.data,
                   compare_declarations);
    for (uint32_t d = 0; d < model->declarations.count; d++) {
        struct fsp_repeat *block = &model->blocks.data[model->declarations.data[d].block];
        if (block->declaration_count++ == 0)
            block->first_declaration = d;
    }
    fsp_table_free(&model->observable_lists.hashes);
    return FARSPAN_OK;
}
