"""What a part can say about its settings, and the configuration that the chosen parts add up to."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from creatures.settings.parts import choices, find, names_class

# A setting's role. Brains that are compared share those of the WORLD, and a run takes those of the
# BRAIN from its `start_from`. Those of the SEARCH matter only to evolution.
WORLD, BRAIN, SEARCH, _ALWAYS = "world", "brain", "search", "always"
_USUAL_ROLE = {"task": WORLD, "world": WORLD, "eye": BRAIN, "encoding": BRAIN}  # or else SEARCH
NOT_SAVED = {"out", "workers", "cluster"}  # where a run happens, which changes no result

type Needs = Iterator[tuple[Iterable[str], bool, str]]
"""Some settings, whether they have what they need in order to act, and what that is."""

type Chosen = tuple[tuple[str, str], ...]
"""The kind and name of each part of a configuration, the task first."""


def setting(
    default: Any, role: str | None = None, stored: Any = None, usually: str = "", **limits: Any
) -> Any:
    """A field with another role than its part's usual one, or with a `stored` value: what it is in
    brains and runs that were saved without it. `usually` puts in words, for the reference, a
    default that depends on more than the other settings."""
    marks = {"role": role, "stored": stored, "usually": usually or None}
    return Field(default, json_schema_extra=marks, **limits)


class Settings(BaseModel):
    """A part's own keys, as its nested class `Settings`. That may also have these methods, each of
    which sees the whole configuration, and is called only if the part is chosen:

    - `defaults(values)`, static: its defaults for other parts' keys, from the values so far.
    - `check(self)`: raises `ValueError` for values that do not go together.
    - `needs(self) -> Needs`: when a setting changes nothing.

    `implied(values)`, static, says whether the values so far ask for this part. A world or an
    optimiser is given its keys as keywords, and any others that the class variable `reads` names.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    if TYPE_CHECKING:  # a configuration also has the keys of all the other parts

        def __getattr__(self, key: str) -> Any: ...


