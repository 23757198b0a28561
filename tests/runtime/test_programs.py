"""Programs that need a compiler flag or a launch of their own."""

from jobs import FARSPAN, execute, output_of, run

OPENMP = """
#include <farspan.h>
#include <stdio.h>

int main(void)
{
    enum { COUNT = 4000 };
    uint64_t *words, sum = 0;
    int failed = farspan_init() || farspan_heap_alloc_zeroed(COUNT + 1, sizeof *words, (void **)&words);
    int next = (farspan_rank() + 1) % farspan_size();
#pragma omp parallel for num_threads(4) reduction(| : failed)
    for (uint64_t i = 1; i <= COUNT; i++) {
        failed |= farspan_put(next, &words[i], &i, sizeof i) || farspan_atomic_add_u64(0, words, 1, NULL);
        uint64_t seen = i;
        failed |= i % 50 == 0 && (farspan_quiet() || farspan_get(next, &seen, &words[i], sizeof seen) || seen != i);
    }
    failed |= farspan_barrier(farspan_team_world());
    for (int i = 1; i <= COUNT; i++)
        sum += words[i];
    printf("%d %d\\n", (int)words[0], (int)sum);
    return failed || farspan_finalize();
}
"""

PLACE = """
#include <farspan.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    farspan_role *second;
    if ((argc > 1 ? farspan_init_local() : farspan_init()) ||
        farspan_role_register("second", &(farspan_role_rule){.kind = FARSPAN_ROLE_PROGRAM, .program = 1}, &second))
        return 1;
    printf("%d of %d, index %d\\n", farspan_rank(), farspan_size(), farspan_role_index(second, farspan_rank()));
    return farspan_finalize();
}
"""


def build(folder, source, *flags):
    (folder / "a.c").write_text(source)
    output_of(execute(FARSPAN, "cc", *flags, "a.c", cwd=folder))
    return folder / "a.out"


def test_openmp_threads_make_one_sided_calls_at_once(tmp_path):
    program = build(tmp_path, OPENMP, "-fopenmp")
    for nodes in ["1", "2"]:
        result = run("-n", 3, program, env={"FARSPAN_PRETEND_NODES": nodes, "OMP_WAIT_POLICY": "passive"})
        assert output_of(result) == ["0 8002000", "0 8002000", "12000 8002000"]


def test_a_rank_knows_its_program_unless_it_asks_to_be_alone(tmp_path):
    program = build(tmp_path, PLACE)
    assert output_of(run(program, ":", "-n", 2, program)) == ["0 of 3, index -1", "1 of 3, index 0", "2 of 3, index 1"]
    assert output_of(run(program, "local", ":", program, "local")) == ["0 of 1, index -1"] * 2
