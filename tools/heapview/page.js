
// Shows the data that page.py embeds. Names from the device only ever become text nodes.
"use strict";

const PALETTE = [
    "#3b7dd8", "#e8873a", "#2ea58a", "#c957a3", "#e0bb2f", "#7e68d0", "#62b8e0", "#a0703f",
];
const ROW_PIXELS = 13;
const FIRST_ROWS = 10;
const MAX_STEPS = 60;
const MAX_HOLDERS = 12;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const fieldNames = new Map(data.fieldNames.map(([type, at, name]) => [`${at} ${type}`, name]));
const colours = new Map(
    data.types.slice(0, PALETTE.length).map((type, i) => [type.name, PALETTE[i]]));
const heap = {}; // a typed array for each column
const views = []; // one for each bank
let selected = -1;

// ---- Text ----

function make(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
}

const hex = (address) => `0x${address.toString(16)}`;
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const code = (text) => make("code", {}, text);
const typeOf = (item) => data.kinds[heap.kind[item]];
const colourOf = (name) => colours.get(name) || "var(--other)";

function bytes(size) {
    if (size < 1024) {
        return `${count(size)} B`;
    }
    return size < 1 << 20 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / 2 ** 20).toFixed(2)} MiB`;
}

function change(size) {
    const sign = size < 0 ? "\u2212" : "+";
    return make("b", { className: size > 0 ? "up" : "down" }, sign + bytes(Math.abs(size)));
}

function swatch(colour, className = "") {
    const node = make("span", { className: `swatch ${className}` });
    node.style.background = colour;
    return node;
}

const typeLabel = (name) => make("span", {}, swatch(colourOf(name)), code(name));

function link(text, item) {
    return make("button", { className: "link", onclick: () => select(item, true) }, text);
}

function fieldName(item, offset) {
    const type = typeOf(item);
    if (type.role === "refs") {
        return `refs[${offset / data.wordBytes}]`;
    }
    const within = type.role === "declared" && type.size ? offset % type.size : offset;
    const element = within === offset ? "" : `[${Math.floor(offset / type.size)}]`;
    return type.name + element + (fieldNames.get(`${within} ${type.name}`) || `+${within}`);
}

// ---- The heap's columns ----

async function unpack(text) {
    const raw = atob(text);
    const packed = new Uint8Array(raw.length);
    for (let i = 0; i < raw.length; i++) {
        packed[i] = raw.charCodeAt(i);
    }
    const stream = new Blob([packed]).stream().pipeThrough(new window.DecompressionStream("deflate"));
    return new Int32Array(await new Response(stream).arrayBuffer());
}

async function load() {
    for (const [name, text] of Object.entries(data.columns)) {
        heap[name] = await unpack(text);
    }
    heap.address = new Float64Array(heap.size.length);
    let item = 0;
    for (const bank of data.banks) {
        bank.end = bank.base;
        for (const end = item + bank.items; item < end; item++) {
            heap.address[item] = bank.end;
            bank.end += heap.size[item];
        }
    }
    heap.pinned = new Uint8Array(heap.size.length);
    heap.pinTarget.forEach((target) => (heap.pinned[target] = 1));
    data.rootPins.forEach(([, target]) => (heap.pinned[target] = 1));
}

// The item that holds `address`, or -1.
function itemAt(address) {
    let low = 0;
    for (let high = heap.address.length; high - low > 1;) {
        const middle = (low + high) >> 1;
        [low, high] = heap.address[middle] <= address ? [middle, high] : [low, middle];
    }
    return address >= heap.address[low] && address < heap.address[low] + heap.size[low] ? low : -1;
}

function stateOf(item) {
    if (heap.root[item] >= 0 || typeOf(item).role === "pool") {
        return "live";
    }
    return typeOf(item).role === "free" ? "free" : "garbage";
}

function showTotals() {
    const totals = { live: 0, garbage: 0, free: 0 };
    let [objects, pins, pinnedBytes] = [0, 0, 0];
    heap.size.forEach((size, item) => {
        totals[stateOf(item)] += size;
        objects += heap.root[item] >= 0;
        pins += heap.pinned[item];
        pinnedBytes += heap.pinned[item] * size;
    });
    const all = totals.live + totals.garbage + totals.free;
    const share = (size) => `${Math.round((100 * size) / all)}%`;
    const tiles = [
        ["Live", totals.live, `${share(totals.live)}, ${counted(objects, "object")}`],
        ["Garbage", totals.garbage, share(totals.garbage)],
        ["Free", totals.free, share(totals.free)],
        ["Largest free piece", data.largestFree, ""],
        ["Pinned", pinnedBytes, counted(pins, "object")],
    ];
    for (const [name, size, aside] of tiles) {
        const value = make("dd", {}, bytes(size), make("small", {}, aside));
        byId("totals").append(make("div", {}, make("dt", {}, name), value));
    }
    const facts = [`${bytes(all)} in ${counted(data.banks.length, "bank")}`];
    facts.push(counted(data.stats.collections || 0, "collection"));
    if (data.stats.failed_bytes) {
        facts.push(`last refused request: ${bytes(data.stats.failed_bytes)}`);
    }
    byId("facts").textContent = facts.join(" \u00b7 ");
}

// ---- The picture ----

// Shows the addresses from `from` to `to` of one bank, in rows that read like text.
class View {
    constructor(bank, rows) {
        Object.assign(this, { bank, rows, from: bank.base, to: bank.end });
        this.caption = make("figcaption");
        this.canvas = make("canvas", {
            onmousemove: (event) => this.describe(this.itemUnder(event)),
            onmouseleave: () => this.describe(-1),
            onclick: (event) => select(this.itemUnder(event), false),
        });
        this.canvas.setAttribute("role", "img");
        this.canvas.setAttribute("aria-label", `The bank at ${hex(bank.base)}, coloured by type`);
        this.canvas.style.height = `${rows * ROW_PIXELS}px`;
        byId("banks").append(make("figure", {}, this.canvas, this.caption));
    }

    holds(address) {
        return address >= this.bank.base && address < this.bank.end;
    }

    itemUnder(event) {
        const row = Math.min(Math.floor(event.offsetY / ROW_PIXELS), this.rows - 1);
        const place = (row + event.offsetX / this.canvas.clientWidth) / this.rows;
        return itemAt(Math.min(this.from + place * (this.to - this.from), this.to - 1));
    }

    describe(item) {
        const row = bytes(Math.round((this.to - this.from) / this.rows));
        this.caption.textContent = item < 0
            ? `${hex(this.from)} to ${hex(this.to)}, ${row} to a row`
            : `${hex(heap.address[item])}  ${typeOf(item).name}, ${bytes(heap.size[item])}, ` +
              (heap.pinned[item] ? "pinned" : stateOf(item));
    }

    // Scales the range by `factor`, about the selected item if this bank has it.
    zoom(factor) {
        const { base, end } = this.bank;
        const chosen = heap.address[selected];
        const span = Math.min(Math.max(Math.round((this.to - this.from) * factor), 1024), end - base);
        const centre = this.holds(chosen) ? chosen : (this.from + this.to) / 2;
        this.from = Math.min(Math.max(Math.round(centre - span / 2), base), end - span);
        this.to = this.from + span;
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
            colours.get(typeOf(item).name) || other;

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

        const chosen = heap.address[selected];
        if (chosen + heap.size[selected] > this.from && chosen < this.to) {
            const from = Math.min(pixelAt(chosen), pixels - 1);
            const to = Math.max(pixelAt(chosen + heap.size[selected]), from + 2);
            const rim = Math.round(2 * ratio);
            paint(Math.max(from - 2 * rim, 0), to + 2 * rim, card, -4, ROW_PIXELS + 6);
            paint(Math.max(from - rim, 0), to + rim, ink, -2, ROW_PIXELS + 2);
            paint(from, to, fill(selected), 0, ROW_PIXELS - 2);
        }
        this.describe(-1);
    }
}

function drawAll() {
    views.forEach((view) => view.draw());
    byId("zoom-out").disabled =
        views.every(({ from, to, bank }) => from === bank.base && to === bank.end);
    byId("zoom-in").disabled = views.every(({ from, to }) => to - from <= 1024);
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
    for (const [id, factor] of [["zoom-in", 1 / 4], ["zoom-out", 4]]) {
        byId(id).onclick = () => {
            views.forEach((view) => view.zoom(factor));
            drawAll();
        };
    }
    window.addEventListener("resize", drawAll);
    window.matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
}

// ---- One object ----

// From the root's own object on. Steps through the same field of the same type become one.
function pathTo(item) {
    const steps = [];
    for (let at = item; heap.parent[at] >= 0; at = heap.parent[at]) {
        const holder = heap.parent[at];
        const offset = heap.offset[at];
        const last = steps[steps.length - 1];
        if (last && last.offset === offset && typeOf(last.holder).name === typeOf(holder).name) {
            last.holder = holder;
            last.repeats++;
        } else {
            steps.push({ holder, offset, repeats: 1 });
        }
    }
    return steps.reverse();
}

function showPath(item) {
    const stop = (at, ...children) => {
        const node = make("li", {}, ...children);
        node.style.setProperty("--dot", colourOf(typeOf(at).name));
        return node;
    };
    const step = ({ holder, offset, repeats }) => stop(
        holder,
        code(fieldName(holder, offset)),
        repeats > 1 ? make("b", {}, ` \u00d7 ${count(repeats)}`) : "",
        make("span", {}, repeats > 1 ? "from " : "of ", link(hex(heap.address[holder]), holder),
            `, which retains ${bytes(heap.retained[holder])}`));
    const steps = pathTo(item);
    const hidden = steps.length - MAX_STEPS;
    const stops = hidden <= 0 ? steps.map(step) : [
        ...steps.slice(0, MAX_STEPS / 2).map(step),
        make("li", {}, link(counted(hidden, "more step"), steps[steps.length - MAX_STEPS / 2].holder)),
        ...steps.slice(-MAX_STEPS / 2).map(step),
    ];
    return make("ol", { className: "path" },
        make("li", {}, code(data.rootNames[heap.root[item]])),
        ...stops,
        stop(item, code(typeOf(item).name), make("span", {}, "this object")));
}

function showHolders(item) {
    const holders = data.rootPins.filter(([, target]) => target === item)
        .map(([root]) => () => [code(data.rootNames[root])]);
    heap.pinTarget.forEach((target, pin) => {
        if (target === item) {
            const holder = heap.pinHolder[pin];
            holders.push(() => [code(`undeclared word ${fieldName(holder, heap.pinOffset[pin])}`),
                " of ", link(hex(heap.address[holder]), holder)]);
        }
    });
    const lines = holders.slice(0, MAX_HOLDERS).map((holder) => make("li", {}, ...holder()));
    if (holders.length > MAX_HOLDERS) {
        lines.push(make("li", {}, `and ${count(holders.length - MAX_HOLDERS)} more`));
    }
    return make("ul", { className: "holders" }, ...lines);
}

function describeItem(item) {
    const title = make("p", {}, make("b", {}, code(typeOf(item).name)), " at ",
        code(hex(heap.address[item])));
    const size = bytes(heap.size[item]);
    if (heap.root[item] < 0) {
        const why = {
            free: "It is free memory.",
            live: "It is a pool's bookkeeping, or its empty cells.",
            garbage: "Nothing keeps it. The next collection will reclaim it.",
        };
        return [title, make("p", { className: "quiet" }, `${size}. ${why[stateOf(item)]}`)];
    }
    return [
        title,
        make("p", { className: "quiet" }, `${size}; retains ${bytes(heap.retained[item])}.`),
        make("h3", {}, "Shortest path from a root"),
        showPath(item),
        ...(heap.pinned[item] ? [make("h3", {}, "Pinned by"), showHolders(item)] : []),
    ];
}

function select(item, reveal) {
    selected = item;
    byId("object").replaceChildren(
        ...(item < 0 ? [make("p", {}, "That is no address in the heap.")] : describeItem(item)));
    if (reveal) {
        views.forEach((view) => view.zoom(1));
        byId("object").scrollIntoView({ block: "nearest" });
    }
    drawAll();
}

// ---- Tables ----

// A column is its heading, its class, and a function from a row to its cell's content.
function showTable(id, { shown, total }, columns, otherwise) {
    if (!total) {
        byId(id).append(make("p", { className: "quiet" }, otherwise));
        return;
    }
    const all = [...columns, ["", "", (row) => (row.sample === null ? "" : link("path", row.sample))]];
    const line = (row) => make("tr", {},
        ...all.map(([, className, cell]) => make("td", { className }, cell(row))));
    const head = make("tr", {}, ...all.map(([name, className]) => make("th", { className }, name)));
    const body = make("tbody", {}, ...shown.slice(0, FIRST_ROWS).map(line));
    const table = make("table", {}, make("thead", {}, head), body);
    byId(id).append(make("div", { className: "scroll" }, table));
    if (total > FIRST_ROWS) {
        const text = total > shown.length
            ? `Show the largest ${shown.length} of ${count(total)}` : `Show all ${total}`;
        const more = make("button", { className: "more" }, text);
        more.onclick = () => {
            body.append(...shown.slice(FIRST_ROWS).map(line));
            more.remove();
        };
        byId(id).append(more);
    }
}

function barColumn(rows, key, colour) {
    const most = Math.max(1, ...rows.map((row) => Math.abs(row[key])));
    return ["", "bar", (row) => {
        const bar = make("div");
        bar.style.width = `${(100 * Math.abs(row[key])) / most}%`;
        bar.style.background = colour(row);
        return bar;
    }];
}

const sizeColumn = (heading, key) => [heading, "number", (row) => bytes(row[key])];
const objectsColumn = ["Objects", "number", (row) => count(row.objects)];
const typeColumn = ["Type", "", (row) => typeLabel(row.name)];

function showGrowth(growth) {
    byId("growth").hidden = false;
    byId("earlier").textContent = growth.label ? `\u201c${growth.label}\u201d` : "the earlier snapshot";
    byId("finding").append("Live objects changed by ", change(growth.change), ".");
    if (growth.top && growth.top[1] > 0) {
        byId("finding").append(" The root that grew most is ", make("b", {}, code(growth.top[0])),
            ", by ", change(growth.top[1]), ".");
    }
    showTable("growth", growth.rows, [
        typeColumn,
        ["Kept by", "", (row) => code(row.root)],
        ["Change", "number", (row) => change(row.change)],
        barColumn(growth.rows.shown, "change", (row) => colourOf(row.name)),
        ["Objects", "number", (row) => `${count(row.before)} \u2192 ${count(row.objects)}`],
    ], "Each root keeps as much of each type as before.");
}

function showTables() {
    const changes = new Map(data.growth ? data.growth.types : []);
    const changeColumn = ["Change", "number",
        (row) => (changes.get(row.name) ? change(changes.get(row.name)) : "")];
    if (data.growth) {
        showGrowth(data.growth);
    }
    showTable("types", { shown: data.types, total: data.types.length }, [
        typeColumn,
        sizeColumn("Retained", "retained"),
        barColumn(data.types, "retained", (row) => colourOf(row.name)),
        sizeColumn("Own", "size"),
        ...(data.growth ? [changeColumn] : []),
        objectsColumn,
        ["Mostly kept by", "", (row) => code(row.root)],
    ], "Nothing is live.");
    showTable("roots", data.roots, [
        ["Root", "", (row) => code(row.name)],
        sizeColumn("Keeps", "size"),
        barColumn(data.roots.shown, "size", () => ""),
        objectsColumn,
    ], "No root points into the heap.");
    showTable("pins", data.pins, [
        ["Held by", "", (row) => code(row.name)],
        objectsColumn,
        sizeColumn("Size", "size"),
        ["To let them move", "", (row) => row.remedy],
    ], "Nothing is pinned, so a slide can join all the free memory of each bank.");
}

async function main() {
    byId("label").textContent = data.label;
    document.title += data.label ? `: ${data.label}` : "";
    byId("notes").append(...data.notes.map((note) => make("p", { className: "note" }, note)));
    await load();
    showTotals();
    showPicture();
    showTables();
    byId("find").onsubmit = (event) => {
        event.preventDefault();
        select(itemAt(Number(`0x${byId("address").value.trim().replace(/^0x/i, "")}`)), true);
    };
    const grown = data.growth ? data.growth.rows.shown.filter((row) => row.change > 0) : [];
    const first = [...grown, ...data.types].find((row) => row.sample !== null);
    select(first ? first.sample : 0, false);
    document.body.setAttribute("data-ready", "true");
}

main();
