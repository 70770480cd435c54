"""The values that a sweep may give each setting: a list, or a range."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from foveal.core.errors import FovealError
from foveal.training.config import typed

# Trials that differ in these are not scored on the same thing, or are not trials at all.
_FIXED = ("task", "val", "ignore", "sense", "overfit", "out", "resume", "minutes")
_LOGARITHMIC_RATIO = 10


class Range(NamedTuple):
    """From `low` to `high`, both included. It is logarithmic if `high` is ten times `low` or more."""

    low: float
    high: float


def parse_space(terms: Iterable[str]) -> dict[str, Range | list[Any]]:
    """Each term is `NAME=V1,V2` or `NAME=LOW..HIGH`."""
    space: dict[str, Range | list[Any]] = {}
    for term in terms:
        name, _, values = term.partition("=")
        name = name.replace("-", "_")
        if not values or name in space:
            cause = "is given twice" if values else "has no values"
            raise FovealError(term, cause, "Give each setting once, as NAME=V1,V2 or NAME=LOW..HIGH")
        low, dots, high = values.partition("..")
        is_range = dots and low and "," not in values and "/" not in values
        space[name] = Range(*(_value(name, end) for end in (low, high))) if is_range else values.split(",")
    return space


def distributions(space: Mapping[str, Range | Sequence[Any]]) -> dict[str, BaseDistribution]:
    if not space:
        raise FovealError("the sweep", "has nothing to vary", "Give NAME=V1,V2 or NAME=LOW..HIGH")
    return {name: _distribution(name, values) for name, values in space.items()}


def grid(space: Mapping[str, BaseDistribution]) -> list[dict[str, Any]]:
    """Every combination, if there is no range among them."""
    lists = {name: each.choices for name, each in space.items() if isinstance(each, CategoricalDistribution)}
    combinations = itertools.product(*lists.values()) if len(lists) == len(space) else ()
    return [dict(zip(lists, values, strict=True)) for values in combinations]


def as_options(chosen: Mapping[str, Any], base: Mapping[str, Any]) -> dict[str, Any]:
    """A trial's settings: its own over the sweep's. `rates.backbone` is one entry of `rates`."""
    options = dict(base)
    for name, value in chosen.items():
        table, dot, key = name.partition(".")
        options[table] = {**options.get(table, {}), key: value} if dot else value
    return options


def _distribution(name: str, values: Range | Sequence[Any]) -> BaseDistribution:
    if name in _FIXED:
        raise FovealError(name, "must be the same in every trial", f"Give it once, as --{name}")
    given = [_value(name, each) for each in ([values] if isinstance(values, str) else values)]
    if not isinstance(values, Range):
        return CategoricalDistribution(list(dict.fromkeys(given)))
    low, high = given
    if type(low) not in (int, float) or not low < high:
        raise FovealError(name, f"can't range from {low} to {high}", "Give two numbers, the lower first")
    kind = IntDistribution if isinstance(low, int) else FloatDistribution
    return kind(low, high, log=low > 0 and high >= _LOGARITHMIC_RATIO * low)


def _value(name: str, given: Any) -> Any:
    """In the setting's own type, or as text where Optuna can't store that."""
    table, dot, key = name.partition(".")
    value = typed(as_options({name: given}, {})).get(table)
    value = value[key] if dot and value else value
    return value if isinstance(value, int | float | None) else str(given)
