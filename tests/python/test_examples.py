"""The examples that learn."""

import pytest
import wavekiln as wk
from examples import filter_bank, stft_loss

pytestmark = pytest.mark.cpu  # Lavapipe takes a minute to compile them.


def test_the_stft_loss_falls(speech):
    losses = stft_loss.main(speech, 10)
    assert losses[-1] < 0.9 * losses[0]


def test_the_filter_bank_learns(speech):
    taps, samples, target = filter_bank.problem(speech)
    data = samples[:8000], target[:, :48]
    losses = filter_bank.fit(wk.value_and_grad(filter_bank.misfit), taps, *data, steps=20)
    assert losses[-1] < 0.7 * losses[0]
