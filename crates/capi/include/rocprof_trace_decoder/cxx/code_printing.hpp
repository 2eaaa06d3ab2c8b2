// Instructions with their source lines, from one code object or from all that a process loaded,
// under AMD's names. Bad input throws wavesight::Error, a std::runtime_error.
//
// Any number of threads may call the const methods, while none adds or removes a code object.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef WAVESIGHT_CXX_CODE_PRINTING_HPP
#define WAVESIGHT_CXX_CODE_PRINTING_HPP

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "disassembly.hpp"
#include "funcmap.hpp"
#include "segment.hpp"

namespace rocprof_trace_decoder::codeobj {

struct Instruction {
    // Stands between the frames in `comment`.
    static constexpr std::string_view separator = " -> ";

    Instruction() = default;
    Instruction(std::string text, std::size_t bytes) : inst(std::move(text)), size(bytes) {}

    std::string inst{};         // its text
    std::string comment{};      // its source line, then the calls that it was inlined through
    uint64_t faddr = 0;         // its offset in the ELF file
    uint64_t vaddr = 0;         // its ELF address
    std::size_t size = 0;       // in bytes
    uint64_t ld_addr = 0;       // its address on the GPU, if it came from a loaded code object
    marker_id_t codeobj_id = 0; // the id of that code object, if it came from a CodeobjMap
};

// One code object, by ELF addresses.
class CodeobjDecoderComponent {
public:
    CodeobjDecoderComponent(const char *data, uint64_t size)
        : CodeobjDecoderComponent(wavesight::Code(data, size)) {}

    explicit CodeobjDecoderComponent(const wavesight::Code &code)
        : disassembly(std::make_unique<DisassemblyInstance>(code)),
          m_symbol_map(disassembly->GetKernelMap()),
          funcmap_(parse_funcmap_section(code.section(".sqtt_funcmap").value_or(""))) {
        locate_funcmap_entries();
    }

    std::optional<uint64_t> va2fo(uint64_t vaddr) const { return disassembly->va2fo(vaddr); }

    // The instruction at a file offset, with the source line of the ELF address `vaddr`.
    std::unique_ptr<Instruction> disassemble_instruction(uint64_t faddr, uint64_t vaddr) const {
        auto read = disassembly->ReadInstruction(faddr);
        auto instruction = std::make_unique<Instruction>(std::move(read.first), read.second);
        instruction->comment = disassembly->code().source_column(vaddr);
        instruction->faddr = faddr;
        instruction->vaddr = vaddr;
        return instruction;
    }

    // Empty if the code object has no markers.
    const Funcmap &getFuncmap() const { return funcmap_; }

    std::unique_ptr<DisassemblyInstance> disassembly;
    std::map<uint64_t, SymbolInfo> m_symbol_map; // by ELF address

private:
    // Gives each function and kernel the address of its symbol.
    void locate_funcmap_entries() {
        if (funcmap_.entries.empty()) return;
        std::unordered_map<std::string_view, uint64_t> addresses;
        for (const auto &symbol : m_symbol_map) addresses[symbol.second.name] = symbol.first;
        for (Funcmap::EntryPtr &entry : funcmap_.entries) {
            const auto address = addresses.find(entry->name);
            const bool names_symbol = entry->kind == FuncmapEntryKind::Function ||
                                      entry->kind == FuncmapEntryKind::Kernel;
            if (!names_symbol || address == addresses.end()) continue;
            auto located = std::make_shared<FuncmapEntry>(*entry);
            located->vaddr = address->second;
            if (funcmap_.find(entry->id) == entry) funcmap_.by_id[entry->id] = located;
            entry = std::move(located);
        }
    }

    Funcmap funcmap_;
};

// One code object, by addresses on the GPU: its load address plus the ELF address.
class LoadedCodeobjDecoder {
public:
    // From a path or a file:// URI.
    LoadedCodeobjDecoder(const char *location, uint64_t address, uint64_t memsize)
        : load_addr(address), size_(memsize), decoder_(wavesight::Code(location)) {}

    LoadedCodeobjDecoder(const void *data, uint64_t data_size, uint64_t address, uint64_t memsize)
        : load_addr(address), size_(memsize), decoder_(wavesight::Code(data, data_size)) {}

    // Null if no instruction starts there, since callers pass on the PCs of a damaged trace.
    // The loaded size plays no part, since a caller that has only the file cannot know it.
    std::unique_ptr<Instruction> get(uint64_t ld_addr) const {
        const uint64_t vaddr = ld_addr - load_addr;
        const auto faddr = decoder_.va2fo(vaddr);
        if (!faddr) return nullptr;
        try {
            auto instruction = decoder_.disassemble_instruction(*faddr, vaddr);
            instruction->ld_addr = ld_addr;
            return instruction;
        } catch (const wavesight::Error &error) {
            const auto no_answer = ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT;
            if (error.status() != no_answer) throw;
            return nullptr;
        }
    }

    uint64_t begin() const { return load_addr; }
    uint64_t end() const { return load_addr + size_; }
    uint64_t size() const { return size_; }
    bool inrange(uint64_t ld_addr) const {
        return address_range_t{load_addr, size_, 0}.inrange(ld_addr);
    }

    // The symbol of the function that starts at an address, or null. It lasts as long as this does.
    const char *getSymbolName(uint64_t ld_addr) const {
        const auto found = getSymbolMap().find(ld_addr - load_addr);
        return found == getSymbolMap().end() ? nullptr : found->second.name.c_str();
    }

    // The functions, by ELF address.
    std::map<uint64_t, SymbolInfo> &getSymbolMap() const {
        return decoder_.disassembly->GetKernelMap();
    }

    const Funcmap &getFuncmap() const { return decoder_.getFuncmap(); }

