"""Has Godot 4 import a GLB made with `--engine godot`, map it to its humanoid profile and play two clips on it.

python tools/check_godot.py AVATAR.glb [--godot COMMAND]
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hilo_core.avatar.engines import ENGINES

# What the import dialog writes when a bone map is set. `--import` then retargets the skeleton to the profile.
_IMPORT = """[remap]
importer="scene"
type="PackedScene"

[params]
_subresources={"nodes": {"PATH:Skeleton3D": {"retarget/bone_map": Resource("res://bone_map.tres")}}}
"""
_BONE_MAP = """[gd_resource type="BoneMap" format=3]

[sub_resource type="SkeletonProfileHumanoid" id="humanoid"]

[resource]
profile = SubResource("humanoid")
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("glb", type=Path)
    parser.add_argument("--godot", default="godot", help="the command that starts Godot")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        (project / "project.godot").write_text("config_version=5\n")
        shutil.copy(args.glb, project / "avatar.glb")
        shutil.copy(Path(__file__).with_suffix(".gd"), project / "check.gd")
        (project / "avatar.glb.import").write_text(_IMPORT)
        rows = [f'bone_map/{name} = &"{name}"\n' for name in ENGINES["godot"].bones.values()]
        (project / "bone_map.tres").write_text(_BONE_MAP + "".join(rows))
        godot = [*shlex.split(args.godot), "--headless", "--path", folder]
        subprocess.run([*godot, "--import"], check=True, timeout=300, stdout=subprocess.DEVNULL)
        return subprocess.run([*godot, "--script", "check.gd"], timeout=60).returncode


if __name__ == "__main__":
    sys.exit(main())
