"""The MQTT discovery messages that make a camera a device in Home Assistant."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import version

from gesturewire.watch.config import MqttConfig

# An event entity reads `event_type` from the result, and keeps the other keys as attributes.
_GESTURE = (
    "{{ {'event_type': value_json.label, 'confidence': value_json.confidence,"
    " 'person': value_json.get('person'), 'hand': value_json.get('hand')} | to_json }}"
)
_ATTENTION = "{{ {'event_type': 'awake' if value_json.awake else 'asleep', 'person': value_json.person} | to_json }}"


def birth_topic(config: MqttConfig) -> str:
    """Home Assistant publishes `online` here when it starts."""
    return f"{config.discovery_prefix}/status"


def discovery_messages(config: MqttConfig, camera: str, labels: Sequence[str], wakes: bool) -> dict[str, str]:
    """Each topic's payload. An empty one removes an entity that an earlier run announced."""
    topics = f"{config.topic_prefix}/{camera}"
    device = re.sub(r"[^A-Za-z0-9_-]", "_", topics)

    def entity(kind: str, event_types: Sequence[str], template: str, icon: str) -> str:
        return json.dumps(
            {
                "name": kind.capitalize(),
                "unique_id": f"{device}_{kind}",
                "icon": icon,
                "state_topic": f"{topics}/{kind}",
                "availability_topic": f"{topics}/available",
                "event_types": event_types,
                "value_template": template,
                "device": {"identifiers": [device], "name": camera, "manufacturer": "gesturewire", "model": "Camera"},
                "origin": {"name": "gesturewire", "sw_version": version("gesturewire")},
            }
        )

    entities = {
        "gesture": entity("gesture", labels, _GESTURE, "mdi:hand-wave") if labels else "",
        "attention": entity("attention", ["awake", "asleep"], _ATTENTION, "mdi:eye") if wakes else "",
    }
    return {f"{config.discovery_prefix}/event/{device}/{kind}/config": payload for kind, payload in entities.items()}
