"""Runs the image network on a person."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import Tensor

from ..camera import Camera, warp
from ..devices import fast_math
from ..layers import channels_last, unit_maps
from ..photo.person import Person
from ..rotations import best_rotation, to_axis_angles
from .backbone import Backbone
from .crop import HINT_STEP, crop_camera, hint_maps, landmark_vector
from .maps import Cues, Guess
from .network import SURFACE_CHANNELS, CueNetwork


def read_cues(backbone: Backbone, network: CueNetwork, person: Person) -> Cues:
    """Crop the person, and predict the maps. A mask that the user gave replaces the predicted one."""
    mask = person.rough_mask if person.given_mask is None else person.given_mask
    camera = _crop_of(person, mask)
    image, mask = (warp(picture, person.camera, camera) for picture in (person.image, mask))
    pixels = person.pixels_in(camera, person.body.pixels)
    landmarks = landmark_vector(pixels, person.body_points_in(camera), person.body.visibility)
    device = network.places.device
    images, hints, vector = (torch.from_numpy(a)[None].to(device) for a in (image, hint_maps(mask, pixels), landmarks))
    with torch.inference_mode():
        cues = predicted_cues(network, camera, images, backbone(images), hints, vector)
    return cues if person.given_mask is None else replace(cues, mask=mask.astype(np.float32) / 255)


@torch.inference_mode()
def predicted_cues(
    network: CueNetwork, camera: Camera, images: Tensor, tokens: Tensor, hints: Tensor, landmarks: Tensor
) -> Cues:
    """Cues from a batch of one: uint8 images (1, H, W, 3) and hints, tokens, and the landmark vector."""
    pixels = images.permute(0, 3, 1, 2) / 255
    with fast_math(images.device):
        coarse = network(pixels, tokens, hints.permute(0, 3, 1, 2) / 255, landmarks)
        mask, parts, normals = (
            network.sharpen(pixels, coarse.features, coarse.surface).float().split(SURFACE_CHANNELS, 1)
        )
    body = channels_last(coarse.body)
    rotations, shape, up = (
        value[0].cpu().numpy().astype(float) for value in (coarse.rotations, coarse.shape, coarse.up)
    )
    return Cues(
        camera=camera,
        image=images[0].cpu().numpy(),
        mask=_along_skeleton(channels_last(mask.sigmoid())[..., 0], hints[0, ..., 1:].bool().any(-1).cpu().numpy()),
        parts=channels_last(parts.softmax(1)),
        normals=channels_last(unit_maps(normals)),
        body_mask=channels_last(coarse.body_mask.sigmoid())[..., 0],
        coordinates=body[..., :3],
        depth=body[..., 3],
        spread=channels_last(coarse.log_spread.exp()),
        guess=Guess(to_axis_angles(best_rotation(np.eye(3), rotations.transpose(0, 2, 1))), shape, up),
        drape=channels_last(torch.cat([coarse.drape[:, :1].tanh(), coarse.drape[:, 1:]], 1)),
    )


def _along_skeleton(mask: np.ndarray, skeleton: np.ndarray) -> np.ndarray:
    """The mask (H, W) without islands that no limb of the hint's skeleton (H / 4, W / 4) touches, and without haze."""
    count, labels = cv2.connectedComponents((mask > 0.5).view(np.uint8))
    touched = (
        np.bincount(labels[HINT_STEP // 2 :: HINT_STEP, HINT_STEP // 2 :: HINT_STEP][skeleton], minlength=count) > 0
    )
    return mask * cv2.dilate((touched[labels] & (labels > 0)).view(np.uint8), np.ones((5, 5)))


def _crop_of(person: Person, mask: np.ndarray) -> Camera:
    landmarks = person.body.pixels
    step = max(1, max(mask.shape) // 256)
    covered = (np.argwhere(mask[::step, ::step] > 127)[:, ::-1] + 0.5) * step
    # The rough mask can take in a neighbour, and the landmarks can lie beyond the photo's edge.
    reach = 0.16 * np.ptp(landmarks, axis=0).max()
    covered = covered.clip(landmarks.min(0) - reach, landmarks.max(0) + reach)
    trunk = landmarks[[[23, 24], [11, 12]]].mean(1)
    return crop_camera(person.camera, np.r_[covered, landmarks], trunk, fill=0.9)
