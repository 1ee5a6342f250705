"""Recordings: RGB frames streamed to an .mp4 or .gif, or the last of them to a .png."""

import os
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import IO, cast

import numpy as np

FORMATS = (".mp4", ".gif", ".png")

# ffmpeg's passes, in the scratch folder. The first takes the frames.
_PASSES = {
    # Ordinary players need yuv420p, which needs even sides.
    ".mp4": [
        "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -pix_fmt yuv420p -crf 20 "
        "-preset veryfast -movflags +faststart frames.mp4"
    ],
    # With one palette, a frame holds only what has changed. The frames wait for it on the disk.
    ".gif": [
        "-c:v ffv1 exact.nut -vf palettegen=max_colors=192 -update 1 palette.png",
        "-i exact.nut -i palette.png -lavfi paletteuse=dither=none frames.gif",
    ],
}

_SIGNATURE = b"Recorded by Seeing creatures"


def _ending(suffix: str) -> tuple[int, bytes]:
    """How many of a file's last bytes to replace, and with what, to sign it as a recording.

    Players skip the signature, and editors drop it: an edited recording is no longer ours.
    """
    if suffix == ".mp4":  # a free-space box
        return 0, (8 + len(_SIGNATURE)).to_bytes(4) + b"free" + _SIGNATURE
    if suffix == ".gif":  # a comment, then the trailer
        return 1, b"\x21\xfe" + bytes([len(_SIGNATURE)]) + _SIGNATURE + b"\0;"
    chunks = b"tEXtComment\0" + _SIGNATURE, b"IEND"
    return 12, b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)


class Recorder:
    """`with Recorder("out.mp4", fps=20) as recorder: recorder.add(frame)`.

    Frames go to a scratch file beside `path`, which replaces it only when the block ends well.
    It may replace an earlier recording, and nothing else.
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
        self._spare_other_files()
        self.fps = fps
        self.frames = 0
        self._last: np.ndarray | None = None
        self._encoder: subprocess.Popen[bytes] | None = None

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
            try:
                cast(IO[bytes], self._encoder.stdin).write(self._last.data)
            except BrokenPipeError:
                self._finish_encoder(self._encoder)
                raise
        self.frames += 1

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._folder:
            if failure is not None:
                if self._encoder is not None and self._encoder.returncode is None:
                    self._encoder.kill()
                    self._encoder.communicate()
                return
            if self._last is None:
                raise ValueError(f"nothing was recorded, so {self.path} was not written")
            if self._encoder is None:
                import imageio.v3

                imageio.v3.imwrite(self._scratch, self._last)
            else:
                self._finish_encoder(self._encoder)
                for options in _PASSES[self.format][1:]:
                    with self._ffmpeg(options) as later:
                        self._finish_encoder(later)
            replaced, ending = _ending(self.format)
            with self._scratch.open("r+b") as file:
                file.seek(-replaced, os.SEEK_END)
                file.write(ending)
            self._spare_other_files()  # one may have appeared meanwhile
            self._scratch.replace(self.path)

    def _spare_other_files(self) -> None:
        if not self.path.exists():
            return
        size, (_, ending) = self.path.stat().st_size, _ending(self.format)
        if self.path.is_file():
            with self.path.open("rb") as file:
                file.seek(max(size - len(ending), 0))
                if file.read() in (ending, b""):
                    return
        raise FileExistsError(f"{self.path} exists and is not a recording: choose another name")

    def _start_encoder(self, width: int, height: int) -> subprocess.Popen[bytes]:
        source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {self.fps} -i -"
        return self._ffmpeg(f"{source} {_PASSES[self.format][0]}")

    def _ffmpeg(self, options: str) -> subprocess.Popen[bytes]:
        """imageio's own writer ignores ffmpeg's exit status, and so would keep half a film."""
        from imageio_ffmpeg import get_ffmpeg_exe

        with self._scratch.with_name("log").open("wb") as log:
            command = [get_ffmpeg_exe(), "-v", "error", *options.split()]
            folder = self._scratch.parent
            return subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stderr=log)

    def _finish_encoder(self, encoder: subprocess.Popen[bytes]) -> None:
        encoder.communicate()
        if encoder.returncode:
            log = self._scratch.with_name("log").read_text("utf-8", "replace")
            cause = log.partition("\n")[0] or f"exit status {encoder.returncode}"
            raise ChildProcessError(f"ffmpeg could not write {self.path}: {cause}")
