// The .sqtt_funcmap section, which says what a kernel's markers mean, under AMD's names. A marker
// is the value of a shader data record.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef WAVESIGHT_CXX_FUNCMAP_HPP
#define WAVESIGHT_CXX_FUNCMAP_HPP

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "wavesight_code.hpp"

namespace rocprof_trace_decoder::codeobj {

enum class FuncmapEntryKind {
    Function = WAVESIGHT_FUNCMAP_FUNCTION,
    Kernel = WAVESIGHT_FUNCMAP_KERNEL,
    UserScope = WAVESIGHT_FUNCMAP_USER_SCOPE,
    Point = WAVESIGHT_FUNCMAP_POINT,
};

// A marker or a kernel that has a name.
struct FuncmapEntry {
    FuncmapEntryKind kind = FuncmapEntryKind::Function;
    uint32_t id = 0;                  // 0 for a kernel, which emits no marker
    std::string name{};               // the symbol, for a function or a kernel
    std::string source_loc{};         // empty if it is not recorded
    uint64_t vaddr = 0;               // the ELF address of that symbol; 0 if unknown
    uint32_t extra_payload_count = 0; // how many records of data follow the marker
};

struct FuncmapDiagnostic {
    enum class Severity { Warning, Error };

    Severity severity = Severity::Warning;
    std::string message{};
    std::size_t line_no = 0; // from 1; 0 if it is about the whole section
};

// Whether the top bits of a marker hold a part of the shader clock, and which part.
struct MarkerEncoding {
    uint32_t shader_clock_bits = 0;
    uint32_t shader_clock_shift = 0; // the lowest bit of the clock that they hold

    // The two flags and one bit of the id must remain. An invalid encoding has no clock.
    constexpr bool is_valid() const {
        return shader_clock_bits <= 29 && shader_clock_shift <= 32 - shader_clock_bits;
    }
    constexpr bool has_shader_clock() const { return shader_clock_bits > 0 && is_valid(); }

    // The bits of a marker that hold the clock, and those that hold the id.
    constexpr uint32_t packed_shader_clock_mask() const {
        return has_shader_clock() ? ~(UINT32_MAX >> shader_clock_bits) : 0;
    }
    constexpr uint32_t marker_id_mask() const { return ~packed_shader_clock_mask() & ~3u; }

    // The bits of the clock that a marker holds.
    constexpr uint32_t shader_clock_source_mask() const {
        return has_shader_clock() ? decode_shader_clock(UINT32_MAX) << shader_clock_shift : 0;
    }

    // The clock in a marker, not yet shifted.
    constexpr uint32_t decode_shader_clock(uint32_t value) const {
        return has_shader_clock() ? value >> (32 - shader_clock_bits) : 0;
    }
};

struct Funcmap {
    using EntryPtr = std::shared_ptr<const FuncmapEntry>;

    std::vector<EntryPtr> entries{};                // in the section's order
    std::unordered_map<uint32_t, EntryPtr> by_id{}; // the last of each id, without kernels
    uint32_t wave_size = 0;                         // 0 if it is not recorded
    std::vector<FuncmapDiagnostic> diagnostics{};
    MarkerEncoding marker_encoding{};

