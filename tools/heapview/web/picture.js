// The picture of each bank, and what the mouse and the keyboard do in it.
/* global answer, byId, bytes, colours, data, heap, hex, itemAt, make, pinnedBy, remember, select,
   show, state, stateOf, swatch, typeLabel, typeOf */
/* exported showPicture */

const ROW_PIXELS = 13;
const SMALLEST_SPAN = 1024;
const ZOOM = 4;
const DRAG_PIXELS = 4; // a shorter move is a click
const MAX_OUTLINES = 5000;

const views = []; // one for each bank

// Shows the addresses from `from` to `to` of one bank, in rows that read like text.
class View {
    constructor(bank, rows) {
        Object.assign(this, { bank, rows, from: bank.base, to: bank.end, grip: null });
        this.caption = make("figcaption");
        this.canvas = make("canvas", {
            tabIndex: 0,
            onpointerdown: (event) => this.press(event),
            onpointermove: (event) => this.move(event),
            onpointerup: (event) => this.release(event),
            onpointercancel: () => (this.grip = null),
            onpointerleave: () => this.describe(-1),
            onkeydown: (event) => this.type(event),
            onkeyup: () => remember(),
        });
        this.canvas.setAttribute("role", "application");
        this.canvas.setAttribute("aria-label", `The bank at ${hex(bank.base)}, coloured by type`);
        this.canvas.setAttribute("aria-describedby", "keys");
        this.canvas.style.height = `${rows * ROW_PIXELS}px`;
        byId("banks").append(make("figure", {}, this.canvas, this.caption));
    }

    holds(address) {
        return address >= this.bank.base && address < this.bank.end;
    }

    isWhole() {
        return this.from === this.bank.base && this.to === this.bank.end;
    }

    rowBytes() {
        return (this.to - this.from) / this.rows;
    }

    itemUnder(event) {
        const row = Math.min(Math.floor(event.offsetY / ROW_PIXELS), this.rows - 1);
        const rows = row + event.offsetX / this.canvas.clientWidth;
        return itemAt(Math.min(this.from + rows * this.rowBytes(), this.to - 1));
    }

    press(event) {
        if (event.button === 0) {
            this.grip = { x: event.clientX, y: event.clientY, from: this.from, dragged: false };
            this.canvas.setPointerCapture(event.pointerId);
        }
    }

    // A drag keeps the byte that was gripped under the pointer.
    move(event) {
        if (!this.grip) {
            this.describe(this.itemUnder(event));
            return;
        }
        const [across, down] = [event.clientX - this.grip.x, event.clientY - this.grip.y];
        if (this.grip.dragged || Math.hypot(across, down) > DRAG_PIXELS) {
            const rows = Math.round(down / ROW_PIXELS) + across / this.canvas.clientWidth;
            this.grip.dragged = true;
            this.place(this.grip.from - rows * this.rowBytes(), this.to - this.from);
            this.draw();
        }
    }

    release(event) {
        if (this.grip?.dragged) {
            remember();
        } else if (this.grip) {
            select(this.itemUnder(event));
        }
        this.grip = null;
    }

    // The item that a key leads to, or undefined. From another bank, a key leads into this one.
    neighbour(key) {
        const { base, end } = this.bank;
        const [at, size] = [heap.address[state.item], heap.size[state.item]];
        const target = {
            ArrowLeft: at - 1,
            ArrowRight: at + size,
            ArrowUp: at - this.rowBytes(),
            ArrowDown: at + Math.max(size, this.rowBytes()),
            Home: base,
            End: end - 1,
        }[key];
        if (target === undefined) {
            return undefined;
        }
        const isStray = key.startsWith("Arrow") && !this.holds(at);
        return itemAt(isStray ? this.from : Math.min(Math.max(target, base), end - 1));
    }

    type(event) {
        if (event.altKey || event.ctrlKey || event.metaKey) {
            return;
        }
        const item = this.neighbour(event.key);
        if (item !== undefined) {
            state.item = item;
            this.reveal();
            show();
        } else if (["+", "=", "-"].includes(event.key)) {
            this.zoom(event.key === "-" ? ZOOM : 1 / ZOOM);
            drawAll();
        } else if (event.key === "Enter") {
            answer(state.item);
        } else {
            return;
        }
        event.preventDefault();
    }

    describe(item) {
        const row = bytes(Math.round(this.rowBytes()));
        this.caption.textContent = item < 0
            ? `${hex(this.from)} to ${hex(this.to)}, ${row} to a row`
            : `${hex(heap.address[item])}  ${typeOf(item).label}, ${bytes(heap.size[item])}, ` +
              (heap.pinned[item] ? "pinned" : stateOf(item));
    }

    // Shows `span` bytes from `from`, or the nearest range that the bank has.
    place(from, span) {
        const { base, end } = this.bank;
        const fitted = Math.min(Math.max(Math.round(span), SMALLEST_SPAN), end - base);
        this.from = Math.min(Math.max(Math.round(from), base), end - fitted);
        this.to = this.from + fitted;
    }

