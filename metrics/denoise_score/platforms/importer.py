"""What Grand Challenge's importer rejects."""

from collections.abc import Iterator

from denoise_score.advice import Advice
from denoise_score.images.stack import Stack
from denoise_score.inputs.names import some_of
from denoise_score.inputs.submission import Submission


def _rejection(stack: Stack) -> tuple[str, str] | None:
    """What Grand Challenge's importer would reject in this output, and the remedy."""
    if stack.format == "TIFF" and not stack.has_resolution_unit:
        remedy = "Save it with tifffile.imwrite(path, image, resolutionunit=2)."
        return "a TIFF without a resolution unit", remedy
    if stack.format == "MetaImage" and len(stack.shape) - (stack.components > 1) >= 5:
        return "an MHA of five or more dimensions", "Save it as TIFF."
    return ("a .npy file", "Save it as TIFF.") if stack.format == "NumPy" else None


def import_warnings(submission: Submission) -> Iterator[Advice]:
    """One warning for each kind of file that would be rejected."""
    found = {name: _rejection(stack) for name, stack in submission.predictions.values()}
    for what, remedy in dict.fromkeys(filter(None, found.values())):
        names = some_of([name for name in found if found[name] == (what, remedy)])
        yield Advice(f"Grand Challenge rejects {what}", f"Found: {names}.", remedy)
