"""The parts from which a study is declared.

A study says what to run and what to conclude. The command line, the reports and the asv suites
all read it, so a new method is one class and one :class:`Method` line.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, get_args

from fastsets.datasets import Dataset, Kind
from fastsets.datasets.conditions import Condition
from fastsets.errors import InputError
from fastsets.studies.protocols import Protocol
from fastsets.studies.variants import OWN_CLASSES, Source, Variant, variant_of
from fastsets.typing import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Grid = Mapping[str, Sequence[Any]]
type Draw = Callable[[Any, "Figure"], None]


@dataclass(frozen=True)
class Task:
    """A data set with its features and its splits: one column of a table.

    Attributes
    ----------
    name : str
        The column's heading, and the ``dataset`` of its rows in ``runs.csv``.
    data : str, path, Dataset or tuple
        A name in the catalogue of data sets, a path as for :func:`read_dataset`, or arrays
        ``(X, y)`` or ``(X, y, groups)`` as for :func:`compare`.
    protocol : Protocol
        How the samples are split.
    features : sequence of transformers or functions
        Untimed steps, applied in order, that never see a label. One that learns is fitted on
        each split's training samples, or in a transfer task on both domains.
    domain_features : sequence of transformers or functions
        In a transfer task, steps applied to each domain alone, before ``features``.
    table : str
        Tasks that share this title share a table and a bar chart.
    tune : bool
        Whether methods search their grids here, or keep their declared parameters.
    optional : bool
        Whether to skip the task when its data is missing, rather than use a stand-in.
    pooled : bool
        Whether it counts in the ranks and the opening's means across tasks. One that only
        repeats splits of another task should not.
    note : str
        A sentence for the report's list of data.
    """

    name: str
    data: str | PathLike[str] | Dataset | tuple[Any, ...]
    protocol: Protocol
    _: KW_ONLY
    features: Sequence[Any] = ()
    domain_features: Sequence[Any] = ()
    table: str = ""
    tune: bool = True
    optional: bool = False
    pooled: bool = True
    note: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.protocol, Protocol):
            raise InputError(f"protocol must be one such as PerClass(3), got {self.protocol!r}.")


@dataclass(frozen=True)
class Fit:
    """A fitted model with its split, as handed to ``Method.record`` after the timing."""

    model: Any
    task: str
    split: int
    X_train: Any
    y_train: Array
    X_test: Any
    y_test: Array


@dataclass(frozen=True)
class Method:
    """A named estimator: one row of a table.

    Attributes
    ----------
    name : str
    estimator : classifier or Pipeline
        Cloned for each run, with every ``random_state`` set from the split's seed.
    grid : dict, optional
        Parameter values to choose from by cross-validation inside the training data.
    by_task : dict, optional
        Task name to the parameters that differ on that task.
    tasks : sequence of str, optional
        The tasks to run on; all by default.
    max_splits : int, optional
        Run only the first splits, for a slow method.
    takes : {"sets", "images", "vectors"}, optional
        What the estimator takes; by default read from its class and its tags. For one that takes
        vectors, images are flattened and sets are averaged. One that does not say gets whole sets.
    variant : {"paper", "fastsets", "control", "user"}, optional
        Whose method this is: as published; our defaults or our own; one with a part switched off,
        or a trivial rival; anyone else's. By default it is read from the estimator.
    family : str, optional
        The published method of which this is a variant. The row is shown as "family (variant)".
    label : str, optional
        What the row is shown as, in place of that. ``name`` stays its key in files and commands.
    control : bool
        Whether claims against all other methods leave this one out, as they do every control.
    record : function, optional
        Maps a :class:`Fit` to a dict of numbers or small arrays, kept with the run.
    note : str
        A sentence for the report's list of methods.
    """

    name: str
    estimator: Any
    _: KW_ONLY
    grid: Grid = field(default_factory=dict)
    by_task: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    tasks: Sequence[str] | None = None
    max_splits: int | None = None
    takes: Kind | None = None
    variant: Variant = None  # type: ignore[assignment]
    family: str = ""
    label: str = ""
    control: bool = False
    record: Callable[[Fit], Mapping[str, Any]] | None = None
    note: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.estimator, type | str):
            raise InputError(f"{self.name} needs a classifier instance, got {self.estimator!r}.")
        if self.takes not in (None, *get_args(Kind.__value__)):
            raise InputError(
                f"takes must be one of {get_args(Kind.__value__)}, got {self.takes!r}."
            )
        variant = self.variant or ("control" if self.control else variant_of(self.estimator))
        if variant not in get_args(Variant.__value__):
            raise InputError(
                f"variant must be one of {get_args(Variant.__value__)}, got {variant!r}."
            )
        object.__setattr__(self, "variant", variant)
        object.__setattr__(self, "control", self.control or variant == "control")

    @property
    def shown(self) -> str:
        """The name in tables and plots. A bare one is a paper's only form, our own or a user's."""
        is_bare = self.variant in ("paper", "user") or self.name in OWN_CLASSES
        if self.label or (is_bare and not self.family):
            return self.label or self.name
        return f"{self.family or self.name} ({self.variant})"

    def attribution(self) -> dict[str, str]:
        """Return the fields that say whose method this is."""
        return {"variant": self.variant, "family": self.family, "label": self.label}


@dataclass(frozen=True)
class Ablation:
    """One ingredient of a method, switched off: a row of the report's ablation table.

    Attributes
    ----------
    ingredient : str
        A noun phrase that reads after "without", as "the learned filters".
    source : {"paper", "fastsets"}
        Whose ingredient it is.
    of : str
        The method that has it.
    off : dict, estimator or str
        The parameters that switch it off, an estimator that lacks it, or the name of a declared
        method that lacks it. The first two are run on the splits of the method that has it, and
        parameters keep the rest of its grid.
    tasks : sequence of str, optional
        The tasks to run on; by default those of the method.
    n_splits : int, optional
        Run only the first splits.
    """

    ingredient: str
    source: Source
    _: KW_ONLY
    of: str
    off: Any
    tasks: Sequence[str] | None = None
    n_splits: int | None = None

    @property
    def sweep(self) -> str:
        """The ``sweep`` of its rows in ``runs.csv``."""
        return f"without {self.ingredient}"


@dataclass(frozen=True)
class Sweep:
    """Accuracy against one parameter (curves) or two (heat maps), without tuning.

    The parameters are those of the methods, or of a ``condition`` that changes the data.

    Attributes
    ----------
    name : str
        Names the plot's file and the ``sweep`` of its rows in ``runs.csv``.
    caption : str
    methods, tasks : sequence of str, optional
        Names declared in the study; all by default.
    grid : dict
        One or two parameters with their values.
    condition : Condition, optional
        A change to each split of image sets, from :mod:`fastsets.datasets.conditions`.
    fixed : dict, optional
        Other parameters to set throughout.
    labels : dict, optional
        Parameter name to axis label.
    n_splits : int
        How many of each task's splits to run.
    """

    name: str
    caption: str
    _: KW_ONLY
    methods: Sequence[str] = ()
    tasks: Sequence[str] = ()
    grid: Grid
    condition: Condition | None = None
    fixed: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    n_splits: int = 3

    def thinned(self) -> Sweep:
        """Return the sweep with only the first, the middle and the last of each list of values."""
        grid = {
            name: [values[i] for i in sorted({0, len(values) // 2, len(values) - 1})]
            for name, values in self.grid.items()
        }
        return replace(self, grid=grid)


@dataclass(frozen=True)
class Plot:
    """A figure of the study's own: ``draw(results, figure)`` fills an empty Matplotlib figure.

    A plot that asks ``results`` for runs that were not made is left out of the report.
    In a study that was read from a folder, ``draw`` is ``None`` and the drawn files are kept.
    """

    name: str
    caption: str
    draw: Draw | None


@dataclass(frozen=True)
class Claim:
    """A sentence from a paper, in our words, and the check that decides it.

    ``check(results)`` yields contrasts; :mod:`fastsets.studies.claims` builds the usual ones.
    ``topic`` is a few words that name the claim in the report's opening, as "the lead over SRC".
    With ``source="fastsets"`` it is a finding of ours, which is listed apart and never counted
    among the paper's claims. Those are checked on the paper's variants.
    """

    text: str
    check: Callable[[Any], Iterable[Any]]
    _: KW_ONLY
    topic: str = ""
    source: Source = "paper"


@dataclass(frozen=True)
class Published:
    """Figures from one source: ``accuracy[task][method]`` is a percentage or (mean, deviation).

    A method that the study does not run gets a row of its own. ``note`` says how the source's
    protocol differs.
    """

    source: str
    accuracy: Mapping[str, Mapping[str, float | tuple[float, float]]]
    note: str = ""


@dataclass(frozen=True)
class Quick:
    """What ``--quick`` keeps. It also drops the grids and thins each sweep to three values."""

    tasks: Sequence[str] | None = None
    n_splits: int = 2
    max_test: int | None = 200


@dataclass(frozen=True)
class Study:
    """A comparison of methods on tasks, with what to conclude from it.

    Attributes
    ----------
    name : str
        The ``study`` of its rows. A paper's is its module's, with hyphens for underscores.
    title, paper : str
        The report's heading, and the paper's citation.
    proposed : str
        The name of the study's own method. Its other variants share its ``family``.
    shows : {"accuracy", "error"}
        What the tables and plots give.
    workload : str, optional
        The task whose first split, on the embedded stand-in, the asv suites time; by default
        the first that is not optional.
    bench : sequence of str, optional
        The methods that ``fastsets bench`` runs by default on data that suits them; by default
        all but the controls.
    summary : sequence of functions
        Each maps the ``Results`` to one more sentence for the report's opening. One that asks for
        runs that were not made is left out.
    notes : sequence of str
        Markdown paragraphs for the report.
    """

    name: str
    title: str
    _: KW_ONLY
    tasks: Sequence[Task]
    methods: Sequence[Method]
    paper: str = ""
    proposed: str = ""
    shows: Literal["accuracy", "error"] = "accuracy"
    sweeps: Sequence[Sweep] = ()
    ablations: Sequence[Ablation] = ()
    plots: Sequence[Plot] = ()
    published: Sequence[Published] = ()
    claims: Sequence[Claim] = ()
    summary: Sequence[Callable[[Any], str]] = ()
    notes: Sequence[str] = ()
    quick: Quick = Quick()
    workload: str | None = None
    bench: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for kind, parts in (Task, self.tasks), (Method, self.methods):
            if odd := [part for part in parts if not isinstance(part, kind)]:
                raise InputError(
                    f"A study needs {kind.__name__}(name, ...) in place of {odd[0]!r}."
                )
        tasks = [task.name for task in self.tasks]
        methods = [method.name for method in self.methods]
        sweeps = [
            replace(sweep, methods=sweep.methods or methods, tasks=sweep.tasks or tasks)
            for sweep in self.sweeps
        ]
        object.__setattr__(self, "sweeps", sweeps)
        used_tasks = [*(self.quick.tasks or ()), *filter(None, [self.workload])]
        used_methods = [*(self.bench or ()), *filter(None, [self.proposed])]
        for method in self.methods:
            used_tasks += [*method.by_task, *(method.tasks or ())]
        for sweep in self.sweeps:
            used_tasks += sweep.tasks
            used_methods += sweep.methods
        for ablation in self.ablations:
            used_tasks += ablation.tasks or ()
            used_methods += [m for m in (ablation.of, ablation.off) if isinstance(m, str)]
        for source in self.published:
            used_tasks += source.accuracy
        for what, declared, used in ("task", tasks, used_tasks), ("method", methods, used_methods):
            for name in [*declared, *used]:
                if (count := declared.count(name)) != 1:
                    raise InputError(f"The {what} {name!r} is declared {count} times, not once.")

    def task(self, name: str) -> Task:
        """Return the task of that name."""
        return {task.name: task for task in self.tasks}[name]

    def method(self, name: str) -> Method:
        """Return the method of that name."""
        return {method.name: method for method in self.methods}[name]
