import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import addon_utils
import bpy
from looking import ROOT


def imports_of(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield node.module.split(".")[0]


def test_the_add_on_and_the_core_keep_apart():
    assert set(imports_of("hilo_blender")) - sys.stdlib_module_names == {"bpy", "mathutils", "numpy"}
    assert not set(imports_of("hilo_core")) & {"bpy", "mathutils", "hilo_blender", "training"}


def test_blenders_validator_passes_the_zip(extension):
    validator = Path(sys.modules["bl_pkg"].__file__).parent / "cli" / "blender_ext.py"
    result = subprocess.run([sys.executable, validator, "validate", extension], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_enabling_gives_no_policy_warning(hilo):
    addon_utils._extensions_warnings_get._is_first = True
    assert hilo.__name__ not in addon_utils._extensions_warnings_get()


def test_the_zip_carries_the_core_of_its_own_version_and_the_example(extension):
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    bundle = {name for name in zipfile.ZipFile(extension).namelist() if re.fullmatch("bundle/.+", name)}
    assert bundle == {f"bundle/hilo-{version}-py3-none-any.whl", "bundle/person.png"}


def test_set_up_pins_every_dependency(hilo):
    def name(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    lines = hilo.install.environment.REQUIREMENTS.read_text().splitlines()
    pins = [line for line in lines if not line.startswith("#")] + [hilo.install.system.TORCH]
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert all("==" in pin for pin in pins)
    assert set(map(name, needed)) <= set(map(name, pins))


def test_every_control_has_a_tooltip(hilo):
    for group in (bpy.context.scene.hilo, bpy.context.preferences.addons[hilo.__name__].preferences):
        controls = [prop for prop in group.bl_rna.properties if prop.identifier not in ("rna_type", "bl_idname")]
        assert len(controls) > 5 and all(control.description for control in controls)
    for name in dir(bpy.ops.hilo):
        operator = getattr(bpy.ops.hilo, name).get_rna_type()
        assert operator.description or all(item.description for item in operator.properties[1].enum_items)
