// The data that page.py embeds, and words for it. Names from the device only ever become text
// nodes. page.py joins the scripts of this folder into one, and this comes first.
/* exported state, hex, counted, typeLabel, change, fieldName, load, itemAt, stateOf */
"use strict";

const PALETTE = [
    "#3b7dd8", "#e8873a", "#2ea58a", "#c957a3", "#e0bb2f", "#7e68d0", "#62b8e0", "#a0703f",
];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const fieldNames = new Map(
    data.fieldNames.map(([type, size, at, name]) => [`${at} ${size} ${type}`, name]));
const colours = new Map(
    data.types.slice(0, PALETTE.length).map((type, i) => [type.name, PALETTE[i]]));
const heap = {}; // a typed array for each column

// What the reader has chosen: an item, and a row of the table of pins. Each may be -1.
const state = { item: -1, pin: -1 };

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

function fieldName(item, offset) {
    const type = typeOf(item);
    if (type.role === "refs") {
        return `refs[${offset / data.wordBytes}]`;
    }
    const within = type.role === "declared" && type.size ? offset % type.size : offset;
    const element = within === offset ? "" : `[${Math.floor(offset / type.size)}]`;
    const member = fieldNames.get(`${within} ${type.size} ${type.name}`);
    return type.name + element + (member || `+${within}`);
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
