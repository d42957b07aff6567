"""The survey as two tables: ranked times, and growth."""

from benchmarks.pages import markdown_table
from benchmarks.survey.inputs import AXES
from benchmarks.survey.measuring import Figures

# A job's figures at "tiny", "usual", and each axis that was made ten times as large.
Sizes = dict[str, Figures]


def _number(value: float | None, scale: float = 1) -> str:
    if value is None:
        return ""
    value *= scale
    return (
        f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 0.995 else f"{value:.2f}"
    )


def _over_floor(figures: Figures) -> float | None:
    return figures.floor and figures.total / figures.floor


def _worst_over_floor(sizes: Sizes) -> float | None:
    ratios = (_over_floor(figures) for size, figures in sizes.items() if size != "tiny")
    return max(filter(None, ratios), default=None)


def describe(figures: Figures) -> str:
    """Give the figures of one size on a line."""
    times = {name: getattr(figures, name) for name in ("main", "many", "one", "floor")}
    words = [f"{name} {_number(value, 1e3)} ms" for name, value in times.items() if value]
    words.append(f"peak {_number(figures.peak, 1e-6)} MB")
    return ", ".join(words + [f"two threads {gain:.2f}x" for gain in figures.gains])


def _time_cells(sizes: Sizes) -> list[str]:
    usual = sizes["usual"]
    times = (sizes["tiny"].total, usual.main, usual.many, usual.one)
    return [
        *(_number(value, 1e3) for value in times),
        _number(usual.peak, 1e-6),
        _number(_over_floor(usual)),
        _number(_worst_over_floor(sizes)),
    ]


def _growth_cells(sizes: Sizes) -> list[str]:
    usual, many_samples = sizes["usual"], sizes.get("samples")
    return [
        *(_number(sizes[axis].total / usual.total) if axis in sizes else "" for axis in AXES),
        _number(many_samples and usual.one and many_samples.one / usual.one),
        _number(max(figures.peak for figures in sizes.values()), 1e-6),
        " / ".join(f"{gain:.2f}" for gain in many_samples.gains) if many_samples else "",
    ]


def tables(survey: dict[str, Sizes]) -> dict[str, str]:
    """Return the two tables by their markers, with the job farthest from its floor first."""
    ranked = sorted(survey.items(), key=lambda item: -(_worst_over_floor(item[1]) or 0))
    times = ["Tiny, ms", "Fit or call, ms", "Predict, ms", "One query, ms", "Peak, MB"]
    growth = [*map(str.capitalize, AXES), "One query", "Largest peak, MB", "Two threads"]
    return {
        "times": markdown_table(
            ["Name", *times, "Over the floor", "At worst"],
            [[f"`{name}`", *_time_cells(sizes)] for name, sizes in ranked],
        ),
        "growth": markdown_table(
            ["Name", *growth],
            [[f"`{name}`", *_growth_cells(sizes)] for name, sizes in ranked if len(sizes) > 2],
        ),
    }
