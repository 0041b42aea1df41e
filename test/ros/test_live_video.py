import signal
from array import array

import numpy as np
from ffmpeg_image_transport_msgs.msg import FFMPEGPacket
from foxglove_msgs.msg import CompressedVideo
from live import connect, diagnosis, scene_of, settle
from sensor_msgs.msg import CompressedImage
from videos import packets, picture

from novelty_ros.io.decoding import decode_message
from novelty_ros.ros import topics


def test_video_is_decoded_through_a_backlog_and_after_a_loss(rig):
    rig.start("perception", regions="frame")
    overlays = rig.listen(topics.OVERLAY)
    scenes = connect(rig, kind=CompressedImage, qos=50)

    def send(stream, make):
        for _, data in stream:
            rig.camera.publish(make(header := rig.header(), array("B", data)))
        return header

    def check_is_seen(header, number):
        scene_of(rig, scenes, header)
        (overlay,) = rig.until(lambda: [m for m in overlays if m.header == header], "the overlay")
        # The overlay's box and text leave the middle of the picture alone.
        error = decode_message(overlay)[45:55, 8:-8].astype(int) - picture(number)[45:55, 8:-8]
        assert np.abs(error).mean() < 3

    def image(header, data):
        return CompressedImage(header=header, format="h264", data=data)

    def video(header, data):
        return CompressedVideo(timestamp=header.stamp, frame_id="camera", format="h265", data=data)

    def packet(header, data):
        return FFMPEGPacket(header=header, encoding="h264_nvenc", data=data)

    stream = packets("h264")
    send(stream[8:10], image)
    diagnosis(rig, "perception", "H.264 stream has had no keyframe")

    rig.processes["perception"].send_signal(signal.SIGSTOP)
    newest = send(stream[:10], image)
    rig.processes["perception"].send_signal(signal.SIGCONT)
    check_is_seen(newest, 9)
    assert len(scenes) < 10

    send(stream[11:13], image)
    diagnosis(rig, "perception", "a packet of the video was lost")
    check_is_seen(send(stream[13:25], image), 24)

    for kind, make, codec in (CompressedVideo, video, "h265"), (FFMPEGPacket, packet, "h264"):
        rig.node.destroy_publisher(rig.camera)
        rig.plug_in_camera(kind, 50)
        settle(rig)
        check_is_seen(send(packets(codec)[:7], make), 6)
