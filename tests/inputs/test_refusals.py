"""Each bad submission exits with 3, says why, and leaves no result."""

import os
import stat
import struct
import zipfile
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from denoise_score import limits
from tests.helpers import as_jobs, images, save, set_tag, write_jobs, zip_of


def test_a_missing_case_names_the_nearest_file_and_the_layout(bench):
    bench.add("stack_01.tif")
    (bench.submission / "stack_01.tif").rename(bench.submission / "stack_1.tif")
    bench.add("stack_02.tif")
    save(bench.submission / "stack_011.tif", np.ones((2, 2)))
    line = bench.refusal().last_line
    assert "stack_01: missing case: expected an image such as stack_01.tif in any folder" in line
    assert "the nearest file found is stack_1.tif" in line


@pytest.mark.parametrize(
    ("name", "words"), [("a.npz", "format is not supported"), ("all.zip", "must be unpacked")]
)
def test_a_missing_case_beside_a_file_of_another_kind(bench, name, words):
    bench.add()
    (bench.submission / "a.tif").rename(bench.submission / name)
    assert words in bench.refusal().last_line


def test_equal_names_need_their_datasets_folders(bench):
    bench.add("one/a.tif")
    bench.add("two/a.tif")
    (bench.submission / "two/a.tif").rename(bench.submission / "a.tif")
    assert "in a folder named two" in bench.refusal().last_line


def test_two_files_for_one_case(bench):
    save(bench.submission / "old/A.npy", bench.add()[1])
    assert "ambiguous case: expected one file, found a.tif, old/A.npy" in bench.refusal().last_line


def test_no_submission(bench):
    bench.add()
    assert "not found" in bench.refusal(submission=bench.root / "nothing").last_line


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("a.tif", lambda y: y.swapaxes(-1, -2), "it is transposed"),
        ("a.npy", lambda y: np.moveaxis(y, 1, -1), "channels or frames are last"),
        ("a.tif", lambda y: y.swapaxes(0, 1), "in another order"),
        ("a.tif", lambda y: y[..., 2:-2, 2:-2], "it is cropped"),
        ("a.tif", lambda y: np.pad(y, [(0, 0), (0, 0), (0, 8), (0, 0)]), "it is padded"),
        ("a.tif", lambda y: y.reshape(-1, 24, 32)[1:], "it is a frame short"),
        ("a.tif", lambda y: y.reshape(2, 6, 24, 32), "grouped differently"),
    ],
)
def test_a_wrong_shape_gives_both_shapes_and_the_cause(bench, name, change, cause):
    target, prediction = images(4, 3, 24, 32)
    save(bench.truth / "a.tif", target)
    save(bench.submission / name, change(prediction))
    line = bench.refusal().last_line
    assert f"expected (4, 3, 24, 32), found {change(prediction).shape}" in line
    assert cause in line


def test_simpleitks_guess_of_a_vector_image(bench):
    target, prediction = images(4, 3, 24, 32)
    save(bench.truth / "a.tif", target)
    save(bench.submission / "a.mha", prediction, vector=True)
    assert "isVector=False" in bench.refusal().last_line


def test_colour_against_a_grey_target(bench):
    save(bench.truth / "a.tif", images(24, 32)[0])
    Image.fromarray(np.dstack(images(3, 24, 32)[0]).astype(np.uint8)).save(
        bench.submission / "a.png"
    )
    assert "channels that differ" in bench.refusal().last_line


@pytest.mark.parametrize(
    ("value", "cause"),
    [(np.nan, "holds NaN"), (-np.inf, "holds infinity"), (1.1e30, "holds huge values")],
)
@pytest.mark.parametrize(
    "flags", [[], ["--metrics", "dice"], ["--metrics", "t_snr", "--axes", "TYX"]]
)
def test_values_that_are_not_finite(bench, value, cause, flags):
    target, prediction = bench.add()
    target[1], prediction[1, -1, -1] = 7, value  # even where the target plane is left out
    save(bench.truth / "a.tif", target)
    save(bench.submission / "a.tif", prediction)
    line = bench.refusal(*flags).last_line
    assert f"a.tif: {cause}" in line
    assert "plane 1" in line


