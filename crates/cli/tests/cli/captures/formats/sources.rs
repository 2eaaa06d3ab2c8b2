//! Which source text the exports take, and what every command says of it. The secrets are made up.

use super::*;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/gemm");
const SECRET: &str = "made-up secret 7f3a";
const BARRIER: &str = "__builtin_amdgcn_s_barrier";

/// What the two formats that hold source wrote and said.
struct Exports {
    ui: String,
    html: String,
    warnings: [String; 2],
}

impl Exports {
    /// Whether both hold `text`. One must not without the other.
    #[track_caller]
    fn hold(&self, text: &str) -> bool {
        assert_eq!(self.ui.contains(text), self.html.contains(text), "{:?}", self.warnings);
        self.ui.contains(text)
    }

    /// The page's reply for its costliest source file.
    fn page_source(&self) -> Value {
        let (_, rest) = self.html.split_once("id=\"embedded\">").unwrap();
        let mut all: Value = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
        all["sides"][0]["source"][0].take()
    }
}

impl Lab {
    #[track_caller]
    fn exports(&self, arguments: &[&str]) -> Exports {
        let out = Lab::new();
        let export = |format| {
            let output = ["-o", out.root.to_str().unwrap()];
            self.export_as(format, 0, &[arguments, &output].concat()).err
        };
        let warnings = ["ui", "html"].map(export);
        let folder = real::entries(out.root.to_str().unwrap()).into_iter().find(|it| it.is_dir());
        let files = real::entries(folder.unwrap().to_str().unwrap());
        let ui = files.iter().map(|file| String::from_utf8_lossy(&out.read(file)).into_owned());
        Exports { ui: ui.collect(), html: out.text("wavesight.html"), warnings }
    }

    fn copy_example(&self, folder: &str) {
        for file in real::entries(EXAMPLE) {
            self.write(Path::new(folder).join(file.file_name().unwrap()), self.read(&file));
        }
    }

    /// Writes a folder `capture/ui` without an MD5, all of whose code is from line 1 of `file`.
    fn name_source(&self, file: &str) {
        let raw = Lab::new();
        crate::captures::ui::record_decoded(&raw, crate::captures::ui::Form::Rocm7);
        for path in real::entries(raw.path(format!("tree/{UI}")).to_str().unwrap()) {
            self.write(Path::new("capture/ui").join(path.file_name().unwrap()), raw.read(&path));
        }
        let source = json!(format!("{file}:1")).to_string();
        let code = self.text("capture/ui/code.json").replace("null", &source);
        self.write("capture/ui/code.json", code);
    }

    /// The costliest file of `annotate --json`.
    #[track_caller]
    fn annotated_file(&self, arguments: &[&str]) -> Value {
        self.json(0, &[&["annotate"], arguments].concat())["files"][0].take()
    }
}

fn has_text(file: &Value) -> bool {
    rows(&file["lines"]).iter().any(|line| line["text"].is_string())
}

#[test]
fn a_file_that_a_capture_merely_names_is_not_exported() {
    let lab = Lab::new();
    for secret in ["home/key", "capture/key", "capture/ui/key"] {
        lab.write(secret, SECRET);
    }
    fs::create_dir(lab.path("src")).unwrap();
    let absolute = lab.path("home/key");
    for named in [absolute.to_str().unwrap(), "../home/key", "../../home/key", "key"] {
        lab.name_source(named);
        for roots in [&[][..], &["--source-root", "src"]] {
            let exports = lab.exports(&[&["capture/ui"], roots].concat());
            assert!(!exports.hold(SECRET), "{named}");
            for warning in &exports.warnings {
                assert_mentions(warning, &["left out", named, "--source-root"]);
            }
            assert_mentions(&exports.page_source()["problem"], &["left out", "--source-root"]);
        }
        let exports = lab.exports(&["capture/ui", "--source-root", "home"]);
        assert!(exports.hold(SECRET) && exports.warnings == ["", ""], "{named}");
        assert_mentions(&exports.page_source()["problem"], &["unchecked"]);
    }
}

