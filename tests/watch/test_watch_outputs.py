"""MQTT, Home Assistant's discovery and webhooks, with peers that are frozen, slow, secured or restarted."""

import asyncio
import json
import os
import signal
import subprocess
import time
from contextlib import asynccontextmanager

import pytest

from gesturewire.server import lan
from gesturewire.watch import stdout
from gesturewire.watch.config import MqttConfig, WebhookConfig
from gesturewire.watch.metrics import CameraMetrics, WatchMetrics
from gesturewire.watch.mqtt import MqttOutput
from gesturewire.watch.outbox import CameraEvent, Outbox
from gesturewire.watch.webhook import Webhook
from receivers import Subscriber, WebhookReceiver, free_port, mosquitto, require_mosquitto
from support import wait_until

TOPIC, DISCOVERY = "gesturewire/lounge/gesture", "homeassistant/event/gesturewire_lounge/gesture/config"


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


class Delivering:
    def __init__(self, output):
        self.output, self.metrics = output, WatchMetrics()
        self.outbox = Outbox(output, CameraMetrics(self.metrics, "lounge"))

    def put(self, number, within_s=60, padding=0):
        text = json.dumps(number).encode() + b" " * padding
        self.outbox.put(CameraEvent("gesture", text, time.monotonic() + within_s))

    def count(self, status):
        labels = {"camera": "lounge", "output": self.output.link.part, "status": status}
        return self.metrics.registry.get_sample_value("gesturewire_deliveries_total", labels)


@asynccontextmanager
async def delivering(output):
    sender = Delivering(output)
    tasks = asyncio.create_task(output.run()), asyncio.create_task(sender.outbox.run())
    yield sender
    for task in tasks:
        task.cancel()


def mqtt_output(port, **settings):
    return MqttOutput("lounge", MqttConfig(host="127.0.0.1", port=port, **settings), wakes=False)


def test_a_frozen_broker_is_left_no_event_to_pass_on_when_it_thaws(tmp_path):
    async def main():
        async with delivering(mqtt_output(port)) as sender:
            await until(lambda: subscriber.on("gesturewire/lounge/available"))
            broker.send_signal(signal.SIGSTOP)
            await asyncio.to_thread(os.waitpid, broker.pid, os.WUNTRACED)
            sender.put(1, within_s=0.3)
            await until(lambda: sender.count("dropped"))
            broker.send_signal(signal.SIGCONT)
            sender.put(2)
            await until(lambda: sender.count("delivered") and subscriber.on(TOPIC))

    with mosquitto(tmp_path, port := free_port()) as broker, Subscriber(port) as subscriber:
        asyncio.run(main())
    assert subscriber.on(TOPIC) == ["2"]


def test_a_frozen_webhook_is_left_no_event_to_act_on_when_it_thaws():
    async def main():
        async with delivering(Webhook("lounge", 1, WebhookConfig(url=receiver.url))) as sender:
            sender.put(1, within_s=0.5)
            await until(lambda: sender.count("dropped"))
            with receiver:
                sender.put(2)
                await until(lambda: sender.count("delivered"))

    receiver = WebhookReceiver()
    asyncio.run(main())
    assert receiver.events == [2]


def test_the_queue_is_bounded_and_a_refused_event_is_not_sent_again():
    async def main():
        async with delivering(Webhook("lounge", 1, WebhookConfig(url=receiver.url))) as sender:
            for number in range(1000):
                sender.put(number, within_s=60 if number in (0, 998, 999) else 0)
            assert sender.count("dropped") == 1000 - 256
            await until(lambda: sender.count("dropped") == 1000)

    with WebhookReceiver(status=500) as receiver:
        asyncio.run(main())
    assert receiver.events == [998, 999]


def test_a_pipe_that_nobody_reads_does_not_block_the_loop(monkeypatch):
    async def main():
        async with delivering(stdout.StandardOutput("lounge")) as sender:
            for number in range(50):
                sender.put(number, within_s=0.3, padding=4000)
            await until(lambda: sender.count("delivered") + sender.count("dropped") == 50)
            os.close(reading)
            return sender.count("dropped")

    reading, writing = os.pipe()
    monkeypatch.setattr(stdout, "_STDOUT", writing)
    assert asyncio.run(main()) > 30


def test_the_camera_is_announced_again_when_home_assistant_starts(tmp_path):
    async def main():
        (output := mqtt_output(port)).describe(["wave"])
        async with delivering(output):
            await until(lambda: subscriber.on(DISCOVERY))
            subscriber.client.publish("homeassistant/status", "online")
            await until(lambda: len(subscriber.on(DISCOVERY)) == 2)

    with mosquitto(tmp_path, port := free_port()), Subscriber(port) as subscriber:
        asyncio.run(main())
    entity = json.loads(subscriber.on(DISCOVERY)[1])
    assert (entity["event_types"], entity["state_topic"], entity["device"]["name"]) == (["wave"], TOPIC, "lounge")
    assert entity["availability_topic"] == "gesturewire/lounge/available"


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({}, None),
        ({"password": "wrong"}, "Not authorized"),
        ({"ca_file": None}, "certificate is not trusted"),
        ({"ca_file": None, "tls": False}, "check `port` and `tls`"),
    ],
)
def test_tls_and_credentials(tmp_path, monkeypatch, changes, problem):
    async def main():
        async with delivering(output := mqtt_output(port, **settings | changes)) as sender:
            await until(lambda: output.link.problem or "/available'" in (tmp_path / "mosquitto.log").read_text())
            sender.put(1)
            await until(lambda: sender.count("dropped" if problem else "delivered"))
            return output.link.problem

    monkeypatch.setattr(lan, "user_cache_path", lambda name: tmp_path / name)
    files = lan.lan_certificate("127.0.0.1", ["127.0.0.1"])
    settings = {"tls": True, "ca_file": files.ca_certificate, "username": "home", "password": "hunter2"}
    secured = f"certfile {files.certificate}\nkeyfile {files.key}\npassword_file {tmp_path / 'passwords'}"
    require_mosquitto()
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "home", "hunter2"], check=True)
    with mosquitto(tmp_path, port := free_port(), secured):
        found = asyncio.run(main())
    assert problem in found if problem else found is None
