"""One style for every figure."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxda import files

# Okabe and Ito's palette, which stays distinct under colour blindness, and three more.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"),
    *("#999999", "#882255", "#B5A900"),
)
CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Microsoft YaHei",
    "PingFang SC",
    "SimHei",
    "WenQuanYi Zen Hei",
)
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A $ in a name is not a formula.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


@contextmanager
def canvas(destination: Path | io.BytesIO, width: float, height: float) -> Iterator[Any]:
    """Yields a figure of that many inches, and then saves it."""
    from matplotlib import font_manager, rc_context
    from matplotlib.figure import Figure

    installed = font_manager.get_font_names()
    fonts = ["DejaVu Sans", *(name for name in CHINESE_FONTS if name in installed)]
    with rc_context(STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), dpi=200, layout="constrained")
        yield figure
        if isinstance(destination, Path):
            with files.replacing(destination) as draft:
                figure.savefig(draft)
        else:
            figure.savefig(destination, format="png", dpi=130)
