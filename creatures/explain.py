"""`python -m creatures.explain WORD`: the settings reference, in the terminal."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from creatures import cli

if TYPE_CHECKING:
    from creatures.settings.parts import Part
    from creatures.settings.reference import Entry

Word = Annotated[
    str,
    typer.Argument(
        metavar="WORD",
        help="A setting, a task, a part, a module:Class, or any word to look for. By default all.",
        show_default=False,
    ),
]


def explain(word: str = "", added: Iterable[Part] = ()) -> str:
    """The setting of that name, or else those of that task or part, or those that mention it."""
    from creatures.settings import reference
    from creatures.settings.parts import find, names_class
    from creatures.settings.schema import settings_of

    if names_class(word):
        found = reference.entries_of(settings_of(find("class", word)))
    else:
        listed, key = reference.entries(added), word.lower().lstrip("-").replace("-", "_")
        found = (
            [entry for entry in listed if entry.key == key]
            or [entry for entry in listed if key in map(str.lower, entry.tasks)]
            or [entry for entry in listed if key in _paragraph(entry).lower()]
        )
    if not found:
        raise ValueError(f"no setting matches {word!r:.60}: leave it out to list them all")
    return "\n\n".join(map(_paragraph, found))


def _paragraph(entry: Entry) -> str:
    owner = "; ".join(filter(None, [", ".join(entry.tasks), entry.part]))
    facts = [entry.meaning, entry.allowed and f"Allowed: {entry.allowed}"]
    facts += [entry.default and f"Default: {entry.default}"]
    facts += [f"Default with {case}: {value}" for case, value in entry.exceptions.items()]
    lines = [
        textwrap.fill(fact.replace("`", ""), 96, initial_indent="  ", subsequent_indent="    ")
        for fact in filter(None, facts)
    ]
    return "\n".join([entry.key + f" ({owner.replace('`', '')})" * bool(owner), *lines])


def main(word: Word = "") -> None:
    """Say what settings mean, with their defaults and limits."""
    print(explain(word))


if __name__ == "__main__":
    cli.run_command(main, "creatures.explain")
