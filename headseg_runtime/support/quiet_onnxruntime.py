"""onnxruntime, without its reports to its maker."""

import os
from functools import cache
from types import ModuleType

# It reads this when it is imported, which another library may do before we need it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@cache
def quiet_onnxruntime() -> ModuleType:
    import onnxruntime

    # The variable does not turn off the events that it gives to Windows.
    onnxruntime.disable_telemetry_events()
    return onnxruntime
