import pytest

from torcs_bridge.bots import race_bots

# Metres and km/h in TORCS 1.3.7, measured with a separate harness.
EXPECTED = {
    "olethros": (644, 147),
    "bt": (661, 141),
    "berniw": (646, 152),
    "tita": (669, 152),
    "inferno": (669, 152),
}


def test_the_bots_race_as_they_do_in_torcs(torcs):
    results = race_bots()
    assert results.keys() == EXPECTED.keys()
    for name, result in results.items():
        assert (result.distance_m, result.top_speed_kmh) == pytest.approx(EXPECTED[name], rel=0.02)
        assert result.damage == 0


@pytest.mark.parametrize("seconds", [0, float("nan"), 1e9])
def test_an_impossible_length_is_refused(seconds):
    with pytest.raises(ValueError, match="a race lasts"):
        race_bots(seconds=seconds)
