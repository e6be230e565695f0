"""seeds.py FORMAT FOLDER: writes small files for the fuzzer to start from."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import test_arrays
import test_tables
import test_wav
import tifffile

FORMAT, FOLDER = sys.argv[1], Path(sys.argv[2])
X = np.arange(3 * 2 * 5 * 7, dtype="u2").reshape(3, 2, 5, 7)
TEXTS = {
    "csv": [*test_tables.SAME.values(), *test_tables.REFUSED.values(), "a,b\n1+2j,(3-1e-2j)\n"],
    "wav": [data[:200] for data in test_wav.RIGHT.values()]
    + [
        header + bytes(range(90)) + test_wav.TAG
        for header in [*test_wav.WRONG.values(), test_wav.riff(90)]
    ],
}
STACKS = [
    {"imagej": True, "resolution": (2, 3), "metadata": {"spacing": 2, "unit": "um"}},
    {"imagej": True, "truncate": True, "byteorder": ">"},
    {"truncate": True, "photometric": "minisblack"},
    {"ome": True, "photometric": "minisblack", "tile": (16, 16), "compression": "zlib"},
    {"photometric": "rgb", "planarconfig": "contig", "extrasamples": [0, 2, 0, 0]},
]

for i, text in enumerate(TEXTS.get(FORMAT, [])):
    (FOLDER / str(i)).write_bytes(text.encode() if isinstance(text, str) else text)
for i, options in enumerate(STACKS if FORMAT == "tif" else []):
    tifffile.imwrite(FOLDER / f"{i}.tif", X, **options)
for name, write in test_arrays.WRITERS.items():
    if name.replace("hdf5", "h5").endswith(FORMAT):
        write(FOLDER / name, {"a": X})
        write(FOLDER / f"two_{name}", {"a": X, "b": X[0, 0] * np.complex64(1j)})
if FORMAT in ("ogg", "mp3"):
    command = f"ffmpeg -v error -f lavfi -i sine=d=0.1:r=8000 -f {FORMAT} -y {FOLDER}/one"
    subprocess.run(command.split(), check=True)
    (FOLDER / "two").write_bytes(2 * (FOLDER / "one").read_bytes())
