"""One self-contained HTML page. All that comes from the device goes in as JSON, and the scripts in
web/ show it as text."""

from __future__ import annotations

import base64
import hashlib
import json
import struct
import zlib
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from .growth import find_leaks, lineages, shares
from .model import Heap
from .names import MAX_LOOKUPS, Names, Resolver
from .reach import NOTHING, Reach, Tally, add_to
from .retained import retained_sizes

MAX_ROWS = 200
WEB = Path(__file__).with_name("web")
SCRIPTS = ("heap.js", "picture.js", "answer.js", "tables.js", "main.js")
Row = dict[str, object]


def column(values: list[int]) -> str:
    packed = struct.pack(f"<{len(values)}i", *values)
    return base64.b64encode(zlib.compress(packed, 1)).decode()


class PinGroup(NamedTuple):
    """All that one field, variable or stack pins."""

    name: str
    remedy: str
    items: set[int]
    words: list[int]  # as indexes of the pinning words in objects
    roots: list[int]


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
        self.lineages = lineages(reach, self.names)
        self.shares = shares(self.lineages)
        self.samples = self.farthest()

    def farthest(self) -> dict[tuple[str, str], int]:
        """For each share, an object far from its root: that path shows the most."""
        heap, live = self.heap, self.reach.live
        keys = zip(map(self.reach.root.__getitem__, live), map(heap.kinds.__getitem__, live))
        ranks = sorted(dict(zip(keys, range(len(live)))).items(), key=lambda pair: pair[1])
        return {
            (self.names.root_group(heap.roots[root]), heap.labels[kind]): live[rank]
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

    def pin_groups(self) -> list[PinGroup]:
        """Those that pin the most bytes come first."""
        heap, names = self.heap, self.names
        by_field: dict[tuple[int, int], list[int]] = {}
        for word, (holder, offset) in enumerate(zip(self.pin_holders, self.pin_offsets)):
            kind = heap.kinds[holder]
            by_field.setdefault((kind, heap.types[kind].field_offset(offset)), []).append(word)
        groups: dict[tuple[str, str], PinGroup] = {}
        for (kind, offset), words in by_field.items():
            name = f"undeclared word {names.field(heap.types[kind], offset)}"
            remedy = names.field_remedy(heap.types[kind], offset)
            key = name, heap.labels[kind]
            group = groups.setdefault(key, PinGroup(name, remedy, set(), [], []))
            group.items.update(map(self.pin_targets.__getitem__, words))
            group.words.extend(words)
        for index in self.pinning_roots:
            root = heap.roots[index]
            name = "undeclared word " * (root.holder == "static" and root.slot in names.statics)
            name += names.root_group(root)
            remedy = names.root_remedy(root)
            group = groups.setdefault((name, ""), PinGroup(name, remedy, set(), [], []))
            group.items.add(heap.root_targets[index])
            group.roots.append(index)
        return sorted(groups.values(), key=lambda group: (-self.size_of(group.items), group.name))

    def size_of(self, items: set[int]) -> int:
        return sum(map(self.heap.sizes.__getitem__, items))

    def pins(self) -> tuple[Row, list[int]]:
        """The page's data on pins, and the group of each pinning word."""
        groups = self.pin_groups()
        group_of_word = [0] * len(self.pin_targets)
        for number, group in enumerate(groups):
            for word in group.words:
                group_of_word[word] = number
        rows = [
            {
                "name": group.name,
                "remedy": group.remedy,
                "objects": len(group.items),
                "size": self.size_of(group.items),
                "sample": min(group.items),
                "group": number,
            }
            for number, group in enumerate(groups[:MAX_ROWS])
        ]
        return {
            "pins": {"shown": rows, "total": len(groups)},
            "remedies": [group.remedy for group in groups[:MAX_LOOKUPS]],
            "rootPins": [
                [root, self.heap.root_targets[root], number]
                for number, group in enumerate(groups)
                for root in group.roots
            ],
        }, group_of_word

    def growth(self, earlier: Heap) -> Row:
        lineages_before = lineages(Reach(earlier), Names(earlier, self.resolver, ()))
        before = shares(lineages_before)
        by_root: Counter[str] = Counter()
        by_type: Counter[str] = Counter()
        changes = {}
        for key in sorted(before.keys() | self.shares.keys()):
            then, now = before.get(key, NOTHING), self.shares.get(key, NOTHING)
            by_root[key[0]] += now.size - then.size
            by_type[key[1]] += now.size - then.size
            if then != now:
                changes[key] = now.size - then.size
        grown = (+by_root).most_common()
        leaks = find_leaks(lineages_before, self.lineages, [root for root, _ in grown])
        leaking = [(leak.root, leak.name) for leak in leaks if (leak.root, leak.name) in changes]
        others = sorted(changes.keys() - set(leaking), key=lambda key: (-abs(changes[key]), key))
        return {
            "label": earlier.label,
            "change": sum(by_root.values()),
            "types": sorted(by_type.items()),
            "top": grown[0] if grown else None,
            "leaks": [
                {**leak._asdict(), "sample": self.samples[leak.root, leak.name]} for leak in leaks
            ],
            "rows": capped(
                [
                    {
                        "root": key[0],
                        "name": key[1],
                        "change": changes[key],
                        "before": before.get(key, NOTHING).objects,
                        "objects": self.shares.get(key, NOTHING).objects,
                        "sample": self.samples.get(key),
                    }
                    for key in leaking + others
                ]
            ),
        }

    def data(self) -> Row:
        heap, reach, names = self.heap, self.reach, self.names
        retained = retained_sizes(heap)
        pins, group_of_word = self.pins()
        return {
            **pins,
            "label": heap.label,
            "wordBytes": heap.word_bytes,
            "stats": heap.stats,
            "banks": [{"base": bank.base, "items": len(bank.sizes)} for bank in heap.banks],
            "kinds": {
                kind: {**each._asdict(), "label": heap.labels[kind]}
                for kind, each in heap.types.items()
            },
            "fieldNames": [[*key, name] for key, name in names.fields.items() if name],
            "rootNames": [names.root(root) for root in heap.roots],
            "largestFree": max(reach.free_pieces(), default=0),
            "types": self.type_rows(retained.by_name),
            "roots": capped(self.root_rows()),
            "columns": {
                "kind": column(heap.kinds),
                "size": column(heap.sizes),
                "root": column(reach.root),
                "parent": column(reach.parent),
                "offset": column(self.offsets),
                "retained": column(retained.by_item),
                "keeper": column(retained.keeper),
                "pinGroup": column(group_of_word),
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
    template, style, *scripts = (
        (WEB / name).read_text(encoding="utf-8") for name in ("page.html", "page.css", *SCRIPTS)
    )
    script = "\n".join(scripts)
    # The data goes in last, so that nothing in it is taken for a place to fill.
    return (
        template.replace(
            "{{hash}}", base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        )
        .replace("{{style}}", style)
        .replace("{{script}}", script)
        .replace("{{data}}", json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))
    )
