"""Builds a PyBullet wheel for the tests, in a fraction of the time that pip takes.

Run it in PyBullet's unpacked source. The wheel lands in `dist/`. Its arithmetic is that of pip's
build, but it is slower, so time nothing with it. Most of pip's time goes on reading the same
headers for each of 250 files, and on optimising parts that we never call.
"""

import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import setuptools

OPTIMISED = ("src/bt", "examples/SharedMemory/PhysicsServerCommandProcessor")  # the physics
LEFT_OUT = {"-DSTATIC_LINK_SPD_PLUGIN": "/stablePDPlugin/", "-DBT_ENABLE_VHACD": "/VHACD/"}
# These define the same names as another file of their folder.
APART = (
    "btReducedDeformable",
    "btSoftMultiBodyDynamicsWorld",
    "IKTrajectoryHelper",
    "opengl_fontstashcallbacks",
    "SimpleCamera",
    "UrdfParser",
)


def grouped(sources: list[str]) -> list[list[str]]:
    """The C++ files that can be compiled as one, with the optimised ones first."""
    groups: dict[str, list[str]] = {}
    for source in sorted(sources, key=lambda source: not source.startswith(OPTIMISED)):
        path = Path(source)
        if path.suffix == ".cpp" and not any(folder in source for folder in LEFT_OUT.values()):
            alone = source.startswith(OPTIMISED) or path.name.startswith(APART)
            groups.setdefault(source if alone else str(path.parent), []).append(source)
    return list(groups.values())


def compile_group(group: list[str], flags: list[str]) -> str:
    level, output = "-O1" if group[0].startswith(OPTIMISED) else "-O0", f"{group[0]}.o"
    command = "c++", "-c", "-fPIC", "-DNDEBUG", level, *flags, "-x", "c++", "-", "-o", output
    includes = "".join(f'#include "{source}"\n' for source in group)
    subprocess.run(command, input=includes, text=True, check=True)
    return output


def build(*, name: str, version: str, ext_modules: list[setuptools.Extension], **_: object) -> None:
    """Only the module `pybullet`, without the EGL plugin, the example robots or their data."""
    module = ext_modules[0]
    flags = [flag for flag in module.extra_compile_args if flag not in LEFT_OUT]
    flags += ["-w", "-fno-strict-overflow", *(f"-I{folder}" for folder in module.include_dirs)]
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        objects = pool.map(lambda group: compile_group(group, flags), grouped(module.sources))
        module.extra_objects = list(objects)  # the linker keeps an inline function's first copy
    module.sources = [source for source in module.sources if source.endswith(".c")]
    module.extra_compile_args, module.language = [*flags, "-O0", "-g0"], "c++"
    sys.argv[1:] = ["--quiet", "bdist_wheel"]
    setuptools.setup(name=name, version=version, ext_modules=[module], packages=[])


with mock.patch("distutils.core.setup") as setup:
    runpy.run_path("setup.py")
build(**setup.call_args.kwargs)
