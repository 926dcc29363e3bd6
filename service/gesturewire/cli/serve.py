"""The `serve` command."""

import secrets
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from gesturewire.backends import Device
from gesturewire.cli.options import (
    DeviceOption,
    OverloadOption,
    TaughtOption,
    TokenOption,
    TrackingOption,
    WeightsDirOption,
    setting,
)
from gesturewire.engine.tracking import Tracking
from gesturewire.errors import UserError
from gesturewire.logs import LogFormat, start_logging
from gesturewire.runtime.overload import Overload

_EVERYWHERE = "0.0.0.0"


def serve(
    host: Annotated[
        str | None, setting("host", "Address to listen on. Any but loopback needs a token.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int, setting("port", "0 takes any free port.", min=0, max=65535)] = 8000,
    model: Annotated[list[str] | None, setting("model", "'hands' or a model folder; the first is the default.")] = None,
    taught: TaughtOption = None,
    device: DeviceOption = Device.AUTO,
    tracking: TrackingOption = Tracking.AUTO,
    overload: OverloadOption = Overload.SHED,
    token: TokenOption = None,
    no_token: Annotated[bool, setting("no-token", "Do not generate a token when listening beyond loopback.")] = False,
    allow_origin: Annotated[
        list[str] | None, setting("allow-origin", "A web origin that may connect when there is no token.")
    ] = None,
    max_sessions: Annotated[int, setting("max-sessions", "A ceiling. A busy server refuses sooner.", min=1)] = 500,
    max_user_sessions: Annotated[
        int | None,
        setting("max-user-sessions", "For each user with a token of their own.", min=1, show_default="4 at most"),
    ] = None,
    max_uploads: Annotated[int, setting("max-uploads", "How many videos /v1/recognize takes at once.", min=0)] = 4,
    max_upload_mib: Annotated[int, setting("max-upload-mib", "The largest video that it takes.", min=1)] = 1024,
    max_upload_minutes: Annotated[float, setting("max-upload-minutes", "The longest one.", min=0)] = 60,
    processes: Annotated[
        int | None, setting("processes", "They share the port.", min=1, show_default="one for each core")
    ] = None,
    log_format: Annotated[LogFormat, setting("log-format", "How log lines are written.")] = LogFormat.TEXT,
    lan: Annotated[
        bool, setting("lan", "For phones: listen on the local network with TLS, and show a QR code.")
    ] = False,
    tls_cert: Annotated[Path | None, setting("tls-cert", "Serve HTTPS with this PEM certificate.", exists=True)] = None,
    tls_key: Annotated[Path | None, setting("tls-key", "Its key, if in another file.", exists=True)] = None,
    weights_dir: WeightsDirOption = None,
) -> None:
    """Run the server."""
    from gesturewire.engine.device_choice import choose_device
    from gesturewire.models.folder import read_spec
    from gesturewire.models.loading import find_model_folder
    from gesturewire.models.taught.files import read_taught
    from gesturewire.server.access import is_loopback
    from gesturewire.server.listening import check_certificate, lan_addresses
    from gesturewire.server.processes import default_processes, run
    from gesturewire.server.settings import Settings
    from gesturewire.server.worker import Plan

    start_logging(log_format)
    host = host or (_EVERYWHERE if lan else "127.0.0.1")
    shown_host = (lan_addresses()[0] if lan else "127.0.0.1") if host == _EVERYWHERE else host
    ca_certificate, self_signed = None, False
    if tls_cert:
        check_certificate(tls_cert, tls_key)
    elif tls_key:
        raise UserError("--tls-key needs --tls-cert.")
    elif lan:
        from gesturewire.server.lan import lan_certificate  # Other servers are spared its memory.

        files = lan_certificate(shown_host, lan_addresses())
        tls_cert, tls_key, ca_certificate = files.certificate, files.key, files.ca_certificate
        self_signed = not ca_certificate
    generated = secrets.token_urlsafe(32) if (lan or not is_loopback(host)) and not (token or no_token) else None

    settings = Settings(
        token=token or generated,
        allowed_origins=tuple(allow_origin or ()),
        max_sessions=max_sessions,
        max_user_sessions=max_user_sessions,
        ca_certificate=ca_certificate,
        max_uploads=max_uploads,
        max_upload_mib=max_upload_mib,
        max_upload_minutes=max_upload_minutes,
        overload=overload,
    )
    names = model or ["hands"]
    gestures = read_taught(taught) if taught else []
    device = choose_device(device, names, weights_dir)
    plan = Plan(names, device, tracking, weights_dir, settings, tls_cert, tls_key, log_format, gestures)

    def announce(port: int) -> None:
        link = _link(shown_host, port, secure=bool(tls_cert), token=generated)
        served = ", ".join(read_spec(find_model_folder(name)).name for name in names)
        print(f"Serving {served} on {plan.device} at {link}", flush=True)
        if lan:
            import segno

            segno.make(link).terminal(compact=True, border=2)
            if ca_certificate:
                print(_ca_instructions(_link(shown_host, port, secure=True, token=None), ca_certificate))
            elif self_signed:
                print(
                    f"{shown_host} is public, so its certificate is self-signed. iOS needs a trusted one: --tls-cert."
                )
            print(f"For `gesturewire stream --ca-file`, this server's certificate is {tls_cert}", flush=True)

    run(plan, host, port, processes or default_processes(plan), announce)


def _ca_instructions(link: str, ca_certificate: Path) -> str:
    from gesturewire.server.certificates import fingerprint

    return (
        f"An iPhone or iPad must trust this server's CA, once. Other browsers can go past their warning instead.\n"
        f"  1. Open {link}ca.crt in Safari, go past the warning, and allow the download.\n"
        f"  2. Install it in Settings > General > VPN & Device Management. Its SHA-256 fingerprint is\n"
        f"     {fingerprint(ca_certificate.read_bytes())}\n"
        f"  3. Turn it on in Settings > General > About > Certificate Trust Settings."
    )


def _link(host: str, port: int, secure: bool, token: str | None) -> str:
    address = f"{'https' if secure else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/"
    return f"{address}#token={quote(token)}" if token else address  # A browser never sends the fragment.
