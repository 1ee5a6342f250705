"""Recordings: RGB frames streamed to an .mp4 or .gif, or the last of them to a .png."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Generator
from pathlib import Path

import numpy as np

FORMATS = (".mp4", ".gif", ".png")

# H.264 for ordinary players needs even sides.
_MP4 = ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-crf", "20", "-preset", "veryfast"]
# A palette for each frame, because one for the whole film would hold every frame in memory.
_GIF = [
    "-vf",
    "split[a][b];[a]palettegen=stats_mode=single:max_colors=128[p];"
    "[b][p]paletteuse=new=1:dither=none",
]


class Recorder:
    """`with Recorder("out.mp4", fps=20) as recorder: recorder.add(frame)`.

    Frames go to a scratch file beside `path`, which replaces it only when the block ends well.
    """

    def __init__(self, path: str | os.PathLike[str], fps: float = 20.0) -> None:
        self.path = Path(path)
        self.format = self.path.suffix.lower()
        if self.format not in FORMATS:
            raise ValueError(f"cannot record to {self.path}: end the name in .mp4, .gif or .png")
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"cannot record to {self.path}: create its folder first")
        if self.path.is_dir():
            raise IsADirectoryError(f"cannot record to {self.path}: it is a folder")
        if not os.access(self.path.parent, os.W_OK):
            raise PermissionError(f"cannot record to {self.path}: its folder is read-only")
        if not 0 < fps <= 1000:
            raise ValueError(f"frames a second must be above 0 and at most 1000, not {fps}")
        self.fps = fps
        self.frames = 0
        self._last: np.ndarray | None = None
        self._encoder: Generator[None, np.ndarray | None, None] | None = None

    def __enter__(self) -> Recorder:
        self._folder = tempfile.TemporaryDirectory(prefix=".recording-", dir=self.path.parent)
        self._scratch = Path(self._folder.name).absolute() / f"frames{self.format}"
        return self

    def add(self, frame: np.ndarray) -> None:
        """frame: (height, width, 3) uint8 RGB, top row first, the same size every time."""
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
            raise ValueError(
                f"a frame is (height, width, 3) uint8, not {frame.shape} {frame.dtype}"
            )
        if self._last is not None and frame.shape != self._last.shape:
            raise ValueError(f"frames changed size, from {self._last.shape} to {frame.shape}")
        self._last = np.array(frame, order="C")
        if self.format != ".png":
            self._encoder = self._encoder or self._start_encoder(frame.shape[1], frame.shape[0])
            self._encoder.send(self._last)
        self.frames += 1

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._folder:
            if self._encoder is not None:
                self._encoder.close()
            if failure is not None:
                return
            if self._last is None:
                raise ValueError(f"nothing was recorded, so {self.path} was not written")
            if self.format == ".png":
                import imageio.v3

                imageio.v3.imwrite(self._scratch, self._last)
            if not self._scratch.exists() or not self._scratch.stat().st_size:
                raise ChildProcessError(f"ffmpeg could not write {self.path}")
            self._scratch.replace(self.path)

    def _start_encoder(self, width: int, height: int) -> Generator[None, np.ndarray | None, None]:
        import imageio_ffmpeg

        gif = self.format == ".gif"
        encoder = imageio_ffmpeg.write_frames(
            str(self._scratch),
            (width, height),
            fps=self.fps,
            codec="gif" if gif else "libx264",
            pix_fmt_out="pal8" if gif else "yuv420p",
            quality=None,
            macro_block_size=1,
            ffmpeg_log_level="error",
            output_params=_GIF if gif else _MP4,
        )
        encoder.send(None)
        return encoder
