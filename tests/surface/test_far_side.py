from dataclasses import replace

import numpy as np

from hilo_core.rays import RayCaster
from hilo_core.rotations import to_matrices, unit
from hilo_core.surface.far_side import with_back_photo, with_folds_carried_round


def test_a_back_photos_folds_reach_the_back_the_right_way_round(example_avatar):
    fit, maps = example_avatar.fit, example_avatar.field.maps
    half_turn, pelvis = to_matrices(np.array([0, np.pi, 0])), fit.body.joints[0]
    camera = fit.cues.camera.moved(half_turn, pelvis - half_turn @ pelvis)
    caster = RayCaster(fit.body.surface)
    fine, coarse = caster.look(camera), caster.look(camera.resized(0.25))

    def slopes(points):  # Of folds that run down the back, along the world's x.
        return 0.1 * np.sin(points[:, 0] * 2 * np.pi / 0.08)

    folds = np.outer(slopes(fine.blend(fit.body.surface.vertices)), (1, 0, 0)) @ camera.rotation.T
    cues = replace(
        fit.cues,
        camera=camera,
        mask=fine.mask.astype(np.float32),
        parts=0 * fit.cues.parts,
        normals=unit(fine.scatter(folds) + (0, 0, 1)),
        coordinates=coarse.scatter(coarse.blend(fit.model.template)),
    )
    changed = with_back_photo(maps, fit, replace(fit, cues=cues))
    back = caster.look_back(maps.camera, caster.look(maps.camera))
    points, (x, y, _) = back.blend(fit.body.surface.vertices), back.blend(fit.model.template).T
    trunk = (np.abs(x) < 0.09) & (y > 0.1) & (y < 0.4)
    gained = ((changed.normals[1] - maps.normals[1])[back.mask] @ maps.camera.rotation)[trunk, 0]
    assert np.corrcoef(gained, slopes(points[trunk]))[0, 1] > 0.8 and gained.std() > 0.05
    assert np.array_equal(changed.normals[0], maps.normals[0])


def test_the_fronts_folds_run_round_the_legs_but_not_round_the_chest(example_avatar):
    fit, maps = example_avatar.fit, example_avatar.field.maps
    caster = RayCaster(fit.body.surface)
    front = caster.look(maps.camera)

    def slopes(hits):  # Of level folds.
        return 0.1 * np.sin(hits.blend(fit.model.template)[:, 1] * 2 * np.pi / 0.09)

    cues = replace(fit.cues, normals=unit(front.scatter(np.outer(slopes(front), (0, 1, 0))) + (0, 0, 1)))
    back = caster.look_back(maps.camera, front)
    gained = (with_folds_carried_round(maps, replace(fit, cues=cues)).normals[1] - maps.normals[1])[back.mask, 1]
    x, y, _ = back.blend(fit.model.template).T
    thighs, shoulders = (y < -0.22) & (y > -0.4), (np.abs(x) < 0.1) & (y > 0.28) & (y < 0.42)
    assert np.corrcoef(gained[thighs], slopes(back)[thighs])[0, 1] > 0.5
    assert gained[thighs].std() > 0.03 and gained[shoulders].std() < 0.005
