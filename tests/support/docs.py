"""The examples of a page of the manual."""

import re

from support import ROOT


def examples(page, language="python"):
    """The fenced code blocks of a page, such as "docs/language.md", in order."""
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
