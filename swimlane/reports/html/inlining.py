"""The scripts and styles of `assets/`, made ready to stand inside a page that must work as one offline file."""

import re
from functools import cache
from pathlib import Path

from markupsafe import Markup

_ASSETS = Path(__file__).with_name("assets")
_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


@cache
def bundle(name: str) -> str:
    """A JavaScript module, after all that it imports.

    The modules then share one scope. So they may use only `import { a, b } from "./file.js"` and `export` before a
    declaration, and no two may declare the same name; a browser refuses the script if they do.
    """
    bodies: dict[Path, str] = {}

    def add(module: Path) -> None:
        source = module.read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            add((module.parent / imported).resolve())
        bodies.setdefault(module, _EXPORT.sub("", _IMPORT.sub("", source)))

    add((_ASSETS / name).resolve())
    return "\n".join(bodies.values())


def script(name: str) -> Markup:
    return Markup(f'<script type="module">\n{bundle(name)}</script>')


@cache
def style(name: str) -> Markup:
    return Markup("<style>\n" + (_ASSETS / name).read_text(encoding="utf-8") + "</style>")
