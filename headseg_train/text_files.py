"""Text as editors and spreadsheets save it."""

import csv
import io
import json
from pathlib import Path

from headseg_runtime.errors import HeadsegError
from headseg_runtime.support.files import read_limited


def read_text(path: Path, limit: int, refusal: type[HeadsegError]) -> str:
    data = read_limited(path, limit, refusal)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise refusal(f"{path}: not in a Unicode encoding; save it as UTF-8") from error


def rows_under(header: tuple[str, ...], text: str) -> list[list[str]] | None:
    """The cells of these columns, whatever the delimiter, the columns' order and case, and what stands above them."""
    for delimiter in ",;\t|":
        rows = (
            [cell.strip() for cell in row]
            for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        )
        for row in rows:
            names = ["_".join(cell.casefold().replace("-", " ").split()) for cell in row]
            if set(header) <= set(names):
                return [
                    [(cells + [""] * len(names))[names.index(name)] for name in header] for cells in rows if any(cells)
                ]
    return None
