"""Reads a pickled dictionary of arrays without running anything that the file names, not even numpy."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from hilo_core.errors import HiloError


class _Captured:
    """Stands in for one of numpy's constructors, and only keeps what it is given."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in ("_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar"):
            return type(name, (_Captured,), {})
        if (module, name) == ("_codecs", "encode"):  # How protocol 2 spells bytes.
            return lambda text, _: text
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def read_arrays(path: Path, *names: str) -> list[np.ndarray]:
    """The named arrays of numbers, as floats."""
    try:
        with path.open("rb") as file:
            values = _Unpickler(file, encoding="latin1").load()
        return [_array(values[name]) for name in names]
    except (OSError, EOFError, pickle.UnpicklingError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise HiloError(f"{path} does not hold {' and '.join(names)} as plain arrays ({error}).") from error


def _array(value: Any) -> np.ndarray:
    if not isinstance(value, _Captured):
        return np.array(value, float)
    if value.state:
        _, shape, kind, by_column, data = value.state
        order = "F" if by_column else "C"
    else:
        data, kind, shape, order = value.arguments
    if not re.fullmatch(r"[<>|][fiu][1248]", code := kind.state[1] + kind.arguments[0]):
        raise ValueError(f"one has the type {code}")
    data = data.encode("latin1") if isinstance(data, str) else data
    return np.frombuffer(data, code).reshape(shape, order=order).astype(float)  # type: ignore[call-overload]
