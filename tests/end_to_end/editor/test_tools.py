import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from headseg_runtime.labelme.writer import mask_shape
from tests.clicking import BETWEEN, FAR_APART, HAND, HEADSCARF, hand_on_scarf, jaw_clicks
from tests.drawn import draw_portrait, iou, shape
from tests.editing import (
    CHEEK,
    HAIR,
    SHIRT,
    SKY,
    alpha_of,
    at,
    drawn_by_hand,
    expect,
    pictures_in,
    put,
    read,
    saved_heads,
    write,
)
from tests.london import FOUR, FRONT, PROFILE, labelled

NASTY = "c<img src=x onerror=alert(1)>.png"


@pytest.fixture(autouse=True)
def photo(own_folder):
    put(FRONT, "photos/a.jpg")


def add_faceless_photo():
    Image.new("RGB", (200, 200), "teal").save("photos/b.png")


def test_points_are_moved_removed_undone_and_redone(tab, editor):
    tab.open(editor()).click((-20, 100), SKY)
    tab.outline_passes(SKY)
    expect(tab["circle.through"]).to_have_count(1)
    tab.drag(SKY, (212, 100))
    tab.outline_passes((212, 100))
    tab.press("z")
    tab.outline_passes(SKY)
    tab["circle.through"].click(button="right")
    expect(tab["circle.through"]).to_have_count(0)
    tab.press("Control+z", "y")
    expect(tab["circle.through"]).to_have_count(0)
    tab.press("z")
    tab.page.mouse.wheel(0, -100)
    expect(tab["#stage"]).not_to_have_attribute("viewBox", "0 0 256 256")
    tab.click((58, 100))
    tab.outline_passes((58, 100))
    tab.save()
    assert at(saved_heads()[0].mask, (SKY[0] - 5, SKY[1])) and at(alpha_of(), (SKY[0] - 5, SKY[1])) > 200


def test_keep_and_drop(tab, editor):
    tab.open(editor())
    for key, point in (("k", (195, 110)), ("d", (128, 205))):
        tab.press(key)
        tab.click(point)
    tab.counts("0 of 1 done, 1 changed")
    tab.save()
    assert [at(saved_heads()[0].mask, point) for point in ((195, 110), (128, 205))] == [True, False]


def test_a_drop_on_a_hand_spares_the_headscarf(tab, editor):
    (rgb, hand), document = hand_on_scarf(), read(HEADSCARF.with_suffix(".json"))
    Image.fromarray(rgb).save("photos/b.png")
    shapes = [shape for shape in document["shapes"] if shape["label"] != "body"] + [mask_shape("hat", hand)]
    write("out/b.json", document | {"imagePath": "../photos/b.png", "shapes": shapes})
    tab.open(editor() + "#2").press("d")
    tab.click(HAND)
    tab.save()
    mask, scarf = saved_heads("out/b.json")[0].mask, (labelled(HEADSCARF)[1][0].parts == 3) & ~hand
    assert mask[hand].mean() < 0.25 and mask[scarf].mean() > 0.85


def test_rows_of_clicks_make_an_arch_and_spare_a_ponytail(tab, editor):
    put(PROFILE, "photos/b.jpg")
    [truth] = labelled(PROFILE)[1]
    tab.open(editor()).click(*FAR_APART)
    tab["#accept"].click()
    tab.says("b.jpg", "#name")
    expect(tab["#state"]).to_have_text("not saved")
    tab.click(*jaw_clicks(truth))
    tab.save()
    assert all(at(saved_heads()[0].mask, point) for point in BETWEEN)
    mask = saved_heads("out/b.json")[0].mask
    assert mask[truth.parts == 2].mean() > 0.85 and mask[truth.parts == 4].mean() < 0.1


