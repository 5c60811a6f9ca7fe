"""Names that are not equal: affixes, patterns, lone files, and what is said when they fail."""

import re
import shlex
import shutil
import uuid
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import denoise_score as ds
from denoise_score.inputs.listing import File
from denoise_score.inputs.matcher import Choices, Offer
from denoise_score.inputs.matching import match_files
from denoise_score.inputs.names import Named
from tests.helpers import images, run, save

CASES = ["001_0", "001_1", "cell_1", "cell_10", "cell"]
TARGET = images(8, 8)[0]


def write(folder, pattern, is_prediction, cases=CASES):
    """Each case has its own pixels, and its prediction is off by its position plus 1."""
    for at, case in enumerate(cases):
        image = TARGET + 1000 * at + (at + 1) * is_prediction
        save(folder / f"{pattern.format(case, at=at)}.npy", image)


def errors(submission, truth, **rules):
    return sorted(it.means[0] for it in ds.score(submission, truth, metrics="mae", **rules).cases)


def match(targets, paths, /, datasets=(), **how):
    """The label of each target's file, and the faults."""
    named = [Named(*it.rpartition("/")[::2]) for it in targets]
    files = [File(Path(it), tuple(it.split("/"))) for it in paths]
    offers, faults = [Offer(file.name, file) for file in files], []
    found, _ = match_files(named, datasets, offers, [], faults, Choices(**how))
    return [file and file.label for file in found], [*map(str, faults)]


@pytest.mark.parametrize(
    ("target", "prediction"),
    [
        ("{}_gt", "{}_denoised"),
        ("{}-GroundTruth", "{}"),
        ("clean_{}", "run/denoised_{}"),
        ("{}", "Result of {}"),
        ("{}", "{}_E_20_Iter_6048_output"),
        ("{}", "n2v-{}.tif (1)"),
        ("one/{}", "one/{}_1"),
    ],
)
def test_one_prefix_and_suffix_pair_with_a_note(bench, target, prediction):
    cases = CASES[:-1] if prediction.endswith("_1") else CASES
    write(bench.truth, target, False, cases)
    write(bench.submission, prediction, True, cases)
    assert errors(bench.submission, bench.truth) == [*range(1, len(cases) + 1)]
    assert bench.evaluate().err.count("matched by the pattern") == 1


@pytest.mark.parametrize(
    ("target", "prediction"),
    [
        ("target_avg400_{}", "denoised_avg1_{}"),
        ("{}_long_exposure", "{}_ours"),
        ("{}", "{}_E_2{at}_output"),
        ("{}", "{}denoised"),
        ("{}_gt", "run{at} {}"),
    ],
)
def test_one_mistake_gives_one_fault_whose_remedy_works(bench, target, prediction):
    write(bench.truth, target, False)
    write(bench.submission, prediction, True)
    (line,) = bench.refusal().err.splitlines()
    flags = shlex.split(line.partition(" or give ")[2].replace(" with ", " "))
    rules = {key[2:].replace("-", "_"): it for key, it in zip(flags[::2], flags[1::2], strict=True)}
    assert errors(bench.submission, bench.truth, **rules) == [1, 2, 3, 4, 5]


def test_suggested_patterns_keep_the_whole_of_a_cases_name():
    _, (fault,) = match(["t_x4_a_1", "t_x4_a_2"], ["d_x1_a_1.tif", "d_x1_a_2.tif"])
    assert '--target-names "t_x4_{case}" with --names "d_x1_{case}"' in fault


@pytest.mark.parametrize(
    ("target", "prediction", "names", "target_names"),
    [
        ("{}_mean", "{}_ours", "{case}_ours", "{case}_mean"),
        ("{}_mean", "{}_ours", None, "{case}_MEAN.npy"),
        ("{}/GT", "{}/out[1]", "{case}/out[1]", "{case}/gt"),
        ("{}_avg{at}", "{}_n{at}", "{case}_*", "{case}_avg*"),
        ("{}_gt", "out/{}", "out\\{case}.*", "{case}_gt"),
    ],
)
def test_both_sides_in_one_folder(tmp_path, target, prediction, names, target_names):
    write(tmp_path, target, False)
    write(tmp_path, prediction, True)
    result = ds.score(tmp_path, tmp_path, metrics="mae", names=names, target_names=target_names)
    assert {it.label: it.means[0] for it in result.cases} == {c: i + 1 for i, c in enumerate(CASES)}


