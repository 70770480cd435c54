"""Running a network on overlapping tiles of a grid, in operations that export for any size of grid."""

from collections.abc import Callable

import torch
from torch import Tensor


def in_tiles(network: Callable[[Tensor], Tensor], grid: Tensor, *, span: int, overlap: int) -> Tensor:
    """(B, rows, columns, C) -> (B, rows, columns, C'). A side of up to `span` cells stays whole."""
    batch, rows, columns, channels = grid.shape
    (ys, back_y), (xs, back_x) = (_cut(length, span, overlap, grid.device) for length in (rows, columns))
    (down, height), (across, width) = ys.shape, xs.shape
    tiles = grid.index_select(1, ys.flatten()).index_select(2, xs.flatten())
    tiles = tiles.reshape(batch, down, height, across, width, channels).transpose(2, 3)
    tiles = network(tiles.reshape(-1, height, width, channels))
    tiles = tiles.reshape(batch, down, across, height, width, tiles.shape[3]).transpose(2, 3)
    sheet = tiles.reshape(batch, down * height, across * width, tiles.shape[5])
    return sheet.index_select(1, back_y).index_select(2, back_x)


def _cut(length: int, span: int, overlap: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The cells of each tile (tiles, side), and where among them each cell lies nearest a tile's middle."""
    count = (length + span - 1) // span
    side = (length + (count - 1) * (overlap + 1)) // count
    starts = (torch.arange(count, device=device) * (side - overlap)).clamp(max=length - side)
    offsets = torch.arange(length, device=device)[:, None] - starts
    nearest = (2 * offsets - (side - 1)).abs().argmin(1, keepdim=True)
    return starts[:, None] + torch.arange(side, device=device), (nearest * side + offsets.gather(1, nearest))[
        :, 0
    ]
