// listing CLASS FILE: prints each function and its instructions, as that class reads them.
// listing code|frames|data FILE ADDRESS...: prints what the symbolizer says of each address.
#include <rocprof_trace_decoder/cxx/code_printing.hpp>

#include <functional>
#include <iostream>

using namespace rocprof_trace_decoder::codeobj;
using Symbols = std::map<uint64_t, SymbolInfo>;
using Row = std::pair<std::string, size_t>;

constexpr marker_id_t ID = 7;
constexpr uint64_t LOAD_ADDRESS = 0x7f00'0000'0000, LOAD_SIZE = 1 << 24;

// `read` gives the text and size at an ELF address.
static void print(const Symbols &symbols, const std::function<Row(uint64_t)> &read) {
    for (const auto &[start, symbol] : symbols) {
        std::cout << symbol.name << ' ' << symbol.vaddr << ' ' << symbol.mem_size << '\n';
        for (uint64_t address = start; address < start + symbol.mem_size;) {
            const auto [text, size] = read(address);
            std::cout << address << ' ' << size << ' ' << text << '\n';
            address += size;
        }
    }
}

static Row row(const std::unique_ptr<Instruction> &it) {
    return {it->inst + " ; " + it->comment, it->size};
}

static void print_frames(const wavesight::Code &code, uint64_t address) {
    const char *prefix = "";
    code.frames(address, [&](const wavesight_frame_t &it) {
        std::cout << std::exchange(prefix, " (inlined by) ") << (it.function ? it.function : "??")
                  << " at " << (it.file ? it.file : "??") << ':' << it.line << ':' << it.column
                  << (it.approximate ? " (approximate)\n" : "\n");
    });
    std::cout << '\n';
}

int main(int count, char **arguments) {
    std::ios::sync_with_stdio(false);
    const std::string mode = arguments[1], uri = std::string("file://") + arguments[2];
    const std::vector<char> bytes = CodeObjectBinary(uri).buffer;
    DisassemblyInstance instance(bytes.data(), bytes.size());

    if (mode == "DisassemblyInstance") {
        print(instance.GetKernelMap(),
              [&](uint64_t at) { return instance.ReadInstruction(instance.va2fo(at).value()); });
    } else if (mode == "CodeobjDecoderComponent") {
        CodeobjDecoderComponent it(bytes.data(), bytes.size());
        print(it.m_symbol_map,
              [&](uint64_t at) { return row(it.disassemble_instruction(*it.va2fo(at), at)); });
    } else if (mode == "LoadedCodeobjDecoder") {
        LoadedCodeobjDecoder it(uri.c_str(), LOAD_ADDRESS, LOAD_SIZE);
        print(it.getSymbolMap(), [&](uint64_t at) { return row(it.get(LOAD_ADDRESS + at)); });
    } else if (mode == "CodeobjMap") {
        CodeobjMap it;
        it.addDecoder(arguments[2], ID, LOAD_ADDRESS, LOAD_SIZE);
        print(instance.GetKernelMap(), [&](uint64_t at) { return row(it.get(ID, at)); });
    } else if (mode == "CodeobjAddressTranslate") {
        CodeobjAddressTranslate it;
        it.addDecoder(bytes.data(), bytes.size(), ID, LOAD_ADDRESS, LOAD_SIZE);
        print(it.getSymbolMap(ID), [&](uint64_t at) { return row(it.get(LOAD_ADDRESS + at)); });
    }
    for (int i = 3; i < count; i++) {
        const uint64_t address = std::stoull(arguments[i]);
        if (mode == "frames") print_frames(instance.code(), address);
        else std::cout << instance.code().symbolize(address, mode == "code");
    }
}
