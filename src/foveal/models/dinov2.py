"""DINOv2-S (Oquab et al., 2023): a vision transformer on 14-pixel patches, used frozen."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from foveal.models.layers import standardize
from foveal.models.tiling import in_tiles

REPOSITORY = "facebook/dinov2-small"
PATCH = 14
WIDTH = 384
TAPS = (3, 6, 9, 12)  # early blocks say where edges are, late ones what things are
CHANNELS = WIDTH * len(TAPS)
SUMMARY_CHANNELS = 2 * CHANNELS
FEATURE_STEP = 0.1
PRODUCTS_A_PIXEL = 12 * WIDTH**2 * max(TAPS) / PATCH**2  # in the linear layers
SENSITIVE_LAYERS = ("blocks.0.mlp_in",)  # in int8, this one alone adds as much error as several blocks
_HEADS = 6
_TRAINED_GRID = 37
_TILE_SPAN = 33
_TILE_OVERLAP = 4


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.proj = nn.Linear(WIDTH, WIDTH)
        self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.mlp_in = nn.Linear(WIDTH, 4 * WIDTH)
        self.mlp_out = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        """(B, N, 384) -> (B, N, 384)."""
        qkv = self.qkv(self.norm1(tokens)).reshape(tokens.shape[0], -1, 3, _HEADS, WIDTH // _HEADS)
        query, key, value = qkv.permute(2, 0, 3, 1, 4).unbind()
        attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = tokens + self.proj(attended)
        return torch.add(tokens, self.mlp_out(F.gelu(self.mlp_in(self.norm2(tokens)))))


class DinoV2(nn.Module):
    """Attention costs the square of the patch count, so a large picture is seen as overlapping tiles."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH, stride=PATCH)
        self.class_token = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.positions = nn.Parameter(torch.zeros(1, WIDTH, _TRAINED_GRID, _TRAINED_GRID))
        self.blocks = nn.ModuleList(Block() for _ in range(max(TAPS)))

    def forward(self, pictures: Tensor) -> Tensor:
        """RGB bytes (B, H, W, 3) -> int8 (B, H / 14, W / 14, 1536), in units of `FEATURE_STEP`."""
        grid = self.patches(standardize(pictures)).permute(0, 2, 3, 1)
        return in_tiles(self._encode, grid, span=_TILE_SPAN, overlap=_TILE_OVERLAP)

    def _encode(self, grid: Tensor) -> Tensor:
        tokens = (self._tapped(grid) / FEATURE_STEP).round().clamp(-127, 127).to(torch.int8)
        return tokens[:, 1:].reshape(*grid.shape[:3], CHANNELS)

    def _tapped(self, grid: Tensor) -> Tensor:
        """Patches (B, rows, columns, 384) -> (B, 1 + patches, 1536), the class token first."""
        batch, rows, columns, _ = grid.shape
        grid = grid + F.interpolate(self.positions, (rows, columns), mode="bicubic").permute(0, 2, 3, 1)
        tokens = torch.cat([self.class_token.expand(batch, -1, -1), grid.reshape(batch, -1, WIDTH)], dim=1)
        tapped = []
        for depth, block in enumerate(self.blocks, start=1):
            tokens = block(tokens)
            if depth in TAPS:
                tapped.append(F.layer_norm(tokens, (WIDTH,), eps=1e-6))
        return torch.cat(tapped, dim=2)

    def load_published(self, weights: Mapping[str, Tensor]) -> None:
        """Take weights in the layout of facebook/dinov2-small, folding each layer scale into its layer."""
        positions = weights["embeddings.position_embeddings"]
        state = {
            "class_token": weights["embeddings.cls_token"] + positions[:, :1],
            "positions": positions[:, 1:].transpose(1, 2).reshape(self.positions.shape),
        }
        for kind in ("weight", "bias"):
            state[f"patches.{kind}"] = weights[f"embeddings.patch_embeddings.projection.{kind}"]
            for depth in range(len(self.blocks)):
                source = f"encoder.layer.{depth}"
                qkv = [
                    weights[f"{source}.attention.attention.{part}.{kind}"]
                    for part in ("query", "key", "value")
                ]
                scale1, scale2 = (weights[f"{source}.layer_scale{n}.lambda1"] for n in (1, 2))
                if kind == "weight":
                    scale1, scale2 = scale1[:, None], scale2[:, None]
                layers = {
                    "norm1": weights[f"{source}.norm1.{kind}"],
                    "qkv": torch.cat(qkv),
                    "proj": weights[f"{source}.attention.output.dense.{kind}"] * scale1,
                    "norm2": weights[f"{source}.norm2.{kind}"],
                    "mlp_in": weights[f"{source}.mlp.fc1.{kind}"],
                    "mlp_out": weights[f"{source}.mlp.fc2.{kind}"] * scale2,
                }
                state |= {f"blocks.{depth}.{name}.{kind}": value for name, value in layers.items()}
        self.load_state_dict(state)


class DinoV2Summary(DinoV2):
    """One vector for the whole picture, which is all that a classifier needs."""

    def forward(self, pictures: Tensor) -> Tensor:
        """RGB bytes (B, H, W, 3) -> (B, 3072): the class token and the mean patch, at each tap."""
        tokens = self._tapped(self.patches(standardize(pictures)).permute(0, 2, 3, 1))
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], dim=1)
