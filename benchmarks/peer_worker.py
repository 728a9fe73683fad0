"""Runs the peers for peers.py, in an environment of their own: MediaPipe 0.10.21 needs NumPy 1.

It reads a peer's name and a photo's file from each line of its input, and answers with the seconds spent.
"""

import os
import sys
import time
from collections.abc import Callable

import cv2
import numpy as np

# In eye distances below the eyes.
NECK = 2.1


def load_peers(yunet: str, pan: str) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import mediapipe
    import onnxruntime

    cv2.setNumThreads(1)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(pan, settings)
    selfie = mediapipe.solutions.selfie_segmentation.SelfieSegmentation(model_selection=0)
    detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), 0.5)

    def cut_at_the_neck(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
        _, faces = detector.detect(cv2.cvtColor(cv2.resize(rgb, (320, 320)), cv2.COLOR_RGB2BGR))
        if faces is not None:
            eyes = np.reshape(faces[0, 4:8], (2, 2)) * len(rgb) / 320
            mask[int(eyes[:, 1].mean() + NECK * np.linalg.norm(eyes[1] - eyes[0])) :] = False
        return mask

    def run_pan(rgb: np.ndarray) -> np.ndarray:
        blob = cv2.dnn.blobFromImage(rgb, 1 / 57.6, mean=(123.7, 116.3, 103.5))
        skin, _, hair = session.run(None, {session.get_inputs()[0].name: blob})[0][0]
        return cut_at_the_neck(rgb, (skin > 0.5) | (hair > 0.5))

    return {"PAN": run_pan, "MediaPipe": lambda rgb: cut_at_the_neck(rgb, selfie.process(rgb).segmentation_mask > 0.5)}


def main() -> None:
    peers = load_peers(*sys.argv[1:])
    for line in sys.stdin:
        name, file = line.rstrip("\n").split(" ", 1)
        masks, seconds = [], []
        for rgb in np.load(file):
            start = time.perf_counter()
            masks.append(peers[name](rgb))
            seconds.append(time.perf_counter() - start)
        np.save(f"{file}.masks.npy", masks)
        print(*seconds, flush=True)


if __name__ == "__main__":
    main()
