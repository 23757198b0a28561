"""Each fuzz target gets its seeds, and seeded mutations of them. This needs no libFuzzer; `make fuzz` goes further."""

import random
import subprocess

import pytest
from fuzz_inputs import TARGETS
from jobs import BUILD

MUTANTS = 200


def mutant(inputs, rng):
    data = bytearray(rng.choice(inputs.seeds))
    for _ in range(rng.randint(1, 2)):
        at, source = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        insertion = rng.choice([b"", rng.randbytes(1), rng.choice(inputs.words), data[source : source + 20]])
        data[at : at + rng.choice([0, 1, len(insertion), 20])] = insertion
    return data


@pytest.mark.parametrize("target", TARGETS)
def test_a_parser_keeps_its_promises_on_damaged_input(target, tmp_path):
    rng = random.Random(target)
    inputs = TARGETS[target].seeds + [mutant(TARGETS[target], rng) for _ in range(MUTANTS)]
    names = [str(number) for number in range(len(inputs))]
    for name, data in zip(names, inputs, strict=True):
        (tmp_path / name).write_bytes(data)
    command = [BUILD / "tests/fuzz-replay", target, *names]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    begun = done.stdout.split()
    assert done.returncode == 0, f"{inputs[len(begun) - 1]!r}\n{done.stderr}"
    assert begun == names
