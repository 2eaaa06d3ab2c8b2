"""`export --format perfetto`, read with Perfetto's own definitions of its messages."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

from support import CAPTURES, EXAMPLE, run

TABLES = [
    "event_categories",
    "event_names",
    "debug_annotation_names",
    "debug_annotation_string_values",
]


@dataclass
class Slice:
    track: int
    category: str
    name: str
    args: dict
    begin: int
    end: int


class Timeline:
    """A trace that parses, and whose slices nest and flows resolve."""

    def __init__(self, path):
        trace = Trace.FromString(path.read_bytes())
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size

        self.tracks, self.strings, self.slices = {}, {}, []
        self.counters = defaultdict(list)
        self.stacks, self.starts, self.flows = defaultdict(list), {}, []
        events = []
        for packet in trace.packet:
            self.define(packet)
            if packet.HasField("track_event"):
                assert packet.track_event.track_uuid in self.tracks
                events.append((packet, self.slice_of(packet)))
        # As Perfetto does, by time and then by the order in the file.
        for packet, begun in sorted(events, key=lambda event: event[0].timestamp):
            self.play(packet.track_event, packet.timestamp, begun)
        assert not any(self.stacks.values())
        assert not self.starts

    def define(self, packet):
        sequence = packet.trusted_packet_sequence_id
        if packet.sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED:
            self.strings[sequence] = {table: {} for table in TABLES}
        for table in TABLES:
            for entry in getattr(packet.interned_data, table):
                text = entry.str.decode() if table == TABLES[-1] else entry.name
                self.strings[sequence][table][entry.iid] = text
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.uuid not in self.tracks
            assert not track.parent_uuid or track.parent_uuid in self.tracks
            self.tracks[track.uuid] = track

    def slice_of(self, packet):
        event, time = packet.track_event, packet.timestamp
        if event.type not in (TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_INSTANT):
            return None
        categories, names, keys, texts = self.strings[packet.trusted_packet_sequence_id].values()
        args = {}
        for annotation in event.debug_annotations:
            kind = annotation.WhichOneof("value")
            value = getattr(annotation, kind)
            args[keys[annotation.name_iid]] = texts[value] if kind == "string_value_iid" else value
        [category] = event.category_iids
        name = event.name or names[event.name_iid]
        return Slice(event.track_uuid, categories[category], name, args, time, time)

    def play(self, event, time, begun):
        track, stack = self.tracks[event.track_uuid], self.stacks[event.track_uuid]
        assert track.HasField("counter") == (event.type == TrackEvent.TYPE_COUNTER)
        if event.type == TrackEvent.TYPE_COUNTER:
            self.counters[track.name].append(event.counter_value)
        elif event.type == TrackEvent.TYPE_SLICE_END:
            stack.pop().end = time
        else:
            if "SIMD" in track.name:
                assert (begun.category == "wave") == (not stack)
                assert all(outer.category in ("wave", "loop") for outer in stack)
            self.slices.append(begun)
            if event.type == TrackEvent.TYPE_SLICE_BEGIN:
                stack.append(begun)
        for flow in event.flow_ids:
            assert self.starts.setdefault(flow, begun) is begun
        self.flows += [(self.starts.pop(flow), begun) for flow in event.terminating_flow_ids]


def export(capture, folder, *options):
    run("export", capture, "--format=perfetto", "-o", folder / "t.pftrace", *options)
    return Timeline(folder / "t.pftrace")


def real(name):
    return pytest.param(CAPTURES / name, id=name, marks=pytest.mark.shared)


@pytest.mark.parametrize(
    "capture",
    [
        pytest.param(EXAMPLE, id="example"),
        real("gfx942-loads-04"),
        real("gfx950-gemm-counters"),
        real("gfx1100-r_2_8_16_4_4_16_4-c2a02a"),
        real("gfx1200-r_2_8_16_4_4_16_4-5bc7f1"),
    ],
)
def test_slices_and_flows_agree_with_the_report(capture, tmp_path):
    timeline = export(capture, tmp_path)
    [report] = json.loads(run("report", capture, "--json", "--top=100000").stdout)["dispatches"]

    hits, cycles, sources = Counter(), Counter(), {}
    for one in timeline.slices:
        if "pc" in one.args:
            key = one.args["pc"], one.name
            hits[key] += 1
            cycles[key] += one.end - one.begin
            sources[key] = one.args.get("source", "")
    assert len(hits) == len(report["hotspots"]) > 0
    for row in report["hotspots"]:
        key = row["address"], row["instruction"]
        source = " -> ".join(f"{frame['file']}:{frame['line']}" for frame in row["source"])
        assert (hits[key], cycles[key], sources[key]) == (row["hits"], row["cycles"], source)

    iterations = Counter(one.args["header"] for one in timeline.slices if one.category == "loop")
    assert iterations == {loop["header"]: loop["iterations"] for loop in report["loops"]}

    for access, wait in timeline.flows:
        assert access.track == wait.track
        assert access.begin <= wait.begin
        assert wait.name.startswith("s_wait")
    pairs = {(access.args["pc"], wait.args["pc"]) for access, wait in timeline.flows}
    charged = {(link["load"]["address"], link["wait"]["address"]) for link in report["waits"]}
    assert pairs >= charged > set()
    assert max(timeline.counters["Occupancy"]) > 0


@pytest.mark.parametrize(
    "capture", [pytest.param(EXAMPLE, id="example"), real("gfx950-mxfp4-m128-v0")]
)
def test_a_window_has_only_whole_flows(capture, tmp_path):
    timeline = export(capture, tmp_path, "--cycles=40000-44999", "--wave=1-4")
    assert sum(one.category == "wave" for one in timeline.slices) == 4
    assert min(one.begin for one in timeline.slices) == 40000
    assert max(one.end for one in timeline.slices) == 45000
    assert timeline.flows


@pytest.mark.shared
def test_counter_tracks_add_up_to_the_report(tmp_path):
    capture = CAPTURES / "gfx950-gemm-counters"
    totals = Counter()
    for track, values in export(capture, tmp_path).counters.items():
        totals[track.split(" on ")[0]] += sum(values)
    [recording] = json.loads(run("report", capture, "--json").stdout)["recordings"]
    counters = recording["counters"]["counters"]
    assert len(counters) == 8
    assert [totals[one["name"]] for one in counters] == [one["total"] for one in counters]
