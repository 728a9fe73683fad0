"""Following heads through clips, beside separate stills, MediaPipe's selfie segmenter and RobustVideoMatting."""

import itertools
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from headseg_runtime import Head, NoFaceError, Segmenter
from headseg_runtime.detect.faces import WEAK_LOGIT
from headseg_runtime.image.photo import read_photo
from headseg_runtime.support.onnx_net import load_session
from headseg_train.metrics import iou

from .common import SCRIPTS, arguments, backgrounds, portraits, print_table, timed
from .staging import Actor, Way, placed, staged

# Gives the alpha of each frame in bytes, and the CPU seconds that all of them took.
type Matter = Callable[[Sequence[np.ndarray]], tuple[Sequence[np.ndarray], float]]

SIZE = (480, 360)
# For each kind of scene: its frames, the wall's speed, and the way of a head of this unit.
SCENES: dict[str, tuple[int, float, Callable[[float], Way]]] = {
    # Long enough for the follower to look again, which is when a still edge could jump.
    "still": (50, 0, lambda unit: lambda n: placed(240, 160, unit)),
    "slow": (20, 2, lambda unit: lambda n: placed(240 + 30 * np.sin(n / 12), 160 + 8 * np.sin(n / 7), unit, n / 150)),
    "fast": (20, 5, lambda unit: lambda n: placed(240 + 100 * np.sin(n / 4), 160, unit + n / 3, np.sin(n / 4.5) / 4)),
}
MAN, WOMAN = "head-pose-face-detection-male.mp4", "head-pose-face-detection-female.mp4"
SIGNER, WALKERS = "asl_gestures/book.mkv", "face-demographics-walking.mp4"


def frames_of(file: Path, first: int, end: int, size: tuple[int, int] | None = None) -> Iterator[np.ndarray]:
    width, height = size or (None, None)
    with av.open(file) as clip:
        for frame in itertools.islice(clip.decode(video=0), first, end):
            yield frame.reformat(width, height, "rgb24").to_ndarray()


def actors(data: Path, count: int) -> list[Actor]:
    """Unseen people, from all five views."""
    files = sorted((data / "mattes/test").iterdir())
    files = files[:: len(files) // count][:count]
    cloths = np.random.default_rng(0).integers(20, 220, (count, 3))
    examples = portraits(data / f"heads/test/{file.stem}.json" for file in files)
    return [
        Actor(photo.colors, np.asarray(photo.opacity), example.frame, tuple(cloth))
        for photo, example, cloth in zip(map(read_photo, files), examples, cloths, strict=True)
    ]


def as_stills(segmenter: Segmenter, frames: Sequence[np.ndarray]) -> Iterator[list[Head]]:
    for rgb in frames:
        try:
            yield [segmenter.segment(rgb)]
        except NoFaceError:
            yield []


def ours(heads_of: Callable[[Sequence[np.ndarray]], Iterator[list[Head]]], result: str) -> Matter:
    def alphas(frames: Sequence[np.ndarray]) -> tuple[list[np.ndarray], float]:
        found, seconds, each = [], 0.0, heads_of(frames)
        for rgb in frames:
            start = time.process_time()
            planes = [getattr(head, result) for head in next(each)[:1]]
            seconds += time.process_time() - start
            found.append(np.rint(planes[0] * np.float32(255)).astype(np.uint8) if planes else rgb[..., 0] * 0)
        return found, seconds

    return alphas


def robust_video_matting(file: Path) -> Matter:
    session = load_session(file.read_bytes())

    def alphas(frames: Sequence[np.ndarray]) -> tuple[list[np.ndarray], float]:
        names, memory = [f"r{number}" for number in range(1, 5)], [np.zeros((1, 1, 1, 1), np.float32)] * 4
        # Its authors ask for a longer side of at most 512 pixels.
        ratio, found, start = np.array([min(512 / max(frames[0].shape), 1)], np.float32), [], time.process_time()
        for rgb in frames:
            feed: dict[str, Any] = {f"{name}i": state for name, state in zip(names, memory, strict=True)}
            feed |= {"src": cv2.dnn.blobFromImage(rgb, 1 / 255), "downsample_ratio": ratio}
            alpha, *memory = session.run(["pha", *(f"{name}o" for name in names)], feed)
            found.append(cv2.convertScaleAbs(alpha[0, 0], alpha=255))
        return found, time.process_time() - start

    return alphas


@contextmanager
def mediapipe(python: str) -> Iterator[Matter]:
    command = [python, "-P", str(Path(__file__).with_name("video_peer.py"))]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command, text=True, **pipes) as worker:

        def alphas(frames: Sequence[np.ndarray]) -> tuple[Any, float]:
            assert worker.stdin and worker.stdout
            np.save(file := f"{folder}/frames.npy", frames)
            print(file, file=worker.stdin, flush=True)
            seconds = float(worker.stdout.readline())
            return np.load(f"{file}.alphas.npy"), seconds

        yield alphas


