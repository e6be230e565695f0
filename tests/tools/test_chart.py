"""The README's chart shows the table of docs/performance.md."""

from xml.etree import ElementTree

from bench import chart


def test_the_chart_is_current():
    drawn = (chart.DOCS / "speed.svg").read_text(encoding="utf-8")
    assert drawn == chart.chart() + "\n", "run tools/bench/chart.py > docs/speed.svg"
    words = [each.text for each in ElementTree.fromstring(drawn) if each.text]
    assert len(chart.ratios()) > 20
    assert all(job in words and f"{ratio:.2f}" in words for job, ratio in chart.ratios())