@pytest.mark.parametrize(
    ("name", "dtype", "cause"),
    [
        ("a.tif", complex, "complex"),
        ("a.npy", complex, "complex"),
        ("a.npy", object, "not numbers"),
    ],
)
def test_values_that_are_not_real(bench, name, dtype, cause):
    target, prediction = images(24, 32)
    save(bench.truth / "a.tif", target)
    save(bench.submission / name, prediction.astype(dtype))
    assert cause in bench.refusal().last_line


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {}),
        ("a.tif", {"compression": "zlib"}),
        ("a.tif", {"imagej": True, "truncate": True}),
        ("a.tif", {"truncate": True}),
        ("a.mha", {}),
        ("a.mha", {"compress": True}),
        ("a.npy", {}),
    ],
)
def test_a_cut_file(bench, name, options, share):
    target, prediction = images(2, 24, 32)
    save(bench.truth / "a.tif", target[0])  # which the first page alone would match
    path = save(bench.submission / name, prediction, **options)
    os.truncate(path, int(path.stat().st_size * share))
    assert f"{name}: truncated or corrupt file" in bench.refusal().last_line


@pytest.mark.parametrize(
    ("name", "options"), [("a.tif", {"compression": "zlib"}), ("a.mha", {"compress": True})]
)
def test_a_changed_byte_in_compressed_pixels(bench, name, options):
    target, prediction = images(24, 32)
    save(bench.truth / "a.tif", target)
    path = save(bench.submission / name, prediction, **options)
    content = bytearray(path.read_bytes())
    content[-500] ^= 1
    path.write_bytes(content)
    assert "truncated or corrupt file" in bench.refusal().last_line


@pytest.mark.parametrize("content", [b"", b"<html>404</html>"])
def test_no_image_at_all(bench, content):
    bench.add()
    (bench.submission / "a.tif").write_bytes(content)
    assert "not an image" in bench.refusal().last_line


def test_pages_of_unrelated_sizes(bench):
    bench.add(shape=(24, 32))
    tifffile.imwrite(bench.submission / "a.tif", np.ones((20, 9)), append=True)
    assert "pages of different sizes" in bench.refusal().last_line


def test_a_strip_that_is_not_stored_is_not_filled(bench):
    path = save(bench.submission / "a.tif", bench.add(shape=(24, 32))[1], rowsperstrip=12)
    set_tag(path, "StripByteCounts", (12 * 32 * 4, 0))
    assert "not stored" in bench.refusal().last_line


def test_a_broken_sample_format_is_not_read_as_integers(bench):
    bench.add(shape=(24, 32))
    path = bench.submission / "a.tif"
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<HH", 339, 3), struct.pack("<HH", 339, 99))
    )
    assert "tag 339" in bench.refusal().last_line


def test_a_long_loop_of_pages(bench):
    bench.add(shape=(150, 8, 8))
    path = bench.submission / "a.tif"
    with tifffile.TiffFile(path) as tiff:
        end, back = tiff.pages.next_page_offset, tiff.pages[120].offset
    with path.open("r+b") as file:
        file.seek(end)
        file.write(struct.pack("<I", back))
    assert "page 150 is announced but is not in the file" in bench.refusal().last_line


def mha_header(data_file, *more):
    fields = "NDims = 3", "DimSize = 32 24 2", "ElementType = MET_USHORT", *more
    return "\n".join([*fields, f"ElementDataFile = {data_file}\n"]).encode()


def test_compressed_pixels_that_fall_short_are_not_made_up_from_memory(bench):
    save(bench.truth / "a.tif", images(2, 24, 32)[0])
    header = mha_header("LOCAL", "CompressedData = True")
    (bench.submission / "a.mha").write_bytes(header + zlib.compress(bytes(10)))
    assert "do not match the size in its header" in bench.refusal().last_line


def test_all_faults_are_listed_in_one_run(bench):
    for name in "abcde":
        _, prediction = bench.add(f"{name}.tif")
    (bench.submission / "a.tif").unlink()
    save(bench.submission / "b.tif", prediction[0])
    save(bench.submission / "c.tif", prediction * np.nan)
    save(bench.submission / "d.tif", prediction * np.inf)
    done = bench.refusal()
    assert [line.split(": ")[1:3] for line in done.err.splitlines()[:-1]] == [
        ["a", "missing case"],
        ["b.tif", "wrong shape"],
        ["c.tif", "holds NaN"],
        ["d.tif", "holds infinity"],
    ]
    assert "4 faults" in done.last_line


def test_the_last_line_stays_short_and_on_one_line(bench):
    bench.add()
    folder = bench.submission.joinpath(*["é\n\x1b[2J" * 30] * 8)
    save(folder / "a.tif", np.ones((2, 2)))
    done = bench.refusal()
    assert "\x1b" not in done.err
    assert len(done.last_line.encode()) < 1024


def test_a_failure_leaves_the_earlier_result(bench):
    bench.add()
    bench.scores()
    before = (bench.output / "metrics.json").read_bytes()
    (bench.submission / "a.tif").unlink()
    assert bench.evaluate().code == 3
    assert {path.name: path.read_bytes() for path in bench.output.iterdir()} == {
        "metrics.json": before
    }


