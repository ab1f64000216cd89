"""Builds the compiled modules, and installs `cli/` as `lifestore_cli`. The rest is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

KERNEL = Path("lifestore/engine/kernel")


def extension(source: Path) -> Extension:
    uses_kernel = source == KERNEL / "kernels.pyx"
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source), *([str(KERNEL / "kernel.c")] if uses_kernel else [])],
        depends=[str(header) for header in KERNEL.glob("*.h" if uses_kernel else "kernel.h")],
        include_dirs=[str(KERNEL)],
        # The kernels are vectors already, and what a compiler adds to that makes them a quarter slower.
        extra_compile_args=["-O3", "-fno-strict-aliasing", "-g1", *["-fno-tree-vectorize"] * uses_kernel],
    )


setup(
    packages=[
        *find_packages(include=["lifestore", "lifestore.*"]),
        *(f"lifestore_{name}" for name in find_packages(include=["cli", "cli.*"])),
    ],
    package_dir={"lifestore": "lifestore", "lifestore_cli": "cli"},
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("lifestore").rglob("*.pyx"))],
        build_dir="build/cython",
        compiler_directives={"language_level": 3},
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