    const uint64_t load_addr;

private:
    uint64_t size_;
    CodeobjDecoderComponent decoder_;
};

// Several code objects, by id and ELF address: the two halves of a PC in a trace.
class CodeobjMap {
public:
    virtual ~CodeobjMap() = default;

    // Adds a code object from a path or a file:// URI, in place of any with that id. If it throws,
    // nothing has changed.
    virtual void addDecoder(const char *location, marker_id_t id, uint64_t load_addr,
                            uint64_t memsize) {
        add(id, std::make_shared<LoadedCodeobjDecoder>(location, load_addr, memsize));
    }

    // The same for bytes in memory, which it copies.
    virtual void addDecoder(const void *data, std::size_t data_size, marker_id_t id,
                            uint64_t load_addr, uint64_t memsize) {
        add(id, std::make_shared<LoadedCodeobjDecoder>(data, data_size, load_addr, memsize));
    }

    // Says whether there was one.
    virtual bool removeDecoderbyId(marker_id_t id) { return decoders.erase(id) != 0; }

    // Null for an unknown id, and otherwise as LoadedCodeobjDecoder::get.
    std::unique_ptr<Instruction> get(marker_id_t id, uint64_t vaddr) const {
        const auto *decoder = find(id);
        auto instruction = decoder ? decoder->get(decoder->load_addr + vaddr) : nullptr;
        if (instruction) instruction->codeobj_id = id;
        return instruction;
    }

    // The symbol of the function that starts there, or null. It lasts until the object is removed.
    const char *getSymbolName(marker_id_t id, uint64_t vaddr) const {
        const auto *decoder = find(id);
        return decoder ? decoder->getSymbolName(decoder->load_addr + vaddr) : nullptr;
    }

    // Throws std::out_of_range for an unknown id.
    const Funcmap &getFuncmap(marker_id_t id) const {
        const auto *decoder = find(id);
        if (!decoder) throw std::out_of_range("no code object has the id " + std::to_string(id));
        return decoder->getFuncmap();
    }

    // Null if either id is unknown.
    Funcmap::EntryPtr getMarker(marker_id_t id, uint32_t marker) const {
        const auto *decoder = find(id);
        return decoder ? decoder->getFuncmap().find(marker) : nullptr;
    }

protected:
    virtual void add(marker_id_t id, std::shared_ptr<LoadedCodeobjDecoder> decoder) {
        decoders[id] = std::move(decoder);
    }

    const LoadedCodeobjDecoder *find(marker_id_t id) const {
        const auto found = decoders.find(id);
        return found == decoders.end() ? nullptr : found->second.get();
    }

    std::unordered_map<marker_id_t, std::shared_ptr<LoadedCodeobjDecoder>> decoders{};
};

// A CodeobjMap that also knows addresses on the GPU. A code object takes over the addresses of any
// that it overlaps, which can then be reached only by their ids.
class CodeobjAddressTranslate : public CodeobjMap {
public:
    bool removeDecoderbyId(marker_id_t id) override {
        const auto *decoder = find(id);
        address_range_t range;
        if (decoder && table_.find_codeobj_in_range(decoder->load_addr, range) && range.id == id)
            table_.remove(range);
        return CodeobjMap::removeDecoderbyId(id);
    }

    bool removeDecoder(marker_id_t id) { return removeDecoderbyId(id); }

    // Removes it only if it is loaded at that address.
    bool removeDecoder(marker_id_t id, uint64_t load_addr) {
        const auto *decoder = find(id);
        return decoder && decoder->load_addr == load_addr && removeDecoderbyId(id);
    }

    // Null if no code object is loaded at the address, and otherwise as CodeobjMap::get.
    std::unique_ptr<Instruction> get(uint64_t ld_addr) const {
        address_range_t range;
        if (!table_.find_codeobj_in_range(ld_addr, range)) return nullptr;
        return CodeobjMap::get(range.id, ld_addr - range.addr);
    }

    // The instruction at a PC. As in a trace, the id 0 goes with an address on the GPU. If nothing
    // is loaded there, it stands for a code object that was added with the id 0.
    std::unique_ptr<Instruction> get(marker_id_t id, uint64_t address) const {
        auto instruction = id == 0 ? get(address) : nullptr;
        return instruction ? std::move(instruction) : CodeobjMap::get(id, address);
    }

    using CodeobjMap::getSymbolName;

    // The symbol of the function that starts at an address on the GPU, or null.
    const char *getSymbolName(uint64_t ld_addr) const {
        address_range_t range;
        if (!table_.find_codeobj_in_range(ld_addr, range)) return nullptr;
        return getSymbolName(range.id, ld_addr - range.addr);
    }

    // The functions of every code object that has addresses, by their addresses on the GPU.
    std::map<uint64_t, SymbolInfo> getSymbolMap() const {
        std::map<uint64_t, SymbolInfo> all;
        for (const address_range_t &range : table_)
            for (const auto &symbol : decoders.at(range.id)->getSymbolMap())
                all[range.addr + symbol.first] = symbol.second;
        return all;
    }

    // The functions of one code object, by ELF address. Empty for an unknown id.
    std::map<uint64_t, SymbolInfo> getSymbolMap(marker_id_t id) const {
        const auto *decoder = find(id);
        return decoder ? decoder->getSymbolMap() : std::map<uint64_t, SymbolInfo>{};
    }

protected:
    void add(marker_id_t id, std::shared_ptr<LoadedCodeobjDecoder> decoder) override {
        const address_range_t range{decoder->load_addr, decoder->size(), id};
        removeDecoderbyId(id);
        CodeobjMap::add(id, std::move(decoder));
        table_.insert(range);
    }

private:
    CodeobjTableTranslator table_;
};

} // namespace rocprof_trace_decoder::codeobj

#endif
