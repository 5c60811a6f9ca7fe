"""`check` against what the platforms do before the scorer runs."""

import json
import shutil
import zipfile

import pytest
import SimpleITK

from denoise_score.images.formats import open_stack
from denoise_score.platforms.delivery import deliver
from denoise_score.platforms.importer import Kind, judge
from tests.helpers import as_jobs, images, run, save, zip_of
from tests.output_kinds import KINDS

SOCKET = "images/image-stack-denoised"
every_kind = pytest.mark.parametrize("kind", KINDS)


def write_kind(bench, kind):
    is_imported, target, write = KINDS[kind]
    save(bench.truth / "a.tif", target)
    (folder := bench.submission / SOCKET).mkdir(parents=True)
    write(folder)
    return is_imported, folder


def check(bench, *flags, submission=None):
    return run("check", submission or bench.submission, "--like", bench.truth, *flags)


def psnr_of(bench, submission):
    done = run("--input", submission, "--ground-truth", bench.truth, "--output", bench.output)
    assert done.code == 0, done.err
    return json.loads((bench.output / "metrics.json").read_text())["aggregates"]["psnr"]["mean"]


@every_kind
def test_a_containers_output_passes_only_if_the_platform_imports_it(bench, kind):
    is_imported, _ = write_kind(bench, kind)
    assert check(bench).code == (0 if is_imported else 3)


@pytest.mark.reference
@every_kind
def test_panimg_agrees_and_what_it_imports_is_scored(bench, kind):
    import panimg
    from panimg.image_builders import image_builder_mhd, image_builder_tiff

    def convert(builders, place):
        folders = {"input_directory": folder, "output_directory": bench.root / place}
        try:
            return panimg.convert(**folders, builders=builders, post_processors=[]).new_image_files
        except (TypeError, ValueError):  # which fails the job
            return set()

    _, folder = write_kind(bench, kind)
    imported = convert([image_builder_mhd, image_builder_tiff], "imported")
    assert check(bench).code == (0 if len(imported) == 1 else 3)
    if len(imported) == 1:
        as_jobs(bench.root / "jobs", {"a.tif": imported.pop().file.read_bytes()})
        assert psnr_of(bench, bench.root / "jobs") == 100
    if len(files := list(folder.iterdir())) == 1 and files[0].is_file():
        assert (judge(files[0], is_input=True).kind is Kind.IMAGE) == bool(convert(None, "input"))


@pytest.mark.parametrize("kind", ["16-bit PNG", "RGB PNG", "NumPy", "compressed MHD"])
def test_other_formats_are_passed_on_as_an_mha_that_simpleitk_reads(bench, kind):
    _, folder = write_kind(bench, kind)
    path = min(folder.iterdir())
    deliver(path, open_stack(path), bench.output, "id")
    pixels, expected = (
        SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(bench.output / "id.mha")),
        KINDS[kind][1],
    )
    assert pixels.dtype == expected.dtype
    assert (
        pixels.transpose(2, 0, 1) if kind == "RGB PNG" else pixels
    ).tolist() == expected.tolist()


def container_output(bench, *names, inputs=("a.tif",), folder="sent"):
    for name in inputs:
        save(bench.truth / name, images(24, 32)[1])
    for name in names:
        save(bench.root / folder / name, images(24, 32)[0], resolutionunit=2)
    return bench.root / folder


@pytest.mark.parametrize(
    ("name", "folder", "flags"),
    [
        ("a.tif", "output", []),
        ("a.tif", "sent", ["--algorithm"]),
        ("a.tif", "sent", ["--interface=output=images/image-stack-denoised"]),
        ("images/denoised/a.tif", "sent", []),
    ],
)
def test_an_image_outside_the_interfaces_folder_fails(bench, name, folder, flags):
    output = container_output(bench, name, folder=folder)
    done = check(bench, *flags, submission=output)
    assert done.code == 3
    assert f"expected an image in /output/{SOCKET}, found /output/{name}" in done.last_line
    assert check(bench, "--files", submission=output).code == 0


def test_the_containers_own_input_folder_shows_what_is_checked(bench):
    container_output(bench, "a.tif", inputs=["images/image-stack-structured-noise/a.tif"])
    assert "no output" in check(bench).last_line


def test_an_upload_may_have_folders_called_images_and_output(bench):
    names = "one/a.tif", "two/b.tif"
    upload = container_output(
        bench, *(f"images/{it}" for it in names), inputs=names, folder="output"
    )
    done = check(bench, submission=upload)
    assert (done.code, "As a container's /output it would fail" in done.err) == (0, True)


