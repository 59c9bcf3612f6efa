"""Colours and images are distinguishable without colour vision."""

import pytest
from PIL import Image, ImageColor

import icebreaker as game
from tests import ROOT


def get_luminance(colour):
    """Return the relative luminance of `colour`, as WCAG 2 defines it."""
    channels = [value / 255 for value in ImageColor.getrgb(colour)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def get_contrast_ratio(first_colour, second_colour):
    dark, light = sorted([get_luminance(first_colour), get_luminance(second_colour)])
    return (light + 0.05) / (dark + 0.05)


def read_alpha_channel(name):
    return Image.open(ROOT / f"images/60/{name}.png").getchannel("A").tobytes()


def test_all_text_has_a_contrast_ratio_of_at_least_4_5():
    foregrounds = (
        game.TEXT_COLOUR,
        game.SECONDARY_TEXT_COLOUR,
        game.ACCENT_COLOUR,
        game.ERROR_COLOUR,
    )
    backgrounds = game.BACKGROUND_COLOUR, game.PANEL_COLOUR
    pairs = [(foreground, background) for foreground in foregrounds for background in backgrounds]
    for style in vars(game).values():
        if isinstance(style, game.ButtonStyle):
            pairs += [(style.text_colour, style.fill), (style.text_colour, style.hover_fill)]
    assert [pair for pair in pairs if get_contrast_ratio(*pair) < 4.5] == []


def test_water_differs_from_ice_in_greyscale():
    assert get_contrast_ratio(game.ICE_COLOUR, game.WATER_COLOUR) > 1.9


def test_a_played_move_differs_from_an_advised_move_and_the_board_in_greyscale():
    played_colour, _ = game.PLAYED_STYLE.arrow_layers[-1]
    advised_colour, _ = game.ADVISED_STYLE.arrow_layers[-1]
    for colour in advised_colour, game.ICE_COLOUR, game.WATER_COLOUR:
        assert get_contrast_ratio(played_colour, colour) > 3


@pytest.mark.parametrize(
    "names", [("fox", "penguin"), ("tick", "cross"), ("break-played", "break-advised")]
)
def test_paired_images_differ_in_shape_and_are_anti_aliased(names):
    first, second = map(read_alpha_channel, names)
    assert sum(abs(a - b) > 128 for a, b in zip(first, second, strict=True)) > 100
    assert min(len(set(first)), len(set(second))) > 20
