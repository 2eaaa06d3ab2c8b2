//! Demangling. Each expected text is what `llvm-cxxfilt` 22 prints.

use wavesight_codeobj::demangle;

#[test]
fn names_are_spelled_as_llvm_spells_them() {
    let cases = [
        ("_Z1kILj4ELln3ELm5ELb1ELs2EEvv", "void k<4u, -3l, 5ul, true, (short)2>()"),
        ("_Z1kP1AIS_IS_IiEEE", "k(A<A<A<int>>>*)"),
        ("_Z1kPDv4_fDF16_Dn", "k(float vector[4]*, _Float16, std::nullptr_t)"),
        ("_Z1kPU3AS3f", "k(float AS3*)"),
        ("_ZZ1kvENKUliE_clEi", "k()::'lambda'(int)::operator()(int) const"),
        ("_Z1fIZ1kvEUlT_E0_Evv", "void f<k()::'lambda0'(auto)>()"),
        ("_Z1k1AIiJEE", "k(A<int>)"),
        ("_Z1ki.kd", "k(int) (.kd)"),
    ];
    for (mangled, expected) in cases {
        assert_eq!(demangle(mangled), expected);
    }
}

#[test]
fn deeply_nested_templates_are_demangled() {
    let name = format!("_Z1k1AI{}i{}", "S_I".repeat(39), "E".repeat(40));
    assert_eq!(demangle(&name), format!("k({}int{})", "A<".repeat(40), ">".repeat(40)));
}

#[test]
fn other_names_are_left_alone() {
    for name in ["", "f", "i.kd", "_Z", "_Zx", "ядро", "_gemm_kernel"] {
        assert_eq!(demangle(name), name);
    }
}

#[test]
fn names_too_deep_or_too_long_to_print_are_left_alone() {
    let deep = format!("_Z1k{}i", "P".repeat(100_000));
    // Each parameter is a pair of the one before.
    let pair = |index: u32| format!("S_IS{0}_S{0}_E", char::from_digit(index, 36).unwrap());
    let doubling = format!("_Z1k1AIiiE{}", (0..35).map(pair).collect::<String>().to_uppercase());
    let ambiguous = format!("_Z{}", "cvT_I".repeat(60));
    for name in [deep, doubling, ambiguous] {
        assert_eq!(demangle(&name), name);
    }
}
