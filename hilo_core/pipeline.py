"""The whole path: `fit` finds the body in a photo, and `build` dresses it."""

from dataclasses import replace
from pathlib import Path

from .avatar.avatar import Avatar
from .body.fit import Fit
from .body.fitting import fit_body
from .body.smplx_model import converted, read_smplx
from .cores import serial_blas
from .devices import memory_advice
from .field.field import Field
from .networks import load_networks
from .photo.finding import find_person, load_finder
from .settings import Settings
from .stages import Stages
from .surface.finish import finished_surface


@memory_advice()
@serial_blas()
def fit(photo: Path | str, settings: Settings = Settings(), stages: Stages | None = None) -> Fit:
    """Find the chosen person in a photo, and fit the body and the camera to them."""
    stages = stages or Stages()
    with stages("models"):
        load_finder()
        networks = load_networks(settings.weights, settings.device)
    with stages("person"):
        person = find_person(Path(photo), settings.person, settings.mask)
        from_behind = find_person(settings.back) if settings.back else None
    with stages("cues"):
        cues = networks.cues(person)
    with stages("body"):
        front = fit_body(person, cues)
        if from_behind is None:
            return front
        return replace(front, back=fit_body(from_behind, networks.cues(from_behind), front.params))


@memory_advice()
@serial_blas()
def build(fit: Fit, settings: Settings = Settings(), stages: Stages | None = None) -> Avatar:
    """Make the clothed surface around a fitted body. The rig and textures follow when they are first used."""
    stages = stages or Stages()
    with stages("models"):
        networks = load_networks(settings.weights, settings.device)
        smplx = read_smplx(settings.smplx) if settings.smplx else None
    with stages("field"):
        if smplx:
            body = smplx.pose(converted(smplx, fit.params.pose, fit.body.surface))
            field = Field(networks, fit.completed_cues, body.surface, smplx.template)
        else:
            field = Field.of(fit, networks)
        surface = field.surface(settings.resolved.resolution)
    with stages("detail"):
        surface = finished_surface(surface, field, fit)
    return Avatar(fit, field, surface, settings, stages)


def reconstruct(photo: Path | str, settings: Settings = Settings(), stages: Stages | None = None) -> Avatar:
    """Turn a photo into an avatar. Loaded models are reused between calls."""
    stages = stages or Stages()
    return build(fit(photo, settings, stages), settings, stages)
