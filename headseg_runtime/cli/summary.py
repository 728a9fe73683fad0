"""What a batch reports: a few lines for a person, or one object for a script."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..choices import Flag
from ..errors import HeadsegError
from ..results.batch import CutClip, Rendered


@dataclass
class Summary:
    heads: list[dict[str, Any]] = field(default_factory=list)
    rejected: list[dict[str, Any]] = field(default_factory=list)
    clips: list[dict[str, Any]] = field(default_factory=list)
    failures: list[dict[str, str]] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    files_by_photo: list[int] = field(default_factory=list)

    def add(self, photo: Path, result: Rendered | CutClip | HeadsegError) -> None:
        if isinstance(result, HeadsegError):
            self.failures.append({"photo": str(photo), "error": str(result).removeprefix(f"{photo}: ")})
            self.files_by_photo.append(0)
            return
        if isinstance(result, CutClip):
            self.clips.append({"clip": str(photo), **result.facts})
        else:
            self.heads += [{"photo": str(photo), **head} for head in result.heads]
            self.rejected += [{"photo": str(photo), **head} for head in result.rejected]
        self.removed += map(str, result.outdated)
        self.files_by_photo.append(len(result.files))

    def fields(self) -> dict[str, Any]:
        fields = {"heads": self.heads, "rejected": self.rejected, "removed": self.removed, "failures": self.failures}
        return fields | {"clips": self.clips} if self.clips else fields

    def text(self, out: Path) -> str:
        done, files = sum(map(bool, self.files_by_photo)), sum(self.files_by_photo)
        lines = [f"Rejected a head in {head['photo']}: {', '.join(head['flags'])}" for head in self.rejected]
        lines += [
            f"{clip['clip']}: {_counted(clip['frames'], 'frame')}, {clip['empty_frames']} without a head; "
            + _counted(len(clip["tracks"]), "track")
            for clip in self.clips
        ]
        lines += [f"Removed {file}, whose head is gone or rejected" for file in self.removed]
        lines.append(f"Wrote {done} of {len(self.files_by_photo)} to {out}" + (f", in {files} files" * (files > done)))
        if counts := Counter(flag for head in self.heads for flag in head["flags"]):
            flagged = ", ".join(f"{counts[flag]} {flag}" for flag in Flag if counts[flag])
            lines.append(f"Flagged: {flagged}. --json names them, and --reject FLAG skips them.")
        return "\n".join(lines)


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}" + "s" * (count != 1)
