"""Columns of numbers from a CSV file, as people, spreadsheets and NumPy save them."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_MAX_BYTES = 20_000_000
_HEADER_WITHIN = 50  # lines
_SEPARATORS = ",;\t| "
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_COMMENT_MARK = re.compile(r"^# *(?=\w)")  # before a header, unless it is a column of its own
_METRES = re.compile(r"\s*[(\[]m[)\]]$")

type _Cell = tuple[int, str]  # line number, text


class NoHeaderError(ValueError):
    """The file lacks the wanted columns, though it may have others."""


@dataclass(frozen=True)
class Table:
    columns: dict[str, np.ndarray]  # (rows,) each, finite
    lines: np.ndarray  # (rows,), where each row stands in the file, from 1


@dataclass(frozen=True)
class _Header:
    line: int  # the rows follow it
    separator: str
    width: int
    places: dict[str, int]  # of the wanted columns

    def fits(self, line: str) -> bool:
        """Whether a line, taken alone, has a number in every wanted column."""
        return any(
            all(at < len(row) and _NUMBER.fullmatch(row[at]) for at in self.places.values())
            for row in (_split(text, self.separator) for text in (line, line.replace('"', "")))
        )


def read_columns(
    path: Path,
    names: Mapping[str, Collection[str]],
    *,
    most_rows: int,
    what: str = "rows",
    optional: Collection[str] = (),
    headerless: Sequence[str] = (),
) -> Table:
    """Other columns, empty rows, comments and a title above the header are ignored.

    names: each wanted column, and the lower-case headings that it may have.
    what: the rows' name in messages. optional: columns that the file may lack.
    headerless: the columns in order, if a file may come without a header.
    A `ValueError` names the cause and its line, and leaves it to the caller to name the file.
    """
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MAX_BYTES + 1)
    if len(text) > _MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {_MAX_BYTES // 10**6} MB")
    if "\0" in text:
        raise ValueError("it is not UTF-8 text: save it as CSV in UTF-8")
    lines = text.replace("−", "-").split("\n")
    needed = [name for name in names if name not in optional]
    header = _find_header(lines, names, needed) or _assume_header(lines, headerless, needed)
    if header is None:
        raise NoHeaderError(
            f"no header names the columns {' and '.join(needed)}: it needs a first row such as "
            f"{','.join(needed)} and then a row of numbers for each point"
        )

    cells: list[_Cell] = []
    for count, (line, row) in enumerate(_rows(lines, header), start=1):
        if count > most_rows:
            raise ValueError(f"it holds more than the limit of {most_rows:,} {what}")
        if any(row[header.width :]):
            raise ValueError(f"line {line} has more values than the header has columns")
        for name, place in header.places.items():
            if place >= len(row) or not row[place]:
                raise ValueError(f"line {line} lacks its {name}")
            cells.append((line, row[place]))
    if not cells:
        raise ValueError(f"it has no {what} below the header")
    values = np.reshape([_number(cell) for cell in cells], (-1, len(header.places)))
    _refuse_ambiguous(cells, header.separator)
    numbers = np.array([line for line, _ in cells[:: len(header.places)]])
    return Table(dict(zip(header.places, values.T, strict=True)), numbers)


def _split(line: str, separator: str) -> list[str]:
    shortened = line[: csv.field_size_limit()]
    fields = next(csv.reader([shortened], delimiter=separator, skipinitialspace=True), [])
    return [field.strip() for field in fields]


def _find_header(
    lines: list[str], names: Mapping[str, Collection[str]], needed: list[str]
) -> _Header | None:
    """NumPy writes its header as a comment, which counts where no other line is a header."""
    column_of = {heading: name for name, headings in names.items() for heading in headings}
    numbered = enumerate(lines[:_HEADER_WITHIN], start=1)
    for number, line in sorted(numbered, key=lambda pair: bool(_COMMENT_MARK.match(pair[1]))):
        for separator in _SEPARATORS:
            fields = _split(_COMMENT_MARK.sub("", line), separator)
            found = [column_of.get(_METRES.sub("", field.lower())) for field in fields]
            if not all(name in found for name in needed):
                continue
            places = {name: found.index(name) for name in names if name in found}
            header = _Header(number, separator, len(found), places)
            # A title such as "the x and y of the food" is no header.
            if separator == " " and not (all(found) or any(map(header.fits, lines[number:][:1]))):
                continue
            if twice := [name for name in places if found.count(name) > 1]:
                raise ValueError(f"line {number} names the column {twice[0]} twice")
            return header
    return None


def _assume_header(lines: list[str], order: Sequence[str], needed: list[str]) -> _Header | None:
    """For a file whose first row of numbers alone has a column for each that is needed."""
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS[1:-1] + ", ":  # commas last, as they may be decimal marks
            fields = _split(line.rstrip(_SEPARATORS), separator)
            places = {name: place for place, name in enumerate(order[: len(fields)])}
            numeric = len(fields) <= len(order) and all(map(_NUMBER.fullmatch, fields))
            if numeric and places.keys() >= set(needed):
                return _Header(number, separator, len(fields), places)
    return None


def _rows(lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with the number of its first line."""
    below = ("" if line.lstrip().startswith("# ") else line for line in lines[header.line :])
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True)
    first = header.line + 1
    stray = (
        'line {} opens a quotation mark that runs over the rows below: close it, or remove the "'
    )
    try:
        for fields in reader:
            last = header.line + reader.line_num
            # A note may take several lines, but not those of other rows.
            if last > first and sum(map(header.fits, lines[first - 1 : last])) > 1:
                raise ValueError(stray.format(first))
            if any(row := [field.strip() for field in fields]):
                yield first, row
            first = last + 1
    except csv.Error as error:
        quoted = '"' in lines[first - 1]
        raise ValueError(stray.format(first) if quoted else f"line {first}: {error}") from None


def _refuse_ambiguous(cells: list[_Cell], separator: str) -> None:
    """1,250 is a decimal only where the other numbers, or a semicolon separator, say so."""
    commas = [cell for cell in cells if "," in cell[1]]
    points = [cell for cell in cells if "." in cell[1]]
    if commas and points:
        (line, text), (other_line, other) = commas[0], points[0]
        raise ValueError(
            f"line {line} has {text!r} but line {other_line} has {other!r}: "
            "use one decimal mark and no thousands separators"
        )
    unexpected = points if separator == ";" else commas
    if unexpected and all(_MAYBE_THOUSANDS.fullmatch(text) for _, text in unexpected):
        line, text = unexpected[0]
        raise ValueError(
            f"line {line}: {text!r} could be a decimal or thousands; "
            "save with commas between columns and points in decimals"
        )


def _number(cell: _Cell) -> float:
    line, text = cell
    if len(text) > 40 or not _NUMBER.fullmatch(text):
        raise ValueError(f"line {line}: {text[:40]!r} is not a number")
    if not np.isfinite(value := float(text.replace(",", "."))):
        raise ValueError(f"line {line}: {text} is too large a number")
    return value
