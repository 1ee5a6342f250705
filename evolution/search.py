"""The run loop: ask, score, tell, and keep the champion."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolution.optimizer import Optimizer

Scoring = Callable[[], tuple[np.ndarray, int]]
"""Waits for the fitness (n, episodes), and the steps taken."""

Objective = Callable[[np.ndarray, Sequence[int]], Scoring]
"""Queues every genome (n, size) to be played in every episode."""

_MOST_MEMBERS, _MOST_NUMBERS = 64, 200_000  # in `Generation.members`


@dataclass(frozen=True)
class Generation:
    """What one generation did. Its fitness figures leave out the genomes that failed."""

    number: int  # from 1
    evaluations: int  # pairs of a genome and an episode, validation included
    steps: int
    best: float
    mean: float
    failed: int  # genomes whose fitness was NaN or infinite
    best_genome: np.ndarray
    members: np.ndarray  # all of its genomes, best first, or an even sample of many or long ones
    new_champion: bool


class _Queued(NamedTuple):
    genomes: np.ndarray
    scoring: Scoring
    tries: int = 0  # episodes that were played to find the hardest
    steps: int = 0  # in those


class Search:
    """Each generation shares new training episodes; fixed validation episodes pick the champion.

    Validation happens in the first generation, every `validate_every`-th, and at `conclude`. A
    `rival` genome, such as the one that the search sets out from, takes part in the first.
    `latest_wins_ties` suits a fitness with a ceiling, which the first to reach it owes partly to
    luck.

    `practice` gives each generation a cheaper objective to train on than validation's.

    With `hardest`, the optimiser's centre (or else its first genome) tries all of a generation's
    training episodes, and the population plays only so many in which that did worst.

    With `averaged` above 1, the only candidate for champion is the mean of the centre over so many
    generations, in which the luck of their episodes cancels out.

    With `look_ahead`, a step queues the next generation behind its own validation, so that workers
    stay busy while the caller saves its files. That changes no result.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        objective: Objective,
        *,
        training: Callable[[int], Sequence[int]],
        validation: Sequence[int],
        practice: Callable[[int], Objective] | None = None,
        hardest: int | None = None,
        averaged: int = 1,
        validate_every: int = 1,
        rival: np.ndarray | None = None,
        look_ahead: bool = True,
        latest_wins_ties: bool = False,
    ) -> None:
        self._optimizer, self._objective = optimizer, objective
        self._training, self._validation = training, validation
        self._practice = practice or (lambda _: objective)
        self._hardest, self._averaged = hardest, averaged
        self._centres: deque[np.ndarray] = deque(maxlen=averaged)
        self._validate_every, self._rival = validate_every, rival
        self._look_ahead, self._latest_wins_ties = look_ahead, latest_wins_ties
        self._queued: _Queued | None = None
        self._unchecked = np.empty(0)  # the latest generation's candidates, until validated
        self.generation = 0
        self.champion = np.empty(0)
        self.champion_fitness = -np.inf

    def step(self, *, last: bool = False) -> Generation:
        number = self.generation + 1
        genomes, training, tries, tried_steps = self._queued or self._queue(number)
        scores, steps = training()
        fitness = _mean_or_worst(scores)
        sound = np.isfinite(fitness)
        if not sound.any():
            raise FloatingPointError(
                f"every genome of generation {number} had diverged physics or a NaN fitness"
            )
        best = genomes[np.argmax(fitness)].copy()
        members = _sample(genomes, fitness)
        self._optimizer.tell(fitness)

        rivals = [self._rival] if number == 1 and self._rival is not None else []
        self._unchecked = np.stack(self._candidates(best) + rivals)
        due = number == 1 or number % self._validate_every == 0
        validation = self._objective(self._unchecked, self._validation) if due else None
        self._queued = self._queue(number + 1) if self._look_ahead and not last else None

        before = self.champion
        checks, check_steps = self._judge(validation) if validation else (0, 0)
        self.generation = number
        return Generation(
            number=number,
            evaluations=tries + scores.size + checks,
            steps=tried_steps + steps + check_steps,
            best=float(fitness.max()),
            mean=float(fitness[sound].mean()),
            failed=int(np.count_nonzero(~sound)),
            best_genome=best,
            members=members,
            new_champion=self.champion is not before,
        )

    def conclude(self) -> tuple[int, int]:
        """Validate the latest generation, if `step` did not. Gives the evaluations and the steps.

        A longer search would not have, so take the `state` to extend before this.
        """
        if not self._unchecked.size:
            return 0, 0
        return self._judge(self._objective(self._unchecked, self._validation))

    def state(self) -> dict[str, np.ndarray]:
        """A checkpoint, as plain arrays."""
        return {
            "generation": np.array(self.generation),
            "champion": self.champion,
            "champion_fitness": np.array(self.champion_fitness),
            **({"unchecked": self._unchecked} if self._unchecked.size else {}),
            **({"centres": np.stack(self._centres)} if self._centres else {}),
            **{f"optimizer.{name}": array for name, array in self._optimizer.state().items()},
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.generation = int(state["generation"])
        self.champion = state["champion"]
        self.champion_fitness = float(state["champion_fitness"])
        self._optimizer.restore(with_prefix(state, "optimizer."))
        self._unchecked = state.get("unchecked", np.empty(0))
        self._centres = deque(state.get("centres", ()), maxlen=self._averaged)
        self._queued = None

    def _candidates(self, best: np.ndarray) -> list[np.ndarray]:
        if (centre := self._optimizer.centre) is None:
            return [best]
        if self._averaged == 1:
            return [best, centre]
        self._centres.append(centre)
        return [np.mean(self._centres, axis=0)]

    def _judge(self, validation: Scoring) -> tuple[int, int]:
        checks, steps = validation()
        checked = _mean_or_worst(checks)
        tied = self._latest_wins_ties and checked.max() == self.champion_fitness
        if checked.max() > self.champion_fitness or tied or not self.champion.size:
            self.champion = self._unchecked[np.argmax(checked)]
            self.champion_fitness = float(checked.max())
        self._unchecked = np.empty(0)
        return checks.size, steps

    def _queue(self, generation: int) -> _Queued:
        genomes, objective = self._optimizer.ask(), self._practice(generation)
        episodes = self._training(generation)
        if self._hardest is None:
            return _Queued(genomes, objective(genomes, episodes))
        centre = self._optimizer.centre
        scores, steps = objective(genomes[:1] if centre is None else centre[None], episodes)()
        worst = np.argsort(_mean_or_worst(scores.T), kind="stable")[: self._hardest]
        hardest = [episodes[each] for each in sorted(worst)]
        return _Queued(genomes, objective(genomes, hardest), scores.size, steps)


def with_prefix(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    """The arrays whose names start with `prefix`, under the rest of their names."""
    return {name[len(prefix) :]: array for name, array in arrays.items() if name.startswith(prefix)}


def _sample(genomes: np.ndarray, fitness: np.ndarray) -> np.ndarray:
    count = min(len(genomes), _MOST_MEMBERS, _MOST_NUMBERS // genomes.shape[1])
    ranks = np.linspace(0, len(genomes) - 1, count).round().astype(int)
    return genomes[np.argsort(-fitness, kind="stable")[ranks]]


def _mean_or_worst(scores: np.ndarray) -> np.ndarray:
    sound = np.isfinite(scores).all(axis=1)
    return np.where(sound, np.where(sound[:, None], scores, 0).mean(axis=1), -np.inf)
