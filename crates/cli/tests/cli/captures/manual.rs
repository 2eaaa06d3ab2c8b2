//! `completions` and `man`.

use super::*;

#[test]
fn completions_offer_the_options_and_no_hidden_command() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Lab::new().run(0, &["completions", shell]).out;
        assert_mentions(&script, &["annotate", "compare", "max-events"]);
        assert!(!script.contains("worker"), "{shell}");
    }
}

#[test]
fn every_page_that_the_main_one_names_is_written() {
    let lab = Lab::new();
    let written = lab.run(0, &["man", "-o", "man1"]).out;
    let main = lab.run(0, &["man"]).out;
    assert_eq!(main, lab.text("man1/wavesight.1"));
    let named = Vec::from_iter(main.lines().filter_map(|line| line.strip_suffix("(1)")));
    assert_eq!(named.len() + 1, written.lines().count());
    for page in named {
        assert_mentions(lab.text(format!("man1/{}.1", page.replace('\\', ""))), &[".SH SYNOPSIS"]);
    }
    assert_mentions(lab.run(0, &["man", "export"]).out, &[r"\-\-format", "perfetto"]);
    assert_mentions(lab.run(0, &["man", "compare"]).out, &[r"\-\-gpu", r"\-\-kernel"]);
    assert_mentions(lab.run(2, &["man", "exprot"]).err, &["no command exprot"]);
}
