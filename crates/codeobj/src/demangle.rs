//! C++ names.

use std::borrow::Cow;

/// A C++ symbol's name as the programmer wrote it. Any other name comes back unchanged.
///
/// ```
/// assert_eq!(wavesight_codeobj::demangle("_Z4gemmPKfPfi"), "gemm(float const*, float*, int)");
/// assert_eq!(wavesight_codeobj::demangle("f"), "f");
/// ```
pub fn demangle(name: &str) -> Cow<'_, str> {
    // Without the prefix, a kernel called `f` would be read as the type `float`.
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    symbol.and_then(|symbol| symbol.demangle().ok()).map_or(name.into(), Cow::Owned)
}
