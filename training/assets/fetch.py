"""Downloads each source's archive at its commit, and lays the wanted files out as the generator reads them."""

import io
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

import requests
from PIL import Image
from tqdm import tqdm

from hilo_core.errors import HiloError

from . import sources
from .exponential_maps import as_bvh
from .three_js import garment_files

Members = dict[str, Callable[[], bytes]]  # An archive's files, by their paths in the repository.
Files = Iterator[tuple[str, bytes]]  # Paths under the assets' folder, and contents.
_WARDROBE = r"\.(?:mhclo|mhmat|obj|png|jpe?g)"
_LARGEST_TEXTURE = 1024
_PACKS = {
    "makehuman-system": sources.SYSTEM_GARMENTS,
    "community-makehuman-js": sources.WEB_GARMENTS,
    "community-dmaugis": sources.COMMUNITY_GARMENTS,
}


def fetch_assets(folder: Path, mirror: str) -> list[str]:
    """Get the sources that `folder` lacks, each from MIRROR/HOST/PATH. Returns a note on each item left out."""
    fetched, notes = folder / "sources", []
    if not fetched.exists() and folder.exists() and any(folder.iterdir()):
        raise HiloError(f"{folder} already holds other files; fetch into an empty folder, or use this one as it is.")
    fetched.mkdir(parents=True, exist_ok=True)
    for (repository, commit), pick in _PICKERS.items():
        if (marker := fetched / f"{commit}.txt").exists():
            continue
        url = f"{mirror}/github.com/{repository}/archive/{commit}.zip"
        with tempfile.TemporaryFile(dir=folder) as file:
            _download(url, file)
            try:
                for path, data in pick(_members(ZipFile(file))):
                    notes += _store(folder / path, data)
            except (BadZipFile, ValueError, LookupError, TypeError) as error:
                raise HiloError(f"{url} is damaged, or is not laid out as expected ({error!r}).") from error
        marker.write_text(f"https://github.com/{repository}/tree/{commit}\n")
    notes += _fetch_backdrops(folder / "backdrops", mirror) + _write_index(folder / "wardrobe")
    for needed in ("wardrobe/makehuman-system/3dobjs/base.obj", "poses/cmu-*/*.bvh", "backdrops/*.jpg"):
        if not any(folder.glob(needed)):
            raise HiloError(f"The sources gave no {needed}, which the generator needs; put your own in {folder}.")
    return notes


def _download(url: str, file: IO[bytes]) -> None:
    try:
        with requests.get(url, stream=True, timeout=60) as response, tqdm(desc=url, unit="B", unit_scale=True) as bar:
            response.raise_for_status()
            for chunk in response.iter_content(1 << 20):
                bar.update(file.write(chunk))
    except requests.RequestException as error:
        reason = type(error).__name__ if error.response is None else f"status {error.response.status_code}"
        raise HiloError(f"Cannot download {url} ({reason}).") from error


def _members(archive: ZipFile) -> Members:
    """Less the archive's top folder, and any path that could lead out of the assets' folder."""
    names = [name for name in archive.namelist() if not re.search(r"(^|/)\.\./|[\\:]", name)]
    return {name.partition("/")[2]: partial(archive.read, name) for name in names}


def _matching(members: Members, pattern: str, destination: str) -> Files:
    for name, read in members.items():
        if match := re.fullmatch(pattern, name):
            yield match.expand(destination), read()


def _any_of(names: str) -> str:
    return f"(?:{'|'.join(map(re.escape, names.split()))})"


def _system(members: Members) -> Files:
    folders = _any_of(f"{sources.SYSTEM_GARMENTS} skins eyes eyebrows 3dobjs")
    return _matching(members, rf"data/({folders}/.+{_WARDROBE})", r"wardrobe/makehuman-system/\1")


def _web_wardrobe(members: Members) -> Files:
    source, pack = "public/data/proxies", "wardrobe/community-makehuman-js"
    yield from _matching(members, rf"{source}/({_any_of(sources.WEB_GARMENTS)}/.+{_WARDROBE})", rf"{pack}/\1")
    for garment in map(PurePosixPath, sources.WEB_GARMENTS.split()):
        if read := members.get(f"{source}/{garment}/{garment.name}.json"):
            for suffix, text in garment_files(garment.name, json.loads(read())).items():
                yield f"{pack}/{garment}/{garment.name}{suffix}", text.encode()


def _community(members: Members) -> Files:
    garments, poses = _any_of(sources.COMMUNITY_GARMENTS), _any_of(sources.COMMUNITY_POSES)
    yield from _matching(members, rf"({garments}/.+{_WARDROBE})", r"wardrobe/community-dmaugis/\1")
    yield from _stills(_matching(members, rf"poses/(?:.+/)?({poses}\.(?:bvh|meta))", r"poses/makehuman-poses/\1"))


def _system_poses(members: Members) -> Files:
    return _stills(_matching(members, r"base/poses/(\w+\.(?:bvh|meta))", r"poses/makehuman-poses/system/\1"))


def _dances(members: Members) -> Files:
    return _matching(members, r"train_data_bvh/(\w+)/(\d+\.bvh)", r"poses/cmu-dance-martial/\1_\2")


def _actions(members: Members) -> Files:
    pattern = r"data/cmu_mocap/(train|test)/(\w+)/\w+_(\d+)\.txt"
    return ((path, as_bvh(data)) for path, data in _matching(members, pattern, r"poses/cmu-actions/\2_\1_\3.bvh"))


def _stills(files: Files) -> Files:
    """Motion files cut to their first frame."""
    for path, data in files:
        yield path, re.sub(rb"(?s)Frames:\s*\d+(\s+Frame Time:\s*\S+\s+[^\n]+).*", rb"Frames: 1\1\n", data)


_PICKERS: dict[tuple[str, str], Callable[[Members], Files]] = {
    sources.SYSTEM: _system,
    sources.WEB_WARDROBE: _web_wardrobe,
    sources.COMMUNITY: _community,
    sources.SYSTEM_POSES: _system_poses,
    sources.DANCES: _dances,
    sources.ACTIONS: _actions,
}


def _store(path: Path, data: bytes) -> list[str]:
    """Write a file. A texture becomes a small WebP file, which is what the generator looks for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix not in (".png", ".jpg", ".jpeg"):
        path.write_bytes(data)
        return []
    try:
        image = Image.open(io.BytesIO(data)).convert("RGBA")
    except OSError:
        return [f"{path} is not a picture at its source."]
    image.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
    image.save(path.with_suffix(".webp"), quality=90, exact=True)
    return []


def _fetch_backdrops(folder: Path, mirror: str) -> list[str]:
    folder.mkdir(exist_ok=True)
    notes = []
    for name, place in sources.BACKDROPS.items():
        if not (folder / name).exists():
            try:
                _download(f"{mirror}/{place}", file := io.BytesIO())
                Image.open(file).load()
            except (HiloError, OSError):
                notes.append(f"The backdrop {place} could not be downloaded.")
            else:
                (folder / name).write_bytes(file.getvalue())
    return notes


def _write_index(wardrobe: Path) -> list[str]:
    found = {
        f"{pack}/{garment}": min((wardrobe / pack / garment).glob("*.mhclo"), default=None)
        for pack, garments in _PACKS.items()
        for garment in garments.split()
    }
    rows = [path.relative_to(wardrobe).as_posix() for path in found.values() if path]
    wardrobe.mkdir(exist_ok=True)
    (wardrobe / "index.csv").write_text("\n".join(["mhclo", *rows, ""]), "utf-8")
    return [f"The garment {name} is not in its source." for name, path in found.items() if not path]
