"""The deployment files, validated against their published schemas."""

import sys

import kubernetes_validate
import pytest
import yaml

from gesturewire.server.settings import Settings
from support import ROOT, run_cli

MANIFESTS = [path for path in sorted(ROOT.glob("deploy/kubernetes/*/*.yaml")) if path.name != "kustomization.yaml"]


@pytest.mark.parametrize("path", MANIFESTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_kubernetes_manifests_fit_the_schema_and_are_used(path):
    kubernetes_validate.validate(yaml.safe_load(path.read_text()), "1.32", strict=True)
    assert path.name in (path.parent / "kustomization.yaml").read_text()


def test_the_grace_period_covers_the_drain():
    pod = yaml.safe_load((ROOT / "deploy/kubernetes/base/deployment.yaml").read_text())["spec"]["template"]["spec"]
    _, pause = pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"]
    assert pod["terminationGracePeriodSeconds"] > int(pause) + Settings().drain_s + 2


def test_compose_files_fit_the_schema_and_publish_on_loopback_only():
    files = [*ROOT.glob("docker-compose*.yml"), *ROOT.glob("deploy/**/docker-compose.yml")]
    run = run_cli("--builtin-schema", "vendor.compose-spec", *files, command=[sys.executable, "-m", "check_jsonschema"])
    assert run.returncode == 0, run.stdout
    services = [service for path in files for service in yaml.safe_load(path.read_text())["services"].values()]
    ports = {port for service in services for port in service.get("ports", [])}
    assert ports == {"127.0.0.1:8000:8000", "${MQTT_BIND:-127.0.0.1}:1883:1883"}
