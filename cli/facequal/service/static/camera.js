// The camera, and the part of its picture that the preview shows.

const LIVE_HEIGHT = 1080;

export class Camera {
  #video;
  #canvas = document.createElement("canvas");
  #starts = 0;
  aspect = 1; // of the preview

  constructor(video, onEnded) {
    this.#video = video;
    this.onEnded = onEnded;
  }

  /** Rejects if there is no camera, or the visitor refuses it. False if stopped meanwhile. */
  async start() {
    this.stop();
    const start = this.#starts;
    const video = { facingMode: "user", width: { ideal: 1920 }, height: { ideal: 1080 } };
    const stream = await navigator.mediaDevices.getUserMedia({ video });
    if (start !== this.#starts) {
      stream.getTracks().forEach((track) => track.stop());
      return false;
    }
    stream.getVideoTracks()[0].addEventListener("ended", this.onEnded);
    this.#video.srcObject = stream;
    await this.#video.play().catch(() => {});
    return start === this.#starts;
  }

  stop() {
    this.#starts += 1;
    this.#video.srcObject?.getTracks().forEach((track) => track.stop());
    this.#video.srcObject = null;
  }

  get isRunning() {
    return this.#video.srcObject !== null && this.#video.videoWidth > 0;
  }

  /** The present frame as a JPEG. It is not mirrored, though the preview is. */
  frame({ fullSize = false } = {}) {
    const { videoWidth, videoHeight } = this.#video;
    const height = Math.floor(Math.min(videoHeight, videoWidth / this.aspect));
    const width = Math.floor(height * this.aspect);
    const scale = fullSize ? 1 : Math.min(LIVE_HEIGHT / height, 1);
    const canvas = this.#canvas;
    canvas.width = Math.round(scale * width);
    canvas.height = Math.round(scale * height);
    const left = Math.floor((videoWidth - width) / 2);
    const top = Math.floor((videoHeight - height) / 2);
    const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
    context.drawImage(this.#video, left, top, width, height, 0, 0, canvas.width, canvas.height);
    // Not toBlob, which waits for the browser to be idle.
    return jpegFromBase64(canvas.toDataURL("image/jpeg", 0.93).split(",")[1]);
  }
}

export function jpegFromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place += 1) bytes[place] = characters.charCodeAt(place);
  return new Blob([bytes], { type: "image/jpeg" });
}
