//! Files that name others from the root, and lists of files.

use greenroom_loader::*;

use crate::support::*;

struct Level(Asset<Bytes>);

impl Load for Level {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self(cx.load_from_root(cx.read().await?.text()).await?))
    }
}

fn names(list: &Handle<FileList>) -> Vec<String> {
    ready(list).paths().iter().map(AssetPath::to_string).collect()
}

#[test]
fn a_dependency_is_named_from_the_root_with_or_without_a_slash() {
    let rig = Rig::new(0, &[("art/sky", "blue"), ("levels/art/sky", "wrong")]);
    let load = |named: &str| {
        rig.files.insert("levels/1", named.to_owned());
        rig.loader.settle();
        rig.loader.load::<Level>("levels/1").wait().map(|level| level.0.text().into_owned())
    };
    for named in ["art/sky", "/art/sky", r"\art\sky"] {
        assert_eq!(load(named).unwrap(), "blue");
    }
    for named in ["../art/sky", "//host/sky", "C:/art/sky"] {
        let error = load(named).unwrap_err();
        assert_eq!(error.cause().downcast_ref::<Error>().unwrap().kind(), ErrorKind::BadPath);
    }
}

#[test]
fn a_folder_is_listed_by_name_and_follows_new_files() {
    in_both_modes(&[("maps[1]/b", ""), ("maps[1]/deep/a", ""), ("maps[1]/.swap", "")], |rig| {
        let lists = ["maps[1]", "maps[1]/*", "**/*", "mods"].map(|it| rig.loader.load(it));
        rest(&rig.loader);
        let both = ["maps[1]/b", "maps[1]/deep/a"];
        assert_eq!(lists.each_ref().map(names), [&both[..], &both[..1], &both, &[]]);
        save(&rig, "mods/hat", "");
        assert_eq!(names(&lists[3]), ["mods/hat"]);
        assert!(rig.disk.reads().is_empty());
    });
}

#[test]
fn a_marked_glob_may_match_nothing_and_picks_up_what_comes() {
    let text = r#"
        include = [{ path = "mods/*.toml", allow_empty = true }]
        assets = [{ path = "mods/*.png", mips = true, allow_empty = true }]
    "#;
    in_both_modes(&[("all.toml", text), ("hat", "")], |rig| {
        let manifest = rig.loader.load::<Manifest>("all.toml").wait().unwrap();
        assert!(manifest.all::<Bytes>().is_empty());
        save(&rig, "mods/hats.toml", r#"assets = ["../hat"]"#);
        assert_eq!(manifest.all::<Bytes>().len(), 1);
    });
    let plain = br#"assets = [{ path = "hat", allow_empty = true }]"#;
    assert_refused::<Manifest>("all.toml", plain, "line 1: `allow_empty` is for globs");
    let typed = br#"include = [{ path = "*.toml", mips = true }]"#;
    assert_refused::<Manifest>("all.toml", typed, "unknown key `mips`");
}
