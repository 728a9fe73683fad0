import json
import shutil
from pathlib import Path

import pytest

from tests.commands import train
from tests.drawn import draw_portrait
from tests.london import PHOTOS

PASS, FAIL = ("--min-iou", "0.5"), ("--min-iou", "0.9999")


@pytest.fixture(autouse=True)
def version_and_test_set(own_folder):
    draw_portrait(0).save(Path("annotations"), "a")
    train("build", "--base", "none")
    for seed in range(100, 104):
        draw_portrait(seed).save(Path("test"), f"Jane Doe {seed}")


def gate(ref="v1"):
    return train("show", ref, "--json")["gate"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: Path("test/Jane Doe 100.png").unlink(), "is not there"),
        (lambda: draw_portrait(9).save(Path("test"), "b", photo=False), "names no photo"),
        (lambda: draw_portrait(9).save(Path("test"), "b", flags={"draft": True}), "is a draft"),
        (lambda: draw_portrait(0).save(Path("test"), "b"), "was fitted on its photo"),
    ],
)
def test_a_gate_scores_every_file_or_fails(spoil, cause):
    spoil()
    output = train("eval", "v1", "test", *PASS, "--skip-invalid", status=2)
    assert cause in output and "heads; left out: 1" in output
    assert gate()["verdict"] == "failed"
    assert "left out: 1" in train("eval", "v1", "test", "--skip-invalid")


def test_a_gate_on_the_training_folder_judges_the_hold_out(drawn_set):
    Path("headseg.toml").write_text("[holdout]\nshare = 0.4\nleast_photos = 10")
    held_out = train("build", drawn_set, "--base", "none", "--json")["held_out"]
    assert train("eval", "latest", drawn_set, *PASS, "--json")["samples"] == held_out


def test_the_record_holds_the_verdict_and_no_name():
    assert gate() is None
    scored = train("eval", "v1", "test", *PASS, "--json")
    record = gate()
    assert (record["verdict"], record["thresholds"], record["samples"]) == ("passed", {"min_iou": 0.5}, 4)
    assert record["scores"]["iou"] == scored["iou"]
    assert "Jane" not in json.dumps(record)
    assert all(f"passed, IoU {scored['iou']:.3f} on 4" in train(command) for command in ("list", "show"))
    draw_portrait(9).save(Path("test"), "more")
    train("eval", "v1", "test", *PASS)
    assert gate()["test_set"] != record["test_set"]
    assert len(list(Path("artifacts/gates").rglob("*.json"))) == 2


def test_a_failed_version_is_promoted_only_by_force_or_after_a_pass():
    train("eval", "v1", "test", *FAIL, status=1)
    train("eval", "v1", "test")
    train("export", "v1", "b.zip")
    train("push", "v1", "shared")
    for ref in ("v1", "b.zip", "shared@v1"):
        assert "--force" in train("promote", ref, "production", status=1)
    train("promote", "v1", "production", "--store", "third", status=1)
    assert not Path("third").exists()

    train("promote", "v1", "staging", "--force")
    assert "promote (forced)" in train("list", "--history")
    train("eval", "v1", "test", *PASS)
    train("promote", "v1", "production")
    assert [move["forced"] for move in train("list", "--json")["history"] if move["action"] == "promote"] == [
        False,
        True,
    ]


def test_parts_and_subfolders_are_reported_apart():
    shutil.copytree(PHOTOS, "real")
    result = train("eval", "default", "real", "--json")
    assert {name: folder["samples"] for name, folder in result["folders"].items()} == {
        "front": 8,
        "groups": 6,
        "turned": 10,
    }
    turned = [photo for photo in result["photos"] if photo["name"].startswith("turned/")]
    assert result["folders"]["turned"]["parts"]["hair"] == pytest.approx(sum(p["parts"]["hair"] for p in turned) / 10)
    assert all(word in train("eval", "default", "real", "--markdown") for word in ("| hair |", "| turned | 10 |"))
