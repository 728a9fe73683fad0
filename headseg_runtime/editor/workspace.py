"""The photos being edited, their corrections, and their results on disk."""

import itertools
import threading
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ..bundle.archive import digest_of
from ..head import Head
from ..image.photo import Photo, read_photo
from ..results.batch import Job
from ..results.encoding import encoded
from ..results.outputs import annotation
from ..segmenter import Segmenter
from ..support.files import write_atomically

Point = tuple[float, float]


class Edit(BaseModel):
    eyes: list[Point] | None = None
    """None lets the locator find them. Fewer than two are still being placed."""
    points: list[Point] = []


class Progress(BaseModel):
    """Kept on disk after every change, so that neither a closed page nor a crash loses work."""

    edit: Edit = Edit()
    saved_edit: Edit | None = None
    saved_files: list[str] = []
    """The digests of what the last save wrote. Any other file in their place is someone's work."""


class Workspace:
    def __init__(self, jobs: list[Job], segmenter: Segmenter, method: str) -> None:
        self.jobs = jobs
        self._segmenter = segmenter
        self._method = method
        self._writing = threading.Lock()
        self.photo = lru_cache(maxsize=2)(self._read_photo)
        self._uncorrected = lru_cache(maxsize=2)(self._segment)

    def head(self, index: int, edit: Edit) -> Head:
        return self._uncorrected(index, None if edit.eyes is None else tuple(edit.eyes)).through(*edit.points)

    def progress(self, index: int) -> Progress:
        try:
            return Progress.model_validate_json(self._progress_file(index).read_bytes())
        except (FileNotFoundError, ValidationError):
            return Progress()

    def remember(self, index: int, edit: Edit) -> None:
        with self._writing:
            progress = self.progress(index)
            if progress.edit != edit:
                self._write_progress(index, progress.model_copy(update={"edit": edit}))

    def others_files(self, index: int) -> list[Path]:
        """Results in this photo's places that the editor did not write."""
        ours = self.progress(index).saved_files
        return [path for path in self._targets(index) if path.exists() and digest_of(path.read_bytes()) not in ours]

    def save(self, index: int, edit: Edit) -> list[Path]:
        """Writes the cutout and the annotation, and gives the copies that it made of files in their way."""
        head = self.head(index, edit)
        cutout_file, annotation_file = self._targets(index)
        files = {
            annotation_file: annotation([head], Job(self.jobs[index].source, annotation_file), draft=False),
            cutout_file: encoded(head.cutout()),
        }
        with self._writing:
            backups = [_back_up(path) for path in self.others_files(index)]
            for path, content in files.items():
                write_atomically(path, content, replace=True)
            self._write_progress(
                index, Progress(edit=edit, saved_edit=edit, saved_files=[*map(digest_of, files.values())])
            )
        return backups

    def _read_photo(self, index: int) -> Photo:
        return read_photo(self.jobs[index].source)

    def _segment(self, index: int, eyes: tuple[Point, ...] | None) -> Head:
        return self._segmenter.segment(self.photo(index), eyes=eyes, method=self._method)

    def _targets(self, index: int) -> tuple[Path, Path]:
        return self.jobs[index].target, self.jobs[index].target.with_suffix(".json")

    def _progress_file(self, index: int) -> Path:
        """Named by the photo, since a result's name can change with what else is in the folder."""
        job = self.jobs[index]
        name = digest_of(bytes(job.source.resolve()))[:16]
        return job.target.parent / ".headseg" / f"{name}.json"

    def _write_progress(self, index: int, progress: Progress) -> None:
        write_atomically(self._progress_file(index), progress.model_dump_json().encode(), replace=True)


def _back_up(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.bak{number if number > 1 else ''}") for number in itertools.count(1))
    backup = next(name for name in names if not name.exists())
    write_atomically(backup, path.read_bytes(), replace=True)
    return backup
