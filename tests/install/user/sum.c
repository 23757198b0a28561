/* Prints 1 + 2 + ... + the number of ranks. So do its neighbours, each by another library. */
#include <farspan.h>

#include <stdio.h>

int main(void)
{
    if (farspan_init() != FARSPAN_OK)
        return 1;
    int32_t mine = farspan_rank() + 1, sum = 0;
    if (farspan_allreduce(farspan_team_world(), &mine, &sum, 1, FARSPAN_I32, FARSPAN_SUM) != FARSPAN_OK)
        return 1;
    if (farspan_rank() == 0)
        printf("%d\n", sum);
    return farspan_finalize() != FARSPAN_OK;
}
