import secrets
from typing import Annotated
from urllib.parse import quote

from gesturewire.commands.options import DeviceOption, TokenOption, WeightsDirOption, setting
from gesturewire.models.runtimes import Device, open_runtime


def serve(
    host: Annotated[str, setting("host", "Address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, setting("port", "0 takes any free port.", min=0, max=65535)] = 8000,
    model: Annotated[list[str] | None, setting("model", "'hands' or a model folder; the first is the default.")] = None,
    device: DeviceOption = Device.AUTO,
    token: TokenOption = None,
    no_token: Annotated[bool, setting("no-token", "Do not generate a token when listening beyond loopback.")] = False,
    allow_origin: Annotated[
        list[str] | None, setting("allow-origin", "A web origin that may connect when there is no token.")
    ] = None,
    max_sessions: Annotated[int, setting("max-sessions", "Further clients are refused.", min=1)] = 100,
    weights_dir: WeightsDirOption = None,
) -> None:
    """Run the server."""
    from gesturewire.models.loading import load_model
    from gesturewire.server.access import is_loopback
    from gesturewire.server.runner import DrainingServer, listen
    from gesturewire.server.service import Service
    from gesturewire.server.settings import Settings

    generated = None if token or no_token or is_loopback(host) else secrets.token_urlsafe(16)
    origins = tuple(origin.rstrip("/") for origin in allow_origin or ())
    runtime = open_runtime(device)
    models = [load_model(name, runtime, weights_dir) for name in model or ["hands"]]
    service = Service(models, Settings(token or generated, origins, max_sessions))
    with listen(host, port) as listener:
        link = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        link += f"#token={quote(generated)}" if generated else ""
        print(f"Serving {', '.join(service.recognizers)} on {runtime.device} at {link}", flush=True)
        DrainingServer(service).run([listener])
