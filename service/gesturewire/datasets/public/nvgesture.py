"""Reads the nvGesture data set: clips of one gesture each, in colour, depth and infrared."""

from pathlib import Path

from gesturewire.datasets.clips import Clip, Footage, Split, frames_span
from gesturewire.datasets.files import expecting, find, read_text, split_rows
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire_client.protocol import Modality

_FPS = 30
_SENSORS = {"color": Modality.COLOUR, "depth": Modality.DEPTH, "duo_left": Modality.INFRARED}


def read(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    clips = []
    for split in (Split.TRAIN, Split.TEST):
        if table := find(folder, f"nvgesture_{split}_correct_cvpr2016_v2.lst"):
            for place, cells in split_rows(table, read_text(table), " "):
                with expecting(place, "path:FOLDER, then NAME:FILE:FIRST:LAST for each sensor, and label:N"):
                    clips.append(
                        _clip(
                            table.parent, dict(cell.split(":", 1) for cell in cells if cell), split, vocabulary, place
                        )
                    )
    return clips or None


def _clip(root: Path, fields: dict[str, str], split: Split, vocabulary: Vocabulary, place: str) -> Clip:
    path, sensors = root / fields["path"], {}
    _, first, last = fields["color"].split(":")
    for name, modality in _SENSORS.items():
        file, own_first, own_last = fields[name].split(":")
        # The infrared camera was not in step with the others, so the middles of the gesture are lined up.
        shift = (int(first) + int(last) - int(own_first) - int(own_last)) // 2
        sensors[modality] = Footage(path / f"{file}.avi", 1000 * shift / _FPS)
    label = vocabulary.spell(f"class_{int(fields['label']):02}", place)
    return Clip(path, [frames_span(label, int(first), int(last), _FPS)], _FPS, split=split, sensors=sensors)