def print_accuracy(matters: dict[str, Matter], cast: list[Actor], walls: list[np.ndarray]) -> None:
    """Clothes count for nobody, since the peers keep them."""
    scores = defaultdict(list)
    for (scene, (count, pan, way)), (number, actor) in itertools.product(SCENES.items(), enumerate(cast)):
        clip = list(staged([(actor, way(36 + 3 * number))], walls[3 * number % len(walls)], SIZE, count, pan=pan))
        truths = [frame.alphas[0] * ~frame.is_cloth for frame in clip]
        for name, matter in matters.items():
            found = matter([frame.rgb for frame in clip])[0]
            alphas = [alpha / 255 * ~frame.is_cloth for alpha, frame in zip(found, clip, strict=True)]
            pairs, area = list(zip(alphas, truths, strict=True)), np.mean([truth.sum() for truth in truths])
            change = np.mean([np.abs(one - other).sum() for one, other in itertools.pairwise(alphas)])
            error = np.mean([np.abs(alpha - truth).sum() for alpha, truth in pairs])
            overlap = np.mean([iou(alpha > 0.5, truth > 0.5) for alpha, truth in pairs])
            scores[name, scene].append((change / area, overlap, error / area))
    rows = []
    for name in matters:
        still, slow, fast = (np.mean(scores[name, scene], axis=0) for scene in SCENES)
        rows.append([name, f"{still[0]:.3%}", f"{slow[1]:.4f}", f"{fast[1]:.4f}", f"{slow[2]:.2%}", f"{fast[2]:.2%}"])
    print_table(["staged", "change, still", "IoU, slow", "IoU, fast", "error, slow", "error, fast"], rows)


