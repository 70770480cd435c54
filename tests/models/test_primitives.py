import pytest
import torch

from foveal import FovealError
from foveal.models import primitives
from foveal.models.trunk import Trunk
from foveal.models.weights import Published, find_backbone


def holding(family, **values):
    family.load_state_dict(
        {name: torch.tensor([value] * 3, dtype=torch.float) for name, value in values.items()}
    )
    return family


@pytest.mark.parametrize(
    ("family", "distances"),
    [
        (holding(primitives.Planes(), normals=[0, 6, 8], offsets=-5), [-0.5, 0.9]),
        (holding(primitives.Spheres(), centres=[0, 0, 0], radii=0.5), [-0.5, 3**0.5 - 0.5]),
        (
            holding(primitives.Cylinders(), centres=[0, 0, 0.3], radii=0.5, directions=[0, 0, 7]),
            [-0.5, 2**0.5 - 0.5],
        ),
    ],
)
def test_residuals_are_signed_distances_with_a_gradient_even_on_the_axis(family, distances):
    residuals = family(torch.tensor([[0.0, 0, 0], [1, 1, 1]]))
    assert residuals[:, 0].tolist() == pytest.approx(distances, abs=1e-4)
    residuals[:, 0].sum().backward()
    for weight in family.parameters():
        assert weight.grad.isfinite().all()
        assert not weight.grad[1:].any()  # the other two shapes are their own


def test_polynomials_are_over_every_monomial_up_to_their_degree():
    families = primitives.primalnet_stem().families
    assert [each.coefficients.in_features for each in families] == [3, 9, 19, 34]
    families[1].coefficients = torch.nn.Identity()
    assert sorted(families[1](torch.tensor([2.0, 3, 5])).tolist()) == [2, 3, 4, 5, 6, 9, 10, 15, 25]


@pytest.mark.parametrize(("make", "channels"), [(primitives.pcrn_stem, 48), (primitives.primalnet_stem, 12)])
def test_a_result_does_not_depend_on_its_batch(make, channels):
    stem, depth = make().eval(), torch.rand(2, 8, 8, 1) * torch.tensor([0.3, 1]).view(2, 1, 1, 1)
    assert stem(depth).shape == (2, channels, 8, 8)
    torch.testing.assert_close(stem(depth)[:1], stem(depth[:1]))


def test_the_default_backbone_is_resnext_101_with_its_first_convolution_widened():
    with torch.device("meta"):
        trunk = Trunk(find_backbone("none", primitives.BACKBONE), [32], 48)
    assert (trunk.body.conv1.in_channels, len(trunk.body.layer3), trunk.body.layer3[0].conv2.groups) == (
        48,
        23,
        32,
    )


def test_a_backbone_that_cannot_serve_is_refused(tmp_path):
    with pytest.raises(FovealError, match="Try resnet"):
        find_backbone("resnet_18.a1_in1k", "")
    with pytest.raises(FovealError, match="not a backbone"):
        find_backbone(str(tmp_path), "")
    with pytest.raises(FovealError, match="no maps at stride 8"):
        Trunk(Published("vit_tiny_patch16_224", None), [8])