#[test]
#[cfg(unix)]
fn no_link_leads_out_of_a_source_root_or_of_the_copies() {
    use std::os::unix::fs::symlink;

    let lab = Lab::new();
    lab.name_source("/build/lib/k.py");
    for secret in ["home/k.py", "home/source_0_k.py", "capture/ui/notes"] {
        lab.write(secret, SECRET);
    }
    fs::create_dir(lab.path("src")).unwrap();
    for (link, target) in [
        ("src/k.py", "home/k.py"),
        ("src/lib", "home"),
        ("capture/ui/source_0_k.py", "home/source_0_k.py"),
        ("capture/ui/source_0_k.py", "capture/ui/notes"),
    ] {
        symlink(lab.path(target), lab.path(link)).unwrap();
        assert!(!lab.exports(&["capture/ui", "--source-root", "src"]).hold(SECRET), "{link}");
        lab.remove(link);
    }
    symlink(lab.path("home"), lab.path("linked")).unwrap();
    assert!(lab.exports(&["capture/ui", "--source-root", "linked"]).hold(SECRET));

    // The folder of copies is itself a link, beside raw traces that it stands in for the code of.
    lab.write("capture/ui/source_0_k.py", SECRET);
    lab.record("far/tree", &kernel("gemm"));
    lab.remove(format!("far/tree/{OBJECT}"));
    symlink(lab.path("capture/ui"), lab.path("far/tree").join(UI)).unwrap();
    assert!(has_text(&lab.annotated_file(&["far/tree"])));
    assert!(!lab.exports(&["far/tree"]).hold(SECRET));
}

#[test]
fn the_index_of_copies_names_only_copies_and_each_for_one_file() {
    let lab = Lab::new();
    lab.name_source("/b/k.py");
    lab.write("capture/ui/notes", SECRET);
    lab.write("capture/source_0_above", SECRET);
    lab.write("capture/ui/source_0_k.py", "the copy");
    let exports = |tree: Value| {
        lab.write("capture/ui/snapshots.json", json!({"/": tree}).to_string());
        lab.exports(&["capture/ui"])
    };
    for other in ["notes", "../source_0_above", "source_0_/../notes"] {
        assert!(!exports(json!({"b": {"k.py": other}})).hold(SECRET), "{other}");
    }
    assert!(exports(json!({"b": {"k.py": "source_0_k.py"}})).hold("the copy"));
    assert!(!exports(json!({"a": {"k.py": "source_0_k.py"}})).hold("the copy"));
}

#[test]
#[cfg(target_os = "linux")]
fn only_regular_files_within_the_limit_are_read() {
    let lab = Lab::new();
    assert!(Command::new("mkfifo").arg(lab.path("pipe")).status().unwrap().success());
    fs::File::create(lab.path("huge")).unwrap().set_len((16 << 20) + 1).unwrap();
    let [pipe, huge] = ["pipe", "huge"].map(|name| lab.path(name).display().to_string());
    for named in ["/proc/self/environ", "/dev/zero", &pipe, &huge] {
        lab.name_source(named);
        assert!(!has_text(&lab.annotated_file(&["capture/ui"])), "{named}");
        let exports = lab.exports(&["capture/ui", "--source-root", "/"]);
        assert!(!exports.hold("CARGO_MANIFEST_DIR") && exports.page_source()["lines"].is_null());
    }
    assert_mentions(&lab.annotated_file(&["capture/ui"])["caveat"], &["larger than 16 MiB"]);
}

#[test]
fn text_that_fails_the_md5_is_not_shown_and_text_that_matches_wins() {
    let lab = Lab::new();
    lab.copy_example("gemm");
    let (compiled, source) = (lab.annotated_file(&["gemm"]), lab.text("gemm/gemm.hip"));
    assert!(compiled["text_status"] == "verified" && compiled["caveat"].is_null());
    assert!(lab.exports(&["gemm"]).page_source()["problem"].is_null());

    let edited = format!("{}{source}", "// added\n".repeat(4));
    lab.write("edited/gemm.hip", &edited);
    let arguments = ["gemm", "--source-root", "edited"];
    assert_eq!(lab.annotated_file(&arguments), compiled);
    let exports = lab.exports(&arguments);
    assert!(exports.hold(BARRIER) && !exports.hold("// added"));

    lab.write("gemm/gemm.hip", &edited);
    let file = lab.annotated_file(&arguments);
    assert!(file["text_status"] == "differs" && !has_text(&file));
    assert_eq!(file["self_cycles"], compiled["self_cycles"]);
    let printed = lab.run(0, &["annotate", "gemm", "--by", "line"]).out;
    assert!(printed.contains("MD5") && !printed.contains(BARRIER), "{printed}");
    let exports = lab.exports(&arguments);
    assert!(!exports.hold(BARRIER) && exports.warnings.iter().all(|it| it.contains("MD5")));
}

