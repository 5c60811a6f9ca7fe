// The viewer of viewer.html. All pictures of a plane share one camera, so they move in step.
{
  const viewer = document.getElementById("viewer");
  const chooser = viewer.querySelector("select");
  const layers = document.getElementById("layers");
  const status = document.getElementById("viewer-status");
  const MOST_ZOOM = 48;
  const PAN_PIXELS = 48;
  // Tiles replace an overview once a plane's pixel takes so many of the screen's, or a block does.
  const [NEARLY_TRUE, ENLARGED] = [0.7, 1.3];

  // The camera: the plane's point in the middle of a picture, and screen pixels for each of its
  // own. A zoom of 0 fits the whole plane, whatever the size of the pictures.
  const camera = { x: 0, y: 0, zoom: 0 };
  let plane, width, height, step, figures = [];
  let front = 0; // the figure that flipping shows
  let pointer = null; // the plane's point under the mouse
  let marked = null; // a local error from the gallery

  const isFlipping = () => viewer.classList.contains("flipping");
  const canvasOf = (figure) => figure.querySelector("canvas");
  const frame = () => canvasOf(figures[front]).getBoundingClientRect();
  const wholeZoom = () => Math.min(frame().width / width, frame().height / height);
  const zoom = () => camera.zoom || wholeZoom();
  const tilesOf = (figure) => [...figure.querySelectorAll("[data-top]")];

  function keepInside() {
    const within = (at, side, half) => (half >= side / 2 ? side / 2 : Math.min(Math.max(at, half), side - half));
    camera.x = within(camera.x, width, frame().width / zoom() / 2);
    camera.y = within(camera.y, height, frame().height / zoom() / 2);
  }

  function paint(figure, box, scale) {
    const canvas = canvasOf(figure);
    canvas.width = Math.round(box.width * devicePixelRatio);
    canvas.height = Math.round(box.height * devicePixelRatio);
    const pen = canvas.getContext("2d");
    const across = (x) => Math.round(canvas.width / 2 + (x - camera.x) * scale);
    const down = (y) => Math.round(canvas.height / 2 + (y - camera.y) * scale);
    const place = (image, left, top, block) => {
      const [right, bottom] = [left + image.naturalWidth * block, top + image.naturalHeight * block];
      const isSeen = across(right) > 0 && down(bottom) > 0 && across(left) < canvas.width && down(top) < canvas.height;
      if (isSeen) pen.drawImage(image, across(left), down(top), across(right) - across(left), down(bottom) - down(top));
    };
    pen.imageSmoothingEnabled = false; // smoothing would hide noise and stripes
    pen.rect(across(0), down(0), across(width) - across(0), down(height) - down(0));
    pen.clip();
    place(figure.querySelector(".overview"), 0, 0, step);
    // Far out, an overview's blocks hold errors that single pixels could miss.
    if (scale >= NEARLY_TRUE || (figure.matches(".image") && scale * step > ENLARGED)) {
      for (const tile of tilesOf(figure)) place(tile, Number(tile.dataset.left), Number(tile.dataset.top), 1);
    }
    for (const [point, radius, colour] of [[marked, Math.max(10 * scale, 12), "#ff8a3d"], [!isFlipping() && pointer, 5, "#00d9a3"]]) {
      if (!point) continue;
      pen.beginPath();
      pen.arc(across(point.x), down(point.y), radius, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: colour, lineWidth: 1.5 * devicePixelRatio });
      pen.stroke();
    }
  }

  function describe(box) {
    const [halfWidth, halfHeight] = [box.width, box.height].map((side) => side / zoom() / 2);
    const overlap = (start, length, middle, half) => Math.max(Math.min(start + length, middle + half) - Math.max(start, middle - half), 0);
    const seen = (left, top, w, h) => overlap(left, w, camera.x, halfWidth) * overlap(top, h, camera.y, halfHeight);
    const tiled = tilesOf(figures[0]).reduce(
      (sum, tile) => sum + seen(Number(tile.dataset.left), Number(tile.dataset.top), tile.naturalWidth, tile.naturalHeight), 0);
    const isCoarse = step > 1 && tilesOf(figures[0]).every((tile) => tile.complete) && zoom() * step > 2 && tiled < 0.999 * seen(0, 0, width, height);
    viewer.classList.toggle("coarse", isCoarse);
    status.textContent = [
      `Zoom ${Math.round(100 * zoom())}%`,
      pointer && `y ${Math.floor(pointer.y) + Number(plane.dataset.cropY)}, x ${Math.floor(pointer.x) + Number(plane.dataset.cropX)}`,
      isCoarse && `Parts of this view are in blocks of ${step} × ${step} pixels: the page has room for true pixels only where the errors are largest.`,
    ].filter(Boolean).join(" · ");
  }

  function draw() {
    figures.forEach((figure, at) => figure.classList.toggle("front", at === front));
    [...layers.children].forEach((button, at) => button.setAttribute("aria-pressed", at === front));
    const box = frame();
    if (!box.width) return; // while printing
    keepInside();
    viewer.classList.toggle("zoomed", zoom() > wholeZoom());
    const scale = zoom() * devicePixelRatio;
    if (scale * step > ENLARGED || scale >= NEARLY_TRUE) {
      for (const tile of tilesOf(plane)) tile.src ||= tile.dataset.src; // not before, so the page opens fast
    }
    for (const figure of isFlipping() ? [figures[front]] : figures) paint(figure, box, scale);
    describe(box);
  }

  // Zooms, and keeps the plane's point `fixed` where it is on the screen.
  function zoomBy(factor, fixed = camera) {
    const [before, whole] = [zoom(), wholeZoom()];
    const after = Math.min(before * factor, Math.max(MOST_ZOOM, whole));
    const isWhole = after <= whole && (factor < 1 || before >= whole);
    const shrink = before / (isWhole ? whole : after);
    Object.assign(camera, {
      x: fixed.x + (camera.x - fixed.x) * shrink,
      y: fixed.y + (camera.y - fixed.y) * shrink,
      zoom: isWhole ? 0 : after,
    });
  }

  function zoomToTruePixels() {
    if (!camera.zoom && plane.dataset.landing) [camera.y, camera.x] = plane.dataset.landing.split(" ").map(Number);
    camera.zoom = 1;
  }

  function pan(right, down) {
    camera.x += right / zoom();
    camera.y += down / zoom();
  }

  function bringToFront(at) {
    const hadFocus = document.activeElement.matches("#viewer canvas");
    front = at;
    draw();
    if (hadFocus) canvasOf(figures[front]).focus({ preventScroll: true });
  }

  function setFlipping(isOn) {
    const focused = figures.indexOf(document.activeElement.closest("figure"));
    viewer.classList.toggle("flipping", isOn);
    viewer.querySelector("[data-key=f]").setAttribute("aria-pressed", isOn);
    layers.hidden = !isOn;
    bringToFront(focused < 0 ? front : focused);
  }

  function flip() {
    const images = figures.filter((figure) => figure.matches(".image")).length;
    if (isFlipping()) bringToFront(front + 1 < images ? front + 1 : 0);
    else setFlipping(true);
  }

  function open(id) {
    const hadFocus = document.activeElement.matches("#viewer canvas");
    for (const figure of figures) canvasOf(figure).remove();
    plane?.classList.remove("current");
    plane = document.getElementById(id);
    plane.classList.add("current");
    chooser.value = id;
    if (width !== Number(plane.dataset.width) || height !== Number(plane.dataset.height)) camera.zoom = 0;
    [width, height, step] = ["width", "height", "step"].map((key) => Number(plane.dataset[key]));
    figures = [...plane.querySelectorAll("figure:not(.graph)")];
    layers.replaceChildren(...figures.map((figure, at) => {
      const canvas = Object.assign(document.createElement("canvas"), { tabIndex: 0 });
      canvas.setAttribute("role", "application");
      canvas.setAttribute("aria-label", `${figure.dataset.title}: arrows pan, plus and minus zoom, space flips`);
      figure.querySelector(".overview").after(canvas);
      const button = Object.assign(document.createElement("button"), { className: "control", textContent: figure.dataset.title });
      button.addEventListener("click", () => bringToFront(at));
      return button;
    }));
    marked = pointer = null;
    bringToFront(Math.min(front, figures.length - 1));
    if (hadFocus) canvasOf(figures[front]).focus({ preventScroll: true });
  }

  const turn = (by) => open(chooser.options[(chooser.selectedIndex + by + chooser.length) % chooser.length].value);
  const actions = {
    "+": () => zoomBy(2),
    "=": () => zoomBy(2),
    "-": () => zoomBy(0.5),
    0: () => (camera.zoom = 0),
    1: zoomToTruePixels,
    f: () => setFlipping(!isFlipping()),
    " ": flip,
    "[": () => turn(-1),
    "]": () => turn(1),
    arrowleft: () => pan(-PAN_PIXELS, 0),
    arrowright: () => pan(PAN_PIXELS, 0),
    arrowup: () => pan(0, -PAN_PIXELS),
    arrowdown: () => pan(0, PAN_PIXELS),
  };

  // Listens on the pictures alone, and draws afterwards.
  function onPicture(type, handle) {
    viewer.addEventListener(type, (event) => {
      if (!event.target.matches("canvas")) return;
      handle(event);
      draw();
    }, { passive: false });
  }

  function pointOf({ clientX, clientY, target }) {
    const box = target.getBoundingClientRect();
    return {
      x: camera.x + (clientX - box.left - box.width / 2) / zoom(),
      y: camera.y + (clientY - box.top - box.height / 2) / zoom(),
    };
  }

  const fingers = new Map(); // the last event of each pointer that is down
  let dragged = 0;
  onPicture("pointerdown", (event) => {
    event.target.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, event);
    dragged = 0;
  });
  onPicture("pointermove", (event) => {
    const last = fingers.get(event.pointerId);
    if (last) {
      const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
      const other = [...fingers.values()].find((finger) => finger !== last);
      if (other) zoomBy(apart(event, other) / apart(last, other) || 1, pointOf(other));
      else pan(last.clientX - event.clientX, last.clientY - event.clientY);
      dragged += apart(event, last);
      fingers.set(event.pointerId, event);
    }
    const { x, y } = pointOf(event);
    pointer = x >= 0 && y >= 0 && x < width && y < height ? { x, y } : null;
  });
  for (const type of ["pointerup", "pointercancel"]) onPicture(type, (event) => fingers.delete(event.pointerId));
  onPicture("pointerout", () => (pointer = null));
  onPicture("click", () => isFlipping() && dragged < 4 && flip());
  onPicture("dblclick", (event) => isFlipping() || zoomBy(event.shiftKey ? 0.5 : 2, pointOf(event)));
  onPicture("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    zoomBy(2 ** (-Math.max(Math.min(event.deltaY, 50), -50) / 100), pointOf(event));
  });
  onPicture("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.metaKey || event.ctrlKey !== event.altKey) return; // AltGr is both
    event.preventDefault();
    action();
  });

  document.addEventListener("click", ({ target }) => {
    const { key, show, row, column } = target.closest("button")?.dataset ?? {};
    if (key) actions[key]();
    else if (show) {
      open(show);
      marked = row ? { x: Number(column) + 0.5, y: Number(row) + 0.5 } : null;
      Object.assign(camera, marked, { zoom: marked ? Math.max(4, wholeZoom()) : 0 });
      viewer.scrollIntoView();
      canvasOf(figures[front]).focus({ preventScroll: true });
    } else return;
    draw();
  });
  chooser.addEventListener("change", () => open(chooser.value));
  viewer.querySelector("input").addEventListener("input", ({ target }) => {
    viewer.style.setProperty("--brightness", 2 ** target.value);
  });
  open(chooser.options[0].value);
  let request;
  function drawSoon() {
    cancelAnimationFrame(request);
    request = requestAnimationFrame(draw);
  }
  viewer.addEventListener("load", drawSoon, true);
  new ResizeObserver(drawSoon).observe(viewer);
}