def test_what_is_painted_is_final_in_the_preview_and_the_file(tab, editor, segmenter):
    # The eraser takes only loose hair, which lies outside the mask.
    head = segmenter.segment(FRONT)
    y, x = np.unravel_index((head.alpha * ~head.mask).argmax(), head.mask.shape)
    tab.open(editor()).press("e")
    tab.click((x, y))
    tab.press("b")
    tab.drag((100, 90), (-30, 90))
    tab.press("p")
    expect(tab["#picture"]).to_have_attribute("href", re.compile("^blob:"))
    previewed = """([x, y]) => { const context = new OffscreenCanvas(256, 256).getContext("2d");
        context.drawImage(picture, 0, 0); return context.getImageData(x, y, 1, 1).data[3]; }"""
    tab.save()
    assert [tab.page.evaluate(previewed, point) for point in ([int(x), int(y)], [20, 90])] == [0, 255]
    assert alpha_of()[y - 1 : y + 2, x - 1 : x + 2].max() == 0 and alpha_of()[88:93, :100].min() == 255


def test_with_the_brush_eyes_are_placed_and_the_photo_is_moved(tab, editor):
    portrait = draw_portrait(0)
    Image.fromarray(portrait.rgb).save("photos/b.png")
    tab.open(editor(method="color") + "#2").says("No face found")
    expect(tab["#switches input:visible"]).to_have_count(0)
    tab.press("b")
    tab.click(*portrait.eyes)
    tab.save()
    assert np.allclose(saved_heads("out/b.json")[0].frame.eyes, portrait.eyes, atol=1)
    tab.drag((50, 50), (80, 50), "right")
    tab.page.keyboard.down("Space")
    tab.drag((50, 50), (50, 70))
    assert tab.page.evaluate("[stage.viewBox.baseVal.x, stage.viewBox.baseVal.y]") == pytest.approx([-30, -20], abs=1)
    expect(tab["#state"]).to_have_text("saved")


def test_a_click_on_another_head_switches_to_it(tab, editor):
    put(FOUR, "photos/a.jpg")
    first, second, _, last = labelled(FOUR)[1]
    # Of the two, this is the bun of the one and the face of the other.
    bun, face = (65, 55), (225, 160)
    write("out/a.json", read(FOUR.with_suffix(".json")) | {"imagePath": "../photos/a.jpg"})
    tab.open(editor())
    tab["#reset"].click()
    expect(tab["circle.offer"]).to_have_count(3)
    for point in (bun, face, bun):
        tab.click(point)
        expect(tab["#state"]).to_have_text("not saved")
        tab.page.wait_for_load_state("networkidle")
        expect(tab["circle.through"]).to_have_count(0)
    tab["#add"].click()
    tab.says("Click each eye")
    tab.click((130, 20), (160, 20))
    tab.says("No face can be there")
    tab.press("z", "z")
    tab.click(*last.frame.eyes)
    tab.save()
    saved = saved_heads()
    assert len(saved) == len(pictures_in()) >= 3
    assert all(max(iou(head.mask, truth.mask) for head in saved) > 0.85 for truth in (first, second, last))


def test_reset_leads_to_the_annotation_and_then_to_a_fresh_outline(tab, editor, segmenter):
    write("out/a.json", drawn_by_hand("../photos/a.jpg"))
    tab.open(editor()).click(SKY)
    tab["#reset"].click()
    expect(tab["#state"]).to_have_text("saved")
    tab.page.get_by_role("button", name="Start over").click()
    tab.save()
    assert iou(saved_heads()[0].mask, segmenter.segment(FRONT).mask) > 0.97 and Path("out/a.json.bak").exists()
    expect(tab["#reset"]).to_be_disabled()
    tab.press("z", "z")
    tab.outline_passes(SKY)


def test_a_photo_without_a_head_is_skipped(tab, editor):
    add_faceless_photo()
    tab.open(editor() + "#2")["#skip"].click()
    tab.says("a.jpg", "#name")
    tab.save()
    tab.says("Every photo is done", "#finished")
    tab.open(editor()).counts("1 of 2 done, 1 skipped")
    tab["#skip"].click()
    tab.says("kept as a.json.bak")
    assert sorted(path.name for path in Path("out").glob("[ab]*")) == ["a.json.bak"]
    tab.press("z")
    tab.save()
    assert read("out/a.json") == read("out/a.json.bak")


