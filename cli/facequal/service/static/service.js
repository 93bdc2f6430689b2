// Calls to the service, which go on trying while it is away or busy.

const RETRY_MS = 1000;
const SILENCE_MS = 10000;
const FRAME_MS = 40;
const FRAMES_IN_FLIGHT = 2;
const UNAVAILABLE = [502, 503, 504];

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Service {
  token = "";

  /** `onReachable` is told whenever it is found to be there, or not. */
  constructor(onReachable) {
    this.onReachable = onReachable;
  }

  async acceptsToken(signal) {
    if (/[^ -~]/.test(this.token)) return false;
    return (await this.#fetch("v1/profiles", { signal })).status !== 401;
  }

  /** The response to a photo: its status, and the verdict with the files in base64. */
  async crop(photo, query, signal) {
    const address = `v1/crop?${new URLSearchParams({ ...query, sheet: "4x6" })}`;
    const response = await this.#fetch(address, { method: "POST", body: photo, signal });
    return { status: response.status, content: await response.json().catch(() => ({})) };
  }

  async #fetch(address, options) {
    const headers = { Accept: "application/json" };
    if (this.token) headers.Authorization = `Bearer ${this.token}`;
    for (;;) {
      const response = await fetch(address, { ...options, headers }).catch(() => null);
      options.signal.throwIfAborted();
      const isAnswered = response !== null && !UNAVAILABLE.includes(response.status);
      this.onReachable(isAnswered);
      if (isAnswered) return response;
      await pause(RETRY_MS);
    }
  }

  /** Send a camera's frames and hand on each one's guidance, until the signal is aborted. */
  async guide(camera, query, onGuidance, signal) {
    while (!signal.aborted) {
      await this.#stream(camera, query, onGuidance, signal);
      if (signal.aborted) return;
      this.onReachable(false);
      await pause(RETRY_MS);
    }
  }

  #stream(camera, query, onGuidance, signal) {
    const address = new URL(`v1/live?${new URLSearchParams(query)}`, location.href);
    address.protocol = address.protocol.replace("http", "ws");
    const hexadecimal = [...this.token].map((each) => each.charCodeAt(0).toString(16)).join("");
    const socket = new WebSocket(address, ["facequal", `bearer.${hexadecimal}`]);
    let inFlight = 0;
    let lastHeard = performance.now();
    return new Promise((resolve) => {
      const timer = setInterval(() => {
        const isOpen = socket.readyState === WebSocket.OPEN;
        if (isOpen && inFlight === 0) lastHeard = performance.now();
        if (performance.now() - lastHeard > SILENCE_MS) return finish();
        if (!isOpen || inFlight >= FRAMES_IN_FLIGHT || !camera.isRunning) return;
        inFlight += 1;
        socket.send(camera.frame());
      }, FRAME_MS);
      const finish = () => {
        clearInterval(timer);
        signal.removeEventListener("abort", finish);
        socket.onmessage = null;
        socket.close();
        resolve();
      };
      signal.addEventListener("abort", finish);
      socket.onclose = finish;
      socket.onmessage = (event) => {
        inFlight -= 1;
        lastHeard = performance.now();
        const guidance = JSON.parse(event.data);
        this.onReachable(true);
        if (guidance.instruction) onGuidance(guidance);
      };
    });
  }
}
