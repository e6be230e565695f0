"""scikit-build-core, and then auditwheel, which puts the libraries that we link into the wheel."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from auditwheel.wheeltools import InWheel
from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

PACKAGES = Path(__file__).parent.parent / "packages.txt"
# Cairo links these. auditwheel counts on every system to have them, but a server may not.
UNCOMMON = ["libXext.so.6", "libXrender.so.1"]


def _add_libraries(source: Path, target: Path) -> None:
    with InWheel(source, target) as folder:
        for name in UNCOMMON:
            path = Path(
                subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()
            )
            if path.is_absolute():
                shutil.copy(path, Path(folder, "wavekiln.libs", name))


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    with tempfile.TemporaryDirectory() as plain, tempfile.TemporaryDirectory() as repaired:
        try:
            name = build.build_wheel(plain, config_settings, metadata_directory)
        except SystemExit:
            packages = " ".join([*PACKAGES.read_text().split(), "python3-dev"])
            raise SystemExit(
                f"If a package is missing, on Debian run: sudo apt-get install {packages}"
            ) from None
        repair = [sys.executable, "-m", "auditwheel", "repair", "-w", repaired, f"{plain}/{name}"]
        subprocess.run(repair, check=True)
        wheel = next(Path(repaired).iterdir())
        _add_libraries(wheel, Path(wheel_directory, wheel.name).absolute())
        return wheel.name
