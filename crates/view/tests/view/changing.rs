//! The server gives no figure of a capture whose files have changed.

use super::*;

#[test]
fn every_reply_names_a_file_that_was_shortened_or_deleted() {
    let changes: [fn(&Path); 2] =
        [|it| fs::write(it, "").unwrap(), |it| fs::remove_file(it).unwrap()];
    for change in changes {
        let parent = TempDir::new().unwrap();
        let folder = parent.path().join("gemm");
        fs::create_dir(&folder).unwrap();
        for entry in fs::read_dir("../../examples/gemm").unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.join(entry.file_name())).unwrap();
        }
        let capture = open(&folder);
        let client = Client::new(capture);
        assert_eq!(client.json("capture")["health"]["sound"], true);
        let trace = capture.runs()[0].first_file();
        change(trace);
        for route in ["capture", "overview?dispatch=0", "tracks?dispatch=0", "code?dispatch=0"] {
            let response = client.get(&format!("api/{route}"));
            assert_eq!(response.status, 409, "{route}");
            assert!(response.text().contains(&*trace.file_name().unwrap().to_string_lossy()));
        }
        client.json("status");
    }
}
