"""From the field's smooth surface to the finished one."""

from ..body.fit import Fit
from ..cores import side_by_side
from ..cues.maps import ClothMaps
from ..field.field import Field
from ..mesh import Surface
from .far_side import with_back_photo, with_folds_carried_round
from .folds import with_folds
from .graft import grafted
from .growths import without_growths
from .locks import with_locks
from .relief import crisper
from .shoes import with_shoes


def finished_surface(surface: Surface, field: Field, fit: Fit) -> Surface:
    """Add shoes, folds, locks, hands and a face to the field's mesh. The result is one closed surface too."""
    shod, ready = side_by_side(
        lambda: with_shoes(without_growths(surface, fit), fit), lambda: (_detailed_maps(field, fit), fit.body_with_face)
    )
    maps, body = ready
    return grafted(with_locks(with_folds(shod, maps), fit), body, fit.cues)


def _detailed_maps(field: Field, fit: Fit) -> ClothMaps:
    maps = crisper(field.maps, fit.completed_cues, fit.pixel)
    return with_back_photo(maps, fit, fit.back) if fit.back else with_folds_carried_round(maps, fit)
