"""What can be read off swimlane's source."""

import re

from tests.support.captures import ROOT


def finding_codes():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "swimlane").rglob("*.py"))
    codes = set(re.findall(r'"(\w+)",\s+"(?:info|warning|error)"', source)) - {"error", "warning", "info", "open"}
    return codes | set(re.findall(r'_of_links\([^"]*"(\w+)"', source))
