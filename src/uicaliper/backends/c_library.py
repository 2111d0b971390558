"""Load one of the desktop's own C libraries."""

import ctypes
from collections.abc import Mapping
from typing import Any

from uicaliper.model.errors import Unavailable


def load_library(file: str, signatures: Mapping[str, tuple[Any, ...]], if_missing: str) -> ctypes.CDLL:
    """`signatures` has each function's result, then its arguments. `if_missing` is the error's message."""
    try:
        library = ctypes.CDLL(file)
    except OSError as error:
        raise Unavailable(if_missing) from error
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