class TestPathsThatLeadToATarget:
    @pytest.fixture(autouse=True)
    def only_a_target(self, bench):
        self.target = save(bench.truth / "a.tif", images(2, 24, 32)[0])

    def refused(self, bench, **options):
        done = bench.refusal(**options)
        assert "path leaves the submission" in done.err
        assert bench.truth.name not in done.err

    def test_a_link(self, bench):
        (bench.submission / "a.tif").symlink_to(self.target)
        self.refused(bench)

    def test_a_linked_folder(self, bench):
        (bench.submission / "images").symlink_to(bench.truth)
        self.refused(bench)

    @pytest.mark.parametrize("name", ["../hidden/a.tif", "..\\hidden\\a.tif", "/hidden/a.tif"])
    def test_a_zip_member(self, bench, name):
        self.refused(bench, submission=zip_of(bench.root / "s.zip", {name: b"x"}))

    def test_a_link_in_a_zip(self, bench):
        member = zipfile.ZipInfo("a.tif")
        member.external_attr = (stat.S_IFLNK | 0o777) << 16
        self.refused(bench, submission=zip_of(bench.root / "s.zip", {member: str(self.target)}))

    @pytest.mark.parametrize("way", ["relative", "absolute", "pk", "link"])
    def test_a_job(self, bench, way):
        jobs = as_jobs(bench.submission, {"a.tif": b""})
        socket = jobs[0]["outputs"][0]["interface"]
        if way == "link":
            (output := next(bench.submission.rglob("*.tif"))).unlink()
            output.symlink_to(self.target)
        elif way == "pk":
            jobs[0]["pk"], socket["relative_path"] = str(bench.truth), ".."
        else:
            socket["relative_path"] = "../../../hidden" if way == "relative" else str(bench.truth)
        write_jobs(bench.submission, jobs)
        self.refused(bench)

    @pytest.mark.parametrize("way", ["relative", "absolute", "hidden link"])
    def test_a_header(self, bench, way):
        (bench.submission / ".data").symlink_to(self.target)
        data_file = {"relative": "../hidden/a.tif", "absolute": self.target, "hidden link": ".data"}
        (bench.submission / "a.mha").write_bytes(mha_header(data_file[way], "HeaderSize = -1"))
        self.refused(bench)

    def test_a_lone_header_above_the_targets(self, bench):
        (bench.root / "a.mhd").write_bytes(mha_header("hidden/a.tif", "HeaderSize = -1"))
        self.refused(bench, submission=bench.root / "a.mhd")

    def test_a_header_with_a_list_of_files(self, bench):
        (bench.submission / "a.mha").write_bytes(mha_header("LIST") + b"../hidden/a.tif\n" * 2)
        assert "spread over several files" in bench.refusal().last_line


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[{", "expected Grand Challenge's list of jobs"),
        ('{"pk": 1}', "expected Grand Challenge's list of jobs"),
        ("[" * 100_000, "expected Grand Challenge's list of jobs"),
        ('[{"pk": "1", "inputs": [], "outputs": []}]', "one image in and one out, found 0 and 0"),
        ("[]", "missing case"),
    ],
    ids=range(5),
)
def test_a_bad_predictions_json(bench, text, cause):
    bench.add()
    (bench.submission / "predictions.json").write_text(text)
    assert cause in bench.refusal().last_line


def test_a_job_without_an_output_file(bench):
    save(bench.truth / "a.tif", images(24, 32)[0])
    as_jobs(bench.submission, {"a.tif": b""})
    next(bench.submission.rglob("*.tif")).unlink()
    assert "expected one output file for a.tif, found 0" in bench.refusal().last_line


def test_a_cut_zip_and_one_of_another_method(bench):
    bench.add()
    members = {"a.tif": (bench.submission / "a.tif").read_bytes()}
    path = zip_of(bench.root / "s.zip", members, zipfile.ZIP_BZIP2)
    assert "unsupported zip" in bench.refusal(submission=path).last_line
    os.truncate(zip_of(path, members), 1000)
    assert "s.zip: truncated or corrupt file" in bench.refusal(submission=path).last_line


@pytest.mark.parametrize(
    ("limit", "what"), [("ENTRIES", "files and folders"), ("JSON_BYTES", "bytes of JSON")]
)
def test_limits_on_files_and_json(bench, monkeypatch, limit, what):
    save(bench.truth / "a.tif", images(24, 32)[0])
    as_jobs(bench.submission, {"a.tif": b""})
    monkeypatch.setattr(limits, limit, limits.Allowance(what, 3))
    assert f"at most 3 {what}" in bench.refusal().last_line
