"""The commands, put together. Each imports the API only when it runs, so that `--help` and start-up stay quick."""

from importlib import import_module
from typing import Annotated

from typer import Exit, Option, Typer

from swimlane.cli.console import show_text
from swimlane.cli.options import expand_groups
from swimlane.model.version import __version__

# Each command's module in `commands`, and its function there, in the order of `--help`.
COMMANDS = {
    "convert": ("traces", "convert"),
    "open": ("traces", "open_in_perfetto"),
    "info": ("contents", "info"),
    "validate": ("contents", "validate"),
    "analyze": ("analysis", "analyze"),
    "simulate": ("simulate", "command"),
    "graph": ("contents", "graph"),
    "compare": ("compare", "command"),
    "report": ("analysis", "report"),
    "batch": ("traces", "batch"),
    "query": ("traces", "query"),
}


def _show_version(asked: bool) -> None:
    if asked:
        show_text(f"swimlane {__version__}")
        raise Exit


def _root(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Perfetto traces and performance analysis for captures of the Ascend NPU task runtime (simpler / PyPTO).

    Example: swimlane convert examples/level4 -o layer.json
    """


def build_app(first_argument: str | None = None) -> Typer:
    """Building a command takes milliseconds, so only the one that is about to run is built."""
    app = Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        module_name, function = COMMANDS[name]
        module = import_module(f"swimlane.cli.commands.{module_name}")
        app.command(name, cls=getattr(module, "Command", None))(expand_groups(getattr(module, function)))
    return app
