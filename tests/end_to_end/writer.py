"""Run by the tests of durability: builds and promotes in forked children, which start in no time."""

import os
import random
import signal
import sys
import time
from pathlib import Path

from headseg_runtime.support.parallel import Workers
from headseg_train.build import build
from headseg_train.registry.writable_store import WritableStore
from headseg_train.settings import Settings


def build_and_promote(store, name):
    """Prints each digest once its promotion has returned: none of those may be lost."""
    settings = Settings(polar={"angles": 16, "radii": 16}, card={"credits": [name]})
    digest = build(Path("one"), WritableStore(store), settings, base=None, workers=Workers(1)).bundle.digest
    WritableStore(store).point("production", digest, "promote")
    os.write(1, f"{digest}\n".encode())


def kill_at_random(store):
    build_and_promote(store, "first")
    rng = random.Random(0)
    for run in range(100):
        if not (child := os.fork()):
            for turn in range(1000):
                build_and_promote(store, f"{run}.{turn}")
            os._exit(0)
        time.sleep(rng.uniform(0.005, 0.06))
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1])


def race(store, name):
    print("ready", file=sys.stderr, flush=True)
    sys.stdin.read()
    for credit in ("shared", name):
        build_and_promote(store, credit)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
