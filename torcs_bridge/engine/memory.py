"""A private memory for each race, so that one process can run many, and copy them.

TORCS's physics and its bots keep their state in global variables and on the heap. Here their
`malloc` and `new` are pointed at the current race's arena, and their globals are swapped in from
it. A race is then a block of bytes: it starts from zeros and in a fixed order, so it cannot depend
on other races, and it leaks nothing. Copying it replaces the bots' planning.
"""

import ctypes
import mmap
import struct
from collections import defaultdict
from ctypes import CFUNCTYPE, c_int, c_size_t, c_void_p
from dataclasses import dataclass

from . import native, patching
from .structs import RACE_BYTES

ARENA_BYTES = 1 << 27
# Arenas differ only in the upper half of their addresses. Both halves are chosen to look like no
# number that TORCS holds, so that a copy's pointers can be found by their value.
_FIRST_UPPER, _LOWER = 0x6A00, 0xE000_0000
_ALIGNMENT = 16  # of a block, whose size is kept just before it
_FIXED, _NO_RESERVE, _FIXED_IF_FREE = 0x10, 0x4000, 0x100000  # flags of mmap


@dataclass(frozen=True)
class Snapshot:
    data: bytes
    pointers: list[int]  # their upper halves' places among the 32-bit words


class Arena:
    """A `structs.Race` in shared memory, then the libraries' globals, then their heap."""

    def __init__(self, number: int, shared: int, variables: list[memoryview]) -> None:
        self.upper = _FIRST_UPPER + number
        self.address = self.upper << 32 | _LOWER
        private = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE | _FIXED_IF_FREE
        _map(self.address, ARENA_BYTES, private, -1, 0)
        _map(self.address, RACE_BYTES, mmap.MAP_SHARED | _FIXED, shared, number * RACE_BYTES)
        self.bytes = patching.view(self.address, ARENA_BYTES)
        self.used = RACE_BYTES
        self.spare: defaultdict[int, list[int]] = defaultdict(list)  # freed blocks, by size
        self.variables = []  # pairs of a library's globals and where this race's are kept
        for live in variables:
            start = self.allocate(len(live)) - self.address
            self.variables.append((live, self.bytes[start : start + len(live)]))

    def allocate(self, size: int) -> int:
        size += -size % _ALIGNMENT
        if spare := self.spare[size]:
            block = spare.pop()
        else:
            start, self.used = self.used + _ALIGNMENT, self.used + _ALIGNMENT + size
            if self.used > ARENA_BYTES:
                raise MemoryError
            self.bytes[start - _ALIGNMENT : start] = size.to_bytes(_ALIGNMENT, "little")
            block = self.address + start
        ctypes.memset(block, 0, size)
        return block

    def free(self, block: int | None) -> None:
        if block and block >> 32 == self.upper:  # the rest are a few names from `strdup`
            self.spare[_size(block)].append(block)

    def resize(self, block: int | None, size: int) -> int:
        moved = self.allocate(size)
        if block:
            ctypes.memmove(moved, block, min(size, _size(block)))
        self.free(block)
        return moved


class Memory:
    """The arenas of `libraries`, which must not have been used yet. One is current."""

    _current: Arena

    def __init__(self, libraries: list[ctypes.CDLL], shared: int) -> None:
        allocate = CFUNCTYPE(c_void_p, c_size_t)(lambda size: self._current.allocate(size))
        free = CFUNCTYPE(None, c_void_p)(lambda block: self._current.free(block))
        self._replacements = {
            **dict.fromkeys(("malloc", "_Znwm", "_Znam"), allocate),
            **dict.fromkeys(("free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"), free),
            "calloc": CFUNCTYPE(c_void_p, c_size_t, c_size_t)(
                lambda number, size: self._current.allocate(number * size)
            ),
            "realloc": CFUNCTYPE(c_void_p, c_void_p, c_size_t)(
                lambda block, size: self._current.resize(block, size)
            ),
        }
        runtime = ctypes.CDLL("libstdc++.so.6")
        by_address = {
            original: replacement
            for name, replacement in self._replacements.items()
            # The two differ where Python's own program has a stub for the function.
            for original in (native.address(name), patching.address_of(runtime[name]))
        }
        for library in libraries:
            patching.redirect(library, by_address)
        self._variables = list(map(patching.variables, libraries))
        self._shared, self._arenas = shared, dict[int, Arena]()
        self._current = self._arenas[0] = Arena(0, shared, self._variables)
        self.blank = self.save()

    def enter(self, number: int) -> Arena:
        if (arena := self._arenas.get(number)) is None:
            arena = self._arenas[number] = Arena(number, self._shared, self._variables)
        if arena is not self._current:
            for live, kept in self._current.variables:
                kept[:] = live
            for live, kept in arena.variables:
                live[:] = kept
            self._current = arena
        return arena

    def save(self) -> Snapshot:
        """Of the current arena."""
        arena = self._current
        for live, kept in arena.variables:
            kept[:] = live
        data, mark = bytes(arena.bytes[: arena.used]), struct.pack("I", arena.upper)
        words, pointers, place = memoryview(data).cast("I"), [], 0
        while (place := data.find(mark, place + 1)) > 0:
            if place % 8 == 4 and 0 <= words[place // 4 - 1] - _LOWER <= arena.used:
                pointers.append(place // 4)
        return Snapshot(data, pointers)

    def load(self, number: int, snapshot: Snapshot) -> Arena:
        """Make an arena a copy of the snapshot, and current."""
        arena = self.enter(number)
        arena.used = len(snapshot.data)
        arena.bytes[: arena.used] = snapshot.data
        arena.spare.clear()
        words, upper = arena.bytes.cast("I"), arena.upper
        for place in snapshot.pointers:
            words[place] = upper
        for live, kept in arena.variables:
            live[:] = kept
        return arena


def _map(address: int, size: int, flags: int, descriptor: int, offset: int) -> None:
    call = native.function("mmap", c_void_p, c_void_p, c_size_t, c_int, c_int, c_int, c_size_t)
    if call(address, size, patching.READ_WRITE, flags, descriptor, offset) != address:
        raise OSError("TORCS could not reserve addresses for a race; raise `ulimit -v`")


def _size(block: int) -> int:
    return c_size_t.from_address(block - _ALIGNMENT).value
