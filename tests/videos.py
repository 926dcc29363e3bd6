"""Small videos in the common containers, written by FFmpeg."""

from fractions import Fraction

import av
import numpy as np

CODECS = {
    "mp4": ("libx264", "aac"),
    "mov": ("libx264", "aac"),
    "3gp": ("mpeg4", "aac"),
    "mkv": ("libx264", "aac"),
    "webm": ("libvpx", "libopus"),
    "avi": ("mpeg4", "mp2"),
    "flv": ("libx264", "aac"),
    "ts": ("libx264", "aac"),
    "mpg": ("mpeg2video", "mp2"),
    "wmv": ("wmv2", "wmav2"),
    "ogv": ("libvpx", "libopus"),
    "gif": ("gif", None),
}
"""The video and audio codec for each suffix."""
STEADY_MS = range(0, 3000, 40)
FAST_START = {"movflags": "faststart"}
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}

_NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


class Pipe:
    """An output that cannot seek, so that the muxer cannot go back to write a duration."""

    def __init__(self, file):
        self.name, self.write = file.name, file.write


def write_clip(
    path, times_ms=STEADY_MS, audio_s=0, options=None, piped=False, codec=None, last_ms=40, pix_fmt="yuv420p", tags=None
):
    """Write moving noise, with a key frame every ten frames. `tags` label its colours and change no pixel."""
    video_codec, audio_codec = CODECS[path.suffix[1:]]
    with path.open("wb") as file, av.open(Pipe(file) if piped else str(path), "w", options=options) as container:
        video = container.add_stream(codec or video_codec, rate=25, width=64, height=48)
        video.pix_fmt, video.gop_size = "rgb8" if video_codec == "gif" else pix_fmt, 10
        for name, value in (tags or {}).items():
            setattr(video.codec_context, name, value)
        audio = audio_s and audio_codec and container.add_stream(audio_codec, 48000, layout="mono", bit_rate=32000)
        for index, time_ms in enumerate(times_ms):
            frame = av.VideoFrame.from_ndarray(np.roll(_NOISE, index, axis=1), "rgb24")
            frame.pts, frame.time_base = time_ms // 40, Fraction(1, 25)
            _mux_video(container, video.encode(frame), times_ms[-1], last_ms)
        _mux_video(container, video.encode(), times_ms[-1], last_ms)
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 48000 * audio_s), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts = 48000, 0
            container.mux(audio.encode(silence) + audio.encode())
    return path


def _mux_video(container, packets, final_time_ms, last_ms):
    for packet in packets:
        packet.duration = last_ms // 40 if packet.pts == final_time_ms // 40 else 1
        container.mux(packet)


def cut(path, share):
    """Keep only the first `share` of the file's bytes."""
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return path


def overwrite(path, start, length):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * length)
    return path


def packet_position(path, index):
    with av.open(str(path)) as container:
        return [packet.pos for packet in container.demux(video=0) if packet.pos is not None][index]


def remux(source, path):
    """Copy a video's packets into another container."""
    with av.open(str(source)) as reading, av.open(str(path), "w") as writing:
        video = writing.add_stream_from_template(reading.streams.video[0])
        for packet in reading.demux(video=0):
            if packet.size:
                packet.stream = video
                writing.mux(packet)
    return path
