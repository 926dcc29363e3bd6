"""Which certificates a connection trusts."""

import ssl
from pathlib import Path


def trusting(ca_file: Path | None) -> ssl.SSLContext:
    """A new context that verifies its peer against this file, or else against the system's authorities."""
    context = ssl.create_default_context(cafile=ca_file)
    if ca_file:
        # From Python 3.13 a certificate must have extensions that home-made ones lack, such as those of Mosquitto's
        # recipe. The signature, the dates and the name are still verified.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
