"""The parser, with a command for each file in `commands`."""

from importlib import import_module
from pkgutil import iter_modules

from cyclopts import App, Parameter

from foveal.cli import commands

app = App(
    name="foveal",
    help="Teach a robot to see on an ordinary computer.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for module in iter_modules(commands.__path__):
    app.command(import_module(f"{commands.__name__}.{module.name}").command, name=module.name)
