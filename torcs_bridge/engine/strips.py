"""TORCS draws each triangle strip of a mesh with its own call, and a forest has thousands.

Joined into one by triangles with no area, they give the same pixels in much less time.
"""

import ctypes
from array import array
from ctypes import CFUNCTYPE, c_int, c_size_t, c_void_p
from typing import Any

from . import native, patching
from .structs import ShortList

_MESH_CONSTRUCTOR = (
    "_ZN10grVtxTableC1EjP14ssgVertexArrayP13ssgIndexArrayiS3_P14ssgNormalArray"
    "P16ssgTexCoordArrayS7_S7_S7_iiP14ssgColourArrayi"
)
_LONGEST = 2**15 - 1  # vertices in a strip


def join_strips(renderer: ctypes.CDLL) -> Any:
    """From now on, as models load. The caller must keep the result alive."""
    kind = CFUNCTYPE(
        *(None, c_void_p, c_int, c_void_p, c_void_p, c_int),
        *(*[c_void_p] * 6, c_int, c_int, c_void_p, c_int),
    )
    original = native.address(_MESH_CONSTRUCTOR)

    def construct(
        mesh: int, shape: int, vertices: int, lengths: int, count: int, indices: int, *rest: Any
    ) -> None:
        if count > 1 and len(whole := _joined(_read(lengths)[:count], _read(indices))) <= _LONGEST:
            _write(indices, whole)
            _write(lengths, array("h", [len(whole)]))
            count = 1
        kind(original)(mesh, shape, vertices, lengths, count, indices, *rest)

    patching.redirect(renderer, {original: (callback := kind(construct))})
    return callback


def _joined(lengths: array[int], indices: array[int]) -> array[int]:
    whole, start = array("h"), 0
    for length in filter(None, lengths):
        strip, start = indices[start : start + length], start + length
        if whole:  # a strip must begin at an even place, or its triangles would face backwards
            whole.extend([whole[-1]] * (1 + len(whole) % 2) + [strip[0]])
        whole += strip
    return whole


def _read(address: int) -> array[int]:
    shorts = ShortList.from_address(address)
    return array("h", ctypes.string_at(shorts.items, 2 * shorts.count))


def _write(address: int, values: array[int]) -> None:
    shorts = ShortList.from_address(address)
    native.function("_ZdaPv", None, c_void_p)(shorts.items)
    shorts.items = native.function("_Znam", c_void_p, c_size_t)(2 * len(values))
    shorts.count = shorts.room = len(values)
    ctypes.memmove(shorts.items, values.tobytes(), 2 * len(values))
