"""A colour for each car, as RGB from 0 to 1. None is the green of grass or the white of food."""

import colorsys

type Color = tuple[float, float, float]

PAINT: Color = (0.95, 0.2, 0.12)  # the first car's
_DISTINCT: tuple[Color, ...] = (
    PAINT,
    (0.12, 0.42, 1.0),
    (1.0, 0.86, 0.1),
    (1.0, 0.45, 0.8),
    (0.2, 0.95, 1.0),
    (1.0, 0.55, 0.05),
    (0.42, 0.16, 0.75),
    (0.55, 0.33, 0.2),
)
_GOLDEN = 0.618034  # steps of this share of the hues never come round to an earlier one


def color_of(number: int) -> Color:
    if number < len(_DISTINCT):
        return _DISTINCT[number]
    hue = 0.5 + 0.66 * (number * _GOLDEN % 1)  # from cyan through red to yellow
    return colorsys.hsv_to_rgb(hue % 1, (0.9, 0.6, 0.8)[number % 3], (1.0, 1.0, 0.8)[number % 3])
