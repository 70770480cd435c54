"""The table of what is mistaken for what, for any task."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foveal.report.markup import Section, render

_MATRIX_CLASSES = 20
_MISTAKES_LISTED = 6


def confusion_section(
    template: str, counts: NDArray[np.int64], names: Sequence[str], **values: object
) -> Section:
    """`counts` is by true class (row) and predicted class (column); any beyond `names` stand for none."""
    errors = counts - np.diag(counts.diagonal())
    troubled = np.argsort(-(errors.sum(axis=0) + errors.sum(axis=1))[: len(names)], kind="stable")
    cells = sorted(np.argwhere(errors).tolist(), key=lambda cell: -errors[cell[0], cell[1]])
    body = render(
        template,
        names=names,
        counts=counts.tolist(),
        shown=sorted(troubled[:_MATRIX_CLASSES].tolist()),
        commonest=cells[:_MISTAKES_LISTED],
        **values,
    )
    return Section("Confusions", body)
