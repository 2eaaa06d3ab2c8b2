// wavesight_code.h for C++17: ownership, lambdas and exceptions. The headers that have AMD's names
// are built on this one.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef WAVESIGHT_CXX_CODE_HPP
#define WAVESIGHT_CXX_CODE_HPP

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../wavesight_code.h"

namespace wavesight {

// A failed call of the C library.
class Error : public std::runtime_error {
public:
    Error(wavesight_status_t status, const char *message)
        : std::runtime_error(message), status_(status) {}

    wavesight_status_t status() const noexcept { return status_; }

private:
    wavesight_status_t status_;
};

namespace detail {

// Calls a C function with `arguments` and a place for its message, and throws if it fails.
template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
    wavesight_error_t error;
    const wavesight_status_t status = function(arguments..., &error);
    if (status != ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS)
        throw Error(status, error.message);
}

// Lets a lambda serve as a callback. An exception must not pass through the C library, so it waits
// here until the library has returned.
template <typename Receiver> struct Relay {
    Receiver &receiver;
    std::exception_ptr thrown;

    template <typename Item> static wavesight_status_t callback(const Item *item, void *relay) {
        return static_cast<Relay *>(relay)->deliver(*item);
    }

    static wavesight_status_t callback(const char *text, uint64_t size, void *relay) {
        return static_cast<Relay *>(relay)->deliver(text, static_cast<std::size_t>(size));
    }

    template <typename... Answer> wavesight_status_t deliver(const Answer &...answer) noexcept {
        try {
            receiver(answer...);
            return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;
        } catch (...) {
            thrown = std::current_exception();
            return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR;
        }
    }
};

// Like `call`, for a function that answers through a `Callback`: each answer goes to `receiver`.
template <typename Callback, typename Receiver, typename Function, typename... Arguments>
void receive(Receiver receiver, Function function, Arguments... arguments) {
    Relay<Receiver> relay{receiver, nullptr};
    const Callback callback = &Relay<Receiver>::callback;
    try {
        call(function, arguments..., callback, &relay);
    } catch (const Error &) {
        if (relay.thrown) std::rethrow_exception(relay.thrown);
        throw;
    }
}

} // namespace detail

// An open code object. Copies share it, and any number of threads may use it. Each method is the
// C function of the same name, and throws `Error` where that fails.
class Code {
public:
    explicit Code(const char *location) {
        wavesight_code_t *opened = nullptr;
        detail::call(wavesight_code_open, location, &opened);
        code_.reset(opened, wavesight_code_close);
    }

    Code(const void *data, uint64_t size) {
        wavesight_code_t *opened = nullptr;
        detail::call(wavesight_code_from_bytes, data, size, &opened);
        code_.reset(opened, wavesight_code_close);
    }

    // For the C functions.
    const wavesight_code_t *get() const noexcept { return code_.get(); }

    std::string target() const { return texts(wavesight_code_target).at(0); }

    // Calls `visit(const wavesight_function_t &)` for each.
    template <typename Visitor> void functions(Visitor &&visit) const {
        each<wavesight_function_t>(visit, wavesight_code_functions);
    }

    // Empty if the file has no byte for the address.
    std::optional<uint64_t> file_offset(uint64_t address) const noexcept {
        uint64_t offset = 0;
        const auto status = wavesight_code_file_offset(get(), address, &offset, nullptr);
        if (status != ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS) return std::nullopt;
        return offset;
    }

    uint64_t address(uint64_t offset) const {
        uint64_t found = 0;
        detail::call(wavesight_code_address, get(), offset, &found);
        return found;
    }

    // Calls `visit(const wavesight_instruction_t &)` for each.
    template <typename Visitor>
    void disassemble(uint64_t address, uint64_t size, Visitor &&visit) const {
        each<wavesight_instruction_t>(visit, wavesight_code_disassemble, address, size);
    }

    // Empty if there is no such section.
    std::optional<std::string> section(const char *name) const {
        auto found = texts(wavesight_code_section, name);
        if (found.empty()) return std::nullopt;
        return std::move(found.front());
    }

    // Calls `visit(const wavesight_frame_t &)` for each.
    template <typename Visitor> void frames(uint64_t address, Visitor &&visit) const {
        each<wavesight_frame_t>(visit, wavesight_code_frames, address);
    }

    std::string source_column(uint64_t address) const {
        return texts(wavesight_code_source_column, address).at(0);
    }

    std::string symbolize(uint64_t address, bool is_code = true) const {
        return texts(wavesight_code_symbolize, address, is_code).at(0);
    }

    std::vector<std::string> warnings() const { return texts(wavesight_code_warnings); }

private:
    template <typename Item, typename Visitor, typename Function, typename... Arguments>
    void each(Visitor &visit, Function function, Arguments... arguments) const {
        detail::receive<wavesight_status_t (*)(const Item *, void *)>(
            [&](const Item &item) { visit(item); }, function, get(), arguments...);
    }

    template <typename Function, typename... Arguments>
    std::vector<std::string> texts(Function function, Arguments... arguments) const {
        std::vector<std::string> all;
        detail::receive<wavesight_text_callback_t>(
            [&](const char *text, std::size_t size) { all.emplace_back(text, size); }, function,
            get(), arguments...);
        return all;
    }

    std::shared_ptr<wavesight_code_t> code_;
};

} // namespace wavesight

#endif
