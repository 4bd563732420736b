"""Random poses: motion capture, stills, and the ways people stand and sit for a photo."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from hilo_core.body.model import open_body
from hilo_core.body.skeleton import BODY_JOINT_COUNT, JOINT, JOINT_COUNT, MOVES, SIDES, mirror_pose
from hilo_core.body.skinning import apply, joint_transforms, skin
from hilo_core.mesh import Surface
from hilo_core.motion.bvh import read_bvh
from hilo_core.motion.retarget import retarget
from hilo_core.rotations import best_rotation, to_axis_angles, to_matrices, unit

from .split import Split, in_split

_ARMS = MOVES[JOINT["left_collar"]] | MOVES[JOINT["right_collar"]]
_SPINE = [JOINT[name] for name in ("spine1", "spine2", "spine3")]
# Where a left wrist goes, from the pelvis of an upright body: likelihood, place, its spread, where the elbow points.
_HAND_PLACES = {
    "hanging": (9.0, (0.25, -0.08, 0.06), (0.035, 0.015, 0.05), (0.3, 0.0, -1.0)),
    "on the hip": (1.5, (0.21, 0.11, 0.02), (0.015, 0.04, 0.02), (1.0, 0.0, -0.4)),
    "in a pocket": (1.2, (0.17, -0.01, 0.09), (0.01, 0.02, 0.01), (0.6, 0.0, -1.0)),
    "clasped": (1.0, (0.07, 0.04, 0.19), (0.02, 0.06, 0.02), (1.0, 0.0, -0.5)),
    "crossed": (1.0, (-0.07, 0.25, 0.2), (0.02, 0.025, 0.02), (0.5, -1.0, 0.5)),
    "behind": (0.5, (0.07, 0.02, -0.15), (0.03, 0.04, 0.01), (1.0, 0.0, -0.6)),
    "holding": (1.8, (0.16, 0.26, 0.26), (0.09, 0.09, 0.05), (0.4, -1.0, -0.4)),
    "at the head": (1.0, (0.13, 0.56, 0.1), (0.04, 0.09, 0.07), (1.0, -0.5, 0.5)),
    "raised": (0.8, (0.35, 0.8, 0.1), (0.12, 0.12, 0.1), (1.0, -0.3, 0.0)),
    "out": (1.5, (0.56, 0.22, 0.1), (0.1, 0.2, 0.1), (0.0, -0.5, -1.0)),
}


def random_pose(assets: Path, split: Split, random: np.random.Generator) -> np.ndarray:
    """An axis-angle pose (55, 3) that faces roughly +Z, with straight fingers."""
    kind = random.choice(["motion", "still", "standing", "seated", "spread"], p=[0.36, 0.07, 0.41, 0.13, 0.03])
    if kind in ("motion", "still"):
        pose = _recorded(assets, split, kind == "still", random)
        if random.random() < 0.3:
            _place_arms(pose, random)
        elif split == "train" and random.random() < 0.6:
            _vary(pose, _recorded(assets, split, False, random), random)
    else:
        pose = _seated(random) if kind == "seated" else _standing(random)
        if kind == "spread":
            drop = random.choice([0.0, 0.8]) + random.normal(0, 0.15)
            pose[[JOINT["left_shoulder"], JOINT["right_shoulder"]], 2] = -drop, drop
        elif random.random() < 0.15:
            pose[_ARMS] = _recorded(assets, split, False, random)[_ARMS]
        else:
            _place_arms(pose, random, lift=0.13 if kind == "seated" else 0.0)
    pose[1:BODY_JOINT_COUNT] += random.normal(0, 0.025, (BODY_JOINT_COUNT - 1, 3))
    pose[[JOINT["neck"], JOINT["head"]]] += random.normal(0, (0.08, 0.17, 0.05))
    return mirror_pose(pose) if random.random() < 0.5 else pose


def standing_pose(random: np.random.Generator) -> np.ndarray:
    """An upright pose (55, 3), with the hands in usual places."""
    pose = _standing(random)
    _place_arms(pose, random)
    return pose


def free_arms(pose: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The pose with each arm swung out of the trunk and thighs, as a heavier body needs."""
    model, pose = open_body(), pose.copy()
    vertices, joints = model.rest(shape)
    trunk = np.flatnonzero(model.weights[:, _ARMS].sum(1) < 0.05)[::3]
    transforms = joint_transforms(to_matrices(pose), joints)
    points, lifted = (skin(v[trunk], model.weights[trunk], transforms) for v in (vertices, vertices + _normals()))
    tree = cKDTree(points)
    for side in SIDES:
        shoulder, elbow, wrist, knuckle = (
            JOINT[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist", "middle1")
        )
        for _ in range(8):
            transforms = joint_transforms(to_matrices(pose), joints)
            at = apply(transforms, joints)
            probes = np.stack([at[elbow], (at[elbow] + at[wrist]) / 2, at[wrist], at[knuckle]])
            distance, nearest = tree.query(probes)
            outward = (lifted - points)[nearest]
            depth = (0.035, 0.03, 0.022, 0.015) - np.copysign(distance, ((probes - points[nearest]) * outward).sum(1))
            if depth[worst := depth.argmax()] < 0.004:
                break
            arm = probes[worst] - at[shoulder]
            swing = np.cross(arm, outward[worst]) * depth[worst] / (arm @ arm) @ transforms[shoulder, :, :3]
            pose[shoulder] = to_axis_angles(to_matrices(pose[shoulder]) @ to_matrices(swing))
    return pose


@cache
def _normals() -> np.ndarray:
    return Surface(open_body().template, open_body().faces).normals


@cache
def _clips(assets: Path, split: Split, stills: bool) -> list[np.ndarray]:
    paths = sorted((assets / "poses").glob("makehuman-poses/**/*.bvh" if stills else "cmu-*/*.bvh"))
    return [retarget(read_bvh(path))[0][0 if stills else 3 :] for path in paths if in_split(path.stem, split)]


def _recorded(assets: Path, split: Split, still: bool, random: np.random.Generator) -> np.ndarray:
    clips = _clips(assets, split, still)
    lengths = np.sqrt([len(clip) for clip in clips])
    pose = random.choice(clips[random.choice(len(clips), p=lengths / lengths.sum())])
    root = to_matrices(pose[0])
    pose[0] = to_axis_angles(to_matrices(np.array([0, np.arctan2(root[2, 0], root[0, 0]), 0])) @ root)
    pose[[JOINT["left_hip"], JOINT["right_hip"]], 2] += np.array([-1, 1]) * random.uniform(
        0, 0.07
    )  # Our hips are wide.
    return pose


def _vary(pose: np.ndarray, other: np.ndarray, random: np.random.Generator) -> None:
    """Make a recorded pose a new one: some limbs come from `other`, and all are exaggerated or toned down."""
    for root in ("left_collar", "right_collar", "spine1", "left_hip"):
        if random.random() < 0.25:
            pose[MOVES[JOINT[root]]] = other[MOVES[JOINT[root]]]
    legs = MOVES[JOINT["left_hip"]] | MOVES[JOINT["right_hip"]]
    pose[legs] *= min(random.uniform(0.8, 1.5), 2.4 / np.linalg.norm(pose[legs], axis=1).max())
    pose[[JOINT[f"{side}_{name}"] for side in SIDES for name in ("hip", "shoulder")]] += random.normal(0, 0.13, (4, 3))
    pose[0] += random.normal(0, (0.13, 0, 0.13))


def _standing(random: np.random.Generator) -> np.ndarray:
    """Weight on the right leg; the left stands beside it, steps, relaxes or crosses."""
    pose = np.zeros((JOINT_COUNT, 3))
    pose[0] = random.normal(0, (0.035, 0.1, 0.04))
    pose[_SPINE] = random.normal(0, (0.03, 0.05, 0.015), (3, 3)) - pose[0] / 2.5
    stance, bend = random.gamma(2, 0.04) - 0.1, random.gamma(1, 0.3) * (random.random() < 0.5)
    step = random.normal(0, 0.17) * (random.random() < 0.5)
    if random.random() < 0.1:
        stance, step = random.uniform(-0.21, -0.12), random.choice([-0.2, 0.2])
    for side, sign, knee in (("left", 1, bend), ("right", -1, 0.0)):
        knee += random.normal(-0.02, 0.05)
        swing = to_matrices(np.array([sign * step - knee / 2, 0, sign * stance]))
        thigh = swing @ to_matrices(np.array([0, sign * random.normal(0.13, 0.17), 0]))
        foot = to_matrices(np.array([random.gamma(0.5, 0.15), np.arctan2(thigh[0, 2], thigh[2, 2]), 0]))
        pose[JOINT[f"{side}_hip"]] = to_axis_angles(to_matrices(pose[0]).T @ thigh)
        pose[JOINT[f"{side}_knee"], 0] = knee
        pose[JOINT[f"{side}_ankle"]] = to_axis_angles((thigh @ to_matrices(np.array([knee, 0, 0]))).T @ foot)
    return pose


def _seated(random: np.random.Generator) -> np.ndarray:
    """On a chair, a high stool or the floor, or squatting; sometimes with crossed legs."""
    pose = np.zeros((JOINT_COUNT, 3))
    pose[0, 0] = random.normal(-0.2, 0.17)
    pose[_SPINE] = random.normal((0.11, 0, 0), (0.07, 0.06, 0.03))
    lift, bend = random.choice([(1.5, 1.5), (1.5, 1.5), (1.0, 1.2), (1.9, 2.2), (1.6, 0.5)])
    spread, crossed = random.gamma(1.5, 0.16) - 0.08, random.random() < 0.25
    for side, sign in zip(SIDES, (1, -1)):
        raised = lift + pose[0, 0] + random.normal(0, 0.15) + (0.35 if crossed and sign > 0 else 0)
        outward = random.normal(-0.25, 0.08) if crossed else spread
        turns = to_matrices(
            np.array([[-raised, 0, 0], [0, 0, sign * outward], [0, sign * random.normal(0.15, 0.25), 0]])
        )
        pose[JOINT[f"{side}_hip"]] = to_axis_angles(turns[0] @ turns[1] @ turns[2])
        pose[JOINT[f"{side}_knee"], 0] = np.clip(bend + random.normal(0, 0.33), 0, 2.45)
        pose[JOINT[f"{side}_ankle"], 0] = random.normal(0.1, 0.22)
    return pose


def _place_arms(pose: np.ndarray, random: np.random.Generator, lift: float = 0.0) -> None:
    """Send each hand to a usual place; `lift` raises low hands and brings them forward, onto a lap."""
    places = list(_HAND_PLACES.values())
    odds = np.array([place[0] for place in places])
    choices = random.choice(len(places), 2, p=odds / odds.sum())
    arms = []
    for choice in choices[[0, int(random.random() < 0.45)]]:
        _, place, spread, elbow = places[choice]
        wrist = random.normal(place, spread)
        wrist += np.array([-0.3, 1.0, 1.4]) * lift * random.uniform(0.4, 1.2) * (wrist[1] < 0.1)
        arms.append(_left_arm(wrist, elbow + random.normal(0, 0.25, 3), random))
    pose[_ARMS] = (arms[0] + mirror_pose(arms[1]))[_ARMS]


def _left_arm(wrist: np.ndarray, elbow_hint: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A pose (55, 3) that is zero but for the left arm, by two-bone inverse kinematics."""
    pose, joints = np.zeros((JOINT_COUNT, 3)), open_body().joints
    chain = [JOINT[f"left_{name}"] for name in ("collar", "shoulder", "elbow", "wrist")]
    pose[chain[0]] = random.normal((0, 0, float(np.interp(wrist[1], [0.1, 0.9], [-0.26, 0.25]))), (0.02, 0.07, 0.05))
    collar = to_matrices(pose[chain[0]])
    reach = wrist - joints[chain[0]] - collar @ (joints[chain[1]] - joints[chain[0]])
    upper, lower = np.linalg.norm(np.diff(joints[chain[1:]], axis=0), axis=1)
    length = np.clip(np.linalg.norm(reach), 0.14, (upper + lower) * random.uniform(0.965, 0.999))
    hinge = unit(np.cross(reach, elbow_hint))
    opening = np.arccos((upper**2 + length**2 - lower**2) / (2 * upper * length))
    shoulder = best_rotation(np.eye(3)[:2], np.stack([to_matrices(hinge * opening) @ unit(reach), hinge]))
    flexion = np.pi - np.arccos((upper**2 + lower**2 - length**2) / (2 * upper * lower))
    twist = random.normal(0, 0.45)
    pose[chain[1]] = to_axis_angles(collar.T @ shoulder)
    pose[chain[2]] = to_axis_angles(to_matrices(np.array([0, -flexion, 0])) @ to_matrices(np.array([twist / 2, 0, 0])))
    pose[chain[3]] = random.normal((twist / 2, 0, 0), (0.1, 0.13, 0.25))
    return pose
