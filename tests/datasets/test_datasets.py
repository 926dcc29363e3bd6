"""Reading each dataset layout, from a small example that is built from the layout's description."""

import unicodedata

import numpy as np
import pytest

from gesturewire.datasets.clips import Clip, Span, Split
from gesturewire.datasets.footage import clip_frames
from gesturewire.datasets.reading import held_out, read_clips
from gesturewire.errors import UserError
from gesturewire.models.folder import read_spec
from gesturewire.models.hands.vocabulary import LABELS
from gesturewire.models.loading import DEFAULT_MODEL_FOLDER
from gesturewire.models.papers.catalogue import published_spec
from gesturewire.models.spec import Architecture
from gesturewire.perception.decoding import decode_frame
from gesturewire_client import Modality
from support import swipe_frames, write_frames, write_video

SPEC = published_spec(Architecture.RT3D_8F, "test", ["none"], ["wave"])


def put(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def summary(clips):
    return [(clip.path.name, clip.split, [span.label for span in clip.spans] or clip.background) for clip in clips]


@pytest.mark.parametrize(
    "text",
    [
        "file,label,fps,mirrored\na.mp4,wave,29.97,yes\n",
        "\ufeffFile;Label;FPS;Mirrored\r\n\r\na.mp4;Wave;29,97;TRUE\r\n;;;\r\n",
        'My clips\n\nlabel\tfile\tnotes\tmirrored\tfps\n wave \t"a.mp4"\t\t1\t29.97',
    ],
)
def test_labels_as_people_save_them_read_the_same(tmp_path, text):
    put(tmp_path / "a.mp4")
    put(tmp_path / "labels.csv", text)
    assert read_clips(tmp_path, SPEC) == [Clip(tmp_path / "a.mp4", [Span("wave")], 29.97, mirrored=True)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("b.mp4,wave,", "line 2: 'b.mp4' is not in"),
        ("a.mp4,wav,", "line 2: the label 'wav'"),
        ("a.mp4,wave,fast", "line 2: fps"),
        ("a.mp4,wave,29,97", "line 2 has more cells"),
        ("a.mp4,wave\na.mp4,wave", "line 3: 'a.mp4' is listed again"),
        ("a.mp4,\x1b[32mwave", "line 2: .* control character"),
        (",wave", "line 2 names no file"),
        ("", "no clips"),
    ],
)
def test_a_mistake_in_the_labels_is_named(tmp_path, rows, cause):
    put(tmp_path / "a.mp4")
    put(tmp_path / "labels.csv", f"file,label,fps\n{rows}\n")
    with pytest.raises(UserError, match=cause):
        read_clips(tmp_path, SPEC)


def read_table(folder, content, spec=None):
    for name in ("a.mp4", "café.mp4"):
        put(folder / name)
    put(folder / "labels.csv", content)
    return read_clips(folder, spec)


