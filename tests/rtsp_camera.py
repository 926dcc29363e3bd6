"""A network camera on loopback that plays a clip once to each client."""

from contextlib import contextmanager

import av

from loopback_camera import RtspCamera, encode_h264


@contextmanager
def rtsp_camera(path, udp_only=False, transports=None, tls=None):
    """Yield the camera's URL. Each transport that a client asks for is added to `transports`."""
    with av.open(str(path)) as container:
        pictures = (frame.to_ndarray(width=640, height=480, format="rgb24") for frame in container.decode(video=0))
        frames = encode_h264(pictures, 30)
    camera = RtspCamera(lambda: frames, 30, udp_only=udp_only)
    if tls:
        camera.socket = tls.wrap_socket(camera.socket, server_side=True)
    with camera:
        camera.transports = [] if transports is None else transports
        yield camera.url.replace("rtsp", "rtsps") if tls else camera.url
