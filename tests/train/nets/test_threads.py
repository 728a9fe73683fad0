import os
import re
import subprocess
import sys

import pytest

from tests.commands import module


@pytest.mark.skipif(sys.platform != "linux", reason="reads the report of GNU's OpenMP")
@pytest.mark.parametrize(("choice", "spins"), [({}, False), ({"OMP_WAIT_POLICY": "active"}, True)])
def test_waiting_threads_sleep_unless_the_user_chose_otherwise(monkeypatch, choice, spins):
    module("torch")
    monkeypatch.delenv("OMP_WAIT_POLICY")
    report = subprocess.check_output(
        [sys.executable, "-c", "import headseg_train.cli, torch"],
        env=os.environ | choice | {"OMP_DISPLAY_ENV": "verbose"},
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert {int(count) > 0 for count in re.findall(r"GOMP_SPINCOUNT = '(\d+)'", report)} == {spins}
