use std::fs;

use tempfile::TempDir;

use super::*;

const URL: &str = "https://example.com/game.zip";

fn put(store: &Arc<Store>, path: &str, text: &str) {
    let mut writer = store.lease(Slot::of(URL, path)).write_checked(Revision::of(text)).unwrap();
    writer.append(text.as_bytes()).unwrap();
    writer.finish(Revision::of(text)).unwrap();
}

fn get(store: &Arc<Store>, path: &str) -> Option<String> {
    let lease = store.lease(Slot::of(URL, path));
    io::read_to_string(lease.open(lease.whole()?).unwrap()).ok()
}

#[test]
fn a_slot_keeps_its_whole_file_until_a_newer_one_is_whole() {
    let folder = TempDir::new().unwrap();
    for downloads in [Downloads::temporary(), Downloads::in_folder(folder.path())] {
        let (store, slot) = (downloads.store(), Slot::of(URL, "a"));
        put(store, "a", "old");
        store.lease(slot).write(Revision::of("other")).unwrap().append(b"oth").unwrap();
        assert_eq!(
            (get(store, "a").unwrap(), store.part_length(slot, Revision::of("other"))),
            ("old".into(), 3)
        );
        put(store, "a", "new");
        assert_eq!(
            (get(store, "a").unwrap(), store.part_length(slot, Revision::of("other"))),
            ("new".into(), 0)
        );
    }
    assert_eq!(fs::read_dir(folder.path().join("downloads-1/files")).unwrap().count(), 1);
}

#[test]
fn making_room_spares_leases_pins_and_files_that_are_not_its_own() {
    let folder = TempDir::new().unwrap();
    let strangers =
        ["downloads-1/files/notes.txt", "downloads-2/files/later"].map(|it| folder.path().join(it));
    for file in &strangers {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "not a download").unwrap();
    }
    let downloads = Downloads::in_folder(folder.path()).max_bytes(4);
    let store = downloads.store();
    let lease = store.lease(Slot::of(URL, "leased"));
    store.pin("level", Slot::of(URL, "pinned")).unwrap();
    ["leased", "pinned", "plain"].into_iter().for_each(|path| put(store, path, "four"));
    let has = |path| store.whole(Slot::of(URL, path)).is_some();
    assert_eq!(["leased", "pinned", "plain"].map(has), [true, true, false]);
    drop(lease);
    assert!(!has("leased") && strangers.iter().all(|file| file.exists()));
}

#[test]
fn a_loose_file_resumes_from_its_checkpoint_unless_the_part_is_damaged() {
    let (slot, revision) = (Slot::of(URL, "a"), Revision::of("etag"));
    for (left_on_disk, length) in [("first, and more", Some(5)), ("firs", None), ("f\0rst", None)] {
        let folder = TempDir::new().unwrap();
        let lease = || Downloads::in_folder(folder.path()).store().lease(slot);
        let mut writer = lease().write_checked(revision).unwrap();
        writer.append(b"first").and_then(|()| writer.make_checkpoint()).unwrap();
        drop(writer);
        let part =
            folder.path().join("downloads-1/files").join(Name::Part(slot, revision).to_string());
        fs::write(part, left_on_disk).unwrap();
        assert_eq!(lease().resume_checked(revision).map(|writer| writer.length()), length);
    }
}
