"""The planes, axes and samples of TIFF files, against tifffile."""

import numpy as np
import pytest
import scenes
import tifffile
from conftest import assert_read, node

GREY = {"photometric": "minisblack"}


def write(wavekiln, x, name="x.tif", **options):
    tifffile.imwrite(wavekiln.folder / name, x, **options)
    return name


def patch(wavekiln, name, **tags):
    with tifffile.TiffFile(wavekiln.folder / name, mode="r+b") as file:
        for tag, value in tags.items():
            file.pages[0].tags[tag].overwrite(value)


def described(wavekiln, name):
    with tifffile.TiffFile(wavekiln.folder / name) as file:
        return file.pages[0].description


@pytest.mark.cpu
@pytest.mark.parametrize(
    "shape, options",
    [
        ((2, 3, 4, 30, 50), {"imagej": True, "metadata": {"axes": "TZCYX"}}),
        ((7, 2, 30, 50), {"imagej": True, "truncate": True, "byteorder": ">"}),
        ((7, 30, 50), {"truncate": True, **GREY}),
        (
            (2, 5, 3, 30, 50),
            {
                "ome": True,
                "metadata": {"axes": "CTZYX"},
                "compression": "zlib",
                "tile": (16, 16),
                **GREY,
            },
        ),
        ((5, 30, 50, 3), {"ome": True, "metadata": {"axes": "ZYXS"}, "photometric": "rgb"}),
        (
            (30, 50, 6),
            {"planarconfig": "contig", "extrasamples": [0] * 5, "rowsperstrip": 7, **GREY},
        ),
        ((30, 50, 4), {"photometric": "rgb", "extrasamples": [0]}),
        ((30, 50), {"extratags": [(65000, "B", 0, b"", False)]}),
    ],
)
def test_axes_are_those_of_the_file_in_any_blocks(wavekiln, noise, shape, options):
    x = noise("u2", *shape)
    assert_read(wavekiln.read(write(wavekiln, x, **options)), x)
    assert_read(wavekiln.read("x.tif", "--memory=4K"), x)


@pytest.mark.cpu
def test_alpha_alone_is_dropped(wavekiln, noise):
    x = noise("u1", 4, 9, 11)
    write(wavekiln, x, planarconfig="separate", extrasamples=[0, 2, 0], **GREY)
    assert_read(wavekiln.read("x.tif"), np.moveaxis(x[[0, 1, 3]], 0, -1))


@pytest.mark.cpu
@pytest.mark.parametrize("bits, dtype", [(1, "u1"), (4, "u1"), (12, "u2"), (12, "i2"), (27, "u4")])
def test_packed_samples(wavekiln, noise, bits, dtype):
    x = noise(dtype, 5, 13) >> 8 * np.dtype(dtype).itemsize - bits
    digits = x[..., None].astype("i8") >> np.arange(bits)[::-1] & 1
    rows = np.packbits(digits.reshape(5, -1), 1)
    write(wavekiln, rows.view(dtype[0] + "1"), metadata=None)
    patch(wavekiln, "x.tif", ImageWidth=13, BitsPerSample=bits)
    assert_read(wavekiln.read("x.tif"), x)


@pytest.mark.cpu
def test_every_float16(wavekiln):
    x = np.arange(2**16, dtype="u2").view("f2").reshape(256, 256)
    assert_read(wavekiln.read(write(wavekiln, x, byteorder=">")), x.astype("f4"))


@pytest.mark.cpu
def test_metadata_that_the_pages_do_not_bear_out(wavekiln, noise):
    x = noise("u2", 3, 2, 9, 11)
    write(wavekiln, x, imagej=True, truncate=True)
    assert "cut off" in wavekiln.unreadable(
        wavekiln.write("cut.tif", (wavekiln.folder / "x.tif").read_bytes()[:-99])
    )
    for options, old, new in [
        ({"imagej": True}, "slices=3", "slices=4"),
        ({"ome": True}, 'SizeZ="3"', 'SizeZ="4"'),
    ]:
        write(wavekiln, x, metadata={"axes": "ZCYX"}, **options)
        patch(wavekiln, "x.tif", ImageDescription=described(wavekiln, "x.tif").replace(old, new))
        assert_read(wavekiln.read("x.tif"), x.reshape(6, 9, 11), "one axis")


@pytest.mark.cpu
def test_ome_planes_out_of_order_and_in_two_files(wavekiln, noise):
    x = noise("u2", 2, 2, 9, 11)
    runs = "".join(
        f'<TiffData FirstC="{c}" FirstZ="{z}" IFD="{1 - z}">'
        f'<UUID FileName="{c}.tif">urn:{c}</UUID></TiffData>'
        for c in (0, 1)
        for z in (0, 1)
    )
    for c in (0, 1):
        pixels = f'<Pixels DimensionOrder="XYZCT" SizeZ="2" SizeC="2" SizeT="1">{runs}</Pixels>'
        text = f'<OME UUID="urn:{c}"><Image>{pixels}</Image></OME>'
        write(wavekiln, x[c, ::-1], f"{c}.tif", description=text, metadata=None, **GREY)
    assert_read(wavekiln.read("1.tif"), x)
    (wavekiln.folder / "0.tif").unlink()
    assert_read(wavekiln.read("1.tif"), x[1, ::-1], "0.tif")


