"""Measures every trained run on every test case."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from hilo_core.camera import Camera
from hilo_core.devices import fast_math, pick_device
from hilo_core.errors import HiloError
from hilo_core.field.body_query import BodyQuery
from hilo_core.field.extraction import extract_surface
from hilo_core.field.network import FieldNetwork
from hilo_core.files import whole_file
from hilo_core.mesh import Surface

from ..checkpoint import load_checkpoint
from ..evaluation.metrics import directed_distance, normal_error
from ..loop import collate
from ..records import Record, read_record
from .configs import NOISES, Run, Study
from .figures import PAPER_NOISE
from .task import frozen_maps

BARE_BODY = "body.1"  # It is scored like a run.
Scores = dict[str, dict[str, float]]  # By `score_key`, and then by measure. Empty where no surface was found.
_VERSION = 1


def score_key(run: str, noise: float) -> str:
    return f"{run} at {noise}"


def score_runs(study: Study, folder: Path, device: str, share: slice = slice(None)) -> None:
    """Add what is missing to each case's file of scores, or to those of a share of the cases."""
    results, place = study.results(folder), pick_device(device)
    networks = {run.name: trained(run, study, results)[0].to(place) for run in study.runs()}
    noisy = [BARE_BODY, *(run.name for run in study.runs() if run.seed == 1 and run.variant in PAPER_NOISE)]
    for path in tqdm(sorted(folder.glob("test/*.npz"))[share], "cases", mininterval=5):
        case, file = read_record(path), results / "scores" / f"{path.stem}.json"
        scores = read_scores(file)[1] if file.exists() else {}
        truth = Surface(case["true_vertices"] * case["unit"], case["true_faces"])
        for level, noise in enumerate(NOISES):
            names = [
                name for name in (noisy if noise else [BARE_BODY, *networks]) if score_key(name, noise) not in scores
            ]
            if not names:
                continue
            body = BodyQuery(Surface(case["bodies"][level], case["body_faces"]), case["rest"], _camera(case))
            for name in names:
                surface = body.surface if name == BARE_BODY else _surface(networks[name], case, level, body, study)
                scores[score_key(name, noise)] = _measured(surface, truth, float(case["unit"]), normals=not noise)
            with whole_file(file) as draft:
                draft.write_text(json.dumps({"version": _VERSION, "group": str(case["group"]), "scores": scores}))


def read_scores(path: Path) -> tuple[str, Scores]:
    """A case's group and its scores."""
    saved = json.loads(path.read_bytes())
    if saved["version"] != _VERSION:
        raise HiloError(f"{path} has format version {saved['version']}, not {_VERSION}.")
    return saved["group"], saved["scores"]


def trained(run: Run, study: Study, results: Path) -> tuple[FieldNetwork, dict[int, dict[str, float]]]:
    """A finished run's network and validation curve."""
    network, path = FieldNetwork(run.config).eval(), results / f"{run.name}.pt"
    progress = load_checkpoint(path, nn.ModuleDict({"field": network}), []) if path.exists() else None
    if progress is None or progress.step < study.steps:
        raise HiloError(f"The run {run.name} has not had its {study.steps} steps; run `study train`.")
    return network, progress.curve


def _camera(case: Record) -> Camera:
    size, focal, centre = (case[f"camera_{name}"].tolist() for name in ("size", "focal", "centre"))
    pose = case["camera_rotation"], case["camera_position"]
    return Camera(tuple(size), focal, tuple(centre), *pose, bool(case["camera_orthographic"]))


@torch.inference_mode()
def _surface(network: FieldNetwork, case: Record, level: int, body: BodyQuery, study: Study) -> Surface | None:
    """The network's own surface. `Field` would also fill the body's core and trim to the outline, which helps some."""
    values, (lower, upper) = _logits(network, case, level, body), case["box"]
    try:
        return extract_surface(values, lower, upper, study.resolution).largest_part()
    except HiloError:
        return None


def _logits(network: FieldNetwork, case: Record, level: int, body: BodyQuery) -> Callable[[Tensor], Tensor]:
    device = next(network.parameters()).device
    maps = {name: case[name][level] for name in ("voxels", "cloth_normals", "cloth_depths")}
    batch = collate([maps | {"inputs": case["inputs"]}], device)
    with fast_math(device):
        context = network.context(*frozen_maps(batch), batch["voxels"] / 127)

    def values(points: Tensor) -> Tensor:
        asked = collate([{"places": body.places(points.numpy()), "body": body.at(points.numpy())}], device)
        features = network.features(context, asked["places"], asked["body"])
        with fast_math(device):
            logits = torch.cat([network(context, part)[0] for part in features.split(4096, 1)])
        in_picture = (asked["places"][0, :, :2].abs() < 1).all(1)
        return torch.where(in_picture, logits.clamp(-10, 10), -10).cpu()

    return values


def _measured(surface: Surface | None, truth: Surface, unit: float, normals: bool) -> dict[str, float]:
    if surface is None:
        return {}
    surface = Surface(surface.vertices * unit, surface.faces)
    p2s = directed_distance(truth, surface)
    scores = {"Chamfer": (p2s + directed_distance(surface, truth)) / 2, "P2S": p2s}
    return scores | {"Normals": normal_error(surface, truth)} if normals else scores
