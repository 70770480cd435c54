"""The parser, with a command for each file in `commands`. Only the one that is run is imported."""

import ast
from pathlib import Path

from cyclopts import App, Parameter

from foveal.cli import commands


def _summary(file: Path) -> str:
    """The first line of its `command`'s docstring."""
    functions = (node for node in ast.parse(file.read_bytes()).body if isinstance(node, ast.FunctionDef))
    command = next(function for function in functions if function.name == "command")
    return str(ast.get_docstring(command)).splitlines()[0]


app = App(
    name="foveal",
    help="Teach a robot to see on an ordinary computer.",
    help_format="plaintext",  # loading a parser of Markdown would take a fifth of the time to print it
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for file in Path(commands.__file__).parent.glob("[a-z]*.py"):
    app.command(f"{commands.__name__}.{file.stem}:command", name=file.stem, help=_summary(file))
