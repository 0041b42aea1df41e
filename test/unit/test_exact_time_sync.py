from types import SimpleNamespace

from novelty_ros.io.exact_time_sync import MAX_WAITING, ExactTimeSync


def paired(*arrivals, has_detector=True):
    """Each arrival is such as "image 3": what comes, and its stamp."""
    pairs = []
    pairing = ExactTimeSync(lambda *pair: pairs.append(pair), has_detector=has_detector)
    for name in arrivals:
        sort, stamp = name.split()
        header = SimpleNamespace(stamp=SimpleNamespace(sec=int(stamp), nanosec=0))
        getattr(pairing, f"add_{sort}")(SimpleNamespace(header=header, name=name))
    return [(image.name, boxes and boxes.name) for image, boxes in pairs]


def test_frames_pair_with_their_own_boxes_whichever_comes_first():
    arrivals = "image 1", "image 2", "image 3", "boxes 2", "boxes 1", "boxes 4", "image 4"
    assert paired(*arrivals) == [("image 2", "boxes 2"), ("image 4", "boxes 4")]
    assert paired("image 1", has_detector=False) == [("image 1", None)]


def test_frames_do_not_wait_for_boxes_for_ever():
    images = [f"image {stamp}" for stamp in range(MAX_WAITING + 1)]
    assert paired(*images, "boxes 0", "boxes 1") == [("image 1", "boxes 1")]