@pytest.mark.parametrize(
    ("header", "row", "times"),
    [
        ("Start (ms);End (ms)", "1200;2500,5", (1200, 2500.5)),
        ("Start time [msec];endMs", "1200;2500", (1200, 2500)),
        ("Start (s);End (seconds)", "1,2;2.500", (1200, 2500)),
        ("start_ms;end_ms", "1.000;2.500", (1000, 2500)),
        ("start_ms;end_ms", "800;1,200", (800, 1200)),
        ("start_ms;end_ms", ";1.600", (None, 1600)),
        ("start_ms;end_ms", "1.234.000;1.235.000,5", (1_234_000, 1_235_000.5)),
        ("start_ms;end_ms", "4,200;4,650.5", (4200, 4650.5)),
        ("start_ms;end_ms", "1\u00a0200;2'500", (1200, 2500)),
        ("start_ms;end_ms", "533.333;966.667", (533.333, 966.667)),
        ("start_ms;end_ms", "1500;1500", (1500, 1500)),
        ("start;Start (ms);start_ms;end_ms;end_s;end_frame", "7;8;1200;2500;9;10", (1200, 2500)),
    ],
)
def test_times_are_read_in_their_unit_and_locale(tmp_path, caplog, header, row, times):
    [clip] = read_table(tmp_path, f"File;Label;{header}\na.mp4;wave;{row}\n")
    assert clip.spans == [Span("wave", *times)]
    assert not caplog.text


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("start_ms;end_ms", "1.2;2.5", "line 2: start_ms '1.2' and end_ms '2.5' .* in seconds"),
        ("start_ms;end_ms", "610;612", "line 2: .* in seconds"),
        ("start_ms;end_ms", ";42", "line 2: .* in seconds"),
        ("start_ms;end_ms", "1.000;1500", "line 2: .* decimals or thousands"),
        ("start_ms;end_ms", ";125.400", "line 2: .* decimals or thousands"),
        ("start_ms;end_ms", "900;400", "line 2: the end is before the start"),
        ("start_ms;end_ms", "0:01;0:02", "line 2: start_ms is '0:01'"),
        ("start_ms;end_ms", "0;nan", "line 2: end_ms is 'nan'"),
        ("Start;End", "1200;2500", "line 1: the column 'Start' has no unit"),
        ("end_ms;End ms", "1200;2500", "line 1 has the column end_ms twice"),
    ],
)
def test_times_that_cannot_be_trusted_are_refused(tmp_path, header, row, cause):
    with pytest.raises(UserError, match=cause):
        read_table(tmp_path, f"file;label;{header}\na.mp4;wave;{row}\n")


@pytest.mark.parametrize(("other", "end_ms"), [("1.600", 125_400), ("1066.667", 125.4)])
def test_another_row_settles_whether_a_point_parts_thousands(tmp_path, other, end_ms):
    clips = read_table(tmp_path, f"file;label;end_ms\na.mp4;wave;125.400\ncafé.mp4;wave;{other}\n")
    assert clips[0].spans == [Span("wave", None, end_ms)]


def test_a_file_is_found_however_its_accents_are_stored(tmp_path):
    [clip] = read_table(tmp_path, unicodedata.normalize("NFD", "file,label\ncafé.mp4,wave\n"))
    assert clip.path.exists()


