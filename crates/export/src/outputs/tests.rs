use super::*;

const ANY: FolderFormat = FolderFormat { is_ours: |_| true, losses: |_, _| Ok(Vec::new()) };

fn stage(outputs: &Outputs, name: &str) {
    outputs.stage(Path::new(name), |file| file.write_all(b"new")).unwrap();
}

fn names(folder: &Path) -> Vec<std::ffi::OsString> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect()
}

#[test]
fn abandoned_outputs_leave_nothing() {
    let root = TempDir::new().unwrap();
    let outputs = Outputs::new(&root.path().join("a/b"), false);
    stage(&outputs, "one.csv");
    let folder = outputs.create_folder(Path::new("ui"), ANY).unwrap();
    folder.stage("one.json", |_| Ok(())).unwrap();
    outputs.abandon();
    assert!(folder.stage("two.json", |_| Ok(())).is_err());
    assert!(outputs.stage(Path::new("two.csv"), |_| Ok(())).is_err());
    assert!(names(root.path()).is_empty());
}

#[test]
fn a_file_that_appears_meanwhile_is_kept_and_undoes_the_others() {
    let root = TempDir::new().unwrap();
    let outputs = Outputs::new(root.path(), false);
    stage(&outputs, "a.csv");
    stage(&outputs, "b.csv");
    fs::write(root.path().join("b.csv"), "theirs").unwrap();
    assert!(matches!(outputs.commit(), Err(Error::Exists(_))));
    drop(outputs);
    assert_eq!(names(root.path()), ["b.csv"]);
    assert_eq!(fs::read(root.path().join("b.csv")).unwrap(), b"theirs");
}

#[test]
fn obsolete_files_go_only_if_the_new_ones_arrive() {
    let root = TempDir::new().unwrap();
    fs::write(root.path().join("old"), "theirs").unwrap();
    let unforced = Outputs::new(root.path(), false).remove(Path::new("old"));
    assert!(matches!(unforced, Err(Error::Exists(_))));
    for is_spoiled in [true, false] {
        let outputs = Outputs::new(root.path(), true);
        outputs.remove(Path::new("old")).unwrap();
        stage(&outputs, "new");
        if is_spoiled {
            stage(&outputs, "vanishes");
            fs::remove_file(&outputs.lock().staged.values().nth(1).unwrap()[0].at).unwrap();
        }
        assert_eq!(outputs.commit().is_err(), is_spoiled);
        drop(outputs);
        assert_eq!(names(root.path()), [if is_spoiled { "old" } else { "new" }]);
    }
}

#[test]
fn an_input_that_shows_late_is_still_kept() {
    let root = TempDir::new().unwrap();
    let input = root.path().join("ui/code.json");
    fs::create_dir(root.path().join("ui")).unwrap();
    fs::write(&input, "theirs").unwrap();
    let outputs = Outputs::new(root.path(), true);
    stage(&outputs, "a.csv");
    outputs.create_folder(Path::new("ui"), ANY).unwrap();
    outputs.protect(&input);
    assert!(matches!(outputs.commit(), Err(Error::IsInput(_))));
    drop(outputs);
    assert_eq!(names(root.path()), ["ui"]);
    assert_eq!(fs::read(input).unwrap(), b"theirs");
}
