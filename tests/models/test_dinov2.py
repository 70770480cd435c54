import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional as F
from transformers import Dinov2Config, Dinov2Model

from foveal.export.int8 import calibration_pictures
from foveal.models import dinov2


@pytest.mark.parametrize(("height", "width"), [(224, 224), (98, 182)])
@torch.no_grad()
def test_features_are_those_of_the_published_network(backbone_weights, height, width):
    weights = load_file(backbone_weights)
    ours = dinov2.DinoV2()
    ours.load_published(weights)
    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518, patch_size=14)
    theirs = Dinov2Model.from_pretrained(None, config=config, state_dict=weights).eval()
    pictures = torch.tensor(calibration_pictures(2)[:, :height, :width])
    pixels = (pictures / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])

    hidden = theirs(pixels.permute(0, 3, 1, 2), output_hidden_states=True).hidden_states
    expected = torch.cat([F.layer_norm(hidden[tap][:, 1:], (384,), eps=1e-6) for tap in dinov2.TAPS], 2)
    found = ours(pictures).flatten(1, 2) * dinov2.FEATURE_STEP
    torch.testing.assert_close(found, expected.clamp(-12.7, 12.7), atol=0.52 * dinov2.FEATURE_STEP, rtol=0)