def test_shoulders_and_a_stroke_on_them(tab, editor):
    tab.open(editor())["#shoulders"].check()
    tab.counts("0 of 1 done")
    with tab.page.expect_response(lambda response: "brush" in (response.request.post_data or "")):
        tab.press("b")
        tab.drag(SHIRT, (10, 240))
    tab.save()
    assert at(alpha_of(), SHIRT) == at(alpha_of(), (12, 240)) == 255
    tab["#shoulders"].uncheck()
    expect(tab["#state"]).to_have_text("saved with other switches")
    tab.save()
    [saved] = saved_heads()
    assert at(alpha_of(), SHIRT) == 0 and at(saved.body, (12, 240)) and not at(saved.mask, (12, 240))


def test_a_painted_part_is_saved_and_obeys_its_switch(tab, editor):
    tab.open(editor()).press("t")
    expect(tab["#colours"]).to_have_attribute("href", re.compile("^blob:"))
    tab.drag(CHEEK, (20, CHEEK[1]))
    tab.save()
    [saved] = saved_heads()
    assert [at(saved.parts, point) for point in (CHEEK, HAIR, (150, 135), (25, CHEEK[1]))] == [2, 2, 1, 0]
    tab["#parts [value=hair]"].uncheck()
    tab["#part-names [value=face]"].check()
    expect(tab["#state"]).to_have_text("saved with other switches")
    tab.drag(HAIR, (128, 80))
    tab.save()
    assert [at(alpha_of(), point) for point in (CHEEK, HAIR)] == [0, 255]


def test_a_switch_leaves_no_speck(tab, editor):
    document = drawn_by_hand("../photos/a.jpg")
    document["shapes"].append(shape("face", [[126, 50], [130, 54]], "rectangle"))
    write("out/a.json", document)
    tab.open(editor())["#parts [value=hair]"].uncheck()
    expect(tab["#state"]).to_have_text("saved with other switches")
    tab.save()
    assert not alpha_of()[:60].any() and not at(saved_heads()[0].mask, HAIR) and at(alpha_of(), CHEEK) == 255


def test_the_least_confident_come_first_and_names_stay_text(tab, editor):
    add_faceless_photo()
    Path("photos", NASTY).write_bytes(b"junk")
    tab.open(editor()).page.get_by_label("least confident first").check()
    expect(tab["#name"]).to_have_text("b.png (1 of 3)")
    expect(tab["#strip button"].last).to_have_attribute("title", "a.jpg: untouched")
    tab.press("ArrowRight")
    expect(tab["#name"]).to_have_text(f"{NASTY} (2 of 3)")
    tab.says("not a photo")


def test_by_touch_on_a_phone(new_tab, editor):
    add_faceless_photo()
    phone = new_tab(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True).open(editor())
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 390
    assert phone["#stage"].bounding_box()["height"] > 380
    expect(phone["#hint"]).to_be_in_viewport(ratio=1)
    phone.page.touchscreen.tap(*phone.on_screen(SKY))
    phone.outline_passes(SKY)
    phone["#brush"].tap()
    phone.says("Two fingers move the photo", "#hint")
    fingers = phone.page.context.new_cdp_session(phone.page)
    for kind, apart in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)):
        points = [{"x": 195 + side * apart, "y": 450, "id": side + 1} for side in (-1, 1) if apart]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        # Fingers that lift while they move make a fling, and Chromium takes the next tap for its end.
        phone.page.wait_for_timeout(200)
    assert phone.page.evaluate("stage.viewBox.baseVal.width") < 150
    phone["#undo"].tap()
    expect(phone["circle.through"]).to_have_count(0)
    phone["#accept"].tap()
    phone.says("(2 of 2)", "#name")
