"""A user's own track in TORCS's formats, checked before TORCS reads it.

TORCS trusts its files: a missing number can make it crash, hang, or race on nonsense.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

MAX_XML_BYTES = 5_000_000
MAX_MODEL_BYTES = 200_000_000
MAX_PIECES = 100_000  # into which TORCS cuts the segments
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,59}", re.ASCII)
_NUMBER = re.compile(r"\s*([+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|0x[\da-f]+)\s*", re.ASCII | re.I)
_SHARED = "../../../data/tracks/"  # where descriptions find TORCS's surfaces and objects
_SUFFIXES = {".xml", ".ac", ".acc", ".png", ".rgb", ".jpg"}
_SIZES = {"str": ("lg",), "lft": ("radius", "arc"), "rgt": ("radius", "arc")}


@dataclass(frozen=True)
class TrackFolder:
    xml: Path
    category: str
    model: str  # the name of its scenery's file

    def __str__(self) -> str:
        return self.xml.stem

    @property
    def description(self) -> str:
        """Where TORCS expects the XML. Bots look up their setups by its name."""
        name = self.xml.stem if _PLAIN_NAME.fullmatch(self.xml.stem) else "track"
        return f"tracks/{self.category}/{name}/{name}.xml"

    def files(self) -> dict[str, str | Path]:
        """Each file is linked alone, so that `..` in the XML leads to TORCS's data."""
        inside = self.description.rpartition("/")[0]
        beside = (path for path in self.xml.parent.iterdir() if path.suffix.lower() in _SUFFIXES)
        links: dict[str, str | Path] = {f"{inside}/{path.name}": path for path in beside}
        return links | {self.description: self.xml}

    def check_scenery(self) -> None:
        """Only pictures need the model, so a track without one can still be raced unseen."""
        path = self.xml.parent / self.model
        if not path.is_file():
            raise ValueError(
                f"{self.xml}: its scenery, {self.model}, is not beside it, so it cannot be drawn; "
                "restore the file, or make it with TORCS's trackgen"
            )
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise ValueError(f"{path}: a model may hold at most {MAX_MODEL_BYTES:,} bytes")
        text = path.read_bytes()
        if not (text.startswith(b"AC3D") and text.rstrip().endswith(b"kids 0")):
            raise ValueError(f"{path}: not a whole AC3D model; restore the file")


def read_folder(path: Path, data: Path) -> TrackFolder:
    """path: a track's folder, or its XML. data: TORCS's data folder."""
    xml = _description_in(path) if path.is_dir() else path
    try:
        root = _parse(xml, data)
        _check_numbers(root)
        _check_layout(root)
        category = _value(root, "Header", "category") or "road"
        if not _PLAIN_NAME.fullmatch(category):
            raise ValueError(f"its category must be a plain word such as road, not {category!r}")
    except ValueError as error:
        raise ValueError(f"{xml}: {error}") from None
    model = _value(root, "Graphic", "3d description") or "track.ac"
    return TrackFolder(xml.absolute(), category, model)


def title_of(xml: Path, data: Path) -> str:
    """A track's name in TORCS's menu, or nothing if its XML cannot be read."""
    try:
        return _value(_parse(xml, data), "Header", "name") or ""
    except ValueError:
        return ""


def _description_in(folder: Path) -> Path:
    named = folder / f"{folder.resolve().name}.xml"
    # The track editor keeps its own settings in NAME.prj.xml.
    found = [path for path in sorted(folder.glob("*.xml")) if not path.stem.endswith(".prj")]
    if named in found or len(found) == 1:
        return named if named in found else found[0]
    holds = "several XML files" if found else "no XML file"
    raise ValueError(f"the folder {folder} holds {holds}; name the one that describes the track")


def _parse(xml: Path, data: Path) -> Element:
    if not xml.is_file():
        raise ValueError("there is no such file; check the path")
    if xml.stat().st_size > MAX_XML_BYTES:
        raise ValueError(f"a track's XML may hold at most {MAX_XML_BYTES:,} bytes")

    def include(context: str, base: str | None, name: str | None, public: str | None) -> int:
        name = name or ""
        folder = data / "data/tracks" if name.startswith(_SHARED) else xml.parent
        if "/" in name.removeprefix(_SHARED) or not (folder / name.removeprefix(_SHARED)).is_file():
            raise ValueError(f"it includes {name!r}, which is neither beside it nor TORCS's own")
        return 1

    parser, tree = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler = tree.start, tree.end
    parser.ExternalEntityRefHandler = include
    try:
        parser.Parse(xml.read_bytes(), True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"not valid XML: {error}") from None
    return tree.close()


def _check_numbers(root: Element) -> None:
    """TORCS would read 1,5 as 1, and any word as 0."""
    for section in root.iter("section"):
        for number in section.findall("attnum"):
            if not _NUMBER.fullmatch(text := number.get("val", "")):
                raise ValueError(
                    f"{number.get('name')} in {section.get('name')!r} must be a number such as "
                    f"1.5, not {text[:40]!r}"
                )


def _check_layout(root: Element) -> None:
    version = _value(root, "Header", "version") or "0"
    if not re.fullmatch(r"[0-4](\.0*)?", version):
        raise ValueError(f"its version is {version[:20]!r}; TORCS 1.3 reads tracks up to version 4")
    listing = "Track Segments" if version.startswith("4") else "segments"
    segments = root.findall(f"section[@name='Main Track']/section[@name='{listing}']/section")
    if not segments:
        raise ValueError(f"not a TORCS track: it has no '{listing}' in a 'Main Track' section")
    _check_size(_value(root, "Main Track", "width") or "15", "the track's width")  # TORCS's default
    step, pieces = _value(root, "Main Track", "profil steps length"), 0.0
    for segment in segments:
        name, values = segment.get("name"), {each.get("name"): each.get("val") for each in segment}
        if (kind := values.get("type") or "") not in _SIZES:
            raise ValueError(f"segment {name!r} needs a type of str, lft or rgt")
        for key in _SIZES[kind]:
            _check_size(values.get(key), f"{key} in segment {name!r}")
        pieces += _pieces(segment, kind, step)
    if pieces > MAX_PIECES:
        raise ValueError(
            f"TORCS would cut it into {pieces:,.0f} pieces, and the limit is {MAX_PIECES:,}; "
            "give it a larger 'profil steps length', or fewer 'profil steps'"
        )


def _pieces(segment: Element, kind: str, usual_step: str | None) -> float:
    """As TORCS counts them, for lengths in metres."""

    def number(key: str, usual: str | None = None) -> float:
        found = segment.find(f"attnum[@name='{key}']")
        if found is None:
            return float(usual or 0)
        value = float(found.attrib["val"])
        return math.radians(value) if found.get("unit") == "deg" else value

    length = number("lg") if kind == "str" else number("radius") * number("arc")
    step, steps = number("profil steps length", usual_step), number("profil steps", "1")
    return max(length / step + 1 if steps == 1 and step else steps, 1)


def _check_size(text: str | None, what: str) -> None:
    try:
        size = float(text or "")
    except ValueError:
        size = math.nan
    if not 0 < size <= 100_000:
        raise ValueError(f"{what} must be a number above 0 and up to 100,000, not {text!r}")


def _value(root: Element, section: str, name: str) -> str | None:
    found = root.find(f"section[@name='{section}']/*[@name='{name}']")
    return None if found is None else found.get("val")
