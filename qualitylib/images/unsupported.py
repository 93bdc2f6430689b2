"""Name the well-known kinds of file that are not read, and say what to do with them."""

import re

SNIFFED_BYTES = 1024

_EXPORT = "export the photo as JPEG or PNG"
CAMERA_RAW = f"a camera raw file is not read: develop it, and {_EXPORT}"

_REFUSALS = {
    rb"\s*%PDF-": f"a PDF is a document, not an image: {_EXPORT}, or use the original photo",
    rb"\xff\x0a|\0\0\0\x0cJXL ": f"a JPEG XL image is not read: {_EXPORT}",
    rb"8BPS": f"a Photoshop (PSD) file is not read: {_EXPORT}",
    rb"....ftypcrx |II....HEAPCCDR": CAMERA_RAW,  # Canon
    rb"IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|FOVb": CAMERA_RAW,  # Olympus, Panasonic, Fujifilm, Sigma
    rb"(\xef\xbb\xbf)?\s*(?=<)(?!.*<html).*<svg": f"an SVG drawing is not read: {_EXPORT}",
    rb"\s*<(?i:!doctype html|html)": "an HTML page is not an image: save the photo itself",
    rb".*NISTBiometricInformationExchangePackage": (
        "an ANSI/NIST-ITL transaction in XML is not read: use the traditional encoding"
    ),
    rb"%!PS|\xc5\xd0\xd3\xc6": f"a PostScript file is not read: {_EXPORT}",
    rb"MM\0\+": f"a big-endian BigTIFF image is not read: {_EXPORT}",
    rb"II\xbc": f"a JPEG XR image is not read: {_EXPORT}",
    rb".{128}DICM": f"a DICOM file is not read: {_EXPORT}",
    rb"PK\x03\x04": "a ZIP archive or office document is not an image: take the photo out of it",
    rb"....ftyp(isom|mp4[12]|qt  |M4V |3gp.)|\x1a\x45\xdf\xa3|RIFF....AVI ": (
        "a video is not a still image: score or check its frames, or name one as FILE#t=SECONDS"
    ),
}

_UNKNOWN = (
    "not a JPEG, PNG, JPEG 2000, WebP, TIFF, BMP, GIF, AVIF, HEIC or Netpbm image, "
    "or its header is damaged"
)


def refusal(start: bytes) -> str:
    """Why a file that no decoder accepts is not read, given its first SNIFFED_BYTES."""
    for signature, reason in _REFUSALS.items():
        if re.match(signature, start, re.DOTALL):
            return reason
    return _UNKNOWN
