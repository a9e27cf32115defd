use crate::support::*;

fn rig(set_up: impl FnOnce(Game) -> Game) -> Rig {
    let defaults = |game: Game| {
        game.bind("jump", [Key::Space]).bind("fire", [Button::Left]).bind("jump", [Pad::South])
    };
    Rig::with([scene("a")], |game| set_up(defaults(game))).start("a")
}

fn listed(rig: &mut Rig) -> Bindings {
    rig.inside("a", |_, cx| cx.input().bindings())
}

#[test]
fn bindings_are_listed_changed_and_read_back_whatever_an_action_is_called() {
    let mut rig = rig(|game| game);
    assert_eq!(
        listed(&mut rig).to_string(),
        "jump = [\"Space\", \"Pad.South\"]\nfire = [\"Mouse.Left\"]\n"
    );
    rig.inside("a", |_, cx| {
        cx.input().rebind("fire", [] as [Key; 0]);
        for action in ["", "menu.open", "a = \"b\" # c", "two\nlines", "跳ぶ"] {
            cx.input().rebind(
                action,
                [Key::Left.into(), Pad::Left.into(), Button::Left.into(), Control::from(action)],
            );
        }
    });
    let changed = listed(&mut rig);
    assert_eq!((changed.iter().count(), changed.controls("fire")), (7, &[][..]));
    assert_eq!(changed.to_string().parse(), Ok(changed));
}

#[test]
fn saved_bindings_replace_only_the_actions_that_they_name() {
    let saved: Bindings = "jump = ['W']".parse().unwrap();
    let mut at_start = rig(|game| game.rebind_all(&saved));
    let mut in_play = rig(|game| game);
    in_play.inside("a", move |_, cx| cx.input().rebind_all(&saved));
    for rig in [&mut at_start, &mut in_play] {
        let pressed =
            [Key::Space.into(), Key::W.into(), Control::from(Button::Left)].map(|control| {
                rig.press(control);
                rig.inside("a", |_, cx| ["jump", "fire"].map(|action| cx.input().pressed(action)))
            });
        assert_eq!(pressed, [[false, false], [true, false], [false, true]]);
    }
}

#[test]
fn a_saved_action_may_differ_in_case_and_an_unknown_one_is_kept_with_a_warning() {
    let mut rig = rig(|game| game.bind("FIRE", [Key::F]));
    let saved: Bindings = "Jump = 'W'\nFIRE = 'E'\nfrie = 'Q'".parse().unwrap();
    take_warnings();
    rig.inside("a", move |_, cx| cx.input().rebind_all(&saved));
    let expected = "jump = 'W'\nfire = 'Mouse.Left'\nFIRE = 'E'\nfrie = 'Q'";
    assert_eq!(Ok(listed(&mut rig)), expected.parse());
    assert_eq!(
        take_warnings(),
        r#"the bindings name `frie`, but the game's actions are ["jump", "fire", "FIRE"]"#
    );
}

#[test]
fn only_a_name_that_is_close_is_suggested() {
    for (typed, meant) in [
        ("Spcae", Some("Space")),
        ("Mouse.Rigth", Some("Mouse.Right")),
        ("PadSouth", Some("Pad.South")),
        ("Pad.A", None),
        ("Mouse.Back", None),
    ] {
        let error = format!("a = '{typed}'").parse::<Bindings>().unwrap_err().to_string();
        let suggested = error.split_once("did you mean ").map(|(_, name)| name.to_owned());
        assert_eq!(suggested, meant.map(|name| format!("{name:?}?")), "{error}");
    }
}

#[test]
fn a_file_that_a_player_has_edited_reads_like_a_clean_one() {
    let clean = "jump = [\"Space\", \"Pad.South\"]\nfire = [\"E\"]\n".parse::<Bindings>();
    let edited = "\u{feff}# Mine\r\n  jump = [ ' space', \"PAD.SOUTH\", 'Space', ]\r\n\r\nfire='e'";
    assert_eq!(edited.parse(), Ok(clean.unwrap()));
}

#[test]
fn a_mistake_names_its_line() {
    for (text, expected) in [
        (
            "a = ['W']\nb = ['Pad.Suoth']",
            "line 2: no control is called \"Pad.Suoth\"; did you mean \"Pad.South\"?",
        ),
        ("a = ['é']", "line 1: no control is called \"é\""),
        ("\n\na = [1]", "line 3: write `a` as a list"),
        ("[keys]\na = ['W']", "line 1: write `keys` as a list"),
        ("a = ['W']\na = ['S']", "line 2: duplicate key"),
        ("a = Space", "line 1: string values must be quoted"),
    ] {
        let error = text.parse::<Bindings>().unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
