"""The `fast` segmenter: a small pretrained CNN and a decoder, all of which learns."""

from torch import Tensor, nn

from foveal.models import mobilenet
from foveal.models.mask_decoder import MaskDecoder, PixelReadout

STRIDE = 16
_WIDTHS = (16, 32, 48)
_MOST_CLASSES_AT_FULL_SIZE = 8  # with more, logits for every pixel cost more than the network


class FastSegmenterNet(nn.Module):
    def __init__(self, encoder: mobilenet.MobileNet, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoder = MaskDecoder(encoder.channels, _WIDTHS)
        grain = 2 if classes <= _MOST_CLASSES_AT_FULL_SIZE else 1
        self.readout = PixelReadout(_WIDTHS[0], classes, grain=grain)

    def forward(self, pictures: Tensor, mirrored: bool = False) -> tuple[Tensor]:
        """RGB bytes (B, H, W, 3) -> logits (B, classes, H, W), or at half that size for many classes."""
        return (self.readout(self.decoder(self.encoder(pictures)), mirrored),)
