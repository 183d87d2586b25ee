"""Reference points, trajectory segments and the split that is based on them."""

from dataclasses import replace

import numpy as np
import pytest

import hstsdk
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.survey.trajectory_segments import assign_segment_ids, assign_timed_segment_ids
from hstsdk.training.validation_split import split_train_validation
from tests.support import build_dataset


def build_points(x, floor=0, **fields):
    return ReferencePoints(build_dataset(np.full((len(x), 1), -50), x, floor, **fields))


def test_reference_points_are_cell_centroids_sorted_by_floor():
    dataset = build_points([0.2, 0.2, 0.6, 1.2, 7], floor=[1, 0, 0, 0, 0]).dataset
    points = ReferencePoints(dataset, grid_size=1)
    assert points.xy[:, 0] == pytest.approx([0.4, 1.2, 7, 0.2])
    assert points.floor.tolist() == [0, 0, 0, 1]
    assert points.point_of_scan.tolist() == [3, 0, 0, 1, 2]
    assert points.spacing == pytest.approx(0.8)
    assert points.neighbors.tolist() == [[1, 0, 0, 0], [0, 1, 1, 1], [2] * 4, [3] * 4]
    assert len(ReferencePoints(dataset)) == 3


def test_repeated_readings_form_segments_of_at_most_a_tenth_of_the_scans():
    dataset = build_dataset(np.full((50, 5), -50), np.arange(50))
    assert assign_segment_ids(dataset).tolist() == np.arange(1, 11).repeat(5).tolist()


@pytest.mark.parametrize(
    "dataset",
    [
        build_dataset(np.full((50, 5), -50), np.zeros(50)),
        build_dataset(np.full((50, 5), -50), np.arange(50), floor=np.arange(50) % 2),
        build_dataset(np.full((50, 4), -50), np.arange(50)),
        build_dataset(-50 - np.arange(50)[:, None] * (np.arange(13) >= 5), np.arange(50)),
    ],
    ids=["stationary", "floor changes", "4 repeated readings", "5 of 13 repeated readings"],
)
def test_other_scans_are_separate_segments(dataset):
    assert len(set(assign_segment_ids(dataset))) == 50


def test_timed_segments_end_at_a_pause_and_need_5_scans(tmp_path):
    seconds = [*range(6), *range(100, 104), *range(200, 205), *range(300, 4800, 100)]
    rows = [f"{x},0,{time},-50" for x, time in enumerate(seconds)]
    (tmp_path / "survey.csv").write_text("\n".join(["x,y,time,ap1", *rows]))
    ids = assign_timed_segment_ids(hstsdk.read_survey(tmp_path / "survey.csv"))
    assert ids.tolist() == [1] * 6 + [0] * 4 + [2] * 5 + [0] * 45


def test_split_holds_out_15_percent_of_whole_points_by_seed():
    points = build_points(np.tile(np.arange(0, 120, 3), 2))
    training, validation = split_train_validation(points, seed=0)
    assert (len(training.xy), len(validation.xy)) == (2 * 34, 2 * 6)
    assert set(training.xy[:, 0]).isdisjoint(validation.xy[:, 0])
    assert np.array_equal(split_train_validation(points, 0).validation.xy, validation.xy)
    assert not np.array_equal(split_train_validation(points, 1).validation.xy, validation.xy)


@pytest.mark.parametrize("seed", range(10))
def test_every_floor_stays_in_the_training_split(seed):
    points = build_points(np.arange(0, 60, 3), floor=[*range(16), 0, 0, 0, 0])
    training, validation = split_train_validation(points, seed)
    assert set(training.floor) == set(range(16))
    assert validation.floor.tolist() == [0, 0, 0]


@pytest.mark.parametrize("seed", range(10))
def test_splits_share_no_point_and_no_segment_of_overlapping_trajectories(seed):
    dataset = build_points(np.tile(np.arange(0, 150, 3), 2)).dataset
    dataset = replace(dataset, timed_segment_ids=1 + np.arange(100) // 7)
    training, validation = split_train_validation(ReferencePoints(dataset), seed)
    assert set(training.xy[:, 0]).isdisjoint(validation.xy[:, 0])
    assert set(training.timed_segment_ids).isdisjoint(validation.timed_segment_ids)


def test_split_needs_7_points_and_a_floor_with_two():
    assert split_train_validation(build_points(np.arange(0, 18, 3)), 0) is None
    assert split_train_validation(build_points(np.arange(0, 21, 3)), 0)
    assert split_train_validation(build_points(np.zeros(9), floor=np.arange(9)), 0) is None