#[test]
fn a_converted_checkout_is_still_the_compiled_text() {
    let lab = Lab::new();
    lab.copy_example("gemm");
    let (compiled, source) = (lab.annotated_file(&["gemm"]), lab.text("gemm/gemm.hip"));
    let windows = source.replace('\n', "\r\n");
    let wide = format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.into_bytes(), wide] {
        lab.write("gemm/gemm.hip", saved);
        assert_eq!(lab.annotated_file(&["gemm"]), compiled);
        assert_eq!(
            lab.exports(&["gemm"]).page_source()["lines"],
            json!(Vec::from_iter(source.lines()))
        );
    }
}

#[test]
fn a_ui_export_stays_checkable_however_often_it_is_exported() {
    let lab = Lab::new();
    lab.export_as("ui", 0, &[EXAMPLE, "-o", "a/first"]);
    lab.export_as("ui", 0, &["a/first", "-o", "b/second"]);
    assert_eq!(lab.annotated_file(&["b/second"])["text_status"], "verified");
    lab.edit(format!("b/second/{UI}/source_0_gemm.hip"), |text| text.insert(0, b'\n'));
    assert_eq!(lab.annotated_file(&["b/second"])["text_status"], "differs");
    assert!(!lab.exports(&["b/second"]).hold(BARRIER));
}

#[test]
fn text_without_an_md5_is_marked_unchecked() {
    let lab = Lab::new();
    lab.name_source("k.py");
    lab.write("capture/k.py", "x = 1");
    let file = lab.annotated_file(&["capture/ui"]);
    assert_eq!([&file["text_status"], &file["lines"][0]["text"]], ["unchecked", "x = 1"]);
    let printed = lab.run(0, &["annotate", "capture/ui", "--by", "line"]).out;
    assert_mentions(printed, &["unchecked", "x = 1"]);
}

#[test]
fn the_page_holds_no_absolute_path_of_the_capture() {
    let lab = Lab::new();
    let (tree, elsewhere) = ("private one/o'tree $x", "private two/it's \"here\"");
    crate::captures::ui::record_decoded(&lab, crate::captures::ui::Form::Rocm7);
    lab.rename("tree", tree);
    // An empty trace, a loose code object and a useless choice each put a path into a message.
    lab.write(format!("{tree}/host/{}", TRACE.replace("engine_0", "engine_1")), "");
    lab.rename(format!("{tree}/host/{OBJECT}"), format!("{tree}/k.hsaco"));
    lab.write(format!("{elsewhere}/other.hsaco"), elf_of(&kernel("softmax")));
    // The remedy for a packed file names its folder, quoted for a shell.
    let packed = TRACE.replace("engine_0", "engine_2");
    lab.write(format!("{tree}/host/{packed}"), "version https://git-lfs.github.com/spec/v1\n");
    let choice = format!("9={}/other.hsaco", lab.path(elsewhere).display());
    let absolute = lab.path(tree).display().to_string();
    for given in [absolute.clone(), format!("{absolute}/host/"), format!("{absolute}/{UI}")] {
        let page = lab.exports(&[&given, "--code-object", &choice]).html;
        assert_mentions(&page, &["other.hsaco", "k.hsaco", "engine_1_1.att", "lfs pull"]);
        for part in [lab.root.to_str().unwrap(), "private one", "private two"] {
            assert!(!page.contains(part), "{given}: {}", &page[page.find(part).unwrap()..][..200]);
        }
    }

    lab.name_source(lab.path("capture/ui/k.py").to_str().unwrap());
    assert_eq!(lab.exports(&["capture/ui"]).page_source()["file"], "ui/k.py");
}
