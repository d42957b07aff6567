import json
import socket
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from fastsets.cli import main
from fastsets.datasets import read_dataset
from fastsets.datasets.readers.clips.spacing import evenly_timed
from fastsets.errors import InputError, TooLargeError

CODECS = {
    ".mp4": "libx264",
    ".mov": "mpeg4",
    ".mkv": "libx264",
    ".avi": "mpeg4",
    ".webm": "libvpx",
    ".mpg": "mpeg2video",
    ".mts": "libx264",
    ".flv": "flv",
}
STEP = 4


def ramp(length, shape=(32, 48)):
    """Flat frames whose shade gives their number."""
    return [np.full((*shape, 3), 8 + STEP * index, np.uint8) for index in range(length)]


def numbers(frames):
    return np.rint((frames.reshape(len(frames), -1).mean(axis=1) - 8) / STEP).astype(int).tolist()


def noise(length):
    return np.random.default_rng(0).integers(0, 255, (length, 32, 48, 3), np.uint8)


def film(path, frames, ticks=None, prepare=None, audio_seconds=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = path.suffix.lower()
    with av.open(str(path), "w", options=options) as container:
        sound = container.add_stream("aac", rate=8000) if audio_seconds else None
        stream = container.add_stream(CODECS[suffix], rate=25)
        codec = stream.codec_context
        codec.height, codec.width = frames[0].shape[:2]
        codec.gop_size, codec.bit_rate, codec.qmax = 10, 2_000_000, 4
        if suffix in (".avi", ".mov", ".mpg"):
            codec.max_b_frames = 2
        if prepare:
            prepare(stream)
        for tick, pixels in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            silence = np.zeros((1, 8000 * audio_seconds), np.float32)
            frame = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            frame.sample_rate, frame.pts = 8000, 0
            container.mux(sound.encode(frame) + sound.encode())
    return path


def still(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (48, 32), 200).save(path)


@pytest.mark.parametrize("suffix", CODECS)
def test_frames_are_evenly_spaced_in_every_container(tmp_path, suffix):
    film(tmp_path / f"a/clip{suffix}", ramp(60))
    assert numbers(read_dataset(tmp_path).X[0]) == list(range(60))
    assert numbers(read_dataset(tmp_path, frames=4).X[0]) == [7, 22, 37, 52]
    assert numbers(read_dataset(tmp_path, frames=1).X[0]) == [30]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".avi", ".webm"])
