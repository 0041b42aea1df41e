from novelty_ros.perception.pairing import MAX_WAITING, Pairing


def test_frames_pair_with_their_own_boxes_whichever_comes_first():
    pairing = Pairing()
    assert [pairing.add_image(stamp, f"image {stamp}") for stamp in (1, 2, 3)] == [None] * 3
    assert pairing.add_boxes(2, "boxes 2") == ("image 2", "boxes 2")
    assert pairing.add_boxes(1, "too late") is None
    assert pairing.add_boxes(4, "boxes 4") is None
    assert pairing.add_image(4, "image 4") == ("image 4", "boxes 4")


def test_frames_do_not_wait_for_boxes_for_ever():
    pairing = Pairing()
    for stamp in range(MAX_WAITING + 1):
        pairing.add_image(stamp, "image")
    assert pairing.add_boxes(0, "boxes") is None
    assert pairing.add_boxes(1, "boxes") == ("image", "boxes")
