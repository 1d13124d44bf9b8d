// The answer about one item: its path from a root, what it retains, and what pins it.
/* global answer, bytes, code, colourOf, count, counted, data, fieldName, heap, hex, make, state,
   stateOf, typeLabel, typeOf */
/* exported describeItem, describePin */

const MAX_STEPS = 60;
const MAX_HOLDERS = 12;
const MAX_RETAINED = 8;
const LINKS_AT_ONCE = 200;

function link(text, item) {
    return make("button", { className: "link", onclick: () => answer(item) }, text);
}

const addressLink = (item) => link(hex(heap.address[item]), item);

// ---- The path ----

// From the root's own object on. Steps through the same field of the same type become one.
function pathTo(item) {
    const steps = [];
    for (let at = item; heap.parent[at] >= 0; at = heap.parent[at]) {
        const holder = heap.parent[at];
        const offset = heap.offset[at];
        const last = steps[steps.length - 1];
        if (last && last.offset === offset && typeOf(last.holder).label === typeOf(holder).label) {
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
        node.style.setProperty("--dot", colourOf(typeOf(at).label));
        return node;
    };
    const step = ({ holder, offset, repeats }) => stop(
        holder,
        code(fieldName(holder, offset)),
        repeats > 1 ? make("b", {}, ` \u00d7 ${count(repeats)}`) : "",
        make("span", {}, repeats > 1 ? "from " : "of ", addressLink(holder),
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
        stop(item, code(typeOf(item).label), make("span", {}, "this object")));
}

// ---- What it retains ----

// The objects that would die with `item`, by type, and for each type the one that retains most.
function retainedBy(item) {
    if (!heap.firstKept) {
        heap.firstKept = new Int32Array(heap.keeper.length).fill(-1);
        heap.nextKept = new Int32Array(heap.keeper.length);
        heap.keeper.forEach((keeper, kept) => {
            if (keeper >= 0) {
                heap.nextKept[kept] = heap.firstKept[keeper];
                heap.firstKept[keeper] = kept;
            }
        });
    }
    const types = new Map();
    for (const stack = [item]; stack.length;) {
        for (let kept = heap.firstKept[stack.pop()]; kept >= 0; kept = heap.nextKept[kept]) {
            const name = typeOf(kept).label;
            if (!types.has(name)) {
                types.set(name, { name, objects: 0, size: 0, sample: kept });
            }
            const type = types.get(name);
            type.objects++;
            type.size += heap.size[kept];
            type.sample = heap.retained[kept] > heap.retained[type.sample] ? kept : type.sample;
            stack.push(kept);
        }
    }
    return [...types.values()].sort((a, b) => b.size - a.size);
}

function list(lines, total, className) {
    const rest = total > lines.length ? [`and ${count(total - lines.length)} more`] : [];
    return make("ul", { className },
        ...[...lines, ...rest].map((line) => make("li", {}, ...[line].flat())));
}

function showRetained(item) {
    const types = retainedBy(item);
    const lines = types.slice(0, MAX_RETAINED).map(({ name, objects, size, sample }) =>
        [typeLabel(name), " ", link(counted(objects, "object"), sample), `, ${bytes(size)}`]);
    return types.length
        ? [make("h3", {}, "What would die with it"), list(lines, types.length, "retained")] : [];
}

// ---- Pins ----

// Calls `visit` with the item, the group, and a function that names the holder, for each pin.
function eachPin(visit) {
    for (const [root, item, group] of data.rootPins) {
        visit(item, group, () => [code(data.rootNames[root])]);
    }
    heap.pinTarget.forEach((item, pin) => visit(item, heap.pinGroup[pin], () => [
        code(`undeclared word ${fieldName(heap.pinHolder[pin], heap.pinOffset[pin])}`),
        " of ", addressLink(heap.pinHolder[pin])]));
}

const pinnedItems = new Map([[-1, []]]); // by group

function pinnedBy(group) {
    if (!pinnedItems.has(group)) {
        const items = new Set();
        eachPin((item, its) => its === group && items.add(item));
        pinnedItems.set(group, [...items].sort((a, b) => a - b));
    }
    return pinnedItems.get(group);
}

function showHolders(item) {
    const holders = [];
    const remedies = new Set();
    eachPin((target, group, holder) => {
        if (target === item) {
            holders.push(holder);
            remedies.add(data.remedies[group] || "name that field in its type's SNUG_TYPE");
        }
    });
    const lines = holders.slice(0, MAX_HOLDERS).map((holder) => holder());
    return [
        make("h3", {}, "Pinned by"), list(lines, holders.length, "holders"),
        make("h3", {}, "To let it move"),
        list([...remedies].slice(0, MAX_HOLDERS), remedies.size, "remedies"),
    ];
}

// Every object that a row of the table of pins stands for.
function describePin(group) {
    const items = pinnedBy(group);
    const links = make("p", { className: "addresses" });
    const more = make("button", { className: "more" }, "Show more");
    const extend = () => {
        const shown = links.childElementCount;
        const added = items.slice(shown, shown + LINKS_AT_ONCE).map((item) => Object.assign(
            addressLink(item), { ariaCurrent: item === state.item }));
        links.append(...added);
        more.hidden = links.childElementCount === items.length;
        return added[0];
    };
    extend();
    more.onclick = () => extend().focus();
    return [
        make("p", {}, code(data.pins.shown[group].name), ` pins ${counted(items.length, "object")}:`),
        links, more,
    ];
}

function describeItem(item) {
    const title = make("p", {}, make("b", {}, code(typeOf(item).label)), " at ",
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
        ...(heap.pinned[item] ? showHolders(item) : []),
        ...showRetained(item),
        make("h3", {}, "Shortest path from a root"),
        showPath(item),
    ];
}
