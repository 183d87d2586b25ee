"""Ablates the settings of the paper's models. Run `python -m benchmarks.paper_choices`.

It evaluates on a validation split of UJIIndoorLoc's training file, and reads no other file.
"""

from concurrent.futures import ProcessPoolExecutor

import torch

import hstsdk
from benchmarks.tables import record_table
from hstsdk.architectures import Augmentation
from hstsdk.architectures.paper.cnn import create_linked_cnn
from hstsdk.architectures.paper.config import PaperModelConfig
from hstsdk.architectures.paper.dnn import create_linked_dnn
from hstsdk.core.rssi import normalize_rssi
from hstsdk.survey.fingerprints import FingerprintDataset
from hstsdk.survey.reference_points import ReferencePoints
from hstsdk.training.data.rng import DeviceRng
from hstsdk.training.data.sampler import BatchSampler
from hstsdk.training.fitting import fit_networks
from hstsdk.training.validation_split import split_train_validation

CPU = torch.device("cpu")
VARIANTS = {
    "linked-cnn": create_linked_cnn(PaperModelConfig()),
    "linked-cnn, last weights": create_linked_cnn(PaperModelConfig(swa_fraction=0)),
    "linked-dnn": create_linked_dnn(PaperModelConfig()),
    "linked-dnn, inputs from 0 to 1": create_linked_dnn(PaperModelConfig(features=normalize_rssi)),
    "linked-dnn, constant learning rate": create_linked_dnn(PaperModelConfig(final_lr_fraction=1)),
    "linked-dnn, no augmentation": create_linked_dnn(PaperModelConfig(augmentation=None)),
    "linked-dnn, half the position epochs": create_linked_dnn(
        PaperModelConfig(dnn_position_epochs=16)
    ),
}


def evaluate_variant(name: str) -> list[str]:
    torch.set_num_threads(1)
    survey, architecture = hstsdk.read_survey("ujiindoorloc"), VARIANTS[name]
    xy = survey.xy - survey.xy.mean(axis=0)
    dataset = FingerprintDataset(survey.rssi, xy, survey.floor_index, survey.floors)
    split = split_train_validation(ReferencePoints(dataset), seed=0)
    assert split
    points = ReferencePoints(split.training, architecture.grid_size)
    (network,) = fit_networks(architecture, [points], 0, CPU, lambda fraction: None)

    cells, scan_count = [name], len(split.validation.xy)
    sampler = BatchSampler(ReferencePoints(split.validation), DeviceRng(1, CPU))
    for augmentation in (None, Augmentation(max_mixup_weight=0, spurious_reading_count=0)):
        rssi, floor, true_xy = next(sampler.iterate_sequentially(scan_count, augmentation))
        fix = network.predict_fix(rssi)
        distance, is_hit = (fix.xy - true_xy).norm(dim=1), fix.floor.flatten() == floor
        cells.append(f"{distance.mean():.2f}, {is_hit.float().mean():.1%}")
    return cells


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        header = ["Mean distance, floor hit", "As recorded", "As other phones (simulated)"]
        record_table("paper-ablations", header, pool.map(evaluate_variant, VARIANTS))
