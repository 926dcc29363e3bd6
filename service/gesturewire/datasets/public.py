"""Reads the public data sets, as they are downloaded. Each reader returns None for a folder of another layout."""

import logging
import re
from pathlib import Path

from gesturewire.datasets.clips import Clip, Footage, Split, frames_span
from gesturewire.datasets.files import expecting, find, headerless_rows, read_text, split_rows, subfolders
from gesturewire.datasets.vocabulary import Vocabulary
from gesturewire_client.protocol import Modality

_FPS, _JESTER_FPS = 30, 12
_JESTER_LISTS = {Split.TRAIN: "train", Split.VALIDATION: "validation", Split.TEST: "test-answers"}
_NVGESTURE_SENSORS = {"color": Modality.COLOUR, "depth": Modality.DEPTH, "duo_left": Modality.INFRARED}
_EGOGESTURE_TABLE = re.compile(r"subject(\d+)/scene(\d+)/group(\d+)\.csv", re.IGNORECASE)
_EGOGESTURE_SPLITS = dict.fromkeys((2, 9, 11, 14, 18, 19, 28, 31, 41, 47), Split.TEST)
_EGOGESTURE_SPLITS |= dict.fromkeys((1, 7, 12, 13, 24, 29, 33, 34, 35, 37), Split.VALIDATION)
_IPN_HAND_BACKGROUND = "D0X"
_BRIAREO_TAKES = "[0-9]*/g[0-9][0-9]/[0-9]*"  # This leaves out g12_test, a run of gestures with no times.

log = logging.getLogger(__name__)


def read_jester(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    """Jester: trimmed clips, as folders of colour frames."""
    clips, frames = [], find(folder, "20bn-jester-v1")
    for split, name in _JESTER_LISTS.items():
        # Newer downloads have plain names, which mean Jester only beside its frames.
        table = find(folder, f"jester-v1-{name}.csv") or (frames and find(folder, f"labels/{name}.csv"))
        for place, cells in headerless_rows(table) if table else []:
            with expecting(place, "a row like 34870;Drumming Fingers"):
                number, label = cells
            clip = Clip((frames or folder / "20bn-jester-v1") / number, fps=_JESTER_FPS, split=split)
            clips.append(vocabulary.label_whole(clip, label, place))
    return clips or None


def read_nvgesture(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    """nvGesture: clips of one gesture each, in colour, depth and infrared."""
    clips = []
    for split in (Split.TRAIN, Split.TEST):
        if table := find(folder, f"nvgesture_{split}_correct_cvpr2016_v2.lst"):
            for place, cells in split_rows(table, read_text(table), " "):
                with expecting(place, "path:FOLDER, then NAME:FILE:FIRST:LAST for each sensor, and label:N"):
                    fields = dict(cell.split(":", 1) for cell in cells if cell)
                    clips.append(_nvgesture_clip(table.parent, fields, split, vocabulary, place))
    return clips or None


def _nvgesture_clip(root: Path, fields: dict[str, str], split: Split, vocabulary: Vocabulary, place: str) -> Clip:
    path, sensors = root / fields["path"], {}
    _, first, last = fields["color"].split(":")
    for name, modality in _NVGESTURE_SENSORS.items():
        file, own_first, own_last = fields[name].split(":")
        # The infrared camera was not in step with the others, so the middles of the gesture are lined up.
        shift = (int(first) + int(last) - int(own_first) - int(own_last)) // 2
        sensors[modality] = Footage(path / f"{file}.avi", 1000 * shift / _FPS)
    label = vocabulary.spell(f"class_{int(fields['label']):02}", place)
    return Clip(path, [frames_span(label, int(first), int(last), _FPS)], _FPS, split=split, sensors=sensors)


def read_egogesture(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    """EgoGesture: continuous clips in colour and depth, with the authors' split by subject."""
    if not (labels := find(folder, "labels-final-revised1")):
        return None
    clips = []
    for table in sorted(labels.glob("*/*/*.csv")):
        if not (match := _EGOGESTURE_TABLE.fullmatch(table.relative_to(labels).as_posix())):
            continue
        subject, scene, group = match.groups()
        spans = []
        for place, cells in headerless_rows(table):
            if not any(cells[1:]):  # The download lists a few gestures without their frames.
                log.warning("%s has no start and end, so it is skipped.", place)
                continue
            with expecting(place, "class,start,end"):
                number, first, last = (int(float(cell)) for cell in cells[:3])
            spans.append(frames_span(vocabulary.spell(f"class_{number:02}", place), first, last, _FPS))
        root = (find(folder, f"Subject{subject}") or folder / f"Subject{subject}") / f"Scene{scene}"
        colour, depth = Footage(root / "Color" / f"rgb{group}"), Footage(root / "Depth" / f"depth{group}")
        sensors = {Modality.COLOUR: colour, Modality.DEPTH: depth}
        split = _EGOGESTURE_SPLITS.get(int(subject), Split.TRAIN)
        clips.append(Clip(colour.path, spans, _FPS, split=split, sensors=sensors))
    return clips


def read_ipn_hand(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    """IPN Hand: continuous colour videos, or their frames."""
    tables = {split: find(folder, f"Annot_{split.title()}List.txt") for split in (Split.TRAIN, Split.TEST)}
    if not any(tables.values()):
        return None
    # The footage comes in five archives, of videos or of a folder of frames for each video.
    videos = {path.name: path for frames in ("frames*/*", "*/frames*/*") for path in folder.glob(frames)}
    videos |= {path.stem: path for path in folder.rglob("*.avi")}
    clips: dict[str, Clip] = {}
    for split, table in tables.items():
        for place, cells in headerless_rows(table) if table else []:
            if cells[0].lower() == "video":
                continue
            with expecting(place, "video,label,id,t_start,t_end,frames"):
                video, label, _, first, last, _ = cells
                clip = clips.setdefault(video, Clip(videos.get(video, folder / f"{video}.avi"), [], _FPS, split=split))
                if label != _IPN_HAND_BACKGROUND:
                    clip.spans.append(frames_span(vocabulary.spell(label, place), int(first), int(last), _FPS))
    return list(clips.values())


def read_briareo(folder: Path, vocabulary: Vocabulary) -> list[Clip] | None:
    """Briareo: trimmed clips in colour, depth and infrared."""
    clips = []
    for root in (folder, *subfolders(folder)):
        for split in Split:
            rgb, tof = root / "rgb" / split, root / "tof" / split
            takes = {path.relative_to(camera) for camera in (rgb, tof) for path in camera.glob(_BRIAREO_TAKES)}
            for take in sorted(takes):
                sensors = {
                    Modality.COLOUR: Footage(rgb / take / "rgb"),
                    Modality.DEPTH: Footage(tof / take / "tof" / "depth"),
                    Modality.INFRARED: Footage(tof / take / "tof" / "ir"),
                }
                clip = Clip(rgb / take, fps=_FPS, split=split, sensors=sensors)
                clips.append(vocabulary.label_whole(clip, take.parent.name, rgb / take))
    return clips or None
