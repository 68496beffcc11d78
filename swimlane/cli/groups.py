"""Groups of options that a command takes as one parameter, such as `inputs: opt.Inputs`."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated, Any, get_args

from typer.models import OptionInfo


class OptionGroup:
    """Goes into a parameter's `Annotated`. Its options' names are the keywords of the Python API."""

    def __init__(self, parser: str, *parameters: Parameter) -> None:
        """`parser` names a function of `pipeline.options`, which `--help` has no time to import."""
        self._parser = parser
        self.parameters = parameters

    def only(self, *names: str) -> "OptionGroup":
        return OptionGroup(self._parser, *(each for each in self.parameters if each.name in names))

    def without(self, *names: str) -> "OptionGroup":
        return OptionGroup(self._parser, *(each for each in self.parameters if each.name not in names))

    def with_default(self, name: str, default: object) -> "OptionGroup":
        changed = (each.replace(default=default) if each.name == name else each for each in self.parameters)
        return OptionGroup(self._parser, *changed)

    def take_from(self, arguments: dict[str, Any]) -> object:
        """Remove the group's arguments, and return the value that they stand for."""
        from swimlane.pipeline import options

        return getattr(options, self._parser)({each.name: arguments.pop(each.name) for each in self.parameters})


def member(name: str, kind: object, option: OptionInfo, default: object = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each option of its groups."""
    groups: dict[str, OptionGroup] = {}
    parameters: list[Parameter] = []
    for parameter in signature(command).parameters.values():
        match get_args(parameter.annotation):
            case (_, OptionGroup() as group):
                groups[parameter.name] = group
                parameters += group.parameters
            case _:
                parameters.append(parameter)

    def expanded(**arguments: Any) -> None:
        grouped = {name: group.take_from(arguments) for name, group in groups.items()}
        command(**arguments, **grouped)

    expanded.__doc__ = command.__doc__
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    expanded.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    return expanded
