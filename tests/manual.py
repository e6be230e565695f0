"""The snippets of the README and the manual."""

import re
import textwrap

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(page):
    """Each one's language, the file that it is saved as, and its text. Commands are indented."""
    pattern = r"^ *```(\w*) ?(.*)\n((?s:.*?))^ *```$|(?<=\n\n)((?: {4}.*\n)+)"
    for language, name, text, commands in re.findall(pattern, page.read_text(), re.M):
        yield "sh" if commands else language, name, textwrap.dedent(commands or text)
