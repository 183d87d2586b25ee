"""Notes and progress, which the commands print to stderr."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress
from rich.text import Text

from hstsdk.utils.output_suppression import is_verbose
from hstsdk.utils.text import format_count

if TYPE_CHECKING:
    from hstsdk.survey.dataset import Survey

_MAX_NOTES = 20


def print_note(text: str) -> None:
    """Print `text` to stderr."""
    print(text, file=sys.stderr)


def print_next_command(*arguments: str | Path) -> None:
    """Suggest running hstsdk with `arguments`."""
    print_note(f"Next: hstsdk {shlex.join(map(str, arguments))}")


def print_survey_summary(survey: Survey) -> None:
    """Print the counts and the reader's notes of `survey`."""
    counts = (
        format_count(len(survey), "scan"),
        format_count(len(survey.transmitters), "transmitter"),
        format_count(len({floor.building for floor in survey.floors}), "building"),
        format_count(len(survey.floors), "floor"),
    )
    print_note(f"{survey.name}{' (simulated)' if survey.simulated else ''}: {', '.join(counts)}")
    if survey.empty_scans:
        print_note(f"{survey.name}: dropped {format_count(survey.empty_scans, 'empty scan')}")
    print_reader_notes(survey.notes)


def print_reader_notes(notes: Sequence[str]) -> None:
    """Print the first `_MAX_NOTES` of `notes`, and count the rest."""
    for text in notes[:_MAX_NOTES]:
        print_note(text)
    if count := len(notes[_MAX_NOTES:]):
        print_note(f"and {format_count(count, 'more note')}; hstsdk inspect --json lists them all")


def show_spinner(activity: str) -> AbstractContextManager[object]:
    """Show `activity` with a spinner, unless it would overwrite log lines."""
    return nullcontext() if is_verbose() else Console(file=sys.stderr).status(Text(activity))


@contextmanager
def show_training_progress(survey: Survey) -> Iterator[Callable[[float], None]]:
    """Yield a progress callback. Output starts at its first call, after options are validated."""
    progress = Progress(console=Console(stderr=True), transient=True)
    task, last_quarter = progress.add_task("Training", total=1), -1

    def update_progress(fraction: float) -> None:
        nonlocal last_quarter
        if last_quarter < 0:
            print_survey_summary(survey)
        if progress.console.is_terminal and not is_verbose():
            progress.start()
        elif int(4 * fraction) > last_quarter:
            print_note(f"Training {fraction:.0%}")
        last_quarter = int(4 * fraction)
        progress.update(task, completed=fraction)

    try:
        yield update_progress
    finally:
        if progress.live.is_started:
            progress.stop()
