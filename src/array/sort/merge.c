#include "array/sort/merge.h"

enum { MIN_ROWS_PER_WORKER = 1 << 15 };

struct merging {
    const struct fsp_row_format *format;
    struct fsp_rows dest, src;
    size_t middle, count;
};

/* Rows of `src` from `left` and from `right`, up to their ends, are still to go to `dest`, from `out` on. */
struct window {
    size_t left, left_end, right, right_end, out;
};

static inline uint64_t load(const char *keys, size_t row, size_t size)
{
    uint64_t bits = 0;
    memcpy((char *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - size : 0), keys + row * size, size);
    return bits;
}

/* A conditional that the compiler does not turn into a branch. */
static inline size_t pick(size_t condition, size_t if_one, size_t if_zero)
{
    return if_zero ^ ((if_zero ^ if_one) & (0 - condition));
}

/* Each choice waits for the one before, and no branch could guess it. So work from both ends at once, without branches,
 * and for as many steps as cannot exhaust a side. Leaves one side empty. */
static inline __attribute__((always_inline)) void merge_window(const struct merging *job, struct window *window,
                                                               size_t size, uint64_t infinity, size_t value_size)
{
    const char *keys = job->src.keys, *values = job->src.values;
    struct fsp_rows dest = job->dest;
    struct window w = *window;
    size_t back = w.out + (w.left_end - w.left) + (w.right_end - w.right);
    uint64_t flip = job->format->flip;
    for (size_t steps; (steps = fsp_min(w.left_end - w.left, w.right_end - w.right)) > 0;)
        for (size_t stop = w.out + steps; w.out < stop; w.out++) {
            size_t right_first = fsp_code_of(load(keys, w.right, size), size, infinity, flip) <
                                 fsp_code_of(load(keys, w.left, size), size, infinity, flip);
            size_t left_last = fsp_code_of(load(keys, w.right_end - 1, size), size, infinity, flip) <
                               fsp_code_of(load(keys, w.left_end - 1, size), size, infinity, flip);
            size_t first = pick(right_first, w.right, w.left), last = pick(left_last, w.left_end, w.right_end) - 1;
            memcpy(dest.keys + w.out * size, keys + first * size, size);
            memcpy(dest.keys + --back * size, keys + last * size, size);
            if (value_size) {
                fsp_copy_element(dest.values + w.out * value_size, values + first * value_size, value_size);
                fsp_copy_element(dest.values + back * value_size, values + last * value_size, value_size);
            }
            w.right += right_first;
            w.left += 1 - right_first;
            w.left_end -= left_last;
            w.right_end -= 1 - left_last;
        }
    *window = w;
}

/* How many of the first `rows` of the result come from the left. */
static size_t rows_from_left(const struct merging *job, size_t rows)
{
    size_t low = rows - fsp_min(rows, job->count - job->middle), high = fsp_min(rows, job->middle);
    while (low < high) {
        size_t left = low + (high - low) / 2, right = job->middle + (rows - left) - 1;
        if (fsp_row_code(job->format, job->src, left) <= fsp_row_code(job->format, job->src, right))
            low = left + 1;
        else
            high = left;
    }
    return low;
}

#define MERGE(name, U, infinity)                                                                                       \
    case FSP_KEY_##name:                                                                                               \
        if (format->value_size)                                                                                        \
            merge_window(job, &window, sizeof(U), infinity, format->value_size);                                       \
        else                                                                                                           \
            merge_window(job, &window, sizeof(U), infinity, 0);                                                        \
        break;

static farspan_status merge_range(void *context, size_t begin, size_t end, int worker)
{
    (void)worker;
    const struct merging *job = context;
    const struct fsp_row_format *format = job->format;
    size_t left = rows_from_left(job, begin), left_end = rows_from_left(job, end);
    struct window window = {left, left_end, job->middle + begin - left, job->middle + end - left_end, begin};
    switch (format->kind) {
        FSP_KEY_KINDS(MERGE)
    }
    size_t rest = window.left < window.left_end ? window.left : window.right;
    fsp_rows_copy(format, fsp_rows_from(format, job->dest, window.out), fsp_rows_from(format, job->src, rest),
                  (window.left_end - window.left) + (window.right_end - window.right));
    return FARSPAN_OK;
}

void fsp_merge(const struct fsp_row_format *format, farspan_executor *executor, struct fsp_rows dest,
               struct fsp_rows src, size_t middle, size_t count)
{
    size_t grain = fsp_max(MIN_ROWS_PER_WORKER, fsp_divide_up(count, 4 * fsp_work_workers(executor)));
    fsp_work_for(executor, count, grain, merge_range, &(struct merging){format, dest, src, middle, count});
}
