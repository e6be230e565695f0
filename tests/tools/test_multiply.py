"""The multiply command, against Python's integers."""

import sys
import textwrap

import pytest

sys.set_int_max_str_digits(0)

LONG = 7**300


def multiply(wavekiln, a, b="1", status=0):
    for name, text in {"a": a, "b": b}.items():
        (wavekiln.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    (wavekiln.folder / "p").write_text("earlier")
    said = wavekiln("multiply", "a", "b", "-o", "p", status=status).stderr
    return (wavekiln.folder / "p").read_text(), said


@pytest.mark.parametrize("a, b", [(-(3**9000), 10**700 - 1), (-5, -7), (0, -9), (-LONG, LONG)])
def test_signed_products(wavekiln, a, b):
    assert multiply(wavekiln, str(a), hex(b))[0] == f"{a * b}\n"


def test_it_prints_without_an_output(wavekiln):
    (wavekiln.folder / "a").write_text("12")
    assert wavekiln("multiply", "a", "a").stdout == "144\n"


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff-{LONG}\r\n",
        f"\n \t-000{LONG} \n\n",
        f"\u2212{LONG:_}",
        f"-0X{LONG:X}",
        "\\\n".join(textwrap.wrap(str(-LONG), 20)),
        "\r\n".join(textwrap.wrap(str(-LONG), 80)),
    ],
    ids=["windows", "blanks and zeros", "typeset", "hex", "bc", "folded"],
)
def test_numbers_as_people_save_them(wavekiln, text):
    assert multiply(wavekiln, text, "+1")[0] == f"{-LONG}\n"


@pytest.mark.parametrize(
    "text, message",
    [
        ("\n 12q4", "line 2, column 4: 'q'"),
        ("1,000", "','"),
        ("12 34", "' '"),
        ("1.5", "'.'"),
        ("ff", "hex starts with 0x"),
        ("--1", "'-'"),
        ("12\n34", "line 2 may be a second number"),
        ("12\\\n", "cut off"),
        ("-0x", "no digits"),
        ("", "no digits"),
        ("12".encode("utf-16"), "UTF-8"),
    ],
)
def test_what_is_not_one_integer_is_refused(wavekiln, text, message):
    kept, said = multiply(wavekiln, text, status=1)
    assert kept == "earlier"
    assert said.startswith("wavekiln: a: ") and message in said
