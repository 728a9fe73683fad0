"""Runs MediaPipe's selfie segmenter over clips for video.py, in an environment of its own.

It reads a clip's file from each line of its input, and answers with the CPU seconds spent.
"""

import sys
import time

import mediapipe
import numpy as np


def main() -> None:
    for line in sys.stdin:
        file = line.rstrip("\n")
        frames, alphas, seconds = np.load(file), [], 0.0
        # This interface has only a video mode.
        with mediapipe.solutions.selfie_segmentation.SelfieSegmentation(model_selection=0) as selfie:
            selfie.process(frames[0])
            for rgb in frames:
                start = time.process_time()
                chance = selfie.process(rgb).segmentation_mask
                chance > 0.5  # noqa: B015 (the mask is part of what is timed)
                seconds += time.process_time() - start
                alphas.append(np.rint(chance * 255).astype(np.uint8))
        np.save(f"{file}.alphas.npy", alphas)
        print(seconds, flush=True)


if __name__ == "__main__":
    main()
