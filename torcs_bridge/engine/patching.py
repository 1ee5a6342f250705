"""Reaching into a loaded library: the functions that it imports, and its global variables."""

import ctypes
import mmap
import struct
from ctypes import c_char, c_int, c_size_t, c_void_p
from typing import Any

from . import native

READ_WRITE = 3  # a protection of pages
_LOADED, _READ_ONLY_LATER, _WRITABLE = 1, 0x6474E552, 2  # in ELF program headers


def redirect(library: ctypes.CDLL, replacements: dict[int, Any]) -> None:
    """Make a library call these callbacks in place of the functions at these addresses."""
    start, _, end = _writable_part(library)
    page = start - start % mmap.PAGESIZE
    native.function("mprotect", c_int, c_void_p, c_size_t, c_int)(page, end - page, READ_WRITE)
    words = view(start, (end - start) // 8 * 8).cast("Q")
    for place, word in enumerate(words):
        if word in replacements:
            words[place] = address_of(replacements[word])


def variables(library: ctypes.CDLL) -> memoryview:
    _, start, end = _writable_part(library)
    return view(start, end - start)


def view(address: int, size: int) -> memoryview:
    return memoryview((c_char * size).from_address(address)).cast("B")


def address_of(function: Any) -> int:
    return ctypes.cast(function, c_void_p).value or 0


def _writable_part(library: ctypes.CDLL) -> tuple[int, int, int]:
    """The addresses at which its imports begin, its variables begin, and both end."""
    base = c_size_t.from_address(library._handle).value  # the first field of a link_map
    table, count = struct.unpack_from("32xQ16xH", ctypes.string_at(base, 64))
    headers = list(struct.iter_unpack("IIQQQQQQ", ctypes.string_at(base + table, 56 * count)))
    spans = {
        kind: (base + address, base + address + size)
        for kind, flags, _, address, _, _, size, _ in headers
        if kind == _READ_ONLY_LATER or (kind == _LOADED and flags & _WRITABLE)
    }
    start, end = spans[_LOADED]
    return start, spans.get(_READ_ONLY_LATER, (start, start))[1], end
