"""The library against the specification's index, which is written out here apart from the headers' lists."""

import itertools
import re

import pytest
from jobs import execute, needs_plain_build, output_of
from shmem_jobs import COMMANDS, LIBRARY

AMO = "int long longlong uint ulong ulonglong int32 int64 uint32 uint64 size ptrdiff"
RMA = f"{AMO} float double longdouble char schar short uchar ushort int8 int16 uint8 uint16"
SETS = "all any some all_vector any_vector some_vector"
TABLES = {
    "ctx": "shmem shmem_ctx",
    "bits": "8 16 32 64 128",
    "rma": RMA,
    "amo": AMO,
    "extended": f"{AMO} float double",
    "bitwise": "uint ulong ulonglong int32 int64 uint32 uint64",
    "sets": SETS,
}

# A <...> stands for each of its words, or each of the table that it names. A - is nothing.
INDEX = """
shmem_<init init_thread finalize global_exit query_initialized query_thread my_pe n_pes pcontrol>
shmem_<pe_accessible addr_accessible ptr team_ptr info_get_version info_get_name>
shmem_<malloc malloc_with_hints calloc align realloc free>
shmem_team_<my_pe n_pes get_config translate_pe split_strided split_2d destroy create_ctx sync>
shmem_ctx_<create destroy get_team session_start session_stop>
<ctx>_<rma>_<p g put get put_nbi get_nbi iput iget ibput ibget put_signal put_signal_nbi>
<ctx>_<put get iput iget ibput ibget><bits>
<ctx>_<put get><bits>_nbi
<ctx>_<put get>mem<- _nbi>
<ctx>_put<8 16 32 64 128 mem>_signal<- _nbi>
<ctx>_<signal_add signal_set fence quiet pe_quiet>
shmem_signal_<fetch wait_until>
<ctx>_<extended>_atomic_<fetch fetch_nbi set swap swap_nbi>
<ctx>_<amo>_atomic_<compare_swap compare_swap_nbi inc fetch_inc fetch_inc_nbi add fetch_add fetch_add_nbi>
<ctx>_<bitwise>_atomic_<and or xor>
<ctx>_<bitwise>_atomic_fetch_<and or xor><- _nbi>
shmem_<barrier_all sync_all barrier sync>
shmem_<rma>_<broadcast collect fcollect alltoall alltoalls>
shmem_<broadcast collect fcollect alltoall alltoalls><mem 32 64>
shmem_<uchar ushort uint ulong ulonglong int8 int16 int32 int64 uint8 uint16 uint32 uint64 size>_<and or xor>_reduce
shmem_<rma>_<max_reduce min_reduce sum_reduce prod_reduce sum_inscan sum_exscan>
shmem_<complexf complexd>_<sum_reduce prod_reduce sum_inscan sum_exscan sum_to_all prod_to_all>
shmem_<short int long longlong>_<and or xor>_to_all
shmem_<short int long longlong float double longdouble>_<max min sum prod>_to_all
shmem_<amo>_<wait_until test>
shmem_<short ushort>_<wait_until test>
shmem_<amo>_<wait_until test>_<sets>
shmem_<set test clear>_lock
<start_pes _my_pe _num_pes shmalloc shfree shrealloc shmemalign shmem_wait shmem_wait_until>
shmem_<short int long longlong>_wait
shmem_<int long longlong float double>_<fetch set swap>
shmem_<int long longlong>_<cswap inc finc add fadd>
"""


def expand(line):
    parts = re.split("[<>]", line)
    choices = [TABLES.get(part, part).split() if i % 2 else [part] for i, part in enumerate(parts)]
    return ["".join(words).replace("-", "") for words in itertools.product(*choices)]


ROUTINES = {name for line in INDEX.strip().splitlines() for name in expand(line)}


@pytest.fixture(scope="module")
def exported():
    symbols = [line.split() for line in output_of(execute("nm", "-D", "--defined-only", "--format=posix", LIBRARY))]
    return {name: address for name, _, address, *_ in symbols}


def test_every_routine_is_exported_under_both_names(exported):
    assert len(ROUTINES) > 1700
    assert sorted(ROUTINES - exported.keys()) == []
    assert sorted(name for name in ROUTINES if exported.get(f"p{name}") != exported[name]) == []


@needs_plain_build
def test_the_headers_declare_exactly_what_is_exported(exported):
    text = execute(COMMANDS / "oshcc", "-E", "-P", "-xc", "-", text="#include <pshmem.h>").stdout
    declared = set(re.findall(r"\b(p?(?:sh\w+|start_pes|_my_pe|_num_pes)) ?\(", text))
    assert declared | {"farspan_shmem_all_mapped"} == exported.keys()


def test_no_routine_calls_another_by_a_name_that_can_be_replaced():
    relocations = output_of(execute("readelf", "--relocs", "--wide", LIBRARY))
    assert any("farspan_put" in line for line in relocations)
    assert [line for line in relocations if re.search(r" p?shmem_", line)] == []
