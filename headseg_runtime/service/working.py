"""A worker process. It reads a bundle from standard input, and then answers one call after another."""

import os
import pickle
import signal
import sys
import traceback
import warnings
from contextlib import suppress
from typing import BinaryIO

from ..errors import BundleError
from ..segmenter import Segmenter
from ..support.parallel import one_thread_each
from .handlers import answer_to
from .limits import Limits
from .messages import Answer, Call, Code, Refusal
from .worker import LENGTH


def work(calls: BinaryIO, answers: BinaryIO) -> None:
    def send(message: object) -> None:
        data = pickle.dumps(message)
        answers.writelines([LENGTH.pack(len(data)), data])
        answers.flush()

    bundle, limits = pickle.load(calls)
    try:
        segmenter = Segmenter(bundle.read())
    except BundleError as error:
        send(error)
        return
    send(None)
    with one_thread_each():
        while True:
            send(_guarded(pickle.load(calls), segmenter, limits))


def _guarded(call: Call, segmenter: Segmenter, limits: Limits) -> Answer:
    try:
        return answer_to(call, segmenter, limits)
    except Exception:  # one request's fault must not end the worker
        traceback.print_exc()
        return Refusal(Code.failed, "the service failed on this request; its log says why").answer


if __name__ == "__main__":
    # systemd signals each process of a service, but the server must finish its requests first.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    warnings.filterwarnings("ignore", module=r"PIL\.")
    # What a decoder prints must not get among the answers.
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError), pipe:  # the server has gone
        work(sys.stdin.buffer, pipe)
