// What is chosen, and how the address box, the focus and the browser's history follow it.
/* global byId, data, describeItem, describePin, drawAll, heap, hex, itemAt, load, make, pinnedBy,
   showPicture, showTables, showTotals, state, views */
/* exported select */

let asker = null; // what had the focus before the answer took it

function show() {
    byId("pin").replaceChildren(...(state.pin < 0 ? [] : describePin(state.pin)));
    byId("object").replaceChildren(...describeItem(state.item));
    byId("address").value = hex(heap.address[state.item]);
    byId("answer").classList.add("open");
    drawAll();
}

// ---- History ----

// As in #at=0x20000040&pin=0&zoom=20000000-20000400, with a range for each bank.
function fragment() {
    const zoom = views.map(({ from, to }) => `${from.toString(16)}-${to.toString(16)}`);
    return `#at=${hex(heap.address[state.item])}` + (state.pin < 0 ? "" : `&pin=${state.pin}`) +
        (views.every((view) => view.isWhole()) ? "" : `&zoom=${zoom}`);
}

function remember() {
    history.replaceState(null, "", fragment());
}

// An object of what leaks, or else of what retains the most.
function firstChoice() {
    const { leaks = [], rows = { shown: [] } } = data.growth || {};
    const candidates = [...leaks, ...rows.shown.filter((row) => row.change > 0), ...data.types];
    return candidates.find((row) => row.sample !== null)?.sample ?? 0;
}

// The fragment may have been edited, or be from a report that this one has replaced.
function recall() {
    const saved = new URLSearchParams(location.hash.slice(1));
    const item = itemAt(Number(saved.get("at") ?? NaN));
    const zoom = (saved.get("zoom") || "").split(",");
    state.item = item < 0 ? firstChoice() : item;
    state.pin = data.pins.shown[parseInt(saved.get("pin"), 10)]?.group ?? -1;
    views.forEach((view, i) => {
        const [from, to] = (zoom[i] || "").split("-").map((text) => parseInt(text, 16));
        view.place(...(from < to ? [from, to - from] : [0, Infinity]));
    });
    show();
    byId("answer").classList.toggle("open", item >= 0);
}

// ---- Choosing ----

// The list of what a pin holds stays for as long as the item is on it.
function select(item, pin = state.pin) {
    if (item < 0) {
        return;
    }
    const before = fragment();
    state.item = item;
    state.pin = pinnedBy(pin).includes(item) ? pin : -1;
    show();
    if (fragment() !== before) {
        history.pushState(null, "", fragment());
    }
}

// Selects an item, brings it into the picture, and moves the focus to the answer.
function answer(item, pin = state.pin) {
    if (!byId("result").contains(document.activeElement)) {
        asker = document.activeElement;
    }
    select(item, pin);
    views.forEach((view) => view.reveal());
    drawAll();
    remember();
    byId("result").focus({ preventScroll: true });
    byId("answer").scrollTop = 0;
}

// What `text` may mean, the likeliest first. People paste from logs, source and debuggers.
function addressesIn(text) {
    const marked = text.match(/\b0x[0-9a-f][0-9a-f_']*/gi);
    if (marked) {
        return marked.map((each) => Number(each.replace(/[_']/g, "")));
    }
    const [, digits] = text.match(/(?:^|[=:)])[\s"'([<]*([0-9a-f]+)h?\W*$/i) || [];
    return digits ? [parseInt(digits, 16), Number(digits)] : [];
}

function lookUp(text) {
    const addresses = addressesIn(text);
    const item = addresses.map(itemAt).find((each) => each >= 0);
    if (item !== undefined) {
        answer(item);
        return;
    }
    const banks = data.banks.map(({ base, end }) => `${hex(base)} to ${hex(end)}`).join(", ");
    byId("pin").replaceChildren();
    byId("object").replaceChildren(make("p", {}, addresses.length
        ? `${hex(addresses[0])} is outside the heap, which covers ${banks}.`
        : `That is not an address. Enter one in hex, such as ${hex(data.banks[0].base)}.`));
    byId("answer").classList.add("open");
}

function leaveAnswer() {
    byId("answer").classList.remove("open");
    (asker || byId("address")).focus();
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
        lookUp(byId("address").value);
    };
    byId("address").onfocus = () => byId("address").select();
    byId("close").onclick = leaveAnswer;
    byId("answer").onkeydown = (event) => {
        if (event.key === "Escape") {
            leaveAnswer();
        }
    };
    window.addEventListener("popstate", recall);
    recall();
    document.body.setAttribute("data-ready", "true");
}

main();
