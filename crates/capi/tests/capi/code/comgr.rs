//! Compares `wavesight_code_symbolize` with `amd_comgr_symbolize`.

use std::process::Command;

use tempfile::TempDir;
use wavesight_codeobj::CodeObject;

use super::{addresses, build, decimal, example, real_objects};
use crate::prefix::run;

/// `answer` without the place in its first line.
fn without_first_place(answer: &str) -> (&str, &str) {
    let (first, rest) = answer.split_once('\n').unwrap_or((answer, ""));
    (first.rsplit_once(" at ").unwrap().0, rest)
}

#[test]
#[ignore = "needs ../shared and comgr"]
fn the_symbolizer_gives_comgrs_text_for_code_and_data() {
    let comgr = std::env::var("WAVESIGHT_COMGR").expect("set WAVESIGHT_COMGR to libamd_comgr");
    let (program, folder) = (build("symbolize.c"), TempDir::new().unwrap());
    let (mut equal, mut line_zero) = ([0; 2], 0);
    for file in real_objects(&folder).into_iter().chain([example()]) {
        let object = CodeObject::open(&file).unwrap();
        let [mut code, mut data] = addresses(&file);
        // Left out is what docs/code-objects.md lists: LLVM lets a symbol without a size, such as a
        // label, reach to the next symbol, and may name relocatable code after data.
        let symbolizer = object.symbolizer();
        code.retain(|&address| {
            let Some(function) = object.function_at(address) else { return false };
            let mut labels = object.labels().iter();
            let labelled = labels.any(|it| (function.address..=address).contains(&it.address));
            !labelled && symbolizer.data_symbol(address) == Some(function)
        });
        data.retain(|&address| {
            object.function_at(address).is_none() && symbolizer.data_symbol(address).is_some()
        });
        if !object.is_relocatable() {
            // Nothing is in the ELF header.
            code.push(1);
            data.push(1);
        }
        let mut command = Command::new(&program);
        command.arg(&comgr).arg(&file).args(decimal(&code)).arg("data").args(decimal(&data));
        let text = run(&mut command);
        let answers = Vec::from_iter(text.split_terminator("\n\n"));
        assert_eq!(answers.len(), 2 * (code.len() + data.len()));
        for (index, &[ours, theirs]) in answers.as_chunks().0.iter().enumerate() {
            if ours.contains(" (approximate)") && !theirs.contains(" (approximate)") {
                // comgr 2.8 prints line 0, where later ones step back to a line.
                assert!(theirs.lines().next().unwrap().contains(":0:"), "{theirs}");
                assert_eq!(without_first_place(ours), without_first_place(theirs));
                line_zero += 1;
            } else {
                assert_eq!(ours, theirs, "answer {index} for {}", file.display());
                equal[usize::from(index >= code.len())] += 1;
            }
        }
    }
    println!("equal: {equal:?} for code and data; equal but for line 0: {line_zero}");
    assert!(equal[0] > 2000 && equal[1] > 200);
}
