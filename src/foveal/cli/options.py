"""Options that several commands take."""

from typing import Annotated, Literal

from cyclopts import Parameter

Json = Annotated[bool, Parameter(help="Print the result as JSON.")]
Ignore = Annotated[
    tuple[str, ...], Parameter(help="A class name or mask value whose pixels don't count. May repeat.")
]
Senses = Annotated[
    Literal["colour", "depth"] | None, Parameter(help="Which pictures to take from folders that hold both.")
]
