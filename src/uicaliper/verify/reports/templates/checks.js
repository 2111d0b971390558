// The views, the zoom and the keys of a check's report. Without this, it still shows both pictures.
const VIEWS = ["both", "slider", "blink", "difference", "audit"];
const ZOOMS = [0, 1, 2, 4, 8, 16, 32]; // 0 fits the picture
const BLINK_MS = 500;

class Viewer {
  constructor(card) {
    this.card = card;
    this.zoom = 0;
    this.area = card.querySelector(".viewer");
    this.windows = [...card.querySelectorAll(".window")];
    this.images = [...card.querySelectorAll(".stage > img")];
    [this.w, this.h] = ["--w", "--h"].map((name) => +this.area.style.getPropertyValue(name));
    this.sides = [...card.querySelectorAll("figcaption")].map((caption) => caption.dataset.side);
    this.slider = card.querySelector("input");
    this.slider.oninput = () => this.cut(this.slider.value);
    card.addEventListener("click", ({ target }) => {
      const { view, zoom, number } = target.closest("button")?.dataset ?? {};
      if (view) this.show(view);
      if (zoom) this.zoomTo(+zoom);
      if (number) this.goTo(number);
    });
    for (const pane of this.windows) this.listen(pane);
    for (const mark of card.querySelectorAll(".mark")) {
      const { x, y } = placeOf(mark);
      mark.classList.toggle("low", y < this.h / 25); // so that its label stays on the picture
      mark.classList.toggle("right", x > this.w * 0.6);
    }
  }

  listen(pane) {
    const stage = pane.firstElementChild;
    pane.onscroll = () => {
      if (pane.echo) return void (pane.echo = false);
      for (const other of this.windows) {
        if (other !== pane && other.offsetParent && (other.scrollLeft !== pane.scrollLeft || other.scrollTop !== pane.scrollTop)) {
          other.echo = true;
          other.scrollTo(pane.scrollLeft, pane.scrollTop);
        }
      }
    };
    stage.onpointerdown = stage.onpointermove = (event) => {
      const [x, y] = this.pointAt(stage, event.clientX, event.clientY);
      this.read(Math.floor(x), Math.floor(y));
      if (event.buttons !== 1 || event.pointerType !== "mouse") return;
      stage.setPointerCapture(event.pointerId);
      if (this.card.dataset.view === "slider") this.cut((100 * x) / this.w);
      else pane.scrollBy(-event.movementX, -event.movementY);
    };
    stage.ondblclick = (event) => this.zoomTo(this.zoom < 4 ? 4 : 16, this.pointAt(stage, event.clientX, event.clientY));
  }

  pointAt(stage, clientX, clientY) {
    const box = stage.getBoundingClientRect();
    return [((clientX - box.left) * this.w) / box.width, ((clientY - box.top) * this.h) / box.height];
  }

  centre() {
    const pane = this.windows.at(-1), box = pane.getBoundingClientRect();
    return this.pointAt(pane.firstElementChild, box.left + pane.clientWidth / 2, box.top + pane.clientHeight / 2);
  }

  show(view) {
    if (!this.card.querySelector(`button[data-view="${view}"]`)) return;
    const centre = this.centre();
    this.veil ??= this.overlay(Object.assign(document.createElement("div"), { className: "veil" }));
    if (!this.veil.firstChild) this.veil.append(this.images[0].cloneNode());
    if (view === "difference") this.difference ??= this.overlay(this.drawDifference());
    this.card.dataset.view = view;
    this.press("view", view);
    const caption = this.card.querySelector(".after figcaption");
    const [before, after] = this.sides;
    const captions = { slider: `${before} | ${after}`, difference: "Pixels that differ", audit: "Pixels that differ, by their reason" };
    caption.textContent = captions[view] ?? after;
    clearInterval(this.blinking);
    this.card.classList.remove("back");
    if (view === "blink") {
      const turn = () => (caption.textContent = this.card.classList.toggle("back") ? before : after);
      this.blinking = setInterval(turn, BLINK_MS);
    }
    this.zoomTo(this.zoom, centre);
  }

  overlay(element) {
    this.images[1].after(element);
    return element;
  }

  cut(percent) {
    this.slider.value = percent;
    this.area.style.setProperty("--cut", `${this.slider.value}%`);
  }

  // From a fitted picture, the place worth a closer look is the first finding.
  zoomTo(zoom, centre) {
    const first = this.zoom ? null : this.card.querySelector(".after .mark");
    const [x, y] = centre ?? (first ? centreOf(placeOf(first)) : this.centre());
    this.zoom = zoom;
    this.area.style.setProperty("--zoom", zoom);
    this.area.classList.toggle("zoomed", zoom > 0);
    this.press("zoom", zoom);
    for (const pane of this.windows) pane.scrollTo(x * zoom - pane.clientWidth / 2, y * zoom - pane.clientHeight / 2);
  }

