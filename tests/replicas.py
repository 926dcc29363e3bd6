"""Real servers behind a real nginx, with the shipped configuration."""

import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx

from support import ROOT, require, serving, wait_until


@contextmanager
def behind_nginx(folder, count, *options):
    """Yield the address of nginx and the replicas. Only addresses and /tmp differ from the shipped files."""
    require(shutil.which("nginx"), "nginx is not on PATH")
    with ExitStack() as stack:
        replicas = [stack.enter_context(serving("--device", "cpu", "--processes", 1, *options)) for _ in range(count)]
        with socket.create_server(("127.0.0.1", 0)) as reserved:
            address = f"127.0.0.1:{reserved.getsockname()[1]}"
        shipped = (ROOT / "deploy/nginx/nginx.conf").read_text()
        (folder / "nginx.conf").write_text(
            shipped.replace("/tmp", str(folder)).replace("listen 8000", f"listen {address}")
        )
        (folder / "replicas.conf").write_text(
            "".join(f"server 127.0.0.1:{r.port} fail_timeout=2s;\n" for r in replicas)
        )
        command = ["nginx", "-e", "stderr", "-c", folder / "nginx.conf", "-g", "daemon off;"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)

        def answers():
            with suppress(httpx.ConnectError):
                return httpx.get(f"http://{address}/readyz").status_code == 200

        wait_until(answers)
        yield f"http://{address}", replicas
