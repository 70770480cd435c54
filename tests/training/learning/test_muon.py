import pytest
import torch

from foveal.training.learning.muon import Muon, orthogonalize


@pytest.mark.parametrize("shape", [(12, 50), (50, 12)])
def test_an_update_keeps_its_singular_vectors_and_has_values_near_one(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    values = left.T @ orthogonalize(left * torch.logspace(0, 1.5, 12) @ right) @ right.T
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-3, rtol=0)
    assert ((values.diag() - 1).abs() < 0.35).all()


def test_a_convolution_moves_as_its_matrix_does_under_torchs_muon():
    torch.manual_seed(0)
    ours = torch.randn(8, 4, 3, 3).requires_grad_()
    start, theirs = ours.detach().flatten(1).clone(), ours.detach().flatten(1).clone().requires_grad_()
    optimizers = Muon([ours], 0.02, 0.1), torch.optim.Muon([theirs], 0.02, 0.1, momentum=0.9)
    for _ in range(4):
        ours.grad = torch.randn_like(ours)
        theirs.grad = ours.grad.flatten(1).clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours.flatten(1) - theirs).norm() < 0.05 * (theirs - start).norm()
