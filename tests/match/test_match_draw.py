"""The picture of a shot shows what the decoder did."""

from xml.etree import ElementTree

import numpy as np
import pytest
from match_cli import decode, run
from match_samples import WEIGHT_KINDS, memory_experiment, random_graph, write_shots


def draw(*arguments, **options):
    outcome = run("draw", *arguments, **options)
    assert outcome.status == 0, outcome.stderr
    assert b"nan" not in outcome.stdout and b"inf" not in outcome.stdout
    return ElementTree.fromstring(outcome.stdout)


def titles(picture, path):
    return [title.text for title in picture.findall(f".//{path}/{{*}}title")]


def test_the_picture_has_the_shots_events_parts_and_fusions(short):
    shot = int(short.events.sum(axis=1).argmax())
    cut = ("--rounds_per_partition", 1)
    picture = draw("--dem", short.model, "--in", short.b8, "--shot", shot + 1, *cut, ranks=2)
    decoded = decode(short.model, *cut, stdin=np.packbits(short.events[shot], bitorder="little").tobytes())

    assert titles(picture, "*[@id='events']/*") == [f"D{k}" for k in np.flatnonzero(short.events[shot])]
    assert titles(picture, "*[@class='part']") == [f"part {k} on rank {k // 2}" for k in range(4)]
    assert len(picture.findall(".//*[@class='fusion']")) == 3
    rings = [ring for ring in picture.findall(".//*[@class='reopened']") if "cy" in ring.attrib]
    assert len(rings) == decoded.stats["reopened_events"] > 0
    assert len(picture.find(".//*[@id='matching']")) >= short.events[shot].sum() / 2
    assert len(picture.find(".//*[@id='regions']")) > 0
    assert f"weighs {decoded.real_weights[0]:.2f}" in "".join(picture.itertext())


@pytest.mark.parametrize(("ranks", "rounds"), [(3, 4), (3, 3), (5, 2), (6, 7)])
def test_the_fusions_are_those_that_the_ranks_make(tmp_path, ranks, rounds):
    sample = memory_experiment(tmp_path, distance=5, rounds=19, noise=0.03, shots=1)  # Fusions reach across parts.
    flags = ("--in", sample.b8, "--rounds_per_partition", rounds)
    picture = draw("--dem", sample.model, *flags, "--ranks", ranks)
    rings = [ring for ring in picture.findall(".//*[@class='reopened']") if "cy" in ring.attrib]
    assert len(rings) == decode(sample.model, *flags, ranks=ranks).stats["reopened_events"]


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(WEIGHT_KINDS * 2)))
def test_any_graph_can_be_drawn(tmp_path, seed, kind):
    graph = random_graph(seed, detectors=60, kind=kind, observables=70)
    shot = graph.sample(seed, 2)[1:]
    events = write_shots(tmp_path / "events", "b8", shot)
    picture = draw("--dem", graph.write(tmp_path / "model.dem"), "--in", events, "--ranks", 3, "--verify")
    assert len(picture.find(".//*[@id='events']")) == shot.sum()


def test_a_shot_with_no_solution_is_drawn_and_reported(tmp_path):
    (tmp_path / "model.dem").write_text("error(0.1) D0 D1\n")
    outcome = run("draw", "--dem", tmp_path / "model.dem", stdin=b"\1")
    assert (outcome.status, len(outcome.messages)) == (3, 1)
    assert "There is no solution" in "".join(ElementTree.fromstring(outcome.stdout).itertext())


def test_a_missing_shot_is_refused(short):
    outcome = run("draw", "--dem", short.model, "--in", short.b8, "--shot", 257)
    assert outcome.status == 1
    assert "no shot 257, only 256" in outcome.stderr
