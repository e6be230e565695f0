"""CSV and TSV as spreadsheets save them, and tables of spectra."""

import numpy as np
import pytest
from conftest import assert_read, node
from scipy import signal

TABLE = np.array([[0.5, -1200.25, 3], [1e-7, 2, -0.125]])
COLUMN = np.array([0.05, 2, -1.5])
SAME = {
    "commas": "0.5,-1200.25,3\n1e-7,2,-0.125",
    "tabs and CR": "0.5\t-1200.25\t3\r1E-07\t2\t-0.125\r",
    "spaces": "# a b c\n 0.5  -1200.25 3\n1e-7 2 -0.125\n",
    "German": "\ufeffZeit, s;links;rechts\r\n0,5;-1.200,25;3\r\n1,00E-07;2;-0,125\r\n;;\r\n\r\n",
    "French": "0,5;\u22121\u202f200,25;3\n1e-7;2;-0,125\n",
    "quoted": '"a","b\nb","c"\n"0.5","-1,200.25", "3"\n1e-7, 2, -0.125,\n',
    "quoted decimal commas": '"0,5","-1200,25",3\n1e-7,2,"-0,125"\n',
    "a title and a margin": "Title,,,\n\n,a,b,c\n,s,V,V\n,0.5,-1200.25,3\n,,,\n,1e-7,2,-0.125\n",
    "a named separator": "sep=|\n0.5|-1200.25|3\n1e-7|2|-0.125\n",
}
REFUSED = {
    "line 2, column 2 is empty": "1.5,2,3\n4,,6\n7,8,9\n1,2,3\n",
    "line 3, column 1: 'Total'": "1.5,2\n3,4\nTotal,6\n" + "1,2\n" * 5,
    "line 2 has 3 cells": "1.5,2\n3,4,5\n6,7\n8,9\n",
    "line 2, column 1: '#N/A'": "1\n#N/A\n3\n",
    "FILE:HEADING": "day,x\n2024-03-05,1.5\n2024-03-06,2.5\n",
    "1,234 may have a decimal mark": "1,234\t5\n2,345\t6\n",
    "line 2, column 1 is empty": "a,b\n,2.5\n3,4\n5,6\n",
    "line 1, column 2: '2x'": "1.5,2x\n3,4\n5,6\n",
    "UTF-8": "1,2\n".encode("utf-16"),
    "no numbers": "a,b\n",
}


@pytest.mark.cpu
@pytest.mark.parametrize("habit", SAME)
def test_habits_change_nothing(wavekiln, habit):
    assert_read(wavekiln.read(wavekiln.write("x.csv", SAME[habit])), TABLE)


@pytest.mark.cpu
@pytest.mark.parametrize(
    "text",
    [
        "0.05\n2\n-1.5\n",
        "x\n0,05\n2\n-1,5\n",
        "0,05;\n2;\n-1,5;\n",
        "0.05,\n2,\n-1.5,\n",
        '"0,05"\n2\n"-1,5"\n',
    ],
)
def test_one_column(wavekiln, text):
    assert_read(wavekiln.read(wavekiln.write("x.csv", text)), COLUMN)


@pytest.mark.cpu
@pytest.mark.parametrize("words", REFUSED)
def test_what_is_not_a_table_of_numbers_is_named(wavekiln, words):
    assert words in wavekiln.unreadable(wavekiln.write("x.csv", REFUSED[words]))


@pytest.mark.cpu
@pytest.mark.parametrize(
    "text, want, warning",
    [
        ("1,5\n2,25\n", [[1, 5], [2, 25]], "sep=;"),
        ("a,b\n1,5\n2,25\n", [[1, 5], [2, 25]], None),
        ("a\n1,5\n2,25\n", [1.5, 2.25], "sep=,"),
        ("1,5\n2\n3,25\n", [1.5, 2, 3.25], "sep=,"),
        ("1 234\n5 678\n", [1234, 5678], "thousands"),
        ("1 234\n5 6\n", [[1, 234], [5, 6]], None),
        ("sep=;\n1,5\n2,25\n", [1.5, 2.25], None),
        ("1,234;5\n2,345;6\n", [[1.234, 5], [2.345, 6]], "thousands"),
        ("Interval,1e-9\n3.5,4\n5,6\n", [[3.5, 4], [5, 6]], "line 1"),
        ("n/a\n3\n5\n", [3, 5], "line 1"),
        ("1\n\n3\n", [1, 3], "empty lines"),
        ("9007199254740993\n1\n", [2**53, 1], "rounded"),
    ],
)
def test_a_guess_is_never_silent(wavekiln, text, want, warning):
    assert_read(wavekiln.read(wavekiln.write("x.csv", text)), np.array(want, "f8"), warning)


@pytest.mark.cpu
def test_a_column_is_chosen_and_takes_the_inputs_type(wavekiln):
    wavekiln.write("x.tsv", "when\tleft\tright\n\tV\tV\n12:00\t0,5\t3\n12:01\t1,5\t-4\n")
    assert_read(wavekiln.read("x.tsv:left", spec={"dtype": "float32"}), np.array([0.5, 1.5], "f4"))
    assert_read(wavekiln.read("x.tsv:3", spec={"dtype": "int16"}), np.array([3, -4], "i2"))
    assert "cannot hold 0.5" in wavekiln.refusal("chain.json", "x.tsv:left")
    assert "left" in wavekiln.unreadable("x.tsv:lefft")


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_its_own_tables_read_back(wavekiln, noise, dtype):
    x = noise(dtype, 2000, 3) * 1e-9
    wavekiln("run", wavekiln.chain(), wavekiln.save("x.npy", x), "-o", "x.csv")
    assert_read(wavekiln.read("x.csv"), x)
    assert "signal of 3 samples" in wavekiln("run", "psd", "x.csv", "-o", "y.npy").stderr


@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_a_spectrum_carries_its_frequencies(wavekiln, noise, dtype):
    x = noise(dtype, 2, 500)
    graph = wavekiln.chain(
        node("half", "slice", "x", step=2), node("power", "welch", "half", nperseg=33, fs=4000)
    )
    wavekiln("run", graph, wavekiln.save("x.npy", x), "--rate=8k", "--axes", "-o", "y.csv")
    hertz, power = signal.welch(x[:, ::2], 4000, nperseg=33, return_onesided=dtype == "f8")
    assert (wavekiln.folder / "y.csv").read_text().startswith("Frequency (Hz),y 0,y 1\n")
    np.testing.assert_allclose(wavekiln.read("y.csv")[0].T, [hertz, *power], 1e-9)


@pytest.mark.cpu
def test_a_name_stays_text_in_a_heading(wavekiln):
    graph = wavekiln.chain(outputs={'+a,"b"': "x"})
    wavekiln(
        "run", graph, wavekiln.save("x.npy", np.arange(2)), "--rate=4", "--axes", "-o", "y.csv"
    )
    assert (wavekiln.folder / "y.csv").read_text() == 'Time (s),"\'+a,""b"""\n0,0\n0.25,1\n'
