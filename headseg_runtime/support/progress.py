"""Progress on a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator


def track[Item](items: Iterable[Item], title: str, *, total: int, status: Callable[[], str] = str) -> Iterable[Item]:
    """Shows a bar while `items` are consumed, if a person is watching. `status` gives the words beside it."""
    return _with_bar(items, title, total, status) if total > 1 and sys.stderr.isatty() else items


def _with_bar[Item](items: Iterable[Item], title: str, total: int, status: Callable[[], str]) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[status]}"))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=total, status=status())
        for item in items:
            yield item
            bar.update(task, advance=1, status=status())
