"""MobileNetV4-Conv-S (Qin et al., 2024), pretrained on ImageNet-1k, without its classifier."""

from collections.abc import Mapping

from timm.models import mobilenetv3
from torch import Tensor, nn

from foveal.models.layers import fix_norms, standardize

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_CHANNELS = {2: 32, 4: 32, 8: 64, 16: 96, 32: 128}
_MEANING_CHANNELS = 960


class MobileNet(nn.Module):
    """As far as the map at `stride`. With `meaning`, the last map is the wide one that ImageNet's classes
    were read from, and the norms keep ImageNet's statistics, so that small batches can't unsettle it.
    """

    def __init__(self, published: Mapping[str, Tensor], stride: int, *, meaning: bool = False) -> None:
        super().__init__()
        self.channels = [channels for each, channels in _CHANNELS.items() if each <= stride]
        whole = mobilenetv3.mobilenetv4_conv_small()
        whole.load_state_dict(published)
        stem = nn.Sequential(whole.conv_stem, whole.bn1)
        self.stages = nn.ModuleList([stem, *whole.blocks[: len(self.channels) - 1]])
        if meaning:
            self.stages[-1], self.channels[-1] = whole.blocks[-2:], _MEANING_CHANNELS
            fix_norms(self)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """RGB bytes (B, H, W, 3) -> maps of `channels` at strides 2, 4, 8 and so on."""
        maps = [standardize(pictures)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]
