"""The add-on is tested as users get it: the built zip, installed into an empty profile.

These tests never import hilo_core, so they run on any bpy; HILO_PYTHON may then name the Python that has it.
"""

import importlib
import os
import sys
import tempfile
from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("bpy") else ["test_*.py"]
_profile = tempfile.TemporaryDirectory(prefix="hilo-profile-")
os.environ["BLENDER_USER_RESOURCES"] = _profile.name  # Before bpy is imported.


@pytest.fixture(scope="session")
def extension(tmp_path_factory):
    from tools.build_extension import build

    return build(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def hilo(extension):
    """The installed add-on's package."""
    import bpy

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HILO_PYTHON", os.environ.get("HILO_PYTHON", sys.executable))
        bpy.context.preferences.system.use_online_access = True
        bpy.ops.extensions.package_install_files(filepath=str(extension), repo="user_default", enable_on_install=True)
        package = importlib.import_module("bl_ext.user_default.hilo")
        yield package
        bpy.ops.preferences.addon_disable(module=package.__name__)  # Or bpy 4.5 hangs on exit.


@pytest.fixture(autouse=True)
def empty_scene(hilo):
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture(scope="session")
def avatar_file(hilo, tmp_path_factory):
    """A .blend file with one real reconstruction, made away from the origin from a photo that is then deleted."""
    import bpy
    from looking import CURSOR, PHOTO

    folder = tmp_path_factory.mktemp("private")
    (photo := folder / "Zoë's 写真.png").write_bytes(PHOTO.read_bytes())
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.cursor.location = CURSOR
    assert bpy.ops.hilo.reconstruct(filepath=str(photo), quality="draft", height=1.8, lods=2) == {"FINISHED"}
    photo.unlink()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "avatar.blend"))
    return folder / "avatar.blend"


@pytest.fixture
def rig(avatar_file):
    """That avatar's armature, freshly opened."""
    import bpy

    bpy.ops.wm.open_mainfile(filepath=str(avatar_file))
    return bpy.context.view_layer.objects.active