def test_in_one_folder_no_target_is_read_as_a_prediction(tmp_path):
    write(tmp_path, "{}_mean", False, ["a"])
    with pytest.raises(ds.SubmissionError, match="missing case"):
        errors(tmp_path, tmp_path, names="{case}_*", target_names="{case}_mean")
    (tmp_path / "a_ours.npy").symlink_to("a_mean.npy")
    with pytest.raises(ds.SubmissionError, match="path leaves the submission"):
        errors(tmp_path, tmp_path, target_names="{case}_mean", follow_links=True)
    with pytest.raises(ds.SetupError, match="give both patterns"):
        errors(tmp_path, tmp_path, names="{case}_ours")
    with pytest.raises(ds.SetupError, match="fits no image's name"):
        errors(tmp_path, tmp_path, target_names="gt_{case}")


def test_a_folder_against_itself_gets_a_note(bench):
    bench.add()
    for path in (bench.truth, bench.truth / "a.tif"):
        assert "against themselves" in run("score", path, "--ground-truth", path).err
    assert "against themselves" not in bench.score().err


@pytest.mark.parametrize(
    ("names", "patterns"),
    [
        (["a_out", "b_out", "a_noisy", "b_noisy"], '"{case}_noisy", "{case}_out"'),
        (["a", "a_noisy", "b_noisy"], '"{case}", "{case}_noisy"'),
    ],
)
def test_two_readings_are_named_and_neither_is_taken(names, patterns):
    _, (fault,) = match(["a", "b"], [f"{it}.tif" for it in names])
    assert f"ambiguous names: there are files named like each of {patterns};" in fault


def test_equal_names_come_first():
    assert match(["a"], ["a.tif", "a_noisy.tif"]) == (["a.tif"], [])


@pytest.mark.parametrize("name", ["cell_10", "cell_1.5", "cell_10_out", "cell_2", "subcell_1x2"])
@pytest.mark.parametrize("names", [None, "{case}*", "*{case}_*"])
def test_a_number_is_never_split(name, names):
    assert match(["cell_1"], [f"{name}.tif"], names=names)[0] == [None]


def test_another_targets_file_is_never_taken():
    assert match(["x/a", "y/a_1"], ["a_1_out.tif"], datasets="xy")[0] == [None, "a_1_out.tif"]
    assert match(["x/a"], ["a_b.tif"], datasets="xy", unscored=[Named("y", "a_b")])[0] == [None]
    assert "another case too" in match(["x/a", "y/b"], ["a_b.tif"], datasets="xy")[1][0]


def test_each_dataset_has_its_own_affixes():
    names = ["x/a_out.tif", "y/n2v_a.tif"]
    assert match(["x/a", "y/a"], names, datasets="xy") == (names, [])


def test_one_missing_file_among_affixed_ones_is_the_only_fault():
    _, (fault,) = match(["a", "b", "c"], ["a_out.tif", "c_out.tif"])
    assert fault.startswith("b: missing case: expected an image such as b_out.tif")


def test_a_second_copy_of_everything_is_one_fault():
    names = [f"{run}/{case}.tif" for run in ("new", "old") for case in "abc"]
    _, (fault,) = match("abc", names)
    assert "for a, expected one file, found new/a.tif, old/a.tif" in fault


def test_the_nearest_file_holds_the_targets_name():
    names = [f"{case}_E_20_Iter_6048_output.tif" for case in ("004_1", "001_0", "001_00")]
    _, (fault,) = match(["001_0", "a"], ["a.tif", *names])
    assert fault.endswith("the nearest file found is 001_0_E_20_Iter_6048_output.tif")


def test_a_folder_for_each_case_is_told_its_pattern():
    _, (fault,) = match("ab", ["a/out.tif", "b/out.tif"])
    assert '--names "{case}/out.tif"' in fault


@pytest.mark.parametrize("name", ["out.npy", "deep/{}.npy", "{}"])
def test_the_only_image_serves_the_only_target(bench, name):
    write(bench.truth, "{}", False, ["cell_1"])
    lone = save(bench.submission / "x.npy", TARGET + 1)
    (path := bench.submission / name.format(uuid.UUID(int=7))).parent.mkdir(exist_ok=True)
    lone.rename(path)
    assert errors(bench.submission, bench.truth) == errors(path, bench.truth) == [1]
    assert "matched the only image" in bench.score().err
    shutil.copy(path, bench.submission / "other.npy")
    assert "missing case" in bench.refusal().last_line


