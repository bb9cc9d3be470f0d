"""Generated events, reconstructed by serial, against their truth. With `pytest -s` it prints what it measures."""

import bisect
import csv
import math
import os
import statistics
from collections import defaultdict
from types import SimpleNamespace

import pytest

from places import BUILD, run

EVENTS = int(os.environ.get("HITSTREAM_PHYSICS_EVENTS", "60"))
STANDARD_MEANS = {"digis": 59825, "clusters": 15097, "tracks": 5336, "vertices": 31}
LOOSE = 2
# A hit belongs to the nearest crossing of its module that lies within these distances, in cm.
MATCH_X, MATCH_Y = 0.02, 0.05


def succeed(program, *arguments):
    result = run(BUILD / "bin" / program, *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def rows(path):
    with path.open() as file:
        reader = csv.reader(file)
        names = next(reader)
        for row in reader:
            yield SimpleNamespace(**dict(zip(names, map(float, row), strict=True)))


def width(values):
    """The RMS of the values within four such widths of 0."""
    sigma = math.inf
    for _ in range(10):
        sigma = math.sqrt(statistics.fmean(value**2 for value in values if abs(value) <= 4 * sigma))
    return sigma


def part_of(module):
    if module < 1184:
        return f"barrel layer {bisect.bisect([96, 320, 672], module) + 1}"
    return "inner ring" if (module - 1184) % 112 < 44 else "outer ring"


def nearest(hit, crossings):
    def distance(crossing):
        return math.hypot((hit.x_local - crossing.x_local) / MATCH_X, (hit.y_local - crossing.y_local) / MATCH_Y)

    best = min(crossings, key=distance)
    return best if distance(best) < 1 else None


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    directory = tmp_path_factory.mktemp("physics")
    succeed("hitstream", "generate", "--out", directory, "--events", EVENTS, "--pileup", 50, "--seed", 2)
    succeed("serial", "--data", directory, "--validation", "--csv", directory / "csv")
    return directory


@pytest.fixture(scope="module")
def particles(job):
    """The primaries that the tracking is made for."""
    return {(p.event, p.particle): p for p in rows(job / "truth_particles.csv") if p.primary and p.pt > 0.9}


@pytest.fixture(scope="module")
def hits(job, particles):
    """The hits of those particles, each with its crossing."""
    crossings = defaultdict(list)
    for crossing in rows(job / "truth_crossings.csv"):
        if (crossing.event, crossing.particle) in particles:
            crossings[crossing.event, crossing.module].append(crossing)
    return {
        (hit.event, hit.hit): (hit, crossing)
        for hit in rows(job / "csv" / "hits.csv")
        if (near := crossings.get((hit.event, hit.module))) and (crossing := nearest(hit, near))
    }


@pytest.fixture(scope="module")
def tracks(job, particles, hits):
    """The loose tracks whose hits all belong to one of those particles, each with it."""
    found = []
    for track in rows(job / "csv" / "tracks.csv"):
        keys = [(track.event, getattr(track, f"hit{i}")) for i in range(int(track.n_hits))]
        if track.quality == LOOSE and all(key in hits for key in keys):
            owners = {hits[key][1].particle for key in keys}
            if len(owners) == 1:
                found.append((track, particles[track.event, owners.pop()]))
    return found


def test_sample_passes_validation():
    assert "all 20 events passed" in succeed("serial", "--data", BUILD / "share/hitstream/sample", "--validation")


@pytest.mark.parametrize(("pileup", "fewest", "most"), [(0, 100, 3000), (200, 40000, 80000)])
def test_extreme_pileups_are_reconstructed(tmp_path, pileup, fewest, most):
    succeed("hitstream", "generate", "--out", tmp_path, "--events", 1, "--pileup", pileup)
    assert fewest < int.from_bytes((tmp_path / "digicluster.bin").read_bytes()[8:], "little") < most
    assert int.from_bytes((tmp_path / "vertices.bin").read_bytes(), "little") > pileup / 4


def test_means_are_near_those_of_the_standard_data(job):
    events = list(rows(job / "csv" / "events.csv"))
    means = {name: statistics.fmean(getattr(event, name) for event in events) for name in STANDARD_MEANS}
    print(means)
    assert means == pytest.approx(STANDARD_MEANS, rel=0.15)


def test_nominal_hit_errors_are_the_resolutions(hits):
    residuals = defaultdict(list)
    for hit, crossing in hits.values():
        residuals[part_of(hit.module), "x", math.sqrt(hit.x_local_var)].append(hit.x_local - crossing.x_local)
        residuals[part_of(hit.module), "y", math.sqrt(hit.y_local_var)].append(hit.y_local - crossing.y_local)
    ratios = []
    for (part, axis, error), values in sorted(residuals.items()):
        # Hits at the edge of a sensor get fixed errors.
        if len(values) >= 100 and round(error, 6) != {"x": 0.005, "y": 0.0085}[axis]:
            print(f"{part}, {axis}: error {error:.5f}, resolution {width(values):.5f}, {len(values)} hits")
            ratios.append(width(values) / error)
    assert len(ratios) >= 24
    assert ratios == pytest.approx([1] * len(ratios), abs=0.25)


def test_central_efficiency_is_near_nine_tenths(particles, tracks):
    central = {key for key, particle in particles.items() if abs(particle.eta) < 1}
    efficiency = len(central & {(particle.event, particle.particle) for _, particle in tracks}) / len(central)
    print(f"efficiency {efficiency:.3f} of {len(central)} particles")
    assert efficiency == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, 1.8), (1.8, 2.5)])
def test_pulls_are_near_one(tracks, low, high):
    pulls = defaultdict(list)
    for track, truth in tracks:
        if low <= abs(truth.eta) < high:
            differences = {
                "phi": math.remainder(track.phi - truth.phi, math.tau),
                "tip": track.tip - truth.tip,
                "inv_pt": track.charge / track.pt - truth.charge / truth.pt,
                "cot_theta": math.sinh(track.eta) - math.sinh(truth.eta),
                "zip": track.zip - truth.zip,
            }
            for name, difference in differences.items():
                pulls[name].append(difference / math.sqrt(getattr(track, f"{name}_var")))
    widths = {name: round(width(values), 2) for name, values in pulls.items()}
    print(f"|eta| from {low} to {high}: {widths}")
    assert list(widths.values()) == pytest.approx([1] * 5, abs=0.25)
    assert [statistics.median(values) for values in pulls.values()] == pytest.approx([0] * 5, abs=0.1)
