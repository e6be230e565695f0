"""What the pictures show."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image


def draw(wavekiln, array, name="x.png"):
    wavekiln("run", *wavekiln.graph({"x": array}, [], ["x"]), "-o", name)
    return wavekiln.folder / name


def lightness(path):
    return np.asarray(Image.open(path).convert("L"))


def test_row_zero_is_at_the_bottom_and_more_is_lighter(wavekiln):
    picture = lightness(draw(wavekiln, np.array([[0.0, 1], [2, 3]])))
    cells = [picture[y, x] for y in (400, 100) for x in (200, 800)]
    assert cells == sorted(set(cells))
    bar = picture[50:460, 1002].astype(int)
    assert (np.diff(bar) <= 1).all() and bar[0] - bar[-1] > 200


def test_a_narrow_peak_survives_shrinking(wavekiln):
    x = np.zeros((3000, 4000), "u1")
    x[1500, 2001] = 1
    assert (lightness(draw(wavekiln, x))[50:460, 95:975] > 200).sum() == 1


@pytest.mark.parametrize(
    "array",
    [
        np.float32(1),
        np.full(9, np.nan),
        np.array([np.inf, 1e308, -1e308]),
        np.ones((2, 1, 1), "c8"),
        np.full((2, 2), 1e300),
    ],
)
def test_odd_data_still_gets_axes(wavekiln, array):
    assert lightness(draw(wavekiln, array))[50:200, 89].max() < 50


def test_names_stay_text_in_svg(wavekiln):
    name = '<script>&"é'
    wavekiln("run", *wavekiln.graph({name: np.eye(3)}, [], [name]), "-o", "x.SVG")
    tags = {
        element.tag.split("}")[1] for element in ElementTree.parse(wavekiln.folder / "x.SVG").iter()
    }
    assert "image" in tags and "script" not in tags