@pytest.mark.cpu
def test_one_of_several_ome_images_is_chosen_by_name(wavekiln, noise):
    images = {"left": noise("u1", 2, 9, 11), "right": noise("f4", 5, 6)}
    with tifffile.TiffWriter(wavekiln.folder / "x.ome.tif") as file:
        for name, x in images.items():
            file.write(x, metadata={"Name": name}, **GREY)
    assert "left, right" in wavekiln.unreadable("x.ome.tif")
    assert_read(wavekiln.read("x.ome.tif:right"), images["right"])


def test_a_stack_of_gigabytes_is_read_only_where_it_is_needed(wavekiln, noise):
    stack = tifffile.memmap(
        wavekiln.folder / "x.tif", shape=(600, 2048, 2048), dtype="u2", imagej=True, truncate=True
    )
    stack[-1, :3] = rows = noise("u2", 3, 2048)
    stack.flush()
    nodes = (
        node("last", "slice", "x", axis=0, start=-1),
        node("top", "slice", "last", axis=1, stop=3),
    )
    np.testing.assert_array_equal(wavekiln.result(wavekiln.chain(*nodes), "x.tif")[0], rows)


@pytest.mark.parametrize(
    "axes, options",
    [
        (
            "ZCYX",
            {"imagej": True, "resolution": (8, 4), "metadata": {"spacing": 0.5, "unit": "um"}},
        ),
        (
            "CZYX",
            {
                "ome": True,
                "metadata": {"PhysicalSizeX": 0.125, "PhysicalSizeZ": 5, "PhysicalSizeZUnit": "nm"},
                **GREY,
            },
        ),
    ],
)
def test_deconvolve_takes_each_channel_alone_and_keeps_the_metadata(wavekiln, axes, options):
    image, psf = scenes.blurred(scenes.cells(6, 20, 24))
    images = [image.astype("f4"), 1000 * image[::-1, ::-1].astype("f4")]
    psfs = [psf.astype("f4"), 7 * np.roll(psf, 1, 2).astype("f4")]

    def run(image, psf, output):
        wavekiln(
            "run",
            "deconvolve",
            "-i",
            f"image={image}",
            "-i",
            f"psf={psf}",
            "--set=iterations=2",
            "-o",
            output,
        )

    options = options | {"metadata": options["metadata"] | {"axes": axes}}
    for name, parts in [("image.tif", images), ("psf.tif", psfs)]:
        write(wavekiln, np.stack(parts, axes.index("C")), name, **options)
    run("image.tif", "psf.tif", "y.tif")
    with tifffile.TiffFile(wavekiln.folder / "y.tif") as file:
        assert file.series[0].axes == axes
        got = file.asarray()
        if file.is_imagej:
            assert file.imagej_metadata.items() >= {"spacing": 0.5, "unit": "um"}.items()
            assert [file.pages[0].tags[f"{a}Resolution"].value for a in "XY"] == [(8, 1), (4, 1)]
        else:
            pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
            assert [pixels[f"PhysicalSize{k}"] for k in ["X", "Z", "ZUnit"]] == [0.125, 5, "nm"]
    for c in (0, 1):
        run(wavekiln.save("i.npy", images[c]), wavekiln.save("p.npy", psfs[c]), "y.npy")
        want = np.load(wavekiln.folder / "y.npy")
        np.testing.assert_allclose(got.take(c, axes.index("C")), want, 0, 1e-5 * want.max())


@pytest.mark.parametrize(
    "axis, options",
    [(0, {"imagej": True}), (2, {"planarconfig": "contig", "extrasamples": [0], **GREY})],
)
def test_flat_channels_are_not_taken_for_depth(wavekiln, noise, axis, options):
    x = abs(noise("f4", 2, 32, 40))
    shifts = [[5, -7], [-3, 2]]
    write(wavekiln, np.moveaxis(x, 0, axis), "a.tif", **options)
    moved = np.stack(
        [np.roll(page, shift, (0, 1)) for page, shift in zip(x, shifts, strict=True)], axis
    )
    write(wavekiln, moved, "b.tif", **options)
    wavekiln(
        "run", "register", "-i", "reference=a.tif", "-i", "moved=b.tif", "-o", "shift=shift.npy"
    )
    assert np.load(wavekiln.folder / "shift.npy").tolist() == shifts

    deep = np.pad(np.ones((1, 1, 1), "f4"), 1)
    args = [
        "deconvolve",
        "-i",
        "image=b.tif",
        "-i",
        f"psf={wavekiln.save('p.npy', deep)}",
        "--set=iterations=1",
    ]
    assert "no depth" in wavekiln("run", *args, "-o", "y.npy").stderr
    np.testing.assert_allclose(np.load(wavekiln.folder / "y.npy"), moved, 0, 1e-4)


@pytest.mark.cpu
def test_a_plain_picture_keeps_its_colours_and_its_resolution(wavekiln, noise):
    x = noise("u1", 9, 11, 3)
    write(wavekiln, x, photometric="rgb", resolution=(40, 40), resolutionunit="CENTIMETER")
    wavekiln("run", wavekiln.chain(), "x.tif", "-o", "y.tif")
    with tifffile.TiffFile(wavekiln.folder / "y.tif") as file:
        page = file.pages[0]
        assert (
            page.photometric,
            page.tags["XResolution"].value,
            page.tags["ResolutionUnit"].value,
        ) == (2, (40, 1), 3)
        np.testing.assert_array_equal(file.asarray(), x)
