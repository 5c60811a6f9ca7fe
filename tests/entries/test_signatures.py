import numpy as np
import tifffile

import denoise_score
from denoise_score.entries.signatures import joint_signature, rule_in
from tests.contest import Contest
from tests.helpers import save

SHARED = "denoise-score rules:2|axes:TYX|crop:T=30,Y=8|mask:a.b:c"


def test_rules_are_found_whatever_else_a_signature_holds():
    signature = f"{SHARED}|groups:{{group}}.axes:*|v1.2.axes:CYX|v1.2.crop:X=4"
    assert [rule_in(signature, "axes", it) for it in ("v1.2", "other")] == ["CYX", "TYX"]
    assert rule_in(signature, "groups") == "{group}.axes:*"
    entries = {"a": (signature, ["v1_2"]), "b": (SHARED, ["other"])}
    assert joint_signature(entries) == f"{SHARED}|v1.2.axes:CYX|v1.2.crop:X=4"


def test_what_a_crop_or_a_mask_leaves_out_disguises_no_copy(tmp_path):
    contest = Contest(tmp_path)
    contest.enter("first", 10)
    mask = save(tmp_path / "mask.tif", np.uint8(np.indices((24, 32))[1] < 20))
    for path in (contest.entries / "first").iterdir():
        image = 3 * tifffile.imread(path)
        image[:2] = image[:, 20:] = -999
        save(contest.entries / "second" / path.name, image)
    found = denoise_score.rank(contest.entries, contest.truth, mask=mask, crop="Y=2").audit
    assert found[0][:3] == ("second", "copy", "first")
