"""`name_map*.json`: kernel ids to names."""

from pathlib import Path

from swimlane.loaders.decoding.document import Document
from swimlane.model.errors import SwimlaneError

_KERNEL_LAYER = 2


class NamesProgramsError(SwimlaneError):
    """The file is sound, but it names whole programs."""


def read_name_map(path: Path) -> dict[int, str]:
    document = Document(path)
    keys = list(document)
    if keys and all(key.isdecimal() for key in keys):
        names = document.convert("the top level", {key: document.get(key, str) for key in keys}, dict[int, str | None])
    elif "callable_id_to_name" in document or set(keys) <= {"level", "orchestrator_name"}:
        if (layer := document.get("level", int, _KERNEL_LAYER)) != _KERNEL_LAYER:
            raise NamesProgramsError(
                f"{path}: a level-{layer} name map names programs, not kernels. Give the level-2 one."
            )
        names = document.get("callable_id_to_name", dict[int, str | None], {})
    else:
        raise SwimlaneError(f"{path}: not a name map: it has no `callable_id_to_name`. Give the run's name_map*.json.")
    return {func_id: name for func_id, name in names.items() if name}
