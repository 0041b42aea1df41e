from types import SimpleNamespace

from novelty_ros.io.exact_time_sync import ExactTimeSync


def paired(*arrivals):
    """Return the pairs that the arrivals form. Each is a kind and a stamp, such as "image 3"."""
    sync, pairs = ExactTimeSync(queue_size=5), []
    for name in arrivals:
        kind, stamp = name.split()
        header = SimpleNamespace(stamp=SimpleNamespace(sec=int(stamp), nanosec=0))
        add = sync.add_image if kind == "image" else sync.add_detections
        pairs.append(add(SimpleNamespace(header=header, name=name)))
    return [(image.name, boxes.name) for image, boxes in filter(None, pairs)]


def test_frames_pair_with_their_own_boxes_whichever_comes_first():
    arrivals = "image 1", "image 2", "image 3", "boxes 2", "boxes 1", "boxes 4", "image 4"
    assert paired(*arrivals) == [("image 2", "boxes 2"), ("image 4", "boxes 4")]


def test_frames_do_not_wait_for_boxes_for_ever():
    images = [f"image {stamp}" for stamp in range(6)]
    assert paired(*images, "boxes 0", "boxes 1") == [("image 1", "boxes 1")]
