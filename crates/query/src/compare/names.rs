//! Short names that tell the variants apart.

use std::collections::HashSet;

use unicode_width::UnicodeWidthStr;

use crate::layout;

/// `names` within `columns`, safe to print and all different.
///
/// Long names lose the words that all of them begin and end with, and then their start. If they
/// differ only there, they lose their middle instead. If some are still alike, each gets its
/// position among the variants.
pub fn distinct(names: &[&str], columns: usize) -> Vec<String> {
    let mut names = Vec::from_iter(names.iter().map(|name| layout::clip(name, usize::MAX)));
    if names.iter().any(|name| name.width() > columns) {
        names = without_shared_ends(&names);
    }
    for shorten in [without_start, without_middle] {
        let short = Vec::from_iter(names.iter().map(|name| shorten(name, columns)));
        if HashSet::<_>::from_iter(&short).len() == short.len() {
            return short;
        }
    }
    let numbered = |(index, name): (usize, &String)| {
        let number = format!("#{} ", index + 1);
        let name = without_middle(name, columns.saturating_sub(number.len()));
        number + &name
    };
    names.iter().enumerate().map(numbered).collect()
}

fn without_shared_ends(names: &[String]) -> Vec<String> {
    let is_border = |letter: char| !letter.is_alphanumeric();
    let words =
        Vec::from_iter(names.iter().map(|it| Vec::from_iter(it.split_inclusive(is_border))));
    // Each name keeps at least one word.
    let spare = words.iter().map(Vec::len).min().unwrap_or(0).saturating_sub(1);
    let start = (0..spare).take_while(|&at| words.iter().all(|it| it[at] == words[0][at])).count();
    let is_shared = |&back: &usize| {
        words.iter().all(|it| it.iter().nth_back(back) == words[0].iter().nth_back(back))
    };
    let end = (0..spare - start).take_while(is_shared).count();
    let [opening, closing] = [start, end].map(|dropped| if dropped > 0 { "…" } else { "" });
    let shorten =
        |it: &Vec<&str>| format!("{opening}{}{closing}", it[start..it.len() - end].concat());
    words.iter().map(shorten).collect()
}

fn without_start(name: &str, columns: usize) -> String {
    layout::clip(&String::from_iter(name.chars().rev()), columns).chars().rev().collect()
}

fn without_middle(name: &str, columns: usize) -> String {
    if name.width() <= columns {
        return name.into();
    }
    let start = layout::clip(name, columns.div_ceil(2));
    let end = layout::fitting(name.chars().rev(), columns.saturating_sub(start.width()));
    start.chars().chain(Vec::from_iter(end).into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::distinct;

    #[test]
    fn names_lose_only_what_they_must() {
        assert_eq!(distinct(&["runs/a", "runs/b"], 12), ["runs/a", "runs/b"]);
        let paths = ["/data/runs/gemm-m128-v0/trace", "/data/runs/gemm-m64-v1/trace"];
        assert_eq!(distinct(&paths, 12), ["…m128-v0/…", "…m64-v1/…"]);
        assert_eq!(distinct(&["a", "start0123456789end"], 9), ["a", "…56789end"]);
        assert_eq!(distinct(&["a0123456789", "b0123456789"], 6), ["a0…789", "b0…789"]);
    }

    #[test]
    fn names_that_stay_alike_are_numbered() {
        assert_eq!(distinct(&["a", "b", "a"], 12), ["#1 a", "#2 b", "#3 a"]);
        assert_eq!(distinct(&["xxxxxxx1xxxxxxx", "xxxxxxx2xxxxxxx"], 8), ["#1 xx…xx", "#2 xx…xx"]);
    }

    #[test]
    fn a_name_cannot_steer_the_terminal() {
        assert_eq!(distinct(&["a\x1b", "行列の積の行列"], 8), [r"a\u{1b}", "…の行列"]);
    }
}
