// The bytes, symbols and instructions of one code object, under AMD's names. Bad input throws
// wavesight::Error, a std::runtime_error.
//
// The disassembler is part of the library, so the macros that choose AMD's change nothing:
// ROCPROF_TRACE_DECODER_USE_LLVM, ROCPROF_TRACE_DECODER_USE_COMGR and
// ROCPROF_TRACE_DECODER_COMGR_DISABLED.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef WAVESIGHT_CXX_DISASSEMBLY_HPP
#define WAVESIGHT_CXX_DISASSEMBLY_HPP

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "wavesight_code.hpp"

namespace rocprof_trace_decoder::codeobj {

// The bytes that a path names, or a URI such as file:///app.so#offset=8192&size=4096.
class CodeObjectBinary {
public:
    CodeObjectBinary(const std::string &uri) {
        wavesight::detail::receive<wavesight_text_callback_t>(
            [this](const char *bytes, std::size_t size) { buffer.assign(bytes, bytes + size); },
            wavesight_read_location, uri.c_str());
    }

    std::vector<char> buffer;
};

// A kernel or a device function.
struct SymbolInfo {
    std::string name{};    // mangled if it is C++
    uint64_t faddr = 0;    // its offset in the ELF file
    uint64_t vaddr = 0;    // its ELF address
    uint64_t mem_size = 0; // in bytes
};

// A copy of one code object. Any number of threads may read from it.
class DisassemblyInstance {
public:
    DisassemblyInstance(const char *data, uint64_t size)
        : DisassemblyInstance(wavesight::Code(data, size)) {}

    explicit DisassemblyInstance(wavesight::Code opened) : code_(std::move(opened)) {
        code_.functions([this](const wavesight_function_t &it) {
            symbols_[it.address] = SymbolInfo{it.name, it.file_offset, it.address, it.size};
        });
    }

    // The text and the size of the instruction at an offset in the ELF file.
    std::pair<std::string, std::size_t> ReadInstruction(uint64_t faddr) const {
        std::pair<std::string, std::size_t> found;
        code_.disassemble(code_.address(faddr), 1, [&](const wavesight_instruction_t &it) {
            found = {it.text, static_cast<std::size_t>(it.size)};
        });
        return found;
    }

    // The functions, by ELF address.
    std::map<uint64_t, SymbolInfo> &GetKernelMap() { return symbols_; }
    const std::map<uint64_t, SymbolInfo> &GetKernelMap() const { return symbols_; }

    // The file offset of an ELF address; empty if the file has no byte for it.
    std::optional<uint64_t> va2fo(uint64_t vaddr) const { return code_.file_offset(vaddr); }

    // For what AMD's class lacks, such as the symbolizer.
    const wavesight::Code &code() const { return code_; }

private:
    wavesight::Code code_;
    std::map<uint64_t, SymbolInfo> symbols_;
};

namespace elf_inline {

// Calls `visit(std::string name, uint64_t vaddr, uint64_t size)` for each function of a code object.
// For bytes that are no sound code object it returns false, since rocprofv3 catches no exception.
template <typename Visitor>
bool for_each_func_symbol(const char *data, uint64_t size, Visitor &&visit) {
    std::optional<wavesight::Code> code;
    try {
        code.emplace(data, size);
    } catch (const wavesight::Error &) {
        return false;
    }
    code->functions(
        [&](const wavesight_function_t &it) { visit(std::string(it.name), it.address, it.size); });
    return true;
}

} // namespace elf_inline

} // namespace rocprof_trace_decoder::codeobj

#endif
