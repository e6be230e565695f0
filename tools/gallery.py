#!/usr/bin/python3 -B
"""tools/gallery.py FOLDER: writes the gallery's inputs there, and runs its commands on them."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import scenes
import tifffile
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent


def write_inputs(folder: Path) -> None:
    (folder / "speech.wav").write_bytes(scenes.SPEECH.read_bytes())
    np.save(folder / "radio.npy", scenes.radio())
    np.save(folder / "stereo.npy", scenes.stereo())
    np.save(folder / "qpsk.npy", scenes.qpsk(20000, 12)[0])
    np.save(folder / "sky.npy", scenes.sky())
    np.save(folder / "photo.npy", scenes.photo())
    for name, array in zip(["echoes", "pulse"], scenes.radar(), strict=True):
        np.save(folder / name, array)
    pictures = [*scenes.two_views(), *scenes.blurred(scenes.cells(200, 420))]
    for name, picture in zip(["first", "second", "blurred", "psf"], pictures, strict=True):
        tifffile.imwrite(folder / f"{name}.tif", picture)


def main(folder: Path, program: Path = ROOT / "build/wavekiln") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_inputs(folder)
    text = (ROOT / "docs/gallery.md").read_text()
    for name, command in re.findall(r"^    (wavekiln|example_\w+) (.*)", text, re.M):
        subprocess.run([program.with_name(name), *shlex.split(command)], cwd=folder, check=True)
    photo, found = np.load(folder / "photo.npy"), np.load(folder / "found.npy")
    phases = np.exp(2j * np.pi * np.random.default_rng(1).random(photo.shape))
    pattern = abs(np.fft.fft2(photo * phases, norm="ortho"))
    both = np.hstack([pattern, found]).round().clip(0, 255).astype("u1")
    Image.fromarray(both).save(folder / "phase_retrieval.png")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
