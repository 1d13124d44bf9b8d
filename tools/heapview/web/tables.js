// The totals, and the tables of growth, types, roots and pins.
/* global answer, byId, bytes, change, code, colourOf, count, counted, data, heap, link, make,
   stateOf, typeLabel */
/* exported showTotals, showTables */

const FIRST_ROWS = 10;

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

const pathLink = (row) => (row.sample === null ? "" : link("path", row.sample));
const pinLink = (row) =>
    make("button", { className: "link", onclick: () => answer(row.sample, row.group) }, "list");

// A column is its heading, its class, and a function from a row to its cell's content.
function showTable(id, { shown, total }, columns, otherwise, action = pathLink) {
    if (!total) {
        byId(id).append(make("p", { className: "quiet" }, otherwise));
        return;
    }
    const all = [...columns, ["", "go", action]];
    const line = (row) => make("tr", {}, ...all.map(([heading, className, content]) => {
        const cell = make("td", { className }, content(row));
        cell.dataset.heading = heading; // for a narrow page, where a row has no columns
        return cell;
    }));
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
            body.children[FIRST_ROWS].querySelector("button")?.focus();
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

function describeLeak({ root, name, added, change: size, keeps }) {
    const each = ([kept, objects]) =>
        [", ", `${count(Number((objects / added).toPrecision(2)))}\u00a0\u00d7\u00a0`, code(kept)];
    const kept = keeps.slice(0, FIRST_ROWS).flatMap(each).slice(1);
    return make("p", { className: "leak" },
        make("b", {}, `${count(added)} more `, code(name), added === 1 ? " object" : " objects"),
        ", kept by ", code(root), ": ", change(size),
        `. On average each costs ${bytes(Math.round(size / added))}`,
        kept.length ? ", and keeps " : "", ...kept, keeps.length > FIRST_ROWS ? " and more." : ".");
}

function showGrowth(growth) {
    byId("growth").hidden = false;
    byId("earlier").textContent = growth.label ? `\u201c${growth.label}\u201d` : "the earlier snapshot";
    byId("finding").before(...growth.leaks.map(describeLeak));
    byId("finding").append("In all, live objects changed by ", change(growth.change), ".");
    if (growth.top && !growth.leaks.length) {
        byId("finding").append(" The root that grew most is ", code(growth.top[0]),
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
    ], "Nothing is pinned, so a slide can join all the free memory of each bank.", pinLink);
}