def test_an_ignored_column_that_resembles_a_known_one_is_named(tmp_path, caplog):
    [clip] = read_table(tmp_path, "file,label,start_frame,mirror,notes,source\na.mp4,wave,30,yes,,\n")
    assert clip == Clip(tmp_path / "a.mp4", [Span("wave")])
    assert [record.args[1] for record in caplog.records] == ["start_frame", "mirror"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_each_encoding_that_excel_saves_is_read(tmp_path, encoding, newline):
    clips = read_table(tmp_path, f"file;label{newline}café.mp4;grüßen{newline}".encode(encoding))
    assert summary(clips) == [("café.mp4", None, ["grüßen"])]


def read_labels(folder, labels, **options):
    """What each label's folder is read as: a gesture in a list, or the name of a background class."""
    for label in labels:
        put(folder / label / "1.mp4")
    clips = read_clips(folder, **options)
    return {clip.path.parent.name: read for clip, (*_, read) in zip(clips, summary(clips), strict=True)}


@pytest.mark.parametrize("options", [{"spec": read_spec(DEFAULT_MODEL_FOLDER)}, {"known": LABELS}])
def test_labels_match_the_default_models_however_their_words_are_joined(tmp_path, options):
    expected = {"Swipe Left": ["swipe_left"], "swipe-right": ["swipe_right"], "Background": "none"}
    assert read_labels(tmp_path, expected, **options) == expected


def test_new_labels_keep_their_first_spelling_and_background_is_no_gesture(tmp_path, caplog):
    expected = {"Big Wave": ["Big Wave"], "big_wave": ["Big Wave"], "turn -90": ["turn -90"], "turn 90": ["turn 90"]}
    expected |= {"Background": "none", "no_gesture": "no_gesture", "Nothing": ["Nothing"]}
    assert read_labels(tmp_path, expected) == expected
    assert [record.args[1] for record in caplog.records] == ["Nothing"]


def test_an_existing_model_keeps_its_own_labels(tmp_path):
    gestures = ["swipe_left", "Swipe Left", "Big Wave", "Background"]
    spec = published_spec(Architecture.RT3D_8F, "test", ["No gesture"], gestures)
    expected = {label: [label] for label in gestures} | {"big_wave": ["Big Wave"], "no-gesture": "No gesture"}
    assert read_labels(tmp_path, expected, spec=spec) == expected


def test_label_folders_pass_over_stray_files_and_join_spellings(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Café")
    strays = [".DS_Store", "train/café/._1.mp4", "train/café/Thumbs.db", "train/notes.txt", "__MACOSX/a/1.mp4"]
    for name in ["train/café/10.MOV", "train/café/2.mp4", "train/None/a/1.jpg", f"val/{decomposed}/3.mp4", *strays]:
        put(tmp_path / name)
    clips = read_clips(tmp_path)
    assert summary(clips) == [
        ("a", Split.TRAIN, "none"),
        ("2.mp4", Split.TRAIN, ["café"]),
        ("10.MOV", Split.TRAIN, ["café"]),
        ("3.mp4", Split.VALIDATION, ["café"]),
    ]
    assert held_out(clips, None) == clips[-1:]


def test_a_label_without_clips_and_a_folder_without_labels_are_named(tmp_path):
    put(tmp_path / "wave/frame1.jpg")
    with pytest.raises(UserError, match="holds no labelled clips"):
        read_clips(tmp_path)
    put(tmp_path / "nod/1.mp4")
    with pytest.raises(UserError, match="wave holds no clips"):
        read_clips(tmp_path)


def test_frame_10_comes_after_frame_2(tmp_path):
    images = [frame.image for frame in swipe_frames("swipe_left")[:12]]
    put(write_frames(tmp_path, images) / ".DS_Store")
    assert [frame.image for frame in clip_frames(Clip(tmp_path))] == images


@pytest.mark.parametrize("train", ["1;Swiping Left\n2;No gesture\n", "\ufeff1,Swiping Left\r\n\r\n2,No gesture\r\n"])
def test_jester(tmp_path, train):
    put(tmp_path / "jester-v1-train.csv", train)
    put(tmp_path / "jester-v1-validation.csv", "3;Doing other things\n")
    write_frames(tmp_path / "20bn-jester-v1/1", [frame.image for frame in swipe_frames("swipe_left")[:2]])
    clips = read_clips(tmp_path)
    assert summary(clips) == [
        ("1", Split.TRAIN, ["Swiping Left"]),
        ("2", Split.TRAIN, "No gesture"),
        ("3", Split.VALIDATION, "Doing other things"),
    ]
    assert [frame.time_ms for frame in clip_frames(clips[0])] == [0, 83.333]


def test_jester_with_its_lists_in_a_labels_folder(tmp_path):
    for name, row in {"train": "1;Stop Sign", "validation": "2;Stop Sign", "test-answers": "3;Thumb Up"}.items():
        put(tmp_path / f"labels/{name}.csv", f"{row}\n")
    put(tmp_path / "labels/labels.csv", "Stop Sign\nThumb Up\n")
    put(tmp_path / "20bn-jester-v1/1/00001.jpg")
    clips = read_clips(tmp_path)
    assert [(clip.path.name, clip.split) for clip in clips] == list(zip("123", Split, strict=True))
    assert summary(held_out(clips, None)) == [("3", Split.TEST, ["Thumb Up"])]


def test_nvgesture_lines_its_infrared_up_and_reads_depth_from_video(tmp_path):
    line = "path:./Video_data/class_01/subject13_r0 depth:sk_depth:2:4 color:sk_color:2:4 duo_left:duo_left:4:6 label:1"
    put(tmp_path / "nvgesture_test_correct_cvpr2016_v2.lst", f"{line}\r\n")
    (folder := tmp_path / "Video_data/class_01/subject13_r0").mkdir(parents=True)
    pictures = [np.full((48, 64, 3), 40 * number, np.uint8) for number in range(6)]
    video = write_video(tmp_path / "video.mp4", pictures, range(0, 198, 33))
    for name in ("sk_color", "sk_depth", "duo_left"):
        (folder / f"{name}.avi").symlink_to(video)
    [clip] = read_clips(tmp_path)
    assert (clip.split, clip.spans) == (Split.TEST, [Span("class_01", pytest.approx(33.3, abs=0.1), 100)])
    instant = [frame for frame in clip_frames(clip, list(Modality)) if frame.time_ms == 100]
    colour, depth, infrared = (decode_frame(f.image, 64, modality=f.modality).mean() for f in instant)
    assert (colour, depth / 257, infrared) == pytest.approx((120, 120, 200), abs=5)


def test_egogesture(tmp_path):
    for subject in ("01", "02", "03"):
        put(tmp_path / f"labels-final-revised1/subject{subject}/Scene1/Group2.csv", "7,31,61\n83,91,121\n")
    write_frames(tmp_path / "Subject03/Scene1/Depth/depth2", [swipe_frames("swipe_left")[0].image])
    clips = read_clips(tmp_path)
    assert [clip.split for clip in clips] == [Split.VALIDATION, Split.TEST, Split.TRAIN]
    assert clips[2].path == tmp_path / "Subject03/Scene1/Color/rgb2"
    assert clips[2].spans == [Span("class_07", 1000, 2000), Span("class_83", 3000, 4000)]
    [frame] = clip_frames(clips[2], [Modality.DEPTH])
    assert decode_frame(frame.image, 640, modality=Modality.DEPTH).dtype == np.uint16


def test_egogesture_with_a_lower_case_name_and_a_row_without_frames(tmp_path, caplog):
    put(tmp_path / "labels-final-revised1/subject03/Scene1/group7.csv", "7,31,61\n58,,\n")
    [clip] = read_clips(tmp_path)
    assert (clip.path, clip.spans) == (tmp_path / "Subject03/Scene1/Color/rgb7", [Span("class_07", 1000, 2000)])
    assert "group7.csv line 2" in caplog.text


def test_ipn_hand_as_frames(tmp_path):
    write_frames(tmp_path / "frames/1CM1_4_R_#229", [frame.image for frame in swipe_frames("swipe_left")[:2]])
    put(tmp_path / "Annot_TestList.txt", "1CM1_4_R_#229,G05,8,1,2,2\n")
    [clip] = read_clips(tmp_path)
    assert [frame.time_ms for frame in clip_frames(clip)] == [0, 33.333]


def test_briareo(tmp_path):
    for take in ("train/001/g03/00", "train/001/g12_test/00", "test/009/g11/01"):
        put(tmp_path / "rgb" / take / "rgb/000_rgb.png")
    (depth := tmp_path / "tof/train/001/g03/00/tof/depth").mkdir(parents=True)
    np.savez(depth / "000_z.npz", np.full((8, 8), 0.25))
    clips = read_clips(tmp_path)
    assert summary(clips) == [("00", Split.TRAIN, ["g03"]), ("01", Split.TEST, ["g11"])]
    [frame] = clip_frames(clips[0], [Modality.DEPTH])
    assert decode_frame(frame.image, 64, modality=Modality.DEPTH)[0, 0] == 250


def test_ipn_hand(tmp_path):
    put(tmp_path / "videos01/1CM1_4_R_#229.avi")
    put(tmp_path / "annotations/Annot_TrainList.txt", "1CM1_4_R_#229,D0X,1,1,30,30\n1CM1_4_R_#229,G05,8,31,61,31\n")
    assert read_clips(tmp_path) == [
        Clip(tmp_path / "videos01/1CM1_4_R_#229.avi", [Span("G05", 1000, 2000)], 30, split=Split.TRAIN)
    ]
    put(tmp_path / "annotations/Annot_TestList.txt", "video,G05,eight\n\nother,G05\n")
    with pytest.raises(UserError, match="line 3: expected"):
        read_clips(tmp_path)
