"""Image formats that are not read here, and how to convert each to one that is."""

import re

_FIJI = "open it in Fiji and save it as TIFF"
_BIO_FORMATS = "open it in Fiji with Bio-Formats, and save it as TIFF"
_SIMPLEITK = 'convert it with SimpleITK.WriteImage(SimpleITK.ReadImage(path), "name.mha")'

# A pattern for what follows the dot in a name: the format, and what to do with such a file.
_UNREAD = {
    "czi": ("Zeiss CZI", _BIO_FORMATS),
    "zvi": ("Zeiss ZVI", _BIO_FORMATS),
    "nd2": ("Nikon ND2", _BIO_FORMATS),
    "lif|lof|xlef": ("Leica LIF", _BIO_FORMATS),
    "oib|oif|oir|vsi": ("Olympus", _BIO_FORMATS),
    "ims": ("Imaris", _BIO_FORMATS),
    "dv|r3d": ("DeltaVision", _BIO_FORMATS),
    "dm[34]": ("Gatan DigitalMicrograph", _BIO_FORMATS),
    "ics|ids": ("ICS", _BIO_FORMATS),
    r"nii(\.gz)?": ("NIfTI", _SIMPLEITK),
    "nrrd|nhdr": ("NRRD", _SIMPLEITK),
    "dcm|dicom": ("DICOM", _SIMPLEITK),
    "fits?|fts": ("FITS", _FIJI),
    "gif": ("GIF", _FIJI),
    "p[bgp]m": ("Netpbm", _FIJI),
    "webp|jp2|j2k|jxl|avif": ("WebP, JPEG 2000, JPEG XL or AVIF", "save the values as TIFF"),
    "exr": ("OpenEXR", "save the values as float32 TIFF"),
    "avi|mp4|mov|mkv": ("video", "save the frames as one TIFF stack"),
    "mat": ("MATLAB", "load it with scipy.io.loadmat or h5py, and save the image as .npy"),
    "npz": ("NumPy .npz", "save each image by itself with numpy.save"),
    r"zarr\.zip|ozx": ("zipped Zarr", "unpack it into a folder whose name ends in .zarr"),
    r"(tiff?|npy|mha|mrcs?|map|h5)\.(gz|bz2|xz|zst)": ("compressed image", "unpack it"),
}


def how_to_convert(name: str) -> str | None:
    """The format that a file's name stands for and how to convert it, if it is not read here."""
    for suffixes, (title, remedy) in _UNREAD.items():
        if re.search(rf"(?i)\.({suffixes})\Z", name):
            return f"{title} files are not read; {remedy}"
    return None
