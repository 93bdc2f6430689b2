"""What a value outside its limit means, and what the person can do about it."""

REASONS = (
    "no_face", "multiple_faces", "pose", "resolution", "framing", "under_exposed", "over_exposed",
    "lighting", "colour", "blur", "compression", "background", "occlusion", "glasses",
    "head_covering", "eyes_closed", "mouth_open", "expression",
)  # fmt: skip

_CLOSER, _FARTHER = "move closer to the camera", "move back from the camera"
_MORE_LIGHT, _LESS_LIGHT = (
    "add light, or raise the exposure",
    "lower the exposure, or dim the light",
)
_UNCOVER = "keep hands, hair, masks and objects off your face"
_EVEN, _WHITE = "light both sides of the face alike", "use white light, and set the white balance"
_PLAIN, _FOCUS = (
    "stand before a plain background",
    "focus on the eyes, and do not enlarge the photo",
)

# For each element: the reason and advice when it is too low, and when it is too high.
ADVICE: dict[str, tuple[tuple[str, str], tuple[str, str]]] = {
    "HeadPoseYaw": (
        ("pose", "turn your head to your left, toward the camera"),
        ("pose", "turn your head to your right, toward the camera"),
    ),
    "HeadPosePitch": (("pose", "lower your chin a little"), ("pose", "raise your chin a little")),
    "HeadHeight": (("framing", _CLOSER + ", or crop tighter"), ("framing", _FARTHER)),
    "HeadWidth": (("framing", _CLOSER + ", or crop tighter"), ("framing", _FARTHER)),
    "VerticalPosition": (
        ("framing", "leave more room above the head"),
        ("framing", "leave less room above the head"),
    ),
    "ExposureLevel": (("under_exposed", _MORE_LIGHT), ("over_exposed", _LESS_LIGHT)),
    "EyeWhiteLevel": (("under_exposed", _MORE_LIGHT), ("over_exposed", _LESS_LIGHT)),
    "Colourfulness": (("colour", "take the photo in colour"), ("colour", _WHITE)),
} | {
    name: ((reason, advice),) * 2
    for reason, advice, names in (
        (
            "multiple_faces",
            "have only one person in the photo",
            "TotalFacesPresent SingleFacePresent",
        ),
        ("pose", "hold your head, and the camera, upright", "HeadPoseRoll"),
        ("resolution", _CLOSER + ", or use more pixels", "InterEyeDistance"),
        ("framing", "centre the face in the photo", "HorizontalPosition"),
        ("under_exposed", "add light, so that the photo is less grainy", "Noise"),
        ("over_exposed", _LESS_LIGHT, "OverExposurePrevention"),
        ("lighting", _EVEN, "SideLight IlluminationUniformity"),
        ("lighting", "soften the light, so that the skin does not shine", "HotSpots"),
        ("colour", _WHITE, "SkinHue NaturalColour"),
        ("blur", _FOCUS, "Sharpness Defocus Resolution"),
        ("blur", "keep still, and hold the camera steady", "MotionBlur"),
        ("compression", "save the original photo at a higher quality", "CompressionArtifacts"),
        ("background", _PLAIN, "BackgroundClutter BackgroundUniformity"),
        (
            "occlusion",
            "keep hair, frames and dark lenses off your eyes",
            "EyesVisible PeriocularOcclusion",
        ),
        (
            "occlusion",
            _UNCOVER,
            "FaceOcclusionPrevention NoseMouthOcclusion MouthOcclusionPrevention",
        ),
        ("glasses", "take off your sunglasses", "SunGlassesPresent"),
        ("glasses", "take off your glasses", "EyeGlassesPresent"),
        (
            "head_covering",
            "uncover your head, unless for religious or medical reasons",
            "NoHeadCoverings",
        ),
        ("eyes_closed", "open both eyes", "EyesOpen"),
        ("mouth_open", "close your mouth", "MouthOpen MouthClosed"),
        ("expression", "relax your face, and do not smile", "ExpressionNeutrality"),
    )
    for name in names.split()
}
