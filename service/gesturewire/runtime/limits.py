"""The limits that hold for any session, however its frames arrive."""

from gesturewire.perception.decoding import SizeLimit

FRAME_SIZE_LIMIT = SizeLimit(pixels=16 * 1024 * 1024, side=16 * 1024)
MAX_IN_FLIGHT = 4
"""How many unanswered frames a session may have, for each modality."""
