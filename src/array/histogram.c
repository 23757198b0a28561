#include "array/entry.h"
#include "array/kernels.h"
#include "array/work.h"

#include <farspan/algorithm.h>
#include <farspan/collective.h>

#include <math.h>
#include <stdlib.h>

enum { CHUNK = 512, MAX_BINS = INT32_MAX };

struct binning {
    const farspan_array *array;
    double low, high, width; /* Bin b starts at b * width + low. */
    size_t bins, stride;
    uint64_t *counts; /* Each worker's, `stride` apart. */
};

static void count_chunk(const struct binning *job, const double *values, size_t count, uint64_t *counts)
{
    double low = job->low, high = job->high, width = job->width;
    int64_t last = (int64_t)job->bins - 1;
    for (size_t i = 0; i < count; i++) {
        double x = values[i];
        if (!(x >= low && x <= high))
            continue;
        /* Rounding can put the quotient one bin from where the edges say. */
        int64_t bin = (int64_t)((x - low) / width);
        bin = bin < last ? bin : last;
        if (x < (double)bin * width + low)
            bin--;
        else if (bin < last && x >= (double)(bin + 1) * width + low)
            bin++;
        counts[bin]++;
    }
}

static farspan_status count_range(void *context, size_t begin, size_t end, int worker)
{
    const struct binning *job = context;
    size_t first = fsp_array_counted(job->array).begin;
    for (size_t count; begin < end; begin += count) {
        double values[CHUNK];
        count = fsp_min(end - begin, CHUNK);
        const char *elements = fsp_array_at(job->array, first + begin, &count);
        fsp_kernels_of(job->array)->to_double(values, elements, count);
        count_chunk(job, values, count, job->counts + (size_t)worker * job->stride);
    }
    return FARSPAN_OK;
}

static void check_bins(struct fsp_entry *entry, const struct binning *job)
{
    double low = job->low, high = job->high;
    fsp_entry_require(entry, job->bins >= 1 && job->bins <= MAX_BINS, "%zu bins are not 1 to %d", job->bins, MAX_BINS);
    fsp_entry_require(entry, low < high && isfinite(high - low), "%g to %g is no finite range", low, high);
    fsp_entry_require(entry, low + job->width > low && high - job->width < high,
                      "%.17g to %.17g is too narrow for %zu bins", low, high, job->bins);
    fsp_entry_term(entry, "number of bins", job->bins);
    fsp_entry_term(entry, "range", fsp_digest(0, (double[]){low + 0.0, high + 0.0}, 2 * sizeof(double)));
}

farspan_status farspan_array_histogram(farspan_executor *executor, const farspan_array *array, double low, double high,
                                       size_t bins, uint64_t *counts)
{
    struct fsp_entry entry;
    if (!fsp_entry_open(&entry, __func__, array))
        return entry.status;
    struct binning job = {
        array, low, high, (high - low) / (double)fsp_max(bins, 1), bins, fsp_round_up(bins, FSP_LINE / 8), NULL};
    fsp_entry_require(&entry, fsp_kernels_of(array)->to_double, "it needs integers or reals, not %s",
                      fsp_type_phrase(array).text);
    fsp_entry_require(&entry, counts, "the counts are NULL");
    check_bins(&entry, &job);
    size_t count = fsp_array_counted(array).count;
    if (count / fsp_work_workers(executor) < bins) /* Counts for each worker would cost more than they save. */
        executor = NULL;
    size_t workers = fsp_work_workers(executor);
    job.counts = fsp_work_allocate(__func__, workers * job.stride, sizeof *job.counts, &entry.status);
    farspan_status status = fsp_entry_agree(&entry);
    if (status == FARSPAN_OK) {
        memset(job.counts, 0, workers * job.stride * sizeof *job.counts);
        fsp_work_for(executor, count, fsp_work_grain(count, array->element), count_range, &job);
        for (size_t worker = 1; worker < workers; worker++)
            for (size_t bin = 0; bin < bins; bin++)
                job.counts[bin] += job.counts[worker * job.stride + bin];
        status = farspan_allreduce(array->team, job.counts, counts, bins, FARSPAN_U64, FARSPAN_SUM);
    }
    free(job.counts);
    return status;
}
