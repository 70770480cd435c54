"""MobileNetV4-Conv-S (Qin et al., 2024), pretrained on ImageNet-1k, without its last and widest stage."""

from collections.abc import Mapping

from timm.models import mobilenetv3
from torch import Tensor, nn

from foveal.models.layers import standardize

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
CHANNELS = (32, 32, 64, 96)
STRIDE = 16


class MobileNet(nn.Module):
    def __init__(self, published: Mapping[str, Tensor]) -> None:
        super().__init__()
        whole = mobilenetv3.mobilenetv4_conv_small()
        whole.load_state_dict(published)
        stem = nn.Sequential(whole.conv_stem, whole.bn1)
        self.stages = nn.ModuleList([stem, *whole.blocks[: len(CHANNELS) - 1]])

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """RGB bytes (B, H, W, 3) -> maps of `CHANNELS` at strides 2, 4, 8 and 16."""
        maps = [standardize(pictures)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]
