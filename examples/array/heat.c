/* The heat equation on a plate whose edges stay cold. Each step computes the inside of a rank's part while its halo is
 * on the way. Every cell gets the same arithmetic whoever owns it, so any number of ranks gives the same bits.
 *
 *     farspan cc heat.c -o heat && farspan run -n 4 ./heat heat.ppm heat.npy
 */
#include <farspan.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 192, COLUMNS = 256, STEPS = 400 };

static void check(farspan_status status)
{
    if (status != FARSPAN_OK) {
        fprintf(stderr, "heat: %s\n", farspan_last_error());
        farspan_abort(1);
    }
}

/* A hot ring, and a hot bar beside it. */
static farspan_status start_hot(void *context, const farspan_run *run)
{
    (void)context;
    for (size_t i = 0; i < run->count; i++) {
        long y = (long)run->index[0] - ROWS / 2, x = (long)(run->index[1] + i * run->step) - COLUMNS / 3;
        bool ring = x * x + y * y > 30 * 30 && x * x + y * y<60 * 60, bar = x> 100 && x < 125 && y * y < 70 * 70;
        ((double *)run->data)[i] = ring || bar;
    }
    return FARSPAN_OK;
}

/* Updates the cells from row `top` up to `bottom`, and from column `left` up to `right`. */
static void diffuse(farspan_array *next, farspan_array *now, ptrdiff_t top, ptrdiff_t bottom, ptrdiff_t left,
                    ptrdiff_t right)
{
    farspan_array_view view = farspan_array_local(now);
    const double *u = view.data;
    double *out = farspan_array_local(next).data;
    ptrdiff_t down = view.strides[0];
    for (ptrdiff_t row = top; row < bottom && view.count > 0; row++)
        for (ptrdiff_t at = row * down + left; at < row * down + right; at++)
            out[at] = u[at] + 0.2 * (u[at - down] + u[at + down] + u[at - 1] + u[at + 1] - 4 * u[at]);
}

static void step(farspan_array *next, farspan_array *now)
{
    farspan_array_view view = farspan_array_local(now);
    ptrdiff_t rows = (ptrdiff_t)view.shape[0], columns = (ptrdiff_t)view.shape[1];
    check(farspan_array_exchange_start(now));
    diffuse(next, now, 1, rows - 1, 1, columns - 1);
    check(farspan_array_exchange_finish(now));
    diffuse(next, now, 0, 1, 0, columns);
    diffuse(next, now, rows - 1, rows, 0, columns);
    diffuse(next, now, 1, rows - 1, 0, 1);
    diffuse(next, now, 1, rows - 1, columns - 1, columns);
}

/* One rank fetches each row from its owners, and draws it from black through red and yellow to white. */
static farspan_status draw(const farspan_array *plate, double hottest, const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return farspan_fail(FARSPAN_ERR_IO, "%s: %s", path, strerror(errno));
    fprintf(file, "P6\n%d %d\n255\n", COLUMNS, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        double cells[COLUMNS];
        check(farspan_array_get_patch(plate, (size_t[]){row, 0}, (size_t[]){1, COLUMNS}, cells, NULL));
        for (int column = 0; column < COLUMNS; column++)
            for (int channel = 0; channel < 3; channel++) {
                double level = 3 * cells[column] / hottest - channel;
                putc(level < 0 ? 0 : level > 1 ? 255 : (int)(255 * level), file);
            }
    }
    bool failed = ferror(file);
    return fclose(file) != 0 || failed ? farspan_fail(FARSPAN_ERR_IO, "%s: %s", path, strerror(errno)) : FARSPAN_OK;
}

int main(int argc, char **argv)
{
    const char *picture = argc > 1 ? argv[1] : "heat.ppm";
    const farspan_array_spec spec = {.type = FARSPAN_F64, .ndims = 2, .shape = {ROWS, COLUMNS}, .layout.halo = {1, 1}};
    farspan_array *plates[2];
    check(farspan_init());
    for (int i = 0; i < 2; i++)
        check(farspan_array_create(farspan_team_world(), &spec, &plates[i]));
    check(farspan_array_for_each(NULL, plates[0], start_hot, NULL));
    for (int i = 0; i < STEPS; i++)
        step(plates[(i + 1) % 2], plates[i % 2]);

    farspan_array *plate = plates[STEPS % 2];
    double hottest;
    size_t where[2];
    check(farspan_array_max(NULL, plate, &hottest, where));
    if (farspan_rank() == 0) {
        check(draw(plate, hottest, picture));
        printf("After %d steps the hottest cell is (%zu, %zu), at %.17g. See %s.\n", STEPS, where[0], where[1], hottest,
               picture);
    }
    if (argc > 2)
        check(farspan_npy_save(plate, argv[2], 0));
    for (int i = 0; i < 2; i++)
        check(farspan_array_destroy(plates[i]));
    check(farspan_finalize());
    return 0;
}