  goTo(number) {
    const marks = [...this.card.querySelectorAll(".mark")];
    for (const mark of marks) mark.classList.toggle("chosen", mark.dataset.number === number);
    // Each click goes on to the next of a finding's like changes.
    const own = marks.filter((mark) => mark.dataset.number === number && this.windows.at(-1).contains(mark));
    const chosen = (this.visited = own[(own.indexOf(this.visited) + 1) % own.length]);
    if (!chosen) return;
    const box = placeOf(chosen), room = Math.min(this.windows.at(-1).clientWidth / box.w, (0.75 * innerHeight) / box.h);
    this.zoomTo(ZOOMS.findLast((zoom) => zoom <= Math.min(room / 1.3, 8)), centreOf(box));
  }

  press(name, value) {
    for (const button of this.card.querySelectorAll(`button[data-${name}]`)) {
      button.setAttribute("aria-pressed", button.dataset[name] === `${value}`);
    }
  }

  pixels(image, x, y, w, h) {
    const context = new OffscreenCanvas(w, h).getContext("2d", { willReadFrequently: true });
    context.drawImage(image, -x, -y, image.naturalWidth, image.naturalHeight);
    return context.getImageData(0, 0, w, h);
  }

  read(x, y) {
    const colors = this.images.map((image) => {
      const [red, green, blue, alpha] = this.pixels(image, x, y, 1, 1).data;
      return alpha ? `#${((1 << 24) | (red << 16) | (green << 8) | blue).toString(16).slice(1).toUpperCase()}` : "none";
    });
    this.card.querySelector("output").textContent = `${x},${y} · ${colors.join(" → ")}`;
  }

  // Any difference is plain to see, however slight; a strong one is darker. The rest fades.
  drawDifference() {
    const [before, after] = this.images.map((image) => this.pixels(image, 0, 0, this.w, this.h));
    const old = before.data, out = after.data;
    for (const ignored of this.card.querySelectorAll(".after .ignored")) {
      const { x, y, w, h } = placeOf(ignored);
      for (let row = y; row < Math.min(y + h, this.h) && x < this.w; row++) {
        const start = 4 * (row * this.w + x);
        old.set(out.subarray(start, start + 4 * Math.min(w, this.w - x)), start);
      }
    }
    for (let at = 0; at < out.length; at += 4) {
      let apart = 0;
      for (let channel = at; channel < at + 4; channel++) apart = Math.max(apart, Math.abs(old[channel] - out[channel]));
      const faded = 204 + (out[at] + out[at + 1] + out[at + 2]) / 15;
      out[at] = apart ? 255 - apart / 3 : faded;
      out[at + 1] = apart ? 150 - 4 * apart : faded;
      out[at + 2] = apart ? 0 : faded;
      out[at + 3] = 255;
    }
    const canvas = Object.assign(document.createElement("canvas"), { width: this.w, height: this.h });
    canvas.style.cssText = `--x: 0; --y: 0; --dw: ${this.w}; --dh: ${this.h}`;
    canvas.getContext("2d").putImageData(after, 0, 0);
    return canvas;
  }
}

function placeOf(element) {
  const [x, y, w, h] = ["--x", "--y", "--dw", "--dh"].map((name) => +element.style.getPropertyValue(name));
  return { x, y, w, h };
}

function centreOf({ x, y, w, h }) {
  return [x + w / 2, y + h / 2];
}

const cards = [...document.querySelectorAll(".screen")];
const viewers = new Map(cards.filter((card) => card.querySelector(".viewer")).map((card) => [card, new Viewer(card)]));
const failure = document.querySelector(".screen[autofocus]");
let current;

function choose(card) {
  current = card;
  for (const other of cards) other.classList.toggle("current", other === card);
  for (const link of document.querySelectorAll(".side a")) link.toggleAttribute("aria-current", link.hash === `#${card?.id}`);
}

for (const card of cards) card.addEventListener("pointerdown", () => choose(card));
const followAddress = () => choose(cards.find((card) => `#${card.id}` === location.hash) ?? current ?? failure ?? cards[0]);
addEventListener("hashchange", followAddress);
followAddress();
// Autofocus only brings the card into sight, and may leave its title out.
if (failure && !location.hash) {
  failure.focus({ preventScroll: true });
  if (failure.getBoundingClientRect().top + scrollY > innerHeight / 2) failure.scrollIntoView();
  else scrollTo(0, 0); // the heading fits in too
  document.querySelector(".side a[aria-current]").scrollIntoView({ block: "nearest" });
}

addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey) return;
  const viewer = viewers.get(current), step = { j: 1, k: -1 }[key], closer = { "+": 1, "=": 1, "-": -1 }[key];
  if (step) {
    choose(cards[cards.indexOf(current) + step] ?? current);
    current?.scrollIntoView();
  } else if (key === "m") document.body.classList.toggle("no-marks");
  else if (viewer && closer) viewer.zoomTo(ZOOMS[ZOOMS.indexOf(viewer.zoom) + closer] ?? viewer.zoom);
  else if (viewer && key === "0") viewer.zoomTo(0);
  else if (viewer && VIEWS[key - 1]) viewer.show(VIEWS[key - 1]);
});
