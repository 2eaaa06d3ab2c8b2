// Ranges of addresses, and a table that finds the range of an address, under AMD's names.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef WAVESIGHT_CXX_SEGMENT_HPP
#define WAVESIGHT_CXX_SEGMENT_HPP

#include <cstddef>
#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>

namespace rocprof_trace_decoder::codeobj {

// The id of a loaded code object. It has nothing to do with the markers of funcmap.hpp.
using marker_id_t = uint64_t;

// `size` bytes from `addr`, which belong to the code object `id`.
struct address_range_t {
    uint64_t addr = 0;
    uint64_t size = 0;
    marker_id_t id = 0;

    bool inrange(uint64_t address) const { return address >= addr && address - addr < size; }

    // A range is less than those that start after its end, and equal to those that it overlaps.
    bool operator<(const address_range_t &other) const {
        return addr < other.addr && !inrange(other.addr);
    }
    bool operator==(const address_range_t &other) const {
        return !(*this < other) && !(other < *this);
    }
    bool operator!=(const address_range_t &other) const { return !(*this == other); }
};

// Ranges that do not overlap, in the order of their addresses.
class CodeobjTableTranslator {
public:
    using const_iterator = std::set<address_range_t>::const_iterator;

    // Adds a range in place of all that it overlaps. An empty range changes nothing.
    void insert(const address_range_t &range) {
        if (range.size == 0) return;
        remove(range);
        ranges_.insert(range);
    }

    // Removes the ranges that overlap this one, and says whether there were any.
    bool remove(const address_range_t &range) {
        const auto first = ranges_.lower_bound(range), last = ranges_.upper_bound(range);
        const bool any = first != last;
        ranges_.erase(first, last);
        return any;
    }

    // Removes the range that holds an address, and says whether there was one.
    bool remove(uint64_t address) { return remove(address_range_t{address, 1, 0}); }

    // Sets `found` to the range that holds an address, and says whether there is one.
    bool find_codeobj_in_range(uint64_t address, address_range_t &found) const {
        const auto range = ranges_.find(address_range_t{address, 1, 0});
        if (range == ranges_.end()) return false;
        found = *range;
        return true;
    }

    // The range that holds an address. Throws std::out_of_range if there is none.
    address_range_t find_codeobj_in_range(uint64_t address) const {
        address_range_t found;
        if (!find_codeobj_in_range(address, found))
            throw std::out_of_range("no range holds the address " + std::to_string(address));
        return found;
    }

    const_iterator begin() const { return ranges_.begin(); }
    const_iterator end() const { return ranges_.end(); }
    std::size_t size() const { return ranges_.size(); }
    bool empty() const { return ranges_.empty(); }
    void clear() { ranges_.clear(); }

private:
    std::set<address_range_t> ranges_;
};

} // namespace rocprof_trace_decoder::codeobj

#endif