    // Scales the range by `factor`, about the chosen item if it is in view.
    zoom(factor) {
        const chosen = heap.address[state.item];
        const span = Math.max((this.to - this.from) * factor, SMALLEST_SPAN);
        const centre = chosen >= this.from && chosen < this.to ? chosen : (this.from + this.to) / 2;
        this.place(centre - span / 2, span);
    }

    reveal() {
        const chosen = heap.address[state.item];
        if (this.holds(chosen) && (chosen < this.from || chosen >= this.to)) {
            this.place(chosen - (this.to - this.from) / 2, this.to - this.from);
        }
    }

    draw() {
        const ratio = window.devicePixelRatio;
        const width = (this.canvas.width = Math.round(this.canvas.clientWidth * ratio));
        this.canvas.height = Math.round(this.rows * ROW_PIXELS * ratio);
        const pen = this.canvas.getContext("2d");
        const theme = getComputedStyle(document.body);
        const [ink, card, free, garbage, other] = ["ink", "card", "free", "garbage", "other"]
            .map((name) => theme.getPropertyValue(`--${name}`));
        const pixels = width * this.rows;
        const pixelAt = (address) => Math.min(Math.max(
            Math.round(((address - this.from) / (this.to - this.from)) * pixels), 0), pixels);
        const paint = (from, to, colour, top, height) => {
            pen.fillStyle = colour;
            for (let at = from; at < to; at += width - (at % width)) {
                const y = (Math.floor(at / width) * ROW_PIXELS + top) * ratio;
                pen.fillRect(at % width, y, Math.min(to - at, width), height * ratio);
            }
        };
        const fill = (item) => ({ free, garbage })[stateOf(item)] ||
            colours.get(typeOf(item).label) || other;

        // An item that is narrower than a pixel may go unseen, but its pin never does.
        let pinsEnd = 0;
        const pins = [];
        for (let item = itemAt(this.from); heap.address[item] < this.to; item++) {
            const from = pixelAt(heap.address[item]);
            const to = pixelAt(heap.address[item] + heap.size[item]);
            if (to > from) {
                paint(from, to - (to - from > 4 * ratio), fill(item), 0, ROW_PIXELS - 2);
            }
            if (heap.pinned[item] && to + 2 > pinsEnd) {
                pinsEnd = Math.max(to, from + 2);
                pins.push([from, pinsEnd]);
            }
        }
        pins.forEach(([from, to]) => paint(from, to, ink, ROW_PIXELS - 6, 4));

        const outline = (item, rim) => {
            const [start, end] = [heap.address[item], heap.address[item] + heap.size[item]];
            if (end > this.from && start < this.to) {
                const from = Math.min(pixelAt(start), pixels - 1);
                const to = Math.max(pixelAt(end), from + 2);
                for (const [colour, wide] of [[card, 2 * rim], [ink, rim], [fill(item), 0]]) {
                    const across = Math.round(wide * ratio);
                    paint(Math.max(from - across, 0), to + across, colour, -wide,
                        ROW_PIXELS - 2 + 2 * wide);
                }
            }
        };
        pinnedBy(state.pin).slice(0, MAX_OUTLINES).forEach((item) => outline(item, 1));
        outline(state.item, 2);
        this.canvas.classList.toggle("zoomed", !this.isWhole());
        this.describe(-1);
    }
}

function drawAll() {
    views.forEach((view) => view.draw());
    // Not `disabled`, which would take the focus from a button that has just been pressed.
    byId("zoom-out").ariaDisabled = views.every((view) => view.isWhole());
    byId("zoom-in").ariaDisabled = views.every(({ from, to }) => to - from <= SMALLEST_SPAN);
}

function showPicture() {
    const largest = Math.max(...data.banks.map((bank) => bank.end - bank.base));
    const most = largest > 1 << 18 ? 28 : 16;
    for (const bank of data.banks) {
        views.push(new View(bank, Math.max(4, Math.round((most * (bank.end - bank.base)) / largest))));
    }
    const keys = [...colours.keys()].map(typeLabel);
    const key = (name, ...sample) => make("span", {}, swatch(...sample), name);
    if (data.types.length > colours.size) {
        keys.push(key("other types", "var(--other)"));
    }
    keys.push(key("garbage", "var(--garbage)"), key("free", "var(--free)", "free"));
    keys.push(key("pinned", "", "pin"));
    byId("legend").append(...keys.map((each) => make("li", {}, each)));
    for (const [id, factor] of [["zoom-in", 1 / ZOOM], ["zoom-out", ZOOM]]) {
        byId(id).onclick = () => {
            views.forEach((view) => view.zoom(factor));
            drawAll();
            remember();
        };
    }
    window.addEventListener("resize", drawAll);
    window.matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
}
