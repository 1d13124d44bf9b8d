"""One self-contained HTML page. All that comes from the device goes in as JSON, and page.js shows
it as text."""

from __future__ import annotations

import base64
import hashlib
import json
import struct
import zlib
from collections import Counter
from itertools import chain
from pathlib import Path

from .model import Heap
from .names import Names, Resolver
from .reach import Reach, Tally, add_to
from .retained import retained_sizes

MAX_ROWS = 200
NOTHING = Tally(0, 0)
Row = dict[str, object]


def column(values: list[int]) -> str:
    packed = struct.pack(f"<{len(values)}i", *values)
    return base64.b64encode(zlib.compress(packed, 1)).decode()


def shares(reach: Reach, names: Names) -> dict[tuple[str, str], Tally]:
    """The live objects of each group of roots and type name."""
    heap = reach.heap
    tallies: dict[tuple[str, str], Tally] = {}
    for (root, kind), tally in reach.by_root().items():
        add_to(tallies, (names.root_group(heap.roots[root]), heap.types[kind].name), *tally)
    return tallies


class Page:
    def __init__(self, heap: Heap, resolver: Resolver | None) -> None:
        self.heap, self.resolver = heap, resolver
        self.reach = reach = Reach(heap)
        slots, addresses = heap.slots, heap.addresses
        self.offsets = [
            slots[edge] - addresses[parent] if parent >= 0 else 0
            for parent, edge in zip(reach.parent, reach.edge)
        ]
        pins = reach.pinning_edges()
        self.pin_holders = [item for item, _ in pins]
        self.pin_offsets = [slots[edge] - addresses[item] for item, edge in pins]
        self.pin_targets = [heap.targets[edge] for _, edge in pins]
        self.pinning_roots = reach.pinning_roots()
        kind_of = heap.kinds.__getitem__
        fields = chain(
            zip(map(kind_of, reach.parent), self.offsets),
            zip(map(kind_of, self.pin_holders), self.pin_offsets),
        )
        self.names = Names(heap, resolver, fields)
        self.shares = shares(reach, self.names)
        self.samples = self.farthest()

    def farthest(self) -> dict[tuple[str, str], int]:
        """For each share, an object far from its root: that path shows the most."""
        heap, live = self.heap, self.reach.live
        keys = zip(map(self.reach.root.__getitem__, live), map(heap.kinds.__getitem__, live))
        ranks = sorted(dict(zip(keys, range(len(live)))).items(), key=lambda pair: pair[1])
        return {
            (self.names.root_group(heap.roots[root]), heap.types[kind].name): live[rank]
            for (root, kind), rank in ranks
        }

    def type_rows(self, retained: dict[str, int]) -> list[Row]:
        # Sorted, so that the largest share of each type is the one that stays.
        keepers = {
            name: root for root, name in sorted(self.shares, key=lambda key: self.shares[key].size)
        }
        census = self.reach.census()
        kept = {name: max(retained[name], tally.size) for name, tally in census.items()}
        return [
            {
                "name": name,
                "objects": census[name].objects,
                "size": census[name].size,
                "retained": kept[name],
                "root": keepers.get(name, ""),
                "sample": self.samples.get((keepers.get(name, ""), name)),
            }
            for name in sorted(census, key=lambda name: (-kept[name], name))
        ]

    def root_rows(self) -> list[Row]:
        tallies: dict[str, Tally] = {}
        samples = {}
        for key in sorted(self.shares, key=lambda key: self.shares[key].size):
            add_to(tallies, key[0], *self.shares[key])
            samples[key[0]] = self.samples[key]
        return [
            {"name": name, "objects": tally.objects, "size": tally.size, "sample": samples[name]}
            for name, tally in sorted(tallies.items(), key=lambda pair: -pair[1].size)
        ]

    def pin_rows(self) -> list[Row]:
        heap, names = self.heap, self.names
        by_field: dict[tuple[int, int], set[int]] = {}
        for holder, offset, target in zip(self.pin_holders, self.pin_offsets, self.pin_targets):
            kind = heap.kinds[holder]
            key = kind, heap.types[kind].field_offset(offset)
            if key not in by_field:
                by_field[key] = set()
            by_field[key].add(target)
        groups: dict[str, tuple[str, set[int]]] = {}
        for (kind, offset), targets in by_field.items():
            label = f"undeclared word {names.field(heap.types[kind], offset)}"
            remedy = names.field_remedy(heap.types[kind], offset)
            groups.setdefault(label, (remedy, set()))[1].update(targets)
        for index in self.pinning_roots:
            root = heap.roots[index]
            label = "undeclared word " * (root.holder == "static" and root.slot in names.statics)
            group = groups.setdefault(
                label + names.root_group(root), (names.root_remedy(root), set())
            )
            group[1].add(heap.root_targets[index])
        rows = [
            (-sum(map(heap.sizes.__getitem__, targets)), label, remedy, targets)
            for label, (remedy, targets) in groups.items()
        ]
        return [
            {
                "name": label,
                "remedy": remedy,
                "objects": len(items),
                "size": -size,
                "sample": min(items),
            }
            for size, label, remedy, items in sorted(rows, key=lambda row: row[:2])
        ]

    def growth(self, earlier: Heap) -> Row:
        before = shares(Reach(earlier), Names(earlier, self.resolver, ()))
        by_root: Counter[str] = Counter()
        by_type: Counter[str] = Counter()
        rows = []
        for key in before.keys() | self.shares.keys():
            then, now = before.get(key, NOTHING), self.shares.get(key, NOTHING)
            by_root[key[0]] += now.size - then.size
            by_type[key[1]] += now.size - then.size
            if then != now:
                rows.append((then.size - now.size, key, then.objects, now.objects))
        ranked = sorted(by_root.items(), key=lambda pair: (-pair[1], pair[0]))
        return {
            "label": earlier.label,
            "change": sum(by_root.values()),
            "types": sorted(by_type.items()),
            "top": ranked[0] if ranked else None,
            "rows": capped(
                [
                    {
                        "root": key[0],
                        "name": key[1],
                        "change": -fall,
                        "before": objects_then,
                        "objects": objects_now,
                        "sample": self.samples.get(key),
                    }
                    for fall, key, objects_then, objects_now in sorted(
                        rows, key=lambda row: (-abs(row[0]), row[:2])
                    )
                ]
            ),
        }

    def data(self) -> Row:
        heap, reach, names = self.heap, self.reach, self.names
        retained = retained_sizes(heap)
        return {
            "label": heap.label,
            "wordBytes": heap.word_bytes,
            "stats": heap.stats,
            "banks": [{"base": bank.base, "items": len(bank.sizes)} for bank in heap.banks],
            "kinds": {kind: each._asdict() for kind, each in heap.types.items()},
            "fieldNames": [[*key, name] for key, name in names.fields.items() if name],
            "rootNames": [names.root(root) for root in heap.roots],
            "rootPins": [[root, heap.root_targets[root]] for root in self.pinning_roots],
            "largestFree": max(reach.free_pieces(), default=0),
            "types": self.type_rows(retained.by_name),
            "roots": capped(self.root_rows()),
            "pins": capped(self.pin_rows()),
            "columns": {
                "kind": column(heap.kinds),
                "size": column(heap.sizes),
                "root": column(reach.root),
                "parent": column(reach.parent),
                "offset": column(self.offsets),
                "retained": column(retained.by_item),
                "pinHolder": column(self.pin_holders),
                "pinOffset": column(self.pin_offsets),
                "pinTarget": column(self.pin_targets),
            },
        }


def capped(rows: list[Row]) -> Row:
    return {"shown": rows[:MAX_ROWS], "total": len(rows)}


def render(heap: Heap, earlier: Heap | None, resolver: Resolver | None, notes: list[str]) -> str:
    page = Page(heap, resolver)
    data = page.data()
    data.update(growth=page.growth(earlier) if earlier else None, notes=notes)
    template, style, script = (
        Path(__file__).with_suffix(suffix).read_text(encoding="utf-8")
        for suffix in (".html", ".css", ".js")
    )
    # The data goes in last, so that nothing in it is taken for a place to fill.
    return (
        template.replace(
            "{{hash}}", base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        )
        .replace("{{style}}", style)
        .replace("{{script}}", script)
        .replace("{{data}}", json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))
    )