@pytest.mark.parametrize("b_frames", [0, 2])
def test_skipping_gives_the_frames_of_a_full_decoding(tmp_path, suffix, b_frames):
    picture = noise(1)[0]
    film(
        tmp_path / f"a/clip{suffix}",
        [np.roll(picture, shift, axis=1) + np.uint8(shift // 48) for shift in range(150)],
        prepare=lambda stream: setattr(stream.codec_context, "max_b_frames", b_frames),
    )
    every = read_dataset(tmp_path, frames=150).X[0]
    np.testing.assert_array_equal(read_dataset(tmp_path, frames=4).X[0], every[[18, 56, 93, 131]])
    assert len(read_dataset(tmp_path).X[0]) == 64


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_a_variable_rate_is_sampled_by_time(tmp_path, suffix):
    film(tmp_path / f"a/clip{suffix}", ramp(50), [*range(40), *range(40, 80, 4)])
    assert numbers(read_dataset(tmp_path, frames=4).X[0]) == [9, 28, 42, 46]


def test_a_stream_without_count_or_duration_is_read(tmp_path):
    path = film(tmp_path / "a/live.webm", ramp(20), live="1")
    with av.open(str(path)) as container:
        assert (container.streams.video[0].frames, container.duration) == (0, None)
    assert numbers(read_dataset(tmp_path, frames=2).X[0]) == [5, 15]


@given(st.lists(st.integers(0, 1000), min_size=1, unique=True), st.integers(1, 20))
def test_no_frame_is_taken_twice(times, n_frames):
    chosen = evenly_timed(np.sort(times), n_frames).tolist()
    assert chosen == sorted(set(chosen) & set(range(len(times))))
    assert len(chosen) == min(n_frames, len(times))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_longer_sound_track_changes_nothing(tmp_path, suffix):
    film(tmp_path / f"a/clip{suffix}", ramp(20), audio_seconds=4)
    assert numbers(read_dataset(tmp_path, frames=2).X[0]) == [5, 15]


def test_tags_that_are_not_utf8_change_nothing(tmp_path):
    path = film(tmp_path / "a/1.avi", ramp(3), prepare=lambda s: s.metadata.update(title="cafe!"))
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert numbers(read_dataset(tmp_path).X[0]) == [0, 1, 2]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_rotation_is_honoured(tmp_path, quarters, mirrored):
    stored = np.kron([[20, 60, 100], [140, 180, 220]], np.ones((16, 16))).astype(np.uint8)
    film(
        tmp_path / "a/phone.mp4",
        [np.dstack([stored] * 3)] * 2,
        prepare=lambda stream: stream.set_display_rotation(90 * quarters, hflip=mirrored),
    )
    shown = np.rot90(stored, quarters)[:, :: -1 if mirrored else 1]
    np.testing.assert_allclose(read_dataset(tmp_path).X[0][1], shown, atol=8)
    np.testing.assert_allclose(read_dataset(tmp_path, exif=False).X[0][1], stored, atol=8)


def test_a_clip_and_its_frames_as_images_agree(tmp_path):
    rows, columns = np.mgrid[:96, :128]
    picture = np.dstack([2 * rows, 250 - columns, rows + columns]).astype(np.uint8)
    film(tmp_path / "a/clip.mp4", [picture])
    (tmp_path / "a/frames").mkdir()
    Image.fromarray(picture).save(tmp_path / "a/frames/1.png")
    for colour in (False, True):
        data = read_dataset(tmp_path, colour=colour)
        assert data.item_shape[:2] == (48, 64)
        assert np.abs(data.X[0] - data.X[1].astype(float)).mean() < 2


@pytest.mark.parametrize("suffix", [".gif", ".tif", ".png", ".apng", ".webp", ".avif"])
def test_animations_and_stacks_are_sets(tmp_path, suffix):
    (tmp_path / "a").mkdir()
    first, *rest = map(Image.fromarray, ramp(12))
    first.save(tmp_path / f"a/1{suffix}", save_all=True, append_images=rest, lossless=True)
    data = read_dataset(tmp_path, frames=3)
    assert numbers(data.X[0]) == [2, 6, 10]
    assert numbers(read_dataset(tmp_path / f"a/1{suffix}", like=data).X[0]) == [2, 6, 10]


def test_neither_poster_of_an_animated_png_is_a_frame(tmp_path):
    still(tmp_path / "a/walk.jpg")
    frames = list(map(Image.fromarray, ramp(4)))
    poster = Image.new("RGB", (48, 32), "white")
    poster.save(tmp_path / "a/walk.png", save_all=True, append_images=frames, default_image=True)
    assert numbers(read_dataset(tmp_path).X[0]) == [0, 1, 2, 3]


@pytest.mark.parametrize("suffix", [".mpg", ".vob", ".mts"])
def test_an_mpeg_stream_that_stops_inside_a_packet_is_named(tmp_path, monkeypatch, suffix):
    monkeypatch.setitem(CODECS, ".vob", "mpeg2video")
    clip = film(tmp_path / f"a/clip{suffix}", noise(40))
    content = clip.read_bytes()
    assert len(read_dataset(tmp_path).X[0]) == 40
    for share in (0.31, 0.52, 0.73, 0.94):
        clip.write_bytes(content[: int(share * len(content)) | 1])
        with pytest.raises(InputError, match="cut short"):
            read_dataset(tmp_path)


def test_each_page_of_a_deep_colour_stack_is_its_own(tmp_path):
    import tifffile

    (tmp_path / "a").mkdir()
    tifffile.imwrite(tmp_path / "a/1.tif", 257 * np.array(ramp(5), np.uint16), photometric="rgb")
    assert numbers(read_dataset(tmp_path).X[0]) == list(range(5))


def test_an_animation_among_photographs_stays_an_image(tmp_path):
    still(tmp_path / "a/1.png")
    first, *rest = map(Image.fromarray, ramp(3))
    first.save(tmp_path / "a/2.gif", save_all=True, append_images=rest)
    assert read_dataset(tmp_path).X[:, 0, 0].tolist() == [200, 8]


def test_posters_are_passed_over_and_other_images_are_not(tmp_path):
    for name in ("a/walk.MP4", "a/walk2.mp4"):
        film(tmp_path / name, ramp(2))
    for name in ("walk.jpg", "walk.mp4.png", "Walk2-thumb.jpg", "poster.jpg", "Folder.jpg"):
        still(tmp_path / "a" / name)
    assert set(read_dataset(tmp_path).sample_names) == {"a/walk.MP4", "a/walk2.mp4"}
    for path in tmp_path.glob("a/*.[jp]*"):
        path.unlink()
    still(tmp_path / "a/holiday.jpg")
    with pytest.raises(InputError, match=r"is a clip.*holiday\.jpg"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".avi", ".webm"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.5])
def test_a_clip_cut_short_is_named(tmp_path, suffix, kept):
    film(tmp_path / f"a/good{suffix}", ramp(3))
    options = {"movflags": "faststart"} if suffix == ".mp4" else {}
    bad = film(tmp_path / f"a/bad{suffix}", noise(40), **options)
    bad.write_bytes(bad.read_bytes()[: int(kept * bad.stat().st_size)])
    with pytest.raises(InputError, match=rf"bad\{suffix} cannot be read"):
        read_dataset(tmp_path, frames=2)


def test_a_clip_damaged_inside_is_named(tmp_path):
    bad = film(tmp_path / "a/bad.mp4", noise(20))
    content = bytearray(bad.read_bytes())
    content[len(content) // 3 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 3)
    bad.write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.mp4 cannot be read"):
        read_dataset(tmp_path)


PLAYLISTS = [
    "ffconcat version 1.0\nfile '{}'\n",
    "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
]


def test_a_playlist_opens_no_other_file(tmp_path):
    film(tmp_path / "a/.other.mp4", ramp(3))
    (tmp_path / "a/other").write_bytes((tmp_path / "a/.other.mp4").read_bytes())
    (tmp_path / "a/list.avi").write_text(PLAYLISTS[0].format("other"))
    with av.open(str(tmp_path / "a/list.avi")) as unguarded:
        assert len(list(unguarded.decode(video=0))) == 3
    with pytest.raises(InputError, match=r"list\.avi.*playlist"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("playlist", PLAYLISTS)
def test_a_playlist_opens_no_address(tmp_path, playlist):
    (tmp_path / "a").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/1.ts"
        (tmp_path / "a/list.mp4").write_text(playlist.format(address))
        with pytest.raises(InputError, match=r"list\.mp4.*playlist"):
            read_dataset(tmp_path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_too_many_frames_are_refused(tmp_path):
    film(tmp_path / "a/1.mp4", ramp(2))
    with pytest.raises(TooLargeError, match="--frames"):
        read_dataset(tmp_path, size=10**5)


def test_more_frames_than_a_clip_has_means_all(tmp_path):
    film(tmp_path / "a/1.mp4", ramp(2))
    assert numbers(read_dataset(tmp_path, frames=10**9).X[0]) == [0, 1]


@pytest.fixture
def scenes(tmp_path):
    frames = ramp(60)
    for label, start in (("dark", 0), ("light", 40)):
        for group in range(3):
            for take in range(2):
                first = start + 4 * group + take
                film(tmp_path / f"clips/{label}/{label}{group}/{take}.avi", frames[first:][:4])
    return tmp_path / "clips"


def test_the_middle_level_gives_groups_which_bench_keeps_whole(scenes, capsys):
    data = read_dataset(scenes)
    assert data.groups.tolist()[:4] == ["dark0", "dark0", "dark1", "dark1"]
    np.testing.assert_array_equal(np.stack(data.X), np.stack(read_dataset(scenes, n_jobs=1).X))
    assert main(["bench", str(scenes), "--methods", "sklearn.svm.SVC", "--frames", "2"]) == 0
    said = capsys.readouterr().err
    assert "12 sets of 2 images" in said
    assert "in whole groups" in said


def test_queries_may_be_one_clip_or_a_folder_of_them(scenes):
    train = read_dataset(scenes, frames=2, size=8)
    assert json.loads(json.dumps(train.reading)) == {"frames": 2}
    one = read_dataset(scenes / "light/light2/1.avi", like=train)
    assert (one.sample_names.tolist(), one.is_labelled) == (["1.avi"], False)
    np.testing.assert_array_equal(one.X[0], train.X[-1])
    assert read_dataset(scenes / "dark/dark0", like=train).y.tolist() == ["", ""]


def test_clips_may_be_split_or_listed_in_a_table(tmp_path):
    for name in ("train/a/1.mp4", "train/b/1.mp4", "test/a/test.mp4"):
        film(tmp_path / name, ramp(2))
    assert read_dataset(tmp_path).is_train.tolist() == [False, True, True]
    (tmp_path / "list.csv").write_text("path,label\ntrain/a/1.mp4,x\ntrain/b/1.mp4,y\n")
    assert read_dataset(tmp_path / "list.csv").describe().startswith("2 sets of 2 images")


def test_frames_thins_folders_and_arrays_too(tmp_path):
    (tmp_path / "a/s").mkdir(parents=True)
    for index, pixels in enumerate(ramp(6)):
        Image.fromarray(pixels).save(tmp_path / f"a/s/{index}.png")
    assert read_dataset(tmp_path, frames=2).frame_names[0].tolist() == ["a/s/1.png", "a/s/4.png"]
    np.savez(tmp_path / "sets.npz", X=[ramp(6)] * 2, y=[0, 1])
    assert numbers(read_dataset(tmp_path / "sets.npz", frames=2).X[1]) == [1, 4]


def test_real_clips(unfetched):
    data = read_dataset(unfetched("videos/ucf11"), frames=2)
    assert data.describe() == "90 sets of 2 images of 48x64 pixels, 9 classes"
    assert len(set(data.groups)) == 45
