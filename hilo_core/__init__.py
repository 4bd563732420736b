"""One photo to a clothed, textured, rigged 3D person."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import HiloError
from .settings import Settings
from .stages import Stages

if TYPE_CHECKING:
    from .avatar.avatar import Avatar
    from .body.fit import Fit
    from .pipeline import build, fit, reconstruct

__all__ = ["Avatar", "Fit", "HiloError", "Settings", "Stages", "build", "fit", "reconstruct"]

# These bring in torch, which takes over a second, so they load when they are first used.
_HOMES = {
    "Avatar": ".avatar.avatar",
    "Fit": ".body.fit",
    "build": ".pipeline",
    "fit": ".pipeline",
    "reconstruct": ".pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