def test_one_container_that_ran_on_several_inputs(bench):
    output = container_output(
        bench, f"{SOCKET}/a.tif", f"{SOCKET}/b.tif", inputs=["a.tif", "b.tif"]
    )
    save(output / SOCKET / "a.npy", images(9, 9)[0])
    assert "The container's output can be scored. Files: 2." in check(bench).out
    save(output / SOCKET / "c.tif", images(24, 32)[0], resolutionunit=2)
    assert "too many images" in check(bench).last_line
    (output / SOCKET / "c.tif").unlink()
    save(output / SOCKET / "b.tif", images(24, 32)[0])
    assert "without a resolution unit" in check(bench).last_line


def test_a_link_in_a_containers_output_is_not_followed(bench):
    container_output(bench, f"{SOCKET}/a.tif")
    (bench.submission / SOCKET / "b").symlink_to(bench.truth)
    assert "link in the output" in check(bench).last_line


def test_an_upload_hears_what_would_fail_in_a_container(bench):
    bench.add("a.npy")
    assert "as an algorithm's output, Grand Challenge rejects" in check(bench).err
    assert "Grand Challenge" not in check(bench, "--files").err


def unpacked_both_ways(path, folder):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder / "codabench")
    inner = folder / "codabench"
    while len(held := [it for it in inner.iterdir() if it.name != "__MACOSX"]) == 1:
        if not held[0].is_dir():
            break
        inner = held[0]
    shutil.copytree(inner, folder / "grand-challenge")
    (folder / "grand-challenge/inputs.json").write_text("[]")
    (folder / "codabench/metadata").write_text("description: mine\n")
    return folder / "codabench", folder / "grand-challenge"


JOB = {
    "pk": 1,
    "inputs": [{"image": {"name": "5µm.tif"}}],
    "outputs": [{"image": {}, "socket": {"relative_path": "x"}}],
}


@pytest.mark.parametrize(
    "members",
    [
        {"5µm.tif": None},
        {"a/b/5µm.tif": None, "__MACOSX/a/._5µm.tif": b"x"},
        {"denoised\\5µm.tif": None},
        {"denoised/5µm_denoised.tif": None, "README.md": b"x"},
        {"output.tif": None},
        {"run/predictions.json": json.dumps([JOB]), "run/1/output/x/id.tif": None},
    ],
)
def test_a_zip_that_passes_is_scored_after_either_platforms_unpacking(bench, members):
    content = save(bench.truth / "5µm.tif", images(24, 32)[0]).read_bytes()
    upload = zip_of(bench.root / "a.zip", {name: it or content for name, it in members.items()})
    assert check(bench, submission=upload).code == 0
    assert [psnr_of(bench, it) for it in unpacked_both_ways(upload, bench.root)] == [100, 100]


@pytest.mark.parametrize("spare", ["notes.txt", "a.tif/inside.txt", ".hidden/" + "x" * 300])
def test_a_spare_member_that_no_platform_could_unpack(bench, spare):
    content = save(bench.truth / "a.tif", images(24, 32)[0]).read_bytes()
    upload = zip_of(bench.root / "a.zip", {"a.tif": content, spare: b"words"}, zipfile.ZIP_STORED)
    if spare == "notes.txt":
        upload.write_bytes(upload.read_bytes().replace(b"words", b"wards"))
    with pytest.raises((zipfile.BadZipFile, OSError)):
        unpacked_both_ways(upload, bench.root)
    assert "cannot be unpacked" in check(bench, submission=upload).last_line


def test_inputs_that_are_named_otherwise_than_the_targets(bench):
    target, noisy = images(24, 32)
    for name in "ab":
        save(bench.truth / f"{name}_gt.tif", target)
        save(bench.root / f"inputs/{name}_noisy.tif", noisy)
    places = "--input", bench.submission, "--ground-truth", bench.truth, "--output", bench.output
    for suffix, code in (("denoised", 0), ("noisy", 3)):
        for name in "ab":
            save(bench.submission / f"{name}_{suffix}.tif", target)
        assert run(*places).code == code
        assert run("check", bench.submission, "--like", bench.root / "inputs").code == code


@pytest.mark.parametrize("has_config", [False, True])
def test_run_refuses_a_folder_that_holds_the_targets_too(bench, has_config):
    for name in ("a_gt.tif", "a_noisy.tif"):
        save(bench.truth / name, images(24, 32)[0])
    bench.rules('target_names = "{case}_gt"')
    flags = ["--output", bench.output, "--runtime=absent-runtime"]
    flags += ["--config", bench.truth / "challenge.toml"] * has_config
    command = "run", "image", "--inputs", bench.truth, *flags
    assert "a_gt.tif: named as targets" in run(*command).last_line
    assert "absent-runtime" in run(*command, "--target-names={case}_noisy").last_line
