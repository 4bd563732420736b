"""Finds where MediaPipe's 468 face landmarks lie on the open body, by running its face model on renders of the body."""

from pathlib import Path

import igl
import numpy as np
from safetensors.numpy import save_file

from hilo_core.body.face import ANCHORS_FILE
from hilo_core.body.model import BodyParams, PosedBody, open_body
from hilo_core.body.skeleton import JOINT, JOINT_COUNT
from hilo_core.camera import Camera
from hilo_core.mesh import Surface, join
from hilo_core.photo.lite import LiteModel
from hilo_core.photo.region import Region
from hilo_core.rays import RayCaster
from hilo_core.rotations import unit
from hilo_core.surface.smoothing import faired

from .people.mannequin import BODY_VERTEX_COUNT, mannequin
from .people.wardrobe import garment, texture

_SIZE = 256  # Pixels across a render.
_LOWER_LIP = [88, 178, 87, 14, 317, 402, 318, 89, 179, 86, 15, 316, 403, 319]  # Its two inner rows of landmarks.


def label_face(assets: Path, people: int = 120) -> None:
    """Write each landmark's triangle and barycentric weights: its median place over random faces, skins and views."""
    random, face_model, model = np.random.default_rng(0), LiteModel("face"), open_body()
    places = []
    for _ in range(people):
        params, camera = _sitting(random)
        pixels = _landmarks(face_model, _portrait(assets, mannequin().pose(params), camera, random))
        hits = RayCaster(model.pose(params).surface).cast(*camera.rays(pixels))
        places.append(np.where(hits.mask[:, None], hits.scatter(hits.blend(model.template)), np.nan))
    points, jaw = np.nanmedian(places, 0).astype(float), _jaw_share()
    _, faces, closest = igl.point_mesh_squared_distance(points, model.template, model.faces)
    # The model takes the upper lip's shaded underside for the mouth, and puts the lower lip's edge there.
    below = np.flatnonzero(jaw[model.faces].mean(1) > 0.35)
    _, nearest, closest[_LOWER_LIP] = igl.point_mesh_squared_distance(
        points[_LOWER_LIP], model.template, model.faces[below]
    )
    faces[_LOWER_LIP] = below[nearest]
    corners = model.faces[faces]
    weights = np.array(igl.barycentric_coordinates(closest, *model.template[corners.T]), np.float32, order="C")
    arrays = {"corners": corners.astype(np.int16), "weights": weights, "jaw": jaw.astype(np.float16)}
    save_file(arrays, ANCHORS_FILE, {"version": "1"})


def _jaw_share() -> np.ndarray:
    """The jaw's skin weight (V,), running evenly from lip to lip across the inside of the shut mouth."""
    model = open_body()
    inside = np.abs(model.template - mannequin().template[:BODY_VERTEX_COUNT]).max(1) > 1e-5
    return faired(Surface(model.weights[:, [JOINT["jaw"]] * 3], model.faces), inside, 1).vertices[:, 0]


def _sitting(random: np.random.Generator) -> tuple[BodyParams, Camera]:
    """A random body with its head a little turned, and a camera that frames the head."""
    pose = np.zeros((JOINT_COUNT, 3))
    pose[JOINT["head"]] = random.normal(0, (0.1, 0.2, 0))
    params = BodyParams(random.normal(0, 0.8, len(open_body().shape_directions)), pose, np.zeros(3))
    position = open_body().rest(params.shape)[1][JOINT["head"]] + (0, 0.01, 2)
    return params, Camera((_SIZE, _SIZE), 6.0 * _SIZE, (_SIZE / 2, _SIZE / 2), position=position)


def _portrait(assets: Path, body: PosedBody, camera: Camera, random: np.random.Generator) -> np.ndarray:
    """A picture (H, W, 3) uint8 of the mannequin with a random skin, eyes, brows and light."""
    folder = assets / "wardrobe/makehuman-system"
    skins, brows = (sorted(folder.glob(pattern)) for pattern in ("skins/*male/*.mhmat", "eyebrows/*/*.mhclo"))
    worn = [
        garment(assets, path) for path in (folder / "eyes/low-poly/low-poly.mhclo", brows[random.integers(len(brows))])
    ]
    surfaces: list[Surface] = [body.surface, *(piece.worn(body)[1] for piece in worn)]
    uvs = np.concatenate([mannequin().uvs, *(piece.mesh.uvs for piece in worn)])
    albedos = [texture(skins[random.integers(len(skins))], size=1024), *(piece.albedo for piece in worn)]

    scene = join(surfaces)
    hits = RayCaster(scene).look(camera)
    owners = np.searchsorted(np.cumsum([len(surface.faces) for surface in surfaces]), hits.faces, "right")
    colours = np.zeros((len(owners), 3))
    for owner, albedo in enumerate(albedos):
        assert albedo is not None
        own = owners == owner
        u, v = (np.einsum("nkc,nk->cn", uvs[hits.faces[own]], hits.weights[own]) % 1 * len(albedo)).astype(int)
        colours[own] = albedo[-1 - v, u, :3]
    light = unit(random.normal((0, 0.25, 1), 0.3))
    shading = 0.4 + 0.65 * np.maximum(unit(hits.blend(scene.normals)) @ light, 0)
    image = hits.scatter(np.minimum(colours * shading[:, None], 255))
    image[~hits.mask] = random.uniform(30, 230, 3)
    return image.astype(np.uint8)


def _landmarks(face_model: LiteModel, image: np.ndarray) -> np.ndarray:
    """The landmarks' pixels (468, 2). The model expects a square half as large again as the face, so it runs twice."""
    region = Region(np.full(2, _SIZE / 2), np.array([0, -0.45 * _SIZE]))
    for _ in range(2):
        pixels = region.to_pixels(face_model(image, region)[0].reshape(-1, 3)[:, :2] / face_model.size)
        region = Region((pixels.min(0) + pixels.max(0)) / 2, np.array([0, -0.75 * np.ptp(pixels, axis=0).max()]))
    return pixels