@pytest.mark.parametrize(("suffix", "title"), [("czi", "CZI"), ("nii.gz", "NIfTI")])
def test_a_format_that_is_not_read_is_named(bench, suffix, title):
    said = re.compile(f"{title} files are not read; (open|convert) it")
    for case in "ab":
        (bench.truth / f"{case}.{suffix}").write_text("x")
        (bench.submission / f"{case}_denoised.{suffix}").write_text("x")
    assert said.search(bench.refusal(code=4).last_line)
    write(bench.truth, "{}", False, "ab")
    (line,) = bench.refusal().err.splitlines()
    assert said.search(line)
    write(bench.submission, "{}", True, "ab")
    assert said.search(bench.evaluate().err)


WORDS = st.lists(st.sampled_from(["a", "b", "1", "10", "gt"]), min_size=1, max_size=3).map("_".join)
PLACED = st.tuples(st.sampled_from(["x/", "y/"]), WORDS).map("".join)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(PLACED, min_size=1, max_size=4, unique=True),
    st.lists(PLACED | WORDS, max_size=3),
    st.sampled_from(["{}", "{}_1", "{}_out", "b_{}", "lost"]),
    st.sampled_from([None, None, "{case}_*", "*{case}*"]),
)
def test_no_file_is_used_twice_and_no_case_is_dropped(targets, strays, affix, names):
    files = {f"{it}.tif" for it in strays + [affix.format(it[2:]) for it in targets]}
    found, faults = match(targets, sorted(files), datasets="xy", names=names)
    if not faults:
        assert len(set(found) & files) == len(targets)
    assert match(targets, sorted(files)[::-1], datasets="xy", names=names)[0] == found


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(WORDS, min_size=1, max_size=6, unique=True))
def test_an_affix_of_new_words_always_pairs_rightly(targets):
    files = [f"n2v {it}-out.tif" for it in targets]
    found, faults = match(targets, files)
    assert (found, faults) == (files, []) or any("gt" in it for it in targets)
    assert faults or found == files


class TestSubset:
    @pytest.mark.parametrize("pattern", ["{}", "{}_out"])
    def test_the_cases_that_are_there_are_scored(self, bench, pattern):
        write(bench.truth, "{}", False)
        write(bench.submission, pattern, True)
        whole = ds.score(bench.submission, bench.truth, subset=True).signature
        assert "subset" not in whole
        signatures = set()
        for gone in (["cell", "001_0"], ["cell_1", "001_1"]):
            write(bench.submission, pattern, True)
            for case in gone:
                (bench.submission / f"{pattern.format(case)}.npy").unlink()
            kept = [at + 1 for at, case in enumerate(CASES) if case not in gone]
            assert errors(bench.submission, bench.truth, subset=True) == kept
            signatures.add(ds.score(bench.submission, bench.truth, subset=True).signature)
        assert [it.startswith(f"{whole}|subset:3/5,") for it in signatures] == [True, True]

    def test_a_fuller_set_of_other_files_is_not_preferred(self):
        names = ["a_out.tif", "a_noisy.tif", "b_noisy.tif"]
        assert "ambiguous names" in match("abc", names, is_subset=True)[1][0]

    def test_no_case_at_all_is_a_fault(self, bench):
        write(bench.truth, "{}", False)
        with pytest.raises(ds.SubmissionError, match="missing case"):
            ds.score(bench.submission, bench.truth, subset=True)


def test_links_are_followed_on_request_but_never_to_a_target(bench):
    write(bench.truth, "{}", False, "ab")
    write(bench.root / "store", "{0}/{0}", True, "ab")
    (bench.submission / "a.npy").symlink_to(bench.root / "store/a/a.npy")
    (bench.submission / "folder").symlink_to(bench.root / "store/b")
    (bench.root / "store/b/loop").symlink_to(bench.root / "store/b")
    assert "path leaves the submission" in bench.refusal().err
    assert errors(bench.submission, bench.truth, follow_links=True) == [1, 2]
    # The target is itself a link to the file that the submission links to.
    (bench.truth / "a.npy").unlink()
    (bench.truth / "a.npy").symlink_to(bench.root / "store/a/a.npy")
    with pytest.raises(ds.SubmissionError, match=r"a\.npy: path leaves the submission"):
        errors(bench.submission, bench.truth, follow_links=True)
    (bench.submission / "a.npy").unlink()
    (bench.submission / "all").symlink_to(bench.truth)
    with pytest.raises(ds.SubmissionError, match="all: path leaves the submission"):
        errors(bench.submission, bench.truth, follow_links=True)
