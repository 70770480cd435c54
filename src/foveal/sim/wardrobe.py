"""Strangers, drawn at random. Each wears at most one piece of the target's outfit."""

from dataclasses import replace
from random import Random

from foveal.sim.people import TARGET_OUTFIT, Outfit, Person
from foveal.sim.world import Material, Pattern

# No colour here is near the target's for the same piece: a stranger's piece is the target's, or clearly not.
_NEUTRALS = ((238, 236, 228), (40, 40, 46), (128, 130, 136), (196, 172, 128), (78, 98, 60), (104, 74, 52))
_TOPS = (
    *_NEUTRALS,
    *((44, 140, 84), (30, 150, 160), (126, 70, 160), (240, 200, 60), (132, 184, 228), (36, 52, 104)),
    *((238, 166, 196), (50, 100, 200), (164, 204, 84)),
)
_TROUSERS = (*_NEUTRALS, (44, 52, 70), (70, 72, 78), (112, 44, 52))
_CAPS = ((40, 40, 46), (128, 130, 136), (44, 120, 84), (200, 44, 40), (50, 100, 200))
_SKINS = ((246, 208, 182), (230, 182, 146), (204, 150, 110), (166, 114, 78), (124, 82, 56), (88, 58, 42))
_HAIRS = (
    (26, 22, 22),
    (26, 22, 22),
    (66, 44, 30),
    (112, 74, 42),
    (190, 156, 104),
    (150, 74, 38),
    (186, 186, 186),
)
_LOOK_ALIKE_SHARE = 0.35


def random_stranger(rng: Random) -> Person:
    """A person at the origin."""
    pattern = rng.choice((Pattern.PLAIN, Pattern.PLAIN, Pattern.PLAIN, Pattern.STRIPES, Pattern.CHECKS))
    outfit = Outfit(
        top=Material(rng.choice(_TOPS), pattern, rng.choice(_NEUTRALS[:2]), rng.uniform(0.09, 0.15)),
        trousers=Material(rng.choice(_TROUSERS)),
        cap=Material(rng.choice(_CAPS)) if rng.random() < 0.2 else None,
        backpack=Material(rng.choice(_TOPS)) if rng.random() < 0.25 else None,
        shoes=Material(rng.choice(_NEUTRALS)),
        short_sleeves=rng.random() < 0.4,
        shorts=rng.random() < 0.2,
    )
    if rng.random() < _LOOK_ALIKE_SHARE:
        piece = rng.choice(("top", "trousers", "cap"))
        outfit = replace(outfit, **{piece: getattr(TARGET_OUTFIT, piece)})
    return Person(
        outfit,
        skin=rng.choice(_SKINS),
        hair=rng.choice(_HAIRS),
        long_hair=rng.random() < 0.35,
        height_m=rng.triangular(1.4, 1.98, 1.72),
        girth=rng.uniform(0.92, 1.25),
    )
