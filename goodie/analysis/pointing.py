"""What the report needs in order to pick out a line of a figure, and to show its values."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox

ANY_RATE = "any"  # the label of a level line's one value


class Trace(Artist):
    """Draws nothing. It notes a line's name, and a text such as "79.7 ± 1.1" for each point."""

    def __init__(
        self,
        name: str,
        colour: str,
        x: Iterable[float],
        y: Iterable[float],
        texts: Mapping[str, str],
    ) -> None:
        super().__init__()
        self.name, self.colour, self.texts = name, to_hex(colour), dict(texts)
        self.points = np.column_stack([list(x), list(y)])
        self.set_in_layout(False)


def describe(figure: Figure, page: Bbox) -> dict[str, Any] | None:
    """For a figure that is laid out: in pixels, from the top left of `page`, which is in inches."""
    left, _, width, height = page.bounds * np.array(figure.dpi)

    def pixels(points: np.ndarray) -> list[list[int]]:
        return (points * [1, -1] + [-left, height]).round().astype(int).tolist()

    def box(extent: Bbox) -> list[int]:
        return [*pixels(np.array([[extent.x0, extent.y1]]))[0], *map(round, extent.size)]

    def lines(ax: Axes) -> dict[str, Any]:
        return {
            one.name: {
                "colour": one.colour,
                "points": pixels(one.get_transform().transform(one.points)),
                "values": list(one.texts.items()),
            }
            for one in ax.findobj(Trace)
        }

    panels = [
        {"title": ax.get_title("left"), "box": box(ax.bbox), "lines": found}
        for ax in figure.axes
        if (found := lines(ax))
    ]
    drawn, names = {name for panel in panels for name in panel["lines"]}, {}
    for legend in figure.findobj(Legend):
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
            if handle and text.get_text() in drawn:
                extents = [text.get_window_extent(), handle.get_window_extent()]
                names[text.get_text()] = box(Bbox.union(extents))
    size = [round(width), round(height)]
    return {"size": size, "names": list(names.items()), "panels": panels} if names else None
