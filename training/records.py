"""Prepared training data: one versioned `.npz` file of plain arrays for each picture."""

from pathlib import Path

import numpy as np

from hilo_core.errors import HiloError

VERSION = 1
Record = dict[str, np.ndarray]


def write_record(path: Path, record: Record) -> None:
    draft = path.with_suffix(".part")
    with draft.open("wb") as file:
        np.savez(file, version=VERSION, **record)  # type: ignore[arg-type]
    draft.replace(path)


def read_record(path: Path, *names: str, optional: tuple[str, ...] = ()) -> Record:
    """The named arrays and those of the `optional` ones that the record has; all of them if none is named."""
    with np.load(path) as file:
        if file["version"] != VERSION:
            raise HiloError(f"{path} has format version {file['version']}, not {VERSION}: prepare it again.")
        return {name: file[name] for name in (*(names or file), *filter(file.__contains__, optional))}


def unpacked(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A float32 map (H, W, C) from its values (N, C) inside a mask (H, W). int8 values stand for -1 to 1."""
    result = np.zeros(mask.shape + values.shape[1:], np.float32)
    result[mask] = values / np.float32(127) if values.dtype == np.int8 else values
    return result


def packed(unit_values: np.ndarray) -> np.ndarray:
    """Values from -1 to 1 as int8."""
    return (unit_values * 127).round().astype(np.int8)
