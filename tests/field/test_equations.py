"""The paper's equations against values worked out by hand."""

import math

import pytest
import torch

from hilo_core.field.encoding import band_weights, encode_distance
from hilo_core.field.network import Context, FieldConfig, FieldNetwork, SpatialInteraction

HALF_ROOT = math.sqrt(0.5)


def test_equation_3_gives_sines_and_cosines_of_doubling_angles():
    # s = 1/4, so the angles are 45, 90 and 180 degrees.
    encoded = encode_distance(torch.tensor([[0.25]]), bands=3, beta=3)
    assert encoded[0].tolist() == pytest.approx([0.25, HALF_ROOT, 1, 0, HALF_ROOT, 0, -1], abs=1e-6)


def test_equation_4_the_slope_doubles_with_each_band():
    slopes = torch.autograd.functional.jacobian(lambda s: encode_distance(s, 3, 3), torch.tensor([0.25]))
    expected = [1 / math.pi, HALF_ROOT, 0, -4, -HALF_ROOT, -2, 0]
    assert (slopes[:, 0] / math.pi).tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("beta", "weights"),
    [(0, [0, 0, 0]), (0.5, [0.5, 0, 0]), (1 + 1 / 3, [1, 0.25, 0]), (2 + 2 / 3, [1, 1, 0.75]), (9, [1, 1, 1])],
)
def test_equation_5_opens_the_bands_in_turn(beta, weights):
    assert band_weights(3, beta).tolist() == pytest.approx(weights, abs=1e-6)


def test_the_raw_distance_passes_while_bands_are_closed():
    encoded = encode_distance(torch.tensor([[0.25]]), bands=2, beta=0.5)
    assert encoded[0].tolist() == pytest.approx([0.25, HALF_ROOT / 2, 0, HALF_ROOT / 2, 0], abs=1e-6)


def test_a_held_band_stops_after_one_period():
    # s = 3/4, so the angles are 135, 270 and, in place of 540, 360 degrees.
    encoded = encode_distance(torch.tensor([0.75]), bands=3, beta=3, held=True)
    assert encoded.tolist() == pytest.approx([0.75, HALF_ROOT, -1, 0, -HALF_ROOT, 0, 1], abs=1e-6)


def test_equation_7_gates_each_point_by_the_mean_voxel():
    module = SpatialInteraction(4)
    module.lift.weight.data, module.lift.bias.data = torch.eye(4, 6), torch.zeros(4)
    voxels = torch.tensor([[[4.0, -10, 0, 0, 9, 9], [0, 2, 0, 0, 9, 9]]])
    summary = module.summarise(voxels)  # LeakyReLU gives (4, -2) and (0, 2); their mean is divided by the root of 4.
    assert summary.tolist() == [[1, 0, 0, 0]]
    gated = module.gate(torch.tensor([[[math.log(3), 8, 0, 0], [0, 8, 0, 0]]]), summary)
    assert gated[0, :, 1].tolist() == pytest.approx([6, 4])  # The gates are 3/4 and 1/2.


def test_the_papers_network_has_39_channels_and_its_widths():
    network = FieldNetwork(FieldConfig(picture=False))
    assert [(layer.in_features, layer.out_features) for layer in network.layers] == [
        (39, 512),
        (512, 256),
        (295, 128),
        (167, 1),
    ]


def test_visibility_chooses_the_front_or_the_back_features():
    maps = torch.cat([torch.ones(1, 6, 4, 4), -torch.ones(1, 6, 4, 4)], 1)
    context = Context(maps, torch.zeros(1, 5, 4, 4), torch.zeros(1, 6, 4, 4, 4), ())
    body = torch.zeros(1, 2, 8)
    body[0, :, 7] = torch.tensor([0.11, 0.09])
    features = FieldNetwork(FieldConfig(picture=False)).features(context, torch.zeros(1, 2, 5), body)
    assert features.shape == (1, 2, 39)
    assert features[0, :, :6].tolist() == [[1] * 6, [-1] * 6]
