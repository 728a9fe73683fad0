import subprocess
import sys

SCRIPT = """
import os, onnxruntime
del os.environ["ORT_DISABLE_TELEMETRY"]
onnxruntime.disable_telemetry_events = lambda: print("off")
from headseg_runtime import Segmenter
print(os.environ["ORT_DISABLE_TELEMETRY"], Segmenter.load().bundle.detector.knows_pose)
"""


def test_both_switches_are_off_before_a_network_runs():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split() == ["off", "1", "True"]
