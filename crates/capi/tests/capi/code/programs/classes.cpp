// classes MARKED EXAMPLE
// Checks the rules of each C++ class. MARKED has the two kernels and the markers that rules.rs gives
// it, and EXAMPLE has DWARF.
#include <rocprof_trace_decoder/cxx/code_printing.hpp>

#include <cstdlib>
#include <cstring>
#include <sstream>
#include <thread>

using namespace rocprof_trace_decoder::codeobj;
using std::string;

#define CHECK(...) \
    ((__VA_ARGS__) ? void() : (std::cerr << __LINE__ << ": " #__VA_ARGS__ "\n", std::_Exit(1)))

// The expression must throw an exception whose message contains these words.
#define THROWS(words, ...)                                       \
    try {                                                        \
        (void)(__VA_ARGS__);                                     \
        CHECK(!"an exception");                                  \
    } catch (const std::exception &error) {                      \
        CHECK(std::strstr(error.what(), words) != nullptr);      \
    }

static string marked_path;
static std::vector<char> marked;
static SymbolInfo first, second;

static bool has(const string &text, const char *part) { return text.find(part) != string::npos; }

static void code_object_binary() {
    const string uri = "file://" + marked_path;
    CHECK(CodeObjectBinary(uri).buffer == marked);
    CHECK(CodeObjectBinary(uri + "#offset=1&size=0x3").buffer == std::vector<char>{'E', 'L', 'F'});
    CHECK(CodeObjectBinary(uri + "#size=0").buffer.empty());
    THROWS("passes the end of the file", CodeObjectBinary(uri + "#offset=1&size=99999999999"));
    THROWS("is not a 64-bit number", CodeObjectBinary(uri + "#offset=x"));
    THROWS("marked.out.absent: cannot read", CodeObjectBinary(uri + ".absent"));
    THROWS("memory of the traced process", CodeObjectBinary("memory://1#offset=1&size=1"));
}

static void disassembly_instance() {
    auto copy = marked;
    DisassemblyInstance it(copy.data(), copy.size());
    copy.assign(copy.size(), 0);
    CHECK(it.GetKernelMap().size() == 2);
    first = it.GetKernelMap().begin()->second;
    second = it.GetKernelMap().rbegin()->second;
    CHECK(first.name == "first" && second.name == "_Z6secondv" && first.mem_size == 8);
    CHECK(first.faddr != first.vaddr && it.va2fo(first.vaddr + 4) == first.faddr + 4);
    CHECK(it.ReadInstruction(first.faddr + 4) == std::pair<string, size_t>("s_endpgm", 4));
    CHECK(!it.va2fo(UINT64_MAX) && it.code().target() == "gfx942" && it.code().warnings().empty());
    THROWS("no code at file offset 0x0", it.ReadInstruction(0));
    THROWS("unaligned", it.ReadInstruction(first.faddr + 1));
    THROWS("the code ends inside the instruction", it.ReadInstruction(second.faddr + 4));
    THROWS("null pointer", DisassemblyInstance(nullptr, 64));
    THROWS("not a code object", DisassemblyInstance(copy.data(), copy.size()));
    THROWS("cut short", DisassemblyInstance(marked.data(), marked.size() - 1));
}

static void function_symbols() {
    std::map<string, uint64_t> ends;
    const auto note = [&](string name, uint64_t vaddr, uint64_t size) { ends[name] = vaddr + size; };
    CHECK(!elf_inline::for_each_func_symbol(marked.data(), 100, note) && ends.empty());
    CHECK(elf_inline::for_each_func_symbol(marked.data(), marked.size(), note));
    CHECK(ends.size() == 2 && ends["first"] == first.vaddr + 8);
    const auto fail = [](auto &&, uint64_t, uint64_t) { throw std::logic_error("the caller's"); };
    THROWS("the caller's", elf_inline::for_each_func_symbol(marked.data(), marked.size(), fail));
}

static void table_of_ranges() {
    const address_range_t low{16, 16, 1}, high{32, 16, 2}, top{UINT64_MAX - 7, 16, 3};
    CHECK(low < high && low != high && low == address_range_t{31, 9, 5});
    CHECK(top.inrange(UINT64_MAX) && !top.inrange(0) && !low.inrange(32));
    CodeobjTableTranslator table;
    for (const auto &range : {top, high, low, address_range_t{20, 0, 4}}) table.insert(range);
    address_range_t found;
    CHECK(table.size() == 3 && table.begin()->id == 1 && !table.find_codeobj_in_range(48, found));
    CHECK(table.find_codeobj_in_range(32, found) && found.id == 2);
    THROWS("address 15", table.find_codeobj_in_range(15));
    table.insert({31, 2, 5});
    CHECK(table.size() == 2 && table.find_codeobj_in_range(32).id == 5);
    CHECK(table.remove(32) && !table.remove(32) && table.remove(top) && table.empty());
}

static void funcmap_rows() {
    const char text[] = "R:3:extra_payload_count=2\nK:k\r\nU:0:zero\nF:1:old\n\nP:3:p@a.hip:1@x\0"
                        "U:1:a::b\nnonsense\nW:32\nM:shader_clock_bits=8;shader_clock_shift=4";
    std::ostringstream printed;
    auto *standard = std::cerr.rdbuf(printed.rdbuf());
    const Funcmap map = parse_funcmap_section({text, sizeof text});
    const Funcmap quiet = parse_funcmap_section("U:1", true);
    std::cerr.rdbuf(standard);

    CHECK(map.entries.size() == 5 && map.by_id.size() == 3 && map.wave_size == 32);
    CHECK(map.entries[0]->kind == FuncmapEntryKind::Kernel && map.entries[0]->name == "k");
    CHECK(map.entries[2]->kind == FuncmapEntryKind::Function && map.find(1) == map.entries[4]);
    CHECK(map.find(1)->kind == FuncmapEntryKind::UserScope && map.find(1)->name == "a::b");
    CHECK(map.find(3)->kind == FuncmapEntryKind::Point && map.find(3)->source_loc == "a.hip:1@x");
    CHECK(map.find(3)->extra_payload_count == 2 && !map.find(2));
    CHECK(map.marker_encoding.shader_clock_bits == 8 && map.marker_encoding.shader_clock_shift == 4);
    CHECK(map.diagnostics.size() == 2 && map.diagnostics[1].line_no == 8);
    CHECK(printed.str() == ".sqtt_funcmap, line 7: duplicate marker ID 1 replaces line 4\n"
                           ".sqtt_funcmap, line 8: malformed row \"nonsense\"\n");
    CHECK(quiet.diagnostics.size() == 1 && parse_funcmap_section({}).entries.empty());

    const MarkerValue known = decode_marker_value(0xab00000e, map);
    CHECK(known.id == 3 && known.is_enter && !known.exit_prev);
    CHECK(decode_marker_value(0xab000001, map).id == 0);
    CHECK(decode_marker_value(0x01000008, map).id == 0x400002);
}

constexpr MarkerEncoding CLOCK{8, 4}, TOO_WIDE{30, 0};
static_assert(CLOCK.packed_shader_clock_mask() == 0xff000000 && CLOCK.marker_id_mask() == 0xfffffc);
static_assert(CLOCK.shader_clock_source_mask() == 0xff0);
static_assert(CLOCK.decode_shader_clock(0xab00000e) == 0xab);
static_assert(!TOO_WIDE.is_valid() && decode_marker_value(UINT32_MAX, TOO_WIDE).id == 0x3fffffff);
static_assert(decode_marker_value(5).exit_prev && !decode_marker_value(5).is_enter);

static void sections() {
    std::vector<FuncmapDiagnostic> notes;
    CHECK(has(*extract_elf_section(marked.data(), marked.size(), ".sqtt_funcmap", notes), "K:first"));
    CHECK(!extract_elf_section(marked.data(), marked.size(), ".absent", notes) && notes.empty());
    CHECK(!extract_elf_section(marked.data(), 70, ".sqtt_funcmap", notes));
    CHECK(notes.size() == 1 && notes[0].severity == FuncmapDiagnostic::Severity::Error);
}

static void loaded_decoder() {
    const LoadedCodeobjDecoder it(marked.data(), marked.size(), 0x10000, 0x4000);
    CHECK(it.begin() == 0x10000 && it.end() == 0x14000 && it.size() == 0x4000);
    CHECK(it.inrange(0x13fff) && !it.inrange(0x14000) && !it.get(first.vaddr));
    const auto read = it.get(0x10000 + first.vaddr);
    CHECK(read->inst == "s_nop 0" && read->size == 4 && read->comment.empty());
    CHECK(read->faddr == first.faddr && read->vaddr == first.vaddr);
    CHECK(read->ld_addr == 0x10000 + first.vaddr && it.getSymbolName(read->ld_addr) == first.name);
    CHECK(!it.getSymbolName(read->ld_addr + 4));
    THROWS("null pointer", LoadedCodeobjDecoder(nullptr, 0, 0));

    const Funcmap &map = it.getFuncmap();
    CHECK(map.entries[0]->vaddr == first.vaddr && map.find(1) == map.entries[1]);
    CHECK(map.find(1)->vaddr == second.vaddr && map.find(2)->vaddr == 0 && !map.find(0));
}

static void address_translation() {
    CodeobjAddressTranslate it;
    CodeobjMap &map = it;
    const auto add = [&](marker_id_t id, uint64_t address, uint64_t size) {
        map.addDecoder(marked.data(), marked.size(), id, address, size);
    };
    add(1, 0x10000, 0x4000);
    map.addDecoder(marked_path.c_str(), 2, 0x20000, 0x4000);
    const uint64_t in_1 = 0x10000 + first.vaddr, in_2 = 0x20000 + first.vaddr;
    CHECK(it.get(in_1)->codeobj_id == 1 && it.get(0, in_2)->codeobj_id == 2);
    CHECK(it.get(2, first.vaddr)->ld_addr == in_2 && it.getSymbolName(in_2) == first.name);
    CHECK(it.getSymbolMap().size() == 4 && it.getSymbolMap().at(in_2).vaddr == first.vaddr);
    CHECK(it.getSymbolMap(2).at(second.vaddr).name == second.name);
    CHECK(map.getSymbolName(1, second.vaddr) == second.name);
    CHECK(it.getMarker(1, 1)->source_loc == "k.hip:3" && it.getFuncmap(2).by_id.size() == 2);

    // What is unknown.
    CHECK(!it.get(0x30000) && !it.get(3, first.vaddr) && !it.get(1, UINT64_MAX) && !it.get(0, 0));
    CHECK(!it.getSymbolName(0) && !it.getSymbolName(3, first.vaddr) && it.getSymbolMap(3).empty());
    CHECK(!it.getMarker(3, 1) && !it.getMarker(1, 9));
    THROWS("the id 3", it.getFuncmap(3));
    CHECK(!it.get(1, first.vaddr + 1) && !it.get(1, 0));
    THROWS("header", map.addDecoder(marked.data(), 20, 1, 0x20000, 0x4000));
    CHECK(it.get(in_1)->codeobj_id == 1 && it.get(in_2)->codeobj_id == 2);

    // An id that is added again moves, here onto another, whose removal must then leave it alone.
    add(1, 0x20000, 0x4000);
    CHECK(!it.get(in_1) && it.get(in_2)->codeobj_id == 1 && it.get(2, first.vaddr));
    CHECK(!it.removeDecoder(2, 0x10000) && it.removeDecoder(2, 0x20000) && it.get(in_2));
    CHECK(map.removeDecoderbyId(1) && !it.removeDecoder(1) && it.getSymbolMap().empty());

    // The Compute Viewer makes up an address, and gives a size that may end before the code.
    add(5, uint64_t{5} << 48, 16);
    add(0, 0, 16);
    CHECK(it.get(5, first.vaddr)->codeobj_id == 5 && it.get(0, first.vaddr)->inst == "s_nop 0");
}

static void threads(const char *example) {
    CodeobjAddressTranslate shared;
    shared.addDecoder(example, 1, 0, 0);
    const SymbolInfo kernel = shared.getSymbolMap(1).begin()->second;
    const auto list = [&](string *text) {
        for (uint64_t at = kernel.vaddr; at < kernel.vaddr + kernel.mem_size;) {
            const auto it = shared.get(1, at);
            *text += it->inst + it->comment;
            at += it->size;
        }
    };
    string texts[4], alone;
    std::vector<std::thread> all;
    for (string &text : texts) all.emplace_back(list, &text);
    for (std::thread &thread : all) thread.join();
    list(&alone);
    CHECK(alone.find(Instruction::separator) != string::npos);
    for (const string &text : texts) CHECK(text == alone);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    marked = CodeObjectBinary(marked_path = arguments[1]).buffer;
    code_object_binary();
    disassembly_instance();
    function_symbols();
    table_of_ranges();
    funcmap_rows();
    sections();
    loaded_decoder();
    address_translation();
    threads(arguments[2]);
    std::cout << "done\n";
}
