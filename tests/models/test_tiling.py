import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from foveal.models.tiling import in_tiles


@given(st.integers(1, 2), st.integers(1, 110), st.integers(1, 110))
def test_a_network_that_sees_half_the_overlap_gives_the_same_as_untiled(batch, rows, columns):
    tiles = []

    def blur(grid):
        tiles.append(grid.shape[1:3])
        return F.max_pool2d(grid.permute(0, 3, 1, 2), 5, 1, 2).permute(0, 2, 3, 1)

    grid = torch.rand(batch, rows, columns, 2, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(in_tiles(blur, grid, span=33, overlap=4), blur(grid))
    assert max(tiles[0]) <= 33 + 4