class Config(Settings):
    """The settings of every run. `make_config` gives a subclass that has its parts' keys too."""

    parts: ClassVar[Chosen]
    roles: ClassVar[dict[str, str]]
    unread: ClassVar[dict[str, str]]  # the keys of parts that were not chosen, and those parts

    task: str = setting(..., _ALWAYS, description="What to evolve a brain for")
    seed: int = Field(1, ge=0, lt=2**63, description="Decides all the chance in a run")
    preset: str | None = Field(
        None, description="A named set of settings: `paper`, or the recipe of a shipped brain"
    )
    start_from: str | None = Field(
        None,
        description="A BRAIN to build on. `forage` takes its B1 and skips the target stage. Other "
        "tasks search around its network, and keep it unless they find a better one",
    )
    optimizer: str = Field(description="The method of search")
    population: int = Field(
        32,
        ge=4,
        le=10_000,
        description="Genomes in a generation. Together they may hold 125 million numbers",
    )
    generations: int = Field(100, ge=1, le=100_000, description="Generations in each stage")
    earlier_generations: int | None = Field(
        None,
        ge=1,
        le=100_000,
        description="Generations in each stage but the last. If only `generations` is given, as "
        "many as that",
    )
    episodes: int = Field(
        2,
        ge=1,
        le=100_000,
        description="Training episodes that each genome plays in a generation. A driver gets one "
        "for each track, up to 4",
    )
    screened_episodes: int = Field(
        0,
        ge=0,
        le=100_000,
        description="One genome tries so many episodes in each generation, and the population "
        "trains on the hardest `episodes` of them. It suits a task whose failures are rare",
    )
    averaged_generations: int = Field(
        1,
        ge=1,
        le=1000,
        description="Above 1, the champion is the middle of CMA-ES's search, averaged over so many "
        "generations. It suits a noisy fitness",
    )
    validation_episodes: int = Field(
        8,
        ge=1,
        le=100_000,
        description="Fixed episodes that choose the champion. A driver gets at least one for each "
        "track",
    )
    validate_every: int = Field(
        1,
        ge=1,
        le=100_000,
        description="Generations from one validation to the next. A stage's first and last are "
        "always validated",
    )
    test_episodes: int | None = setting(
        None,
        "test",
        ge=1,
        le=100_000,
        description="Unseen episodes for the final score, `evaluate` and studies. The task "
        "chooses if you do not",
    )
    step_size: float = Field(
        0.5, ge=1e-30, le=100, description="How widely the first genomes are spread"
    )
    conditioned: bool = Field(
        True,
        description="Centre, mix and scale what a compressed network sees, or scale a vector that "
        "has no mirror",
    )
    symmetric: bool = Field(
        True,
        description="Search only networks that treat left and right alike. Turn it off for a "
        "fixed, lopsided layout",
    )

    policy: str = setting(
        ...,
        BRAIN,
        description="How networks make a brain: `b1` alone, a `hierarchy` of B2 over B1, one "
        "`reflex` network, or a `taught` driver",
    )
    image_filter: str = setting(
        ...,
        BRAIN,
        stored="edges",
        description="What a network sees of a frame: the `edges` of its saturation, its "
        "`saturation`, that of the rows under the `horizon`, or its `brightness`",
    )
    encoding: str = setting(
        ...,
        BRAIN,
        description="The kind of network, and how a genome gives its weights. In `forage` this "
        "and the network's other settings describe B2",
    )
    options: dict[str, Any] = setting(
        {},
        _ALWAYS,
        description="A table of anything, for classes of your own. `options.NAME` sets one entry",
    )

    out: Path | None = Field(
        None, description="The run folder, which must be new or empty. By default `runs/TASK-N`"
    )
    workers: int | None = Field(
        None, ge=1, le=1024, description="Processes on this machine. By default one for each core"
    )
    cluster: str | None = Field(
        None, description="The address of a Dask scheduler, whose workers then play the episodes"
    )

    @property
    def chosen(self) -> set[str]:
        """The keys that the user gave. The others followed from those."""
        return self.model_fields_set

    @property
    def task_name(self) -> str:
        """Without its module or namespace, and so fit for a file's name."""
        return self.task.replace("/", ":").rpartition(":")[2]

    def part(self, kind: str) -> Any:
        """The class that was chosen for a kind."""
        return find(kind, getattr(self, kind), self.task)

    def own(self, kind: str) -> dict[str, Any]:
        """The values of that class's own settings."""
        own = settings_of(self.part(kind))
        return {key: getattr(self, key) for key in (*own.model_fields, *getattr(own, "reads", ()))}

    def having(self, role: str) -> dict[str, Any]:
        return self.model_dump(include={key for key in self.roles if self.roles[key] == role})

    def idle(self, *, evolving: bool = True) -> dict[str, str]:
        """Each setting that changes nothing, and what it would need."""
        idle = dict(self.unread)
        for kind, _ in self.parts:
            for needs in hooks(self.part(kind), "needs"):
                idle |= {key: need for keys, met, need in needs(self) if not met for key in keys}
        if getattr(self.part("optimizer"), "centre", True) is None:
            idle["averaged_generations"] = "an optimiser with a centre, such as cmaes"
        if 0 < self.screened_episodes <= self.episodes:
            idle["screened_episodes"] = "a value above that of episodes"
        if self.preset is None:
            idle["preset"] = "a setting that is left for it to choose"
        if not any(names_class(name) for _, name in self.parts):
            idle["options"] = "a class of your own"
        if not evolving:
            idle |= dict.fromkeys(self.having(SEARCH), "a run of evolution")
        return idle

    def notes(self, given: Iterable[str], *, evolving: bool = True) -> list[str]:
        """A sentence for each of the given settings that changes nothing."""
        idle = self.idle(evolving=evolving)
        keys = dict.fromkeys(key.partition(".")[0] for key in given)
        return [f"{key} has no effect without {idle[key]}" for key in keys if key in idle]

    def saved(self) -> dict[str, Any]:
        """As plain data, without any means of search that the run did not use."""
        unused = {key for key in self.idle() if self.roles[key] == SEARCH}
        return self.model_dump(mode="json", exclude=unused | NOT_SAVED, exclude_none=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return assemble, (self.parts, dict(self), self.chosen)


def settings_of(part: Any) -> type[BaseModel]:
    """A user's class need have none."""
    own = getattr(part, "Settings", None)
    return own if isinstance(own, type) and issubclass(own, BaseModel) else Settings


def hooks(part: Any, name: str) -> list[Any]:
    """A method of a part's settings and of each of their base classes, the bases' first."""
    return [getattr(c, name) for c in reversed(settings_of(part).__mro__) if name in vars(c)]


def marked(kind: type[BaseModel], mark: str) -> dict[str, Any]:
    """Each key's `role`, `stored` or `usually`, where `setting` gave it one."""
    extras: dict[str, Any] = {k: f.json_schema_extra or {} for k, f in kind.model_fields.items()}
    return {key: extra[mark] for key, extra in extras.items() if extra.get(mark) is not None}


@cache
def schema(parts: Chosen) -> type[Config]:
    """With the keys of the chosen parts, and of the built-in parts that could take their places."""
    task, bases, roles, unread = parts[0][1], {Config: None}, {}, {}
    for kind, name in parts:
        names = [name] if kind == "task" else [*choices(kind, task), name]
        offered: dict[str, Any] = {each: settings_of(find(kind, each, task)) for each in names}
        bases |= dict.fromkeys(offered.values())
        for key in {key for each in offered.values() for key in each.model_fields}:
            roles[key] = _USUAL_ROLE.get(kind, SEARCH)
            owners = [each for each in offered if key in offered[each].model_fields]
            if name not in owners and not names_class(name):  # a user's class may read any of them
                unread[key] = f"the {' or '.join(owners)} {kind}"
    leaves = [a for a in bases if not any(b is not a and issubclass(b, a) for b in bases)]
    whole: Any = type("Config", tuple(leaves[::-1]), {"model_config": Settings.model_config})
    whole.parts, whole.unread = parts, unread
    whole.roles = dict.fromkeys(whole.model_fields, SEARCH) | roles | marked(whole, "role")
    return whole


def assemble(parts: Chosen, values: Mapping[str, Any], chosen: Iterable[str]) -> Config:
    """From values that have been checked."""
    return schema(parts).model_construct(set(chosen), **values)
