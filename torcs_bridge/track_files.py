"""Our tracks and settings in TORCS's file formats."""

from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

import numpy as np

from worlds.tracks.mesh import track_strips
from worlds.tracks.scenery import SKY, things
from worlds.tracks.track import BARRIER_HEIGHT, BARRIER_WIDTH, KERB_WIDTH, Segment, Track

# Every track gets the same name, so that nothing a user typed reaches TORCS's parser.
DESCRIPTION = "tracks/own/track/track.xml"
MODEL = "tracks/own/track/track.ac"
SECTIONS_PER_PIECE = 64  # TORCS skips the pieces of a model that are out of view

_SURFACES = '<!DOCTYPE params [<!ENTITY surfaces SYSTEM "../../../data/tracks/surfaces.xml">]>'
_TEXTURES = {
    "road": "tr-asphalt-l_nmm.rgb",
    "kerb": "tr-curb-r.rgb",
    "grass": "tr-grass.rgb",
    "barrier": "tr-barrier.rgb",
    "post": "pylon1.rgb",
    "banner": "pylon3.rgb",
}
# The values that TORCS's `trackgen` gives every track.
_MATERIAL = 'MATERIAL "" rgb .4 .4 .4 amb .8 .8 .8 emis .4 .4 .4 spec .5 .5 .5 shi 50 trans 0'
_TWO_SIDED_STRIP = 0x34


def describe_track(track: Track) -> str:
    """The XML that TORCS's physics and bots read, with the surfaces of the paper's track."""
    main: dict[str, Any] = {
        "width": track.width,
        # The paper's 4 m, unless so many steps would drift from the model in TORCS's float32.
        "profil steps length": max(4.0, track.length / 400),
        "surface": "asphalt2-lines",
        "Track Segments": {str(n): _segment(each) for n, each in enumerate(track.segments, 1)},
    }
    for side in ("Left", "Right"):
        main[f"{side} Border"] = {"width": KERB_WIDTH, "surface": "curb-5cm-r", "style": "plan"}
        main[f"{side} Side"] = {"width": track.verge, "surface": "grass"}
        barrier = {"width": BARRIER_WIDTH, "height": BARRIER_HEIGHT, "surface": "barrier"}
        main[f"{side} Barrier"] = barrier
    graphic = {
        "3d description": "track.ac",
        "background type": 1,  # no picture, only the colour
        **{f"background color {name}": value for name, value in zip("RGB", SKY, strict=True)},
        "light position z": 1e5,  # overhead, and so far that its lens flare is never drawn
    }
    header = {"name": "track", "category": "own", "version": 4}
    text = _parameters({"Header": header, "Graphic": graphic, "Main Track": main})
    surfaces = '<section name="Surfaces">&surfaces;</section>'
    return _SURFACES + text.replace("</params>", surfaces + "</params>")


def model_track(track: Track, origin: tuple[float, float]) -> str:
    """The AC3D model that TORCS draws: the strips that Panda3D draws, in stock textures."""
    pieces = []
    for strip in track_strips(track) + things(track):
        vertices = strip.vertices + np.array([*origin, 0.0])
        for first in range(0, len(strip.vertices) - 2, 2 * SECTIONS_PER_PIECE):
            rows = slice(first, first + 2 * SECTIONS_PER_PIECE + 2)
            pieces.append(_piece(strip.surface, vertices[rows], strip.uvs[rows]))
    return "\n".join(["AC3Db", _MATERIAL, "OBJECT world", f"kids {len(pieces)}", *pieces, ""])


def settings() -> dict[str, str]:
    """TORCS's configuration files: no sound, no gauges, the driver's view and one from behind."""
    gauges = ("enable mirror", "driver board", "driver counter", "leader board", "debug info")
    screen = {**dict.fromkeys((*gauges, "G graph"), 0), "map mode": 1, "camera head list": 0}
    graph = {
        "Graphic": {"smoke value": 0, "skid value": 0},
        "Display Mode": {"0": screen | {"camera": 4}, "1": screen | {"camera": 1}},
    }
    sound = {"Sound Settings": {"state": "disabled"}}
    return {
        "local/config/graph.xml": _parameters(graph),
        "local/config/sound.xml": _parameters(sound),
    }


def _segment(segment: Segment) -> dict[str, Any]:
    if segment.curvature == 0:
        return {"type": "str", "lg": segment.length}
    side = "lft" if segment.curvature > 0 else "rgt"
    return {"type": side, "arc": abs(segment.turn), "radius": 1 / abs(segment.curvature)}


def _piece(surface: str, vertices: np.ndarray, uvs: np.ndarray) -> str:
    # AC3D has y up. Under a light that is overhead, all upright faces are shaded alike.
    normal = "0 1 0" if surface in ("road", "kerb", "grass") else "1 0 0"
    return "\n".join(
        [
            f'OBJECT poly\ntexture "{_TEXTURES[surface]}"\nnumvert {len(vertices)}',
            *(f"{x:.4f} {z:.4f} {-y:.4f} {normal}" for x, y, z in vertices.tolist()),
            f"numsurf 1\nSURF {_TWO_SIDED_STRIP:#x}\nmat 0\nrefs {len(vertices)}",
            *(f"{row} {u:.5f} {v:.5f}" for row, (u, v) in enumerate(uvs.tolist())),
            "kids 0",
        ]
    )


def _parameters(sections: Mapping[str, Any]) -> str:
    """TORCS's parameter XML from nested dictionaries of text and numbers in SI units."""

    def fill(parent: ElementTree.Element, entries: Mapping[str, Any]) -> ElementTree.Element:
        for name, value in entries.items():
            if isinstance(value, Mapping):
                fill(ElementTree.SubElement(parent, "section", name=name), value)
            else:
                tag = "attstr" if isinstance(value, str) else "attnum"
                ElementTree.SubElement(parent, tag, name=name, val=str(value))
        return parent

    root = fill(ElementTree.Element("params", name="bridge"), sections)
    return ElementTree.tostring(root, encoding="unicode")
