"""Check uploads in your own back end, and keep the finished photo.

python examples/check_uploads.py photo.jpg
"""

import sys
from pathlib import Path

import qualitylib


def handle_upload(body, language="en"):
    """Return an HTTP status, an answer for the applicant, and the file to keep or None.

    Call it from any framework's handler, on any thread. Nothing is written or sent anywhere.
    """
    try:
        photo = qualitylib.crop(body, "uk", language=language)
    except qualitylib.ImageError as error:
        return 400, {"error": str(error)}, None
    answer = {
        "verdict": photo.verdict,
        "instructions": list(photo.instructions),
    }
    if photo.verdict is qualitylib.Verdict.REJECT:
        return 422, answer, None
    return 200, answer, photo.jpeg  # a clerk should see those whose verdict is `review`


if __name__ == "__main__":
    status, answer, finished = handle_upload(Path(sys.argv[1]).read_bytes())
    print(status, answer, f"{len(finished or b'')} bytes to keep")
