"""Builds the compiled modules, and installs `cli/` as `lifestore_cli`. The rest is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

KERNEL = Path("lifestore/engine/kernel")
C_SOURCES = {KERNEL / "kernels.pyx": "kernel.c", KERNEL / "automata.pyx": "bytes.c"}


def extension(source: Path) -> Extension:
    c_source = C_SOURCES.get(source)
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source), *([str(KERNEL / c_source)] if c_source else [])],
        depends=[str(header) for header in KERNEL.glob("*.h")],
        include_dirs=[str(KERNEL)],
        # The kernels of bits are vectors already, and what a compiler adds makes them a quarter slower.
        extra_compile_args=[
            "-O3",
            "-fno-strict-aliasing",
            "-g1",
            *["-fno-tree-vectorize"] * (c_source == "kernel.c"),
        ],
    )


if __name__ == "__main__":  # Cython's own processes may import this file.
    setup(
        packages=[
            *find_packages(include=["lifestore", "lifestore.*"]),
            *(f"lifestore_{name}" for name in find_packages(include=["cli", "cli.*"])),
        ],
        package_dir={"lifestore": "lifestore", "lifestore_cli": "cli"},
        ext_modules=cythonize(
            [extension(source) for source in sorted(Path("lifestore").rglob("*.pyx"))],
            build_dir="build/cython",
            nthreads=os.cpu_count() or 0,
            compiler_directives={"language_level": 3},
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
