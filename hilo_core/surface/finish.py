"""From the field's smooth surface to the finished one."""

from ..body.fit import Fit
from ..field.field import Field
from ..mesh import Surface
from .folds import with_folds
from .graft import grafted
from .relief import crisper, with_back_photo


def finished_surface(surface: Surface, field: Field, fit: Fit) -> Surface:
    """Add folds, hands and a face to the field's marching-cubes mesh. The result is one closed surface too."""
    maps = crisper(field.maps, fit.completed_cues, fit.pixel)
    if fit.back:
        maps = with_back_photo(maps, fit, fit.back)
    return grafted(with_folds(surface, maps), fit.body_with_face, fit.cues)