def print_crossings(segmenter: Segmenter, cast: list[Actor], walls: list[np.ndarray]) -> None:
    """A head is visible if four fifths of it are."""
    swaps = lost = visible = 0
    for number, (behind, in_front) in enumerate(itertools.pairwise([*cast, cast[0]])):
        speed = 5 + 2 * number
        ways: list[Way] = [
            lambda n, speed=speed: placed(90 + speed * n, 150, 34),  # type: ignore[misc]
            lambda n, speed=speed: placed(390 - speed * n, 155, 38),  # type: ignore[misc]
        ]
        clip = list(staged([*zip((behind, in_front), ways, strict=True)], walls[number], SIZE, 300 // speed, pan=1))
        tracks: list[list[int | None]] = [[], []]
        for frame, heads in zip(clip, segmenter.follow(frame.rgb for frame in clip), strict=True):
            for who, alpha in enumerate(frame.alphas):
                if alpha.sum() > 0.8 * clip[0].alphas[who].sum():
                    own = [head.track for head in heads if iou(head.mask, alpha > 0.5) > 0.5]
                    tracks[who] += own[:1]
                    visible, lost = visible + 1, lost + (not own)
        swaps += sum(one != other for own in tracks for one, other in itertools.pairwise(own))
    print(f"{len(cast)} crossings: {swaps} changes of track; {lost} of {visible} visible heads lost\n")


def print_losses(segmenter: Segmenter, clips: Path) -> None:
    rows = []
    for name, first, end in ((MAN, 650, 800), (SIGNER, 0, 100)):
        frames = list(frames_of(clips / name, first, end))
        tracks = [[head.track for head in heads] for heads in segmenter.follow(frames)]
        by_stills = sum(not heads for heads in as_stills(segmenter, frames))
        rows.append([name, len(frames), by_stills, tracks.count([]), len({*itertools.chain(*tracks)})])
    print_table(["one head, always visible", "frames", "lost by stills", "lost by follow", "tracks"], rows)

    frames, lost, visible, numbers = list(frames_of(clips / WALKERS, 200, 540)), 0, 0, set()
    for rgb, heads in zip(frames, segmenter.follow(frames), strict=True):
        numbers |= {head.track for head in heads}
        for still in segmenter.segment_all(rgb):
            if (still.frame.logit or 0) >= WEAK_LOGIT:
                visible, lost = visible + 1, lost + (not any(iou(head.mask, still.mask) > 0.5 for head in heads))
    print(f"{WALKERS}, five people: {len(numbers)} tracks; {lost} of the {visible} sure heads of stills lost\n")


def print_times(matters: dict[str, Matter], clips: Path) -> None:
    """The slow ones take only every tenth frame."""
    stretches = {
        "a man, 720p, 12 a second": (MAN, 0, 300, (1280, 720)),
        "a woman, 432p, 12 a second": (WOMAN, 0, 300, None),
        "sign language, 480p, 30 a second": (SIGNER, 0, 110, None),
    }
    times = defaultdict(list)
    for name, *stretch in stretches.values():
        frames = list(frames_of(clips / name, *stretch))  # type: ignore[arg-type]
        for who, matter in matters.items():
            some = frames if who.startswith(("follow", "MediaPipe")) else frames[::10]
            times[who].append(f"{1000 * matter(some)[1] / len(some):.1f}")
    print_table(["mean CPU ms a frame", *stretches], [[who, *row] for who, row in times.items()])


def print_command(clips: Path, wall: Path) -> None:
    """The clips are enlarged, and played at 30 frames a second, which makes their people hurry."""
    rows = []
    for name, count in ((MAN, 600), (WOMAN, 600)):
        with tempfile.TemporaryDirectory() as folder:
            with av.open(f"{folder}/clip.mp4", "w") as clip:
                stream = clip.add_stream("libx264", 30, {"preset": "veryfast"}, width=1280, height=720)
                for rgb in itertools.chain(frames_of(clips / name, 0, count, (1280, 720)), [None]):
                    clip.mux(stream.encode(None if rgb is None else av.VideoFrame.from_ndarray(rgb)))
            command = [SCRIPTS / "headseg", "segment", "clip.mp4", "-o", "out.mp4", "--background", wall]
            before = sum(os.times()[2:4])
            _, seconds = timed(lambda command=command: subprocess.check_output(command, cwd=folder))  # type: ignore[misc]
            spent = sum(os.times()[2:4]) - before
        rows.append([name, f"{count / 30:.0f}", f"{seconds:.1f}", f"{spent:.1f}", f"{count / 30 / seconds:.2f}"])
    print_table(["720p MP4 on a new background", "its seconds", "seconds", "CPU seconds", "times real time"], rows)


def main() -> None:
    options = arguments(
        __doc__,
        clips={"required": True, "type": Path, "help": "a clone of intel-iot-devkit/sample-videos"},
        python={"required": True, "help": "an interpreter with mediapipe==0.10.21"},
        rvm={"required": True, "type": Path, "help": "rvm_mobilenetv3_fp32.onnx"},
    )
    print_command(options.clips, min((options.data / "backgrounds").iterdir()))
    # MediaPipe has no setting for its threads.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    segmenter, cast = Segmenter.load(options.bundle), actors(options.data, 8)
    walls = [wall.image for wall in backgrounds(options.data, unseen=True)]
    with mediapipe(options.python) as selfie:
        matters = {
            "stills, mask": ours(lambda frames: as_stills(segmenter, frames), "mask"),
            "follow, mask": ours(segmenter.follow, "mask"),
            "stills, alpha": ours(lambda frames: as_stills(segmenter, frames), "alpha"),
            "follow, alpha": ours(segmenter.follow, "alpha"),
            "MediaPipe": selfie,
            "RobustVideoMatting": robust_video_matting(options.rvm),
        }
        print_accuracy(matters, cast, walls)
        print_times(matters, options.clips)
    print_crossings(segmenter, cast, walls)
    print_losses(segmenter, options.clips)


if __name__ == "__main__":
    main()
