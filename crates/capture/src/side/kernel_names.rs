//! Whether two spellings name one kernel.
//!
//! `rocprofv3` demangles a name where it can, leaves it mangled otherwise, and on request cuts it
//! down to the function's own name.

use wavesight_codeobj::demangle;

fn plain(name: &str) -> String {
    let name = name.trim_end_matches(" [clone .kd]").trim_end_matches(".kd");
    demangle(name).to_lowercase()
}

/// `gemm` for `void tiles::gemm<float, 4>(float*)`.
fn own_name(plain: &str) -> String {
    let (mut outer, mut depth) = (String::new(), 0_usize);
    for character in plain.chars() {
        match character {
            '<' | '(' => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outer.push(character),
            _ => {}
        }
    }
    outer.trim_end().rsplit([' ', ':']).next().unwrap_or_default().into()
}

/// Whether they are the same function, whatever its template's arguments. Demanglers spell those
/// differently.
pub fn are_one_function(one: &str, other: &str) -> bool {
    own_name(&plain(one)) == own_name(&plain(other))
}

/// Whether they are the same, as far as both are spelled out.
pub fn are_one_kernel(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(plain);
    one.replace(' ', "") == other.replace(' ', "")
        || own_name(&one) == other
        || one == own_name(&other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_known_mangled_demangled_or_cut() {
        let full = "void tiles::gemm<float, 4>(float*)";
        for same in ["_ZN5tiles4gemmIfLi4EEEvPT_.kd", "gemm", "void tiles::gemm<float,4>(float *)"]
        {
            assert!(are_one_kernel(full, same) && are_one_kernel(same, full), "{same}");
        }
        let variant = "void tiles::gemm<float, 8>(float*)";
        assert!(are_one_function(full, variant) && !are_one_kernel(full, variant));
        assert!(are_one_function("(anonymous namespace)::gemm(int)", full));
        assert!(!are_one_function("gemm_2", "gemm") && !are_one_kernel("gemm_2", "gemm"));
    }
}
