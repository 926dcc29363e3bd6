"""The model card agrees with the shipped model's `model.json`."""

from gesturewire.evaluation.printing import describe_share
from gesturewire.evaluation.scoring import Share
from support import ROOT

CARD = (ROOT / "docs/model-card.md").read_text()


def row(figure):
    result = f"{figure['value']:g}"
    if figure["out_of"]:
        result = describe_share(Share(right=round(figure["value"]), total=figure["out_of"]), with_interval=True)
    return f"| {figure['data']} | {figure['metric']} | {result} |"


def test_the_card_gives_what_the_server_reports(server):
    model = server.get("/v1/models/hands").json()
    assert model["accuracy"]
    assert "| --- | --- | --- |\n" + "\n".join(map(row, model["accuracy"])) + "\n\n" in CARD
    assert all(
        f"| `{gesture['label']}` | {gesture['description']} |" in CARD
        for gesture in model["gestures"]
        if gesture["default"]
    )
