//! Source lines of the example kernel.

use wavesight_codeobj::CodeObject;

/// The first line of the example's source that contains `text`.
fn line_of(text: &str) -> u32 {
    let source =
        std::fs::read_to_string(crate::workspace().join("examples/gemm/gemm.hip")).unwrap();
    source.lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}

fn addresses(object: &CodeObject) -> impl Iterator<Item = u64> {
    let kernel = &object.kernels()[0];
    (kernel.address..kernel.address + kernel.size).step_by(4)
}

#[test]
fn a_stack_runs_from_the_innermost_function_to_the_kernel() {
    let object = CodeObject::from_bytes("f", crate::example()).unwrap();
    let symbolizer = object.symbolizer();
    let lines = ["<const half4*>", "right = load_fragment", "    multiply(sums"].map(line_of);
    let lines_at = |address| -> Vec<_> {
        symbolizer.frames(address).into_iter().map(|frame| frame.location.unwrap().line).collect()
    };
    let exact = |&address: &u64| !symbolizer.frames(address)[0].approximate;
    let address = addresses(&object).filter(exact).find(|&at| lines_at(at) == lines).unwrap();

    let names = symbolizer.frames(address).into_iter().map(|frame| frame.function.unwrap());
    let names: Vec<_> = names.map(|name| name.split('(').next().unwrap().to_owned()).collect();
    assert_eq!(names, ["load_fragment", "multiply", "gemm"]);
    let column = lines.map(|line| format!("./gemm.hip:{line}")).join(" -> ");
    assert_eq!(symbolizer.source_column(address), column);
    assert_eq!(object.warnings(), []);
}

#[test]
fn line_zero_borrows_the_line_before_except_in_the_source_column() {
    let object = CodeObject::from_bytes("f", crate::example()).unwrap();
    let symbolizer = object.symbolizer();
    let address = addresses(&object).find(|&at| symbolizer.frames(at)[0].approximate).unwrap();
    assert_eq!(symbolizer.frames(address)[0].location, symbolizer.frames(address - 4)[0].location);
    assert!(symbolizer.frames(address)[0].to_string().ends_with(" (approximate)"));
    assert!(symbolizer.source_column(address).starts_with("./gemm.hip:?"));
    assert_eq!(symbolizer.source_column(0), "");
}