    // Null for an unknown id.
    EntryPtr find(uint32_t id) const {
        const auto found = by_id.find(id);
        return found == by_id.end() ? nullptr : found->second;
    }
};

// With neither flag, the marker is a point. With both, it leaves one scope and enters the next.
struct MarkerValue {
    uint32_t id = 0;
    bool is_enter = false;
    bool exit_prev = false;
};

constexpr MarkerValue decode_marker_value(uint32_t value, const MarkerEncoding &encoding = {}) {
    return {(value & encoding.marker_id_mask()) >> 2, (value & 2) != 0, (value & 1) != 0};
}

// A program may emit numbers of its own, so only a known id or a plain exit carries a clock.
inline MarkerValue decode_marker_value(uint32_t value, const Funcmap &funcmap) {
    const MarkerValue packed = decode_marker_value(value, funcmap.marker_encoding);
    const bool is_plain_exit = packed.id == 0 && packed.exit_prev && !packed.is_enter;
    return is_plain_exit || funcmap.find(packed.id) ? packed : decode_marker_value(value);
}

// Reads the bytes of the section. A bad row is skipped and gets a diagnostic, which also goes to
// std::cerr unless `silent`. No entry has a `vaddr`: code_printing.hpp fills that in.
inline Funcmap parse_funcmap_section(std::string_view section, bool silent = false) {
    Funcmap funcmap;
    std::vector<FuncmapEntry> entries;
    std::unordered_map<uint32_t, uint32_t> payloads;
    std::unordered_map<uint32_t, uint64_t> line_of_id;

    const auto warn = [&](uint64_t line, const std::string &message) {
        if (!silent) std::cerr << ".sqtt_funcmap, line " << line << ": " << message << '\n';
        funcmap.diagnostics.push_back(
            {FuncmapDiagnostic::Severity::Warning, message, static_cast<std::size_t>(line)});
    };
    const auto add_name = [&](const wavesight_funcmap_row_t &row) {
        entries.push_back({static_cast<FuncmapEntryKind>(row.kind), row.id, row.text, row.source});
        if (row.kind == WAVESIGHT_FUNCMAP_KERNEL) return;
        if (const uint64_t earlier = std::exchange(line_of_id[row.id], row.line))
            warn(row.line, "duplicate marker ID " + std::to_string(row.id) + " replaces line " +
                               std::to_string(earlier));
    };
    const auto add_row = [&](const wavesight_funcmap_row_t &row) {
        switch (row.kind) {
        case WAVESIGHT_FUNCMAP_FUNCTION:
        case WAVESIGHT_FUNCMAP_KERNEL:
        case WAVESIGHT_FUNCMAP_USER_SCOPE:
        case WAVESIGHT_FUNCMAP_POINT: add_name(row); break;
        case WAVESIGHT_FUNCMAP_PAYLOAD: payloads[row.id] = row.count; break;
        case WAVESIGHT_FUNCMAP_WAVE_SIZE: funcmap.wave_size = row.count; break;
        case WAVESIGHT_FUNCMAP_CLOCK: funcmap.marker_encoding = {row.count, row.shift}; break;
        case WAVESIGHT_FUNCMAP_BAD: warn(row.line, row.text); break;
        }
    };
    wavesight::detail::receive<wavesight_funcmap_callback_t>(add_row, wavesight_funcmap_rows,
                                                             section.data(), section.size());

    // A payload's row may come before or after that of its marker.
    for (FuncmapEntry &entry : entries) {
        const bool is_marker = entry.kind != FuncmapEntryKind::Kernel;
        if (is_marker) entry.extra_payload_count = payloads[entry.id];
        funcmap.entries.push_back(std::make_shared<FuncmapEntry>(std::move(entry)));
        if (is_marker) funcmap.by_id[funcmap.entries.back()->id] = funcmap.entries.back();
    }
    return funcmap;
}

// The bytes of a code object's section. Damage gives nothing and an error in `diagnostics`, an
// empty section nothing and a warning, and a missing section just nothing.
inline std::optional<std::string> extract_elf_section(const char *data, std::size_t size,
                                                      std::string_view name,
                                                      std::vector<FuncmapDiagnostic> &diagnostics) {
    const std::string wanted(name);
    try {
        auto section = wavesight::Code(data, size).section(wanted.c_str());
        if (!section || !section->empty()) return section;
        diagnostics.push_back({FuncmapDiagnostic::Severity::Warning, wanted + " is empty"});
    } catch (const wavesight::Error &error) {
        diagnostics.push_back({FuncmapDiagnostic::Severity::Error, error.what()});
    }
    return std::nullopt;
}

} // namespace rocprof_trace_decoder::codeobj

#endif
